/* Rows of floats, for one instruction set and precision. A chunk is summed in vectors, and the
 * chunks in double. */
#include "engine/backends/cpu/simd/elementary.h"
#include "engine/backends/cpu/simd/partial.h"
#include "problem.h"

#if TL_REAL_BITS == 32
#define vec_exp vf32_exp
#else
#define vec_exp vf64_exp
#endif

enum { CHAINS = 4, ROWS_AT_ONCE = 64 };

typedef enum folding { SUM, CENTRED_SUM, SQUARES, GREATEST, LEAST, NONZERO } folding;

#define EACH_CHUNK(first, end) for (int64_t at = (first), n; (n = row_chunk(at, end)) > 0; at += n)

TL_INLINE vbits first_lanes(int64_t count) {
    return vec_less(vec_lane_numbers(), vec_splat((real)count));
}

TL_INLINE real start_of(folding how) {
    return how == GREATEST ? -INFINITY : how == LEAST ? INFINITY : 0;
}

TL_INLINE vec fold_in(folding how, vec total, vec x, vec centre) {
    switch (how) {
    case SUM: return total + x;
    case CENTRED_SUM: return total + (x - centre);
    case SQUARES: return vec_fma(x - centre, x - centre, total);
    case GREATEST: return vec_select(vec_less(total, x) | ~vec_equal(x, x), x, total);
    case LEAST: return vec_select(vec_less(x, total) | ~vec_equal(x, x), x, total);
    default: return total + vec_keep((vbits)(x != 0), vec_splat(1));
    }
}

TL_INLINE int joining(folding how) {
    return how == GREATEST ? TL_JOB_MAX : how == LEAST ? TL_JOB_MIN : TL_JOB_SUM;
}

TL_INLINE double fold_chunk(folding how, const real *x, int64_t count, vec centre) {
    const folding join = joining(how) == TL_JOB_SUM ? SUM : how;
    vec totals[CHAINS];
    TL_UNROLL
    for (int k = 0; k < CHAINS; k++) totals[k] = vec_splat(start_of(how));
    int64_t i = 0;
    for (; i + CHAINS * LANES <= count; i += CHAINS * LANES) {
        TL_UNROLL
        for (int k = 0; k < CHAINS; k++)
            totals[k] = fold_in(how, totals[k], vec_load(x + i + k * LANES), centre);
    }
    vec total = fold_in(join, fold_in(join, totals[0], totals[1], centre),
                        fold_in(join, totals[2], totals[3], centre), centre);
    for (; i < count; i += LANES)
        total = vec_select(first_lanes(count - i),
                           fold_in(how, total, vec_load_some(x + i, count - i), centre), total);
    if (join == SUM) return vec_sum(total);
    if (vbits_any(~vec_equal(total, total))) return NAN;
    real best = total[0];
    TL_UNROLL
    for (int lane = 1; lane < LANES; lane++)
        best = (how == GREATEST ? total[lane] > best : total[lane] < best) ? total[lane] : best;
    return best;
}

TL_INLINE double fold(folding how, const row *r, int64_t first, int64_t end, real centre) {
    real buffer[ROW_CHUNK];
    double total = start_of(how);
    EACH_CHUNK(first, end) {
        const real *x = row_read(r, TL_ROW_X, at, n, buffer);
        total = row_join(joining(how), total, fold_chunk(how, x, n, vec_splat(centre)));
    }
    return total;
}

static double total_of(const row *r, int job, int64_t first, int64_t end) {
    if (job == TL_JOB_MAX) return fold(GREATEST, r, first, end, 0);
    return job == TL_JOB_MIN ? fold(LEAST, r, first, end, 0) : fold(SUM, r, first, end, 0);
}

static double part(const row *r, int64_t first, int64_t end) {
    return total_of(r, r->problem->rows.job, first, end);
}

static int64_t place_of(const row *r, real wanted) {
    real buffer[ROW_CHUNK];
    EACH_CHUNK(0, r->length) {
        const real *x = row_read(r, TL_ROW_X, at, n, buffer);
        int64_t i = 0;
        while (wanted == wanted && i + LANES <= n &&
               !vbits_any(vec_equal(vec_load(x + i), vec_splat(wanted))))
            i += LANES;
        for (; i < n; i++)
            if (x[i] == wanted || x[i] != x[i]) return at + i;
    }
    return 0;
}

/* prod and cumsum go in order, in double. */
static void run_along(const row *r, bool is_product) {
    real buffer[ROW_CHUNK];
    double total = is_product;
    EACH_CHUNK(0, r->length) {
        const real *x = row_read(r, TL_ROW_X, at, n, buffer);
        for (int64_t i = 0; is_product && i < n; i++) total *= x[i];
        if (is_product) continue;
        real *y = row_place(r, TL_ROW_Y, at, buffer);
        for (int64_t i = 0; i < n; i++) y[i] = (real)(total += x[i]);
        row_write(r, at, n, buffer);
    }
    if (is_product) row_put(r, TL_ROW_Y, total);
}

