#include "patch.h"
#include "engine/backends/cpu/turn/turn.h"

#include <assert.h>

enum { SHORT_ROW = 8, REPEATED_ROW = 128 }; /* Up to these, a call for each row costs too much. */

static bool is_one_run(const tl_patch *p) {
    return p->rows == 1 || p->row_stride == p->columns * p->stride;
}

static bool goes_by_columns(const tl_patch *p) {
    if (is_one_run(p)) return false;
    if (p->row_stride == 1 && p->stride != 1) return p->stride != 0 || p->columns <= REPEATED_ROW;
    return p->columns < SHORT_ROW && p->rows > 2 * p->columns;
}

static tl_patch turned(const tl_patch *p) {
    return (tl_patch){p->dtype, p->first, p->columns, p->rows, p->stride, p->row_stride};
}

static void move_by_rows(tl_isa isa, const tl_patch *p, void *array, bool is_load) {
    const tl_tile_loops *loops = tl_tile_loops_for(isa);
    const int64_t runs = is_one_run(p) ? 1 : p->rows;
    const int64_t run = is_one_run(p) ? p->rows * p->columns : p->columns;
    const int64_t stored_pitch = p->row_stride * (int64_t)tl_dtype_size(p->dtype);
    const int64_t pitch = run * tl_kind_bytes(tl_kind_of(p->dtype));
    for (int64_t i = 0; i < runs; i++) {
        if (is_load)
            loops->load(p->dtype, (char *)array + i * pitch, p->first + i * stored_pitch, p->stride,
                        run);
        else
            loops->store(p->dtype, p->first + i * stored_pitch, (char *)array + i * pitch,
                         p->stride, run);
    }
}

static void move_by_columns(tl_isa isa, const tl_patch *p, void *array, bool is_load) {
    assert(p->rows * p->columns <= TL_PATCH_ELEMENTS);
    _Alignas(64) uint64_t room[TL_PATCH_ELEMENTS];
    const int64_t width = tl_kind_bytes(tl_kind_of(p->dtype));
    const bool needs_room = p->row_stride != 1 || (int64_t)tl_dtype_size(p->dtype) != width;
    void *columns = needs_room ? (void *)room : p->first;
    const int64_t pitch = needs_room && p->stride != 0 ? p->rows : p->stride;
    tl_patch by_columns = turned(p);
    if (p->stride == 0) by_columns.rows = 1;
    const tl_turn_loops *loops = tl_turn_loops_for(isa, width);
    if (!is_load) loops->turn(columns, pitch, array, p->columns, p->columns, p->rows);
    if (needs_room) move_by_rows(isa, &by_columns, columns, is_load);
    if (is_load) loops->turn(array, p->columns, columns, pitch, p->rows, p->columns);
}

void tl_patch_load(tl_isa isa, const tl_patch *patch, void *array) {
    (goes_by_columns(patch) ? move_by_columns : move_by_rows)(isa, patch, array, true);
}

void tl_patch_store(tl_isa isa, const tl_patch *patch, const void *array) {
    (goes_by_columns(patch) ? move_by_columns : move_by_rows)(isa, patch, (void *)array, false);
}
