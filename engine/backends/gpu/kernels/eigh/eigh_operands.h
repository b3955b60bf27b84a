/* What eigh's kernels share: their parameters, reading the input, and its scaling. */
#ifndef TL_EIGH_OPERANDS_H
#define TL_EIGH_OPERANDS_H

/* The values of `info`, as in <trueline/op.h>. */
#define SOLVED 0
#define NOT_FINITE 1
#define NO_CONVERGENCE 2

/* A launch solves the matrices from `first` up to `end`. `v` is NULL if no vectors are wanted. */
#define EIGH_PARAMETERS                                                                            \
    TL_PREDICATE, TL_GLOBAL const tl_eigh_layout *__restrict layout, TL_GLOBAL const scalar *a,    \
        TL_GLOBAL real *w, TL_GLOBAL i32 *info, TL_GLOBAL scalar *v, i64 first, i64 end, i32 n

TL_FUNCTION tl_eigh_places locate(TL_GLOBAL const tl_eigh_layout *layout, i64 matrix) {
    tl_eigh_places at = layout->first;
    TL_ROLLED
    for (i32 k = 0; k < layout->batch_rank; k++) {
        TL_GLOBAL const tl_eigh_batch_dim *dim = &layout->batch[k];
        i64 index = matrix;
        if (k + 1 < layout->batch_rank) { /* Most batches have one dimension, and never divide. */
            matrix = (i64)((u64)matrix / (u64)dim->size);
            index -= matrix * dim->size;
        }
        at.a += index * dim->strides.a;
        at.w += index * dim->strides.w;
        at.info += index * dim->strides.info;
        at.v += index * dim->strides.v;
    }
    return at;
}

/* One row of the input, and the columns in which it may be read. The row may lie in memory as a
 * column, so that neighbouring rows are neighbours there. */
typedef struct input_row {
    TL_GLOBAL const scalar *elements;
    i64 stride;
    i32 index, first, end;
    bool mirrored;
} input_row;

TL_FUNCTION input_row row_of(TL_GLOBAL const tl_eigh_layout *layout, TL_GLOBAL const scalar *matrix,
                             i32 index, i32 n) {
    input_row row;
    row.elements = matrix + index * layout->a_inner;
    row.stride = layout->a_outer;
    row.index = index;
    row.first = layout->reads_low ? index : 0;
    row.end = index >= n ? 0 : layout->reads_low ? n : index + 1;
    row.mirrored = !layout->inner_is_row;
    return row;
}

TL_FUNCTION bool is_read(const input_row *row, i32 column) {
    return column >= row->first && column < row->end;
}

/* The element that was read from `column` as `stored`. */
TL_FUNCTION scalar as_element(const input_row *row, i32 column, scalar stored) {
    return column == row->index ? from_real(real_part(stored))
                                : conjugate_if(row->mirrored, stored);
}

/* Brings the largest element into [1, 2), so that no square overflows and none that matters
 * underflows. One power of two could not reach from the subnormal numbers, hence two. */
typedef struct scaling {
    i32 coarse, fine;
    bool finite;
} scaling;

TL_FUNCTION scaling scaling_for(real largest) {
    scaling by;
    by.finite = largest < (real)INFINITY;
    by.coarse = -exponent_of(largest) / 2;
    by.fine = largest > 0 && by.finite ? -exponent_of(largest * power_of_two(by.coarse)) : 0;
    return by;
}

/* A matrix that is not finite becomes zero, and so does not delay its neighbours. */
TL_FUNCTION scalar scale_element(scaling by, scalar x) {
    return scaled(power_of_two(by.fine),
                  scaled(power_of_two(by.coarse), by.finite ? x : from_real(0)));
}

TL_FUNCTION real unscale_eigenvalue(scaling by, real x) {
    return x * power_of_two(-by.fine) * power_of_two(-by.coarse);
}

TL_FUNCTION i32 status_of(scaling by, bool converged) {
    return !by.finite ? NOT_FINITE : converged ? SOLVED : NO_CONVERGENCE;
}

/* Whether eigenvalue i comes before eigenvalue j. Equal ones keep their order. */
TL_FUNCTION bool precedes(real x, i32 i, real y, i32 j) { return i < j ? !(y < x) : x < y; }

#endif
