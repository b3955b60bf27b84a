/* Aids to timing. */
#include "common/dialect.h"
#include "common/shapes.h"

/* Fills a buffer with words that differ, so that no cache can compress them. */
TL_KERNEL(TL_STREAM_GROUP) flush(TL_PREDICATE, TL_GLOBAL u32 *words, i64 count) {
    if (TL_SKIPPED) return;
    const i64 tile = TL_STREAM_GROUP * TL_STREAM_ITEMS;
    for (i64 first = tl_group() * tile + tl_thread(); first < count; first += tl_groups() * tile) {
        TL_UNROLL
        for (i32 k = 0; k < TL_STREAM_ITEMS; k++) {
            const i64 at = first + k * TL_STREAM_GROUP;
            if (at < count) words[at] = (u32)at * 2654435761u;
        }
    }
}

/* Spins until the host's count reaches `ticket`. The host enforces the timeout; `polls` only frees
 * the device from a host that has stopped. */
TL_KERNEL(1) hold(TL_PREDICATE, TL_GLOBAL const u32 *released, i32 ticket, i64 polls) {
    if (TL_SKIPPED) return;
    while (polls > 0 && (i32)(tl_read_host(released) - (u32)ticket) < 0) polls--;
}
