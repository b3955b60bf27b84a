/* The probe of matrix units: x[size, steps] times w[size, steps] transposed. The rows of each
 * repeat with a short period of its own, so judging every element of a large product takes little
 * time. */
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/checks/linear.h"
#include "runners/workloads/params.h"
#include "runners/workloads/probes/kinds.h"
#include "runners/workloads/step.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { X_PERIOD = 61, W_PERIOD = 67 }; /* Primes, so that no tile is like the next. */
enum { MOST_SIZE = 1 << 20, MOST_STEPS = 1 << 16 };

static tl_dtype result_dtype(tl_dtype operands) {
    if (operands == TL_I8) return TL_I32;
    return operands == TL_F8_E4M3 ? TL_BF16 : operands;
}

static bool plan(const tl_attrs *given, tl_cost *cost, tl_error *err) {
    const double n = (double)tl_attrs_int(given, "size"), k = (double)tl_attrs_int(given, "steps");
    if (n < 1 || n >= MOST_SIZE || k < 1 || k > MOST_STEPS)
        return tl_fail(err, TL_E_INPUT, "give a size such as 4096",
                       "a product needs a size from 1 to %d, and from 1 to %d steps", MOST_SIZE - 1,
                       MOST_STEPS);
    const tl_dtype dtype = tl_param_dtype(given);
    cost->flops = 2 * n * n * k;
    cost->tensors = 2 * n * k * (double)tl_dtype_size(dtype) +
                    n * n * (double)tl_dtype_size(result_dtype(dtype));
    cost->bytes = cost->tensors;
    cost->scratch = (2 * n + (X_PERIOD + W_PERIOD) * k) * sizeof(double);
    return true;
}

/* All the bits vary, since constant ones would draw less power and so allow higher clocks. */
static void write_random(tl_dtype dtype, void *at, tl_random *random) {
    enum { F8_SIGN = 0x80, F8_ONE = 0x38 };
    const uint64_t bits = tl_random_next(random);
    if (dtype == TL_I8)
        *(uint8_t *)at = (uint8_t)bits;
    else if (dtype == TL_F8_E4M3)
        *(uint8_t *)at = (uint8_t)((bits & F8_SIGN) | (F8_ONE - (bits >> 8) % 32));
    else
        tl_element_write(dtype, at, 2 * tl_random_unit(random) - 1);
}

/* Its rows lie one after another, even if the tensor is turned. */
static void fill(const tl_tensor *matrix, int64_t rows, int64_t k, int period, tl_random random) {
    const size_t size = tl_dtype_size(matrix->dtype), row_bytes = (size_t)k * size;
    char *data = matrix->data;
    for (int64_t i = 0; i < (rows < period ? rows : period) * k; i++)
        write_random(matrix->dtype, data + i * size, &random);
    for (int64_t row = period; row < rows; row++)
        memcpy(data + row * row_bytes, data + row % period * row_bytes, row_bytes);
}

/* No back end of ours multiplies bytes by bytes, so that is a worker's own step. */
static bool setup(tl_case *c, tl_error *err) {
    const tl_attrs *given = tl_case_params(c);
    const int64_t n = tl_attrs_int(given, "size"), k = tl_attrs_int(given, "steps");
    const tl_dtype dtype = tl_param_dtype(given);
    const bool is_bytes = tl_dtype_size(dtype) == 1;
    tl_tensor rows, result;
    if (!tl_tensor_init(&rows, dtype, 2, (int64_t[]){n, k}, err) ||
        !tl_tensor_init(&result, result_dtype(dtype), 2, (int64_t[]){n, n}, err))
        return false;
    tl_tensor *inputs[] = {tl_case_input(c, "x", &rows, err), NULL};
    if (dtype != TL_F32) tl_tensor_transpose(&rows, 0, 1);
    if (inputs[0]) inputs[1] = tl_case_input(c, "w", &rows, err);
    tl_tensor *y = inputs[1] ? tl_case_output(c, "y", &result, err) : NULL;
    if (!y) return false;
    fill(inputs[0], n, k, X_PERIOD, tl_random_for(tl_case_seed(c), 0));
    fill(inputs[1], n, k, W_PERIOD, tl_random_for(tl_case_seed(c), 1));
    tl_op op = {sizeof op, "probe_product", .inputs = {inputs, 2}, .outputs = {&y, 1}};
    if (is_bytes) return tl_case_step(c, &op, err);
    op.name = dtype == TL_F32 ? "linear" : "matmul";
    return tl_step_add(c, &op, err);
}