/* The mean is centre + rest. Summing again about a first estimate keeps a large mean from spoiling
 * the deviations. */
typedef struct moments {
    real centre, rest;
    double variance;
} moments;

static moments moments_of(const row *r, bool is_centred) {
    const double length = (double)r->length;
    const real centre = is_centred ? (real)(total_of(r, TL_JOB_SUM, 0, r->length) / length) : 0;
    const double rest =
        is_centred && isfinite(centre) ? fold(CENTRED_SUM, r, 0, r->length, centre) / length : 0;
    const double squares = fold(SQUARES, r, 0, r->length, centre) - rest * rest * length;
    return (moments){centre, (real)rest, (squares < 0 ? 0 : squares) / r->problem->rows.divisor};
}

static void normalise(const row *r, bool is_centred) {
    real buffers[3][ROW_CHUNK];
    const row_operand *operands = r->problem->operands;
    const moments m = moments_of(r, is_centred);
    const real rstd = (real)(1 / sqrt(m.variance + r->problem->rows.eps));
    EACH_CHUNK(0, r->length) {
        const real *x = row_read(r, TL_ROW_X, at, n, buffers[0]), *weight = NULL, *bias = NULL;
        if (operands[TL_ROW_WEIGHT].address) weight = row_read(r, TL_ROW_WEIGHT, at, n, buffers[1]);
        if (operands[TL_ROW_BIAS].address) bias = row_read(r, TL_ROW_BIAS, at, n, buffers[2]);
        real *y = row_place(r, TL_ROW_Y, at, buffers[0]);
        int64_t i = 0;
        for (; bias && weight && i + LANES <= n; i += LANES)
            vec_store(y + i, vec_fma((vec_load(x + i) - m.centre - m.rest) * rstd,
                                     vec_load(weight + i), vec_load(bias + i)));
        for (; i < n; i += LANES) {
            const vec normal = (vec_load_some(x + i, n - i) - m.centre - m.rest) * rstd;
            const vec factor = weight ? vec_load_some(weight + i, n - i) : vec_splat(1);
            vec_store_some(y + i,
                           bias ? vec_fma(normal, factor, vec_load_some(bias + i, n - i))
                                : normal * factor,
                           n - i);
        }
        row_write(r, at, n, buffers[0]);
    }
    row_put(r, TL_ROW_MEAN, (double)m.centre + m.rest);
    row_put(r, TL_ROW_RSTD, rstd);
}

/* y = exp(x - top); returns the sum. */
static real exponentiate(real *y, const real *x, int64_t count, real top) {
    vec sum = vec_zero();
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        const vec e = vec_exp(vec_load(x + i) - top);
        vec_store(y + i, e);
        sum += e;
    }
    if (i == count) return vec_sum(sum);
    const vec e = vec_exp(vec_load_some(x + i, count - i) - top);
    vec_store_some(y + i, e, count - i);
    return vec_sum(sum + vec_keep(first_lanes(count - i), e));
}

static void softmax(const row *r, bool is_log) {
    real buffer[ROW_CHUNK];
    real top = (real)total_of(r, TL_JOB_MAX, 0, r->length);
    const bool is_masked = r->problem->rows.is_safe && top == -INFINITY;
    const bool keeps_powers =
        !is_log && (r->length <= ROW_CHUNK || r->problem->operands[TL_ROW_Y].is_direct);
    if (is_masked) top = 0;
    double sum = is_masked;
    EACH_CHUNK(0, r->length) {
        sum += exponentiate(keeps_powers ? row_place(r, TL_ROW_Y, at, buffer) : buffer,
                            row_read(r, TL_ROW_X, at, n, buffer), n, top);
    }
    const real factor = (real)(is_log ? log(sum) : 1 / sum);
    EACH_CHUNK(0, r->length) {
        real *y = row_place(r, TL_ROW_Y, at, buffer);
        const real *x = keeps_powers ? y : row_read(r, TL_ROW_X, at, n, buffer);
        if (is_log) {
#pragma omp simd
            for (int64_t i = 0; i < n; i++) y[i] = x[i] - top - factor;
        } else {
            if (!keeps_powers) exponentiate(y, x, n, top);
#pragma omp simd
            for (int64_t i = 0; i < n; i++) y[i] *= factor;
        }
        row_write(r, at, n, buffer);
    }
}

