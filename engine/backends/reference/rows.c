/* reduce, cumsum, softmax and layer_norm, by their definitions and in long double. */
#include "engine/ops/tensor/rows.h"
#include "engine/backends/reference/reference.h"
#include "engine/base/element.h"
#include "engine/solvers/evaluate.h"

#include <stdlib.h>

typedef struct row {
    const tl_rows *rows;
    int64_t starts[TL_WALK_OPERANDS];
} row;

static void *address(const row *r, int operand, int64_t i) {
    const tl_tensor *tensor = r->rows->tensors[operand];
    const tl_walk *within = &r->rows->within;
    int64_t offset = r->starts[operand];
    for (int dim = within->rank - 1; i > 0 && dim > 0; dim--) {
        offset += i % within->shape[dim] * within->strides[dim][operand];
        i /= within->shape[dim];
    }
    offset += i * within->strides[0][operand];
    return (char *)tl_tensor_address(tensor) + offset * (int64_t)tl_dtype_size(tensor->dtype);
}

static long double get(const row *r, int operand, int64_t i) {
    const tl_dtype dtype = r->rows->tensors[operand]->dtype;
    if (dtype == TL_I64) return *(const int64_t *)address(r, operand, i);
    if (dtype == TL_U64) return *(const uint64_t *)address(r, operand, i);
    return tl_element_read(dtype, address(r, operand, i));
}

static void put(const row *r, int operand, int64_t i, long double real, uint64_t integer) {
    if (r->rows->tensors[operand])
        tl_exact_store(r->rows->tensors[operand]->dtype, address(r, operand, i),
                       (tl_exact){(double)real, integer});
}

static uint64_t integer_at(const row *r, int64_t i) {
    const tl_dtype dtype = r->rows->tensors[TL_ROW_X]->dtype;
    const tl_exact x = tl_exact_load(dtype, address(r, TL_ROW_X, i));
    return dtype == TL_BOOL ? x.real != 0 : x.integer;
}

/* Keeps a real and an integer total; the output's dtype picks one. */
static void accumulate(const row *r, int job) {
    long double real = job == TL_JOB_PROD;
    uint64_t integer = job == TL_JOB_PROD;
    for (int64_t i = 0; i < r->rows->length; i++) {
        real = job == TL_JOB_PROD ? real * get(r, TL_ROW_X, i) : real + get(r, TL_ROW_X, i);
        integer = job == TL_JOB_PROD ? integer * integer_at(r, i) : integer + integer_at(r, i);
        if (job == TL_JOB_CUMSUM) put(r, TL_ROW_Y, i, real, integer);
    }
    if (job != TL_JOB_CUMSUM) put(r, TL_ROW_Y, 0, real, integer);
}

static int64_t place_of_extreme(const row *r, int sign) {
    int64_t best = 0;
    for (int64_t i = 1; i < r->rows->length && !isnan(get(r, TL_ROW_X, best)); i++)
        if (!(sign * get(r, TL_ROW_X, i) <= sign * get(r, TL_ROW_X, best))) best = i;
    return best;
}

static void extreme(const row *r, int job) {
    const int64_t best = place_of_extreme(r, job == TL_JOB_MAX || job == TL_JOB_ARGMAX ? 1 : -1);
    put(r, TL_ROW_Y, 0, get(r, TL_ROW_X, best),
        job >= TL_JOB_ARGMAX ? (uint64_t)best : integer_at(r, best));
}

static int64_t count_nonzero(const row *r) {
    int64_t count = 0;
    for (int64_t i = 0; i < r->rows->length; i++) count += get(r, TL_ROW_X, i) != 0;
    return count;
}

static long double mean_of(const row *r) {
    long double sum = 0;
    for (int64_t i = 0; i < r->rows->length; i++) sum += get(r, TL_ROW_X, i);
    return sum / r->rows->length;
}

