/* Moves between ranks' heaps. A sum is made in long double and then rounded. */
#include "engine/backends/reference/reference.h"
#include "engine/base/element.h"
#include <string.h>

static char *address(const tl_heap_move *move, tl_heap_span span, int index, int64_t at) {
    return (char *)move->heaps[span.rank + index] + span.offset + at;
}

static void sum_element(const tl_heap_move *move, int64_t at) {
    long double sum = tl_element_read(move->dtype, address(move, move->from, 0, at));
    for (int i = 1; i < move->from.ranks; i++)
        sum += tl_element_read(move->dtype, address(move, move->from, i, at));
    for (int i = 0; i < move->to.ranks; i++)
        tl_element_write(move->dtype, address(move, move->to, i, at), (double)sum);
}

static bool move_between_heaps(void *context, void *stream, const tl_heap_move *move,
                               tl_error *err) {
    (void)context, (void)stream, (void)err;
    if (move->from.ranks == 1)
        memmove(address(move, move->to, 0, 0), address(move, move->from, 0, 0),
                (size_t)move->bytes);
    else
        for (int64_t at = 0; at < move->bytes; at += (int64_t)tl_dtype_size(move->dtype))
            sum_element(move, at);
    return true;
}

const tl_team_ops tl_reference_teams = {.size = sizeof(tl_team_ops), .move = move_between_heaps};
