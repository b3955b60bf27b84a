/* One square matrix of a host tensor. Its elements are read and written as double complex, which
 * holds f32, f64, c64 and c128 exactly. */
#ifndef TL_REFERENCE_MATRIX_H
#define TL_REFERENCE_MATRIX_H

#include <complex.h>
#include <float.h>
#include <math.h>
#include <trueline/tensor.h>

/* glibc declares CMPLX for GCC alone. Unlike x + y * I, it keeps a NaN in its own part. */
#ifndef CMPLX
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#endif

typedef struct tl_matrix {
    char *first;
    tl_dtype dtype;
    int64_t n;
    int64_t row_step, column_step; /* In bytes. */
} tl_matrix;

/* The address of item `index` in the batch that the first `batch_rank` dimensions form. */
static inline char *tl_batch_item(const tl_tensor *tensor, int batch_rank, int64_t index) {
    char *first = tl_tensor_address(tensor);
    if (!first) return NULL;
    return first + tl_tensor_batch_offset(tensor, batch_rank, index) *
                       (int64_t)tl_dtype_size(tensor->dtype);
}

/* Matrix `index` of a[..., n, n]. */
static inline tl_matrix tl_matrix_of(const tl_tensor *a, int64_t index) {
    const int64_t size = (int64_t)tl_dtype_size(a->dtype);
    return (tl_matrix){tl_batch_item(a, a->rank - 2, index), a->dtype, a->shape[a->rank - 1],
                       a->strides[a->rank - 2] * size, a->strides[a->rank - 1] * size};
}

/* Vector `index` of w[..., n], as the matrix that has it in every column. */
static inline tl_matrix tl_matrix_of_vector(const tl_tensor *w, int64_t index) {
    return (tl_matrix){tl_batch_item(w, w->rank - 1, index), w->dtype, w->shape[w->rank - 1],
                       w->strides[w->rank - 1] * (int64_t)tl_dtype_size(w->dtype), 0};
}

static inline void *tl_matrix_address(const tl_matrix *m, int64_t row, int64_t column) {
    return m->first + row * m->row_step + column * m->column_step;
}

static inline double complex tl_matrix_get(const tl_matrix *m, int64_t row, int64_t column) {
    const void *at = tl_matrix_address(m, row, column);
    switch (m->dtype) {
    case TL_F32: return *(const float *)at;
    case TL_F64: return *(const double *)at;
    case TL_C64: return *(const float complex *)at;
    default: return *(const double complex *)at;
    }
}

/* Rounds to the dtype; a real one drops the imaginary part. */
static inline void tl_matrix_set(const tl_matrix *m, int64_t row, int64_t column,
                                 double complex value) {
    void *at = tl_matrix_address(m, row, column);
    switch (m->dtype) {
    case TL_F32: *(float *)at = (float)creal(value); break;
    case TL_F64: *(double *)at = creal(value); break;
    case TL_C64: *(float complex *)at = (float complex)value; break;
    default: *(double complex *)at = value;
    }
}

/* An element of the Hermitian matrix that one triangle of `m` defines. */
static inline double complex tl_hermitian_get(const tl_matrix *m, bool upper, int64_t row,
                                              int64_t column) {
    if (row == column) return creal(tl_matrix_get(m, row, row));
    const bool stored = upper == (row < column);
    return stored ? tl_matrix_get(m, row, column) : conj(tl_matrix_get(m, column, row));
}

typedef struct tl_float_limits {
    double epsilon, smallest_normal, largest;
} tl_float_limits;

static inline tl_float_limits tl_float_limits_of(tl_dtype dtype) {
    return tl_dtype_real(dtype) == TL_F32 ? (tl_float_limits){FLT_EPSILON, FLT_MIN, FLT_MAX}
                                          : (tl_float_limits){DBL_EPSILON, DBL_MIN, DBL_MAX};
}

#endif
