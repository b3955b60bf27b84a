/* What goes around a vendor's eigensolver, which takes packed column-major matrices, overwrites
 * them, and promises nothing for NaN. One launch has fewer than 2^31 elements. */
#include "../common/dialect.h"
#include "../common/shapes.h"

#include "scalar.h"

#include "eigh_operands.h"

/* `packed` and `values` are the vendor's operands. `notes` has the vendor's status for each matrix,
 * and from `flags_at` a flag for each that is not finite; the flags are clear between calls. */
#define STAGING_PARAMETERS                                                                         \
    EIGH_PARAMETERS, TL_GLOBAL scalar *packed, i64 packed_at, TL_GLOBAL const real *values,        \
        TL_GLOBAL i32 *notes, i32 flags_at

typedef struct element {
    i64 index;
    i32 matrix, row, column;
} element;

TL_FUNCTION element element_of_thread(i32 n) {
    element e;
    e.index = tl_group() * TL_STREAM_GROUP + tl_thread();
    const u32 column = (u32)e.index / (u32)n;
    e.row = (i32)((u32)e.index - column * (u32)n);
    e.matrix = (i32)(column / (u32)n);
    e.column = (i32)column - e.matrix * n;
    return e;
}

/* Writes whole Hermitian matrices, with zero for NaN and Inf. A thread takes an element. */
TL_KERNEL(TL_STREAM_GROUP) eigh_pack(STAGING_PARAMETERS) {
    if (TL_SKIPPED) return;
    const element e = element_of_thread(n);
    if (first + e.matrix >= end) return;
    TL_GLOBAL const scalar *matrix = a + locate(layout, first + e.matrix).a;
    const input_row own = row_of(layout, matrix, e.row, n);
    const bool direct = is_read(&own, e.column);
    const input_row row = row_of(layout, matrix, direct ? e.row : e.column, n);
    const i32 j = direct ? e.column : e.row;
    const scalar x = conjugate_if(!direct, as_element(&row, j, row.elements[j * row.stride]));
    const bool finite = extent(x) < (real)INFINITY;
    packed[packed_at + e.index] = finite ? x : from_real(0);
    if (!finite) notes[flags_at + e.matrix] = 1;
}

/* For outputs in which the vendor cannot work. A thread takes an element. */
TL_KERNEL(TL_STREAM_GROUP) eigh_unpack(STAGING_PARAMETERS) {
    if (TL_SKIPPED) return;
    const element e = element_of_thread(n);
    if (first + e.matrix >= end) return;
    const tl_eigh_places at = locate(layout, first + e.matrix);
    if (e.column == 0) w[at.w + e.row * layout->w_stride] = values[e.matrix * n + e.row];
    if (v)
        v[at.v + e.row * layout->v_row + e.column * layout->v_column] = packed[packed_at + e.index];
}

/* Writes info, and NaN over a matrix that failed. A thread takes a matrix. */
TL_KERNEL(TL_STREAM_GROUP) eigh_conclude(STAGING_PARAMETERS) {
    if (TL_SKIPPED) return;
    const i64 matrix = tl_group() * TL_STREAM_GROUP + tl_thread();
    if (first + matrix >= end) return;
    const tl_eigh_places at = locate(layout, first + matrix);
    const i32 status = notes[flags_at + matrix] ? NOT_FINITE
                       : notes[matrix]          ? NO_CONVERGENCE
                                                : SOLVED;
    info[at.info] = status;
    if (status == SOLVED) return;
    notes[flags_at + matrix] = 0;
    for (i32 column = 0; column < n; column++) {
        w[at.w + column * layout->w_stride] = NAN;
        for (i32 row = 0; v && row < n; row++)
            v[at.v + row * layout->v_row + column * layout->v_column] = not_a_number();
    }
}
