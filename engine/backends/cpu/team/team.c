/* Moves between ranks' heaps. */
#include "engine/backends/cpu/cpu.h"
#include "variant.h"
#include <string.h>

TL_ISA_DECLARE(team_loops, tl_cpu_team_f32);

static const team_loops *const variants[TL_ISA_COUNT] = TL_ISA_TABLE(tl_cpu_team_f32);

/* With every rank writing this much, the output would not stay in a last-level cache. */
enum { STREAMING_BYTES = 8 << 20, LINE = 64 };

static bool move_between_heaps(void *context, void *stream, const tl_heap_move *move,
                               tl_error *err) {
    (void)stream, (void)err;
    const team_loops *loops = variants[((const tl_cpu *)context)->isa];
    team_sum job; /* Clearing its lists would show in the time of a small sum. */
    job.sources = move->from.ranks;
    job.targets = move->to.ranks;
    job.dtype = move->dtype;
    job.bytes = move->bytes;
    job.bypasses_cache = job.bytes * job.targets >= STREAMING_BYTES &&
                         move->to.offset % LINE == 0 && move->to.offset != move->from.offset;
    const char *from = (char *)move->heaps[move->from.rank] + move->from.offset;
    char *to = (char *)move->heaps[move->to.rank] + move->to.offset;
    if (job.sources > 1) {
        for (int i = 0; i < job.sources; i++)
            job.from[i] = (char *)move->heaps[move->from.rank + i] + move->from.offset;
        for (int i = 0; i < job.targets; i++)
            job.to[i] = (char *)move->heaps[move->to.rank + i] + move->to.offset;
        loops->sum(&job);
    } else if (job.bypasses_cache) {
        loops->copy_past_cache(to, from, job.bytes);
    } else {
        memmove(to, from, (size_t)job.bytes);
    }
    return true;
}

const tl_team_ops tl_cpu_teams = {.size = sizeof(tl_team_ops), .move = move_between_heaps};