static long double variance_about(const row *r, long double mean) {
    long double sum = 0;
    for (int64_t i = 0; i < r->rows->length; i++)
        sum += (get(r, TL_ROW_X, i) - mean) * (get(r, TL_ROW_X, i) - mean);
    return sum / r->rows->divisor;
}

/* A double has twice the digits of any narrower result, and is far quicker. */
static long double exponential(const row *r, long double x) {
    return r->rows->tensors[TL_ROW_Y]->dtype == TL_F64 ? expl(x) : exp((double)x);
}

static void softmax(const row *r, int job) {
    if (r->rows->length == 0) return;
    const long double top = get(r, TL_ROW_X, place_of_extreme(r, 1));
    long double sum = 0;
    for (int64_t i = 0; i < r->rows->length; i++) sum += exponential(r, get(r, TL_ROW_X, i) - top);
    const long double log_of_sum = logl(sum);
    for (int64_t i = 0; i < r->rows->length; i++) {
        const long double logarithm =
            r->rows->is_safe && top == -INFINITY ? top : get(r, TL_ROW_X, i) - top - log_of_sum;
        put(r, TL_ROW_Y, i, job == TL_JOB_SOFTMAX ? exponential(r, logarithm) : logarithm, 0);
    }
}

static void normalise(const row *r, int job) {
    const long double mean = job == TL_JOB_RMS_NORM ? 0 : mean_of(r);
    const long double rstd = 1 / sqrtl(variance_about(r, mean) + r->rows->eps);
    for (int64_t i = 0; i < r->rows->length; i++) {
        long double y = (get(r, TL_ROW_X, i) - mean) * rstd;
        if (r->rows->tensors[TL_ROW_WEIGHT]) y *= get(r, TL_ROW_WEIGHT, i);
        if (r->rows->tensors[TL_ROW_BIAS]) y += get(r, TL_ROW_BIAS, i);
        put(r, TL_ROW_Y, i, y, 0);
    }
    put(r, TL_ROW_MEAN, 0, mean, 0);
    put(r, TL_ROW_RSTD, 0, rstd, 0);
}

static void run_row(const row *r, int job) {
    switch (job) {
    case TL_JOB_SUM:
    case TL_JOB_PROD:
    case TL_JOB_CUMSUM: accumulate(r, job); break;
    case TL_JOB_MEAN: put(r, TL_ROW_Y, 0, mean_of(r), 0); break;
    case TL_JOB_ANY: put(r, TL_ROW_Y, 0, count_nonzero(r) > 0, 0); break;
    case TL_JOB_ALL: put(r, TL_ROW_Y, 0, count_nonzero(r) == r->rows->length, 0); break;
    case TL_JOB_VAR: put(r, TL_ROW_Y, 0, variance_about(r, mean_of(r)), 0); break;
    case TL_JOB_STD: put(r, TL_ROW_Y, 0, sqrtl(variance_about(r, mean_of(r))), 0); break;
    case TL_JOB_SOFTMAX:
    case TL_JOB_LOG_SOFTMAX: softmax(r, job); break;
    case TL_JOB_LAYER_NORM:
    case TL_JOB_RMS_NORM: normalise(r, job); break;
    default: extreme(r, job);
    }
}

static bool prepare(tl_call *call, tl_error *err) {
    if (!(call->state = malloc(sizeof(tl_rows)))) return tl_fail_memory(err);
    tl_rows_bind(call->op, call->state);
    return true;
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    row r = {.rows = call->state};
    for (int64_t index = 0; index < r.rows->count; index++) {
        tl_walk_offsets(&r.rows->across, index, r.starts);
        run_row(&r, r.rows->job);
    }
    return true;
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_reference_reduce = {sizeof(tl_kernel), "reduce", prepare, launch, release};
const tl_kernel tl_reference_cumsum = {sizeof(tl_kernel), "cumsum", prepare, launch, release};
const tl_kernel tl_reference_softmax = {sizeof(tl_kernel), "softmax", prepare, launch, release};
const tl_kernel tl_reference_layer_norm = {sizeof(tl_kernel), "layer_norm", prepare, launch,
                                           release};
