#include "engine/products/blas.h"

#include <limits.h>

static bool lies_by_rows(int64_t rows, int64_t columns, int64_t row, int64_t column, int *leading) {
    const int64_t least = columns > 1 ? columns : 1, step = rows > 1 && columns ? row : least;
    *leading = (int)step;
    return (columns <= 1 || !rows || column == 1) && step >= least && step <= INT_MAX;
}

static bool lies_either_way(const tl_product_matrix *matrix, int64_t rows, int64_t columns,
                            bool *transposed, int *leading) {
    *transposed = !lies_by_rows(rows, columns, matrix->row, matrix->column, leading);
    return !*transposed || lies_by_rows(columns, rows, matrix->column, matrix->row, leading);
}

bool tl_blas_shape_of(const tl_product *product, const char *library, tl_blas_shape *shape,
                      tl_error *err) {
    const tl_product *p = product;
    if (!tl_product_is_plain(p, library, err)) return false;
    if (p->is_mx || p->a.dtype != p->b.dtype)
        return tl_fail(err, TL_E_UNSUPPORTED, "use f32 weights",
                       "%s cannot multiply %s activations by %s weights", library,
                       tl_dtype_name(p->a.dtype), tl_product_weight_name(p));
    *shape = (tl_blas_shape){.m = (int)p->m, .n = (int)p->n, .k = (int)p->k};
    return (p->m <= INT_MAX && p->n <= INT_MAX && p->k <= INT_MAX &&
            lies_either_way(&p->a, p->m, p->k, &shape->a_transposed, &shape->a_leading) &&
            lies_either_way(&p->b, p->k, p->n, &shape->b_transposed, &shape->b_leading) &&
            lies_by_rows(p->m, p->n, p->c.row, p->c.column, &shape->c_leading)) ||
           tl_fail(err, TL_E_UNSUPPORTED, "make the operands contiguous",
                   "%s needs sizes below 2^31, contiguous rows in the result, and contiguous rows "
                   "or columns in the operands",
                   library);
}

bool tl_openblas_accepts(const tl_product *product, tl_blas_shape *shape, tl_error *err) {
    return tl_blas_shape_of(product, "OpenBLAS", shape, err) &&
           (product->c.dtype == TL_F32 || product->c.dtype == TL_F64 ||
            tl_fail(err, TL_E_UNSUPPORTED, "use f32 or f64", "OpenBLAS has no product of %s",
                    tl_dtype_name(product->c.dtype)));
}

static bool is_one_row(const tl_product *product) { return product->m == 1 && product->k > 0; }

const char *tl_openblas_routine(const tl_product *product) {
    if (product->c.dtype == TL_F64) return is_one_row(product) ? "dgemv" : "dgemm";
    return is_one_row(product) ? "sgemv" : "sgemm";
}

enum { ROW_MAJOR = 101, AS_STORED = 111, TRANSPOSED = 112 }; /* CBLAS's numbers. */

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define GEMM(real)                                                                                 \
    void (*)(int, int, int, int, int, int, real, const void *, int, const void *, int, real,       \
             void *, int)
#define GEMV(real)                                                                                 \
    void (*)(int, int, int, int, real, const void *, int, const void *, int, real, void *, int)
// NOLINTEND(bugprone-macro-parentheses)

static void multiply_one(const tl_openblas *library, const tl_product *p, const tl_blas_shape *s,
                         const void *a, const void *b, void *c) {
    const bool single = p->c.dtype == TL_F32;
    const float beta = p->addend.data ? 1 : 0;
    const int a_form = s->a_transposed ? TRANSPOSED : AS_STORED;
    const int b_form = s->b_transposed ? TRANSPOSED : AS_STORED;
    const int form = s->b_transposed ? AS_STORED : TRANSPOSED;
    const int rows = s->b_transposed ? s->n : s->k, columns = s->b_transposed ? s->k : s->n;
    const int step = s->a_transposed ? s->a_leading : 1;
    if (is_one_row(p) && single)
        ((GEMV(float))library->sgemv)(ROW_MAJOR, form, rows, columns, 1, b, s->b_leading, a, step,
                                      beta, c, 1);
    else if (is_one_row(p))
        ((GEMV(double))library->dgemv)(ROW_MAJOR, form, rows, columns, 1, b, s->b_leading, a, step,
                                       beta, c, 1);
    else if (single)
        ((GEMM(float))library->sgemm)(ROW_MAJOR, a_form, b_form, s->m, s->n, s->k, 1, a,
                                      s->a_leading, b, s->b_leading, beta, c, s->c_leading);
    else
        ((GEMM(double))library->dgemm)(ROW_MAJOR, a_form, b_form, s->m, s->n, s->k, 1, a,
                                       s->a_leading, b, s->b_leading, beta, c, s->c_leading);
}

static char *address_of(const tl_product *p, const tl_product_matrix *matrix, int64_t item) {
    return matrix->data ? (char *)matrix->data + tl_product_offset(p, matrix, item) : NULL;
}

/* Some releases of gemv multiply what y held by a beta of zero, which would keep a NaN. */
static void start_result(const tl_product *p, char *c) {
    const float *bias = (const float *)address_of(p, &p->addend, 0);
    if (!bias && is_one_row(p)) memset(c, 0, (size_t)p->n * tl_dtype_size(p->c.dtype));
    for (int64_t i = 0; bias && i < p->m; i++) {
        float *row = (float *)c + i * p->c.row;
        if (p->addend.column == 1) memcpy(row, bias, (size_t)p->n * sizeof *row);
        for (int64_t j = 0; p->addend.column != 1 && j < p->n; j++)
            row[j] = bias[j * p->addend.column];
    }
}

void tl_openblas_multiply(const tl_openblas *library, const tl_product *product,
                          const tl_blas_shape *shape, int threads) {
    const int before = library->get_num_threads();
    if (before != threads) library->set_num_threads(threads);
    for (int64_t item = 0, count = tl_product_count(product); item < count; item++) {
        char *c = address_of(product, &product->c, item);
        start_result(product, c);
        multiply_one(library, product, shape, address_of(product, &product->a, item),
                     address_of(product, &product->b, item), c);
    }
    if (before != threads) library->set_num_threads(before);
}