static void whole(const row *r) {
    const int job = r->problem->rows.job;
    switch (job) {
    case TL_JOB_PROD:
    case TL_JOB_CUMSUM: run_along(r, job == TL_JOB_PROD); break;
    case TL_JOB_ARGMAX:
    case TL_JOB_ARGMIN: {
        const double best =
            total_of(r, job == TL_JOB_ARGMAX ? TL_JOB_MAX : TL_JOB_MIN, 0, r->length);
        row_put_integer(r, (uint64_t)place_of(r, (real)best));
        break;
    }
    case TL_JOB_ANY:
    case TL_JOB_ALL: {
        const double count = fold(NONZERO, r, 0, r->length, 0);
        row_put_integer(r, job == TL_JOB_ANY ? count > 0 : count == (double)r->length);
        break;
    }
    case TL_JOB_VAR: row_put(r, TL_ROW_Y, moments_of(r, true).variance); break;
    case TL_JOB_STD: row_put(r, TL_ROW_Y, sqrt(moments_of(r, true).variance)); break;
    case TL_JOB_SOFTMAX:
    case TL_JOB_LOG_SOFTMAX: softmax(r, job == TL_JOB_LOG_SOFTMAX); break;
    case TL_JOB_LAYER_NORM:
    case TL_JOB_RMS_NORM: normalise(r, job == TL_JOB_LAYER_NORM); break;
    default: row_put_total(r, part(r, 0, r->length));
    }
}

/* Folds in `lines` lines of `count` neighbours, from line `first` on. */
TL_INLINE void fold_lines(folding how, const row *r, int64_t first, int lines, int64_t count,
                          real *recent) {
    const row_operand *input = &r->problem->operands[TL_ROW_X];
    real buffers[CHAINS][ROW_COLUMNS];
    const real *x[CHAINS];
    TL_UNROLL
    for (int k = 0; k < lines; k++) {
        int64_t offsets[TL_WALK_OPERANDS] = {0};
        tl_walk_offsets(&r->problem->rows.within, first + k, offsets);
        x[k] = (const real *)(void *)row_address(r, TL_ROW_X, offsets[TL_ROW_X]);
        if (input->width == sizeof(real)) continue;
        r->problem->loops->load(input->dtype, buffers[k], x[k], 1, count);
        x[k] = buffers[k];
    }
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vec total = vec_load(recent + i);
        TL_UNROLL
        for (int k = 0; k < lines; k++) total = fold_in(how, total, vec_load(x[k] + i), vec_zero());
        vec_store(recent + i, total);
    }
    for (int k = 0; i < count && k < lines; k++)
        vec_store(recent + i, fold_in(how, vec_load(recent + i), vec_load_some(x[k] + i, count - i),
                                      vec_zero()));
}

TL_INLINE void fold_neighbours(folding how, const row *r, int64_t first, int64_t count,
                               double *totals) {
    real recent[ROW_COLUMNS];
    for (int64_t i = 0; i < ROW_COLUMNS; i += LANES)
        vec_store(recent + i, vec_splat(start_of(how)));
    const int64_t end = first + ROWS_AT_ONCE < r->length ? first + ROWS_AT_ONCE : r->length;
    int64_t k = first;
    for (; k + CHAINS <= end; k += CHAINS) fold_lines(how, r, k, CHAINS, count, recent);
    for (; k < end; k++) fold_lines(how, r, k, 1, count, recent);
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        totals[i] = first ? row_join(joining(how), totals[i], recent[i]) : recent[i];
}

static void neighbours(const row *r, int64_t count) {
    const tl_rows *rows = &r->problem->rows;
    double totals[ROW_COLUMNS] = {0};
    for (int64_t first = 0; first < r->length; first += ROWS_AT_ONCE) {
        if (rows->job == TL_JOB_MAX) fold_neighbours(GREATEST, r, first, count, totals);
        if (rows->job == TL_JOB_MIN) fold_neighbours(LEAST, r, first, count, totals);
        if (rows->job <= TL_JOB_MEAN) fold_neighbours(SUM, r, first, count, totals);
    }
    for (int64_t i = 0; rows->job == TL_JOB_MEAN && i < count; i++) totals[i] /= rows->divisor;
    const tl_dtype dtype = r->problem->operands[TL_ROW_Y].dtype;
    float singles[ROW_COLUMNS];
#pragma omp simd
    for (int64_t i = 0; i < count; i++) singles[i] = (float)totals[i];
    r->problem->loops->store(dtype, row_address(r, TL_ROW_Y, 0),
                             dtype == TL_F64 ? (void *)totals : singles,
                             rows->across.strides[rows->across.rank - 1][TL_ROW_Y], count);
}

const row_loops TL_VARIANT = {whole, part, neighbours};