/* These follow one another in one allocation. */
typedef struct expectation {
    double *x, *w;         /* The rows of one period. */
    double *exact, *norms; /* One row of the result. */
} expectation;

static void widen(const tl_tensor *matrix, int64_t count, double *to) {
    const size_t size = tl_dtype_size(matrix->dtype);
    for (int64_t i = 0; i < count; i++)
        to[i] = tl_element_read(matrix->dtype, (const char *)matrix->data + i * size);
}

static void expect_row(const expectation *e, int64_t row, int64_t n, int64_t k) {
    for (int64_t column = 0; column < n && column < W_PERIOD; column++) {
        long double sum = 0;
        double squares = 0;
        for (int64_t i = 0; i < k; i++) {
            const long double term = (long double)e->x[row * k + i] * e->w[column * k + i];
            sum += term;
            squares += (double)(term * term);
        }
        for (int64_t same = column; same < n; same += W_PERIOD) {
            e->exact[same] = (double)sum;
            e->norms[same] = sqrt(squares);
        }
    }
}

/* Units for fp8 keep fewer bits of their sums than f32 has, though more than tf32's operands. */
static double limit_of(const tl_attrs *given) {
    const tl_dtype dtype = tl_param_dtype(given);
    if (dtype == TL_I8) return 0;
    return tl_linear_limit(tl_attrs_int(given, "steps"),
                           dtype == TL_F8_E4M3 || tl_param_is(given, "precision", "tf32"));
}

/* A row with the same bits as the one a period before it has been judged. */
static void judge_rows(const tl_attrs *given, const expectation *e, const tl_tensor *y,
                       int64_t first, tl_verdict *verdict) {
    const int64_t n = y->shape[0], k = tl_attrs_int(given, "steps");
    const int64_t row_bytes = n * (int64_t)tl_dtype_size(y->dtype);
    expect_row(e, first, n, k);
    for (int64_t row = first; row < n; row += X_PERIOD) {
        tl_tensor line = *y;
        line.shape[0] = 1;
        line.offset = row * row_bytes;
        const char *bits = tl_tensor_address(&line);
        if (row > first && memcmp(bits, bits - X_PERIOD * row_bytes, (size_t)row_bytes) == 0)
            continue;
        const tl_linear_errors errors = tl_linear_measure(&line, e->exact, e->norms, k);
        char where[64];
        snprintf(where, sizeof where, "row %" PRId64 ", column %" PRId64, row, errors.worst_at);
        tl_verdict_measure(verdict, "error", errors.worst, limit_of(given), where);
    }
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    const tl_attrs *given = tl_case_params(c);
    const int64_t n = tl_attrs_int(given, "size"), k = tl_attrs_int(given, "steps");
    const int64_t x_rows = n < X_PERIOD ? n : X_PERIOD, w_rows = n < W_PERIOD ? n : W_PERIOD;
    expectation e = {.x = calloc((size_t)((x_rows + w_rows) * k + 2 * n), sizeof(double))};
    if (!e.x) return tl_fail_memory(err);
    e.w = e.x + x_rows * k;
    e.exact = e.w + w_rows * k;
    e.norms = e.exact + n;
    widen(tl_case_find(c, "x"), x_rows * k, e.x);
    widen(tl_case_find(c, "w"), w_rows * k, e.w);
    for (int64_t first = 0; first < x_rows; first++)
        judge_rows(given, &e, tl_tensor_list_find(outputs, "y"), first, verdict);
    free(e.x);
    return true;
}

const tl_probe_kind tl_probe_product = {"f32 f64 bf16 f16 f8_e4m3 i8", plan, setup, judge};
