/* Part of variant.c: vectors run along one row. A chunk is summed in vectors, and the chunks in
 * double. */

#define EACH_CHUNK(first, end)                                                                     \
    for (int64_t at = (first), n; (n = tl_lesser(CHUNK, (end)-at)) > 0; at += n)

TL_INLINE real *row_place(row *r, int operand, int64_t first) {
    return r->whole[operand] ? (real *)r->whole[operand] + first : (real *)r->buffers[operand];
}

TL_INLINE const real *row_read(row *r, int operand, int64_t first, int64_t count) {
    if (!r->whole[operand] && r->held[operand] != first) {
        row_transfer(r, operand, first, count, r->buffers[operand]);
        r->held[operand] = first;
    }
    return row_place(r, operand, first);
}

TL_INLINE const real *row_read_if_given(row *r, int operand, int64_t first, int64_t count) {
    return r->problem->operands[operand].address ? row_read(r, operand, first, count) : NULL;
}

/* Ends the writing of a chunk of y to its row_place. */
TL_INLINE void row_write(row *r, int64_t first, int64_t count) {
    if (!r->whole[TL_ROW_Y]) row_transfer(r, TL_ROW_Y, first, count, r->buffers[TL_ROW_Y]);
}

TL_INLINE vbits first_lanes(int64_t count) {
    return vec_less(vec_lane_numbers(), vec_splat((real)count));
}

TL_INLINE double fold_stored(folding how, tl_dtype stored, const void *x, int64_t first,
                             int64_t count, real centre) {
    const int64_t rest = count & (LANES - 1), vectors = (int64_t)((uint64_t)count / LANES);
    vec total = fold_vectors(how, stored, x, first, LANES, vectors, LANES, vec_splat(centre));
    if (rest) {
        const vec last = vec_load_stored(stored, x, first + count - rest, rest);
        total = vec_select(first_lanes(rest), fold_in(how, total, last, vec_splat(centre)), total);
    }
    if (is_sum(how)) return vec_sum(total);
    if (how != HIGHEST && vbits_any(~vec_equal(total, total))) return NAN;
#if TL_SIMD_X86_BYTES == 64 && TL_REAL_BITS == 32
    return how == LEAST ? _mm512_reduce_min_ps(total) : _mm512_reduce_max_ps(total);
#else
    return how == LEAST ? -vec_greatest(-total) : vec_greatest(total);
#endif
}

TL_INLINE double fold_chunk(folding how, const real *x, int64_t count, real centre) {
    return fold_stored(how, REAL_DTYPE, x, 0, count, centre);
}

TL_INLINE double join_totals(folding how, double a, double b) {
    const int extreme = how == LEAST ? TL_JOB_MIN : TL_JOB_MAX;
    return row_join(is_sum(how) ? TL_JOB_SUM : extreme, a, b);
}

TL_INLINE double fold(folding how, row *r, int64_t first, int64_t end) {
    double total = start_of(how);
    EACH_CHUNK(first, end)
    total = join_totals(how, total, fold_chunk(how, row_read(r, TL_ROW_X, at, n), n, 0));
    return total;
}

TL_INLINE void fold_rows_of(folding how, tl_dtype stored, const tl_patch *x, double *results) {
    const tl_patch given = *x;
    for (int64_t i = 0; i < given.rows; i++) {
        if (given.columns <= CHUNK) {
            results[i] =
                fold_stored(how, stored, given.first, i * given.row_stride, given.columns, 0);
            continue;
        }
        double total = start_of(how);
        EACH_CHUNK(0, given.columns) {
            const double more =
                fold_stored(how, stored, given.first, i * given.row_stride + at, n, 0);
            total = join_totals(how, total, more);
        }
        results[i] = total;
    }
}

TL_INLINE void fold_rows_as(folding how, const tl_patch *x, double *results) {
    if (TL_REAL_BITS == 32 && x->dtype == TL_BF16)
        fold_rows_of(how, TL_BF16, x, results);
    else if (TL_REAL_BITS == 32 && x->dtype == TL_F16)
        fold_rows_of(how, TL_F16, x, results);
    else
        fold_rows_of(how, REAL_DTYPE, x, results);
}

/* The sums or extremes of rows whose elements lie side by side, read where they are. */
static void fold_rows(int job, const tl_patch *x, double *results) {
    if (job == TL_JOB_MAX)
        fold_rows_as(GREATEST, x, results);
    else if (job == TL_JOB_MIN)
        fold_rows_as(LEAST, x, results);
    else
        fold_rows_as(SUM, x, results);
}

static bool can_fold_in_place(const row *r) {
    const tl_rows *rows = &r->problem->rows;
    const row_operand *x = &r->problem->operands[TL_ROW_X];
    return rows->job <= TL_JOB_MIN && rows->job != TL_JOB_PROD && x->width > 1 &&
           rows->within.rank == 1 && rows->within.strides[0][TL_ROW_X] == 1;
}

static tl_patch rows_as_patch(const row *r, int operand, int64_t count) {
    const row_operand *o = &r->problem->operands[operand];
    return (tl_patch){o->dtype,       row_address(r, operand, 0),
                      count,          r->length,
                      o->to_next_row, r->problem->rows.within.strides[0][operand]};
}

static double total_of(row *r, int job, int64_t first, int64_t end) {
    if (job == TL_JOB_MAX) return fold(GREATEST, r, first, end);
    return job == TL_JOB_MIN ? fold(LEAST, r, first, end) : fold(SUM, r, first, end);
}

static double part(row *r, int64_t first, int64_t end) {
    const int job = r->problem->rows.job;
    if (!can_fold_in_place(r)) return total_of(r, job, first, end);
    tl_patch x = rows_as_patch(r, TL_ROW_X, 1);
    x.first = row_address(r, TL_ROW_X, first);
    x.columns = end - first;
    double total;
    fold_rows(job, &x, &total);
    return total;
}

static int64_t place_of(row *r, real wanted) {
    EACH_CHUNK(0, r->length) {
        const real *x = row_read(r, TL_ROW_X, at, n);
        int64_t i = 0;
        while (wanted == wanted && i + LANES <= n &&
               !vbits_any(vec_equal(vec_load(x + i), vec_splat(wanted))))
            i += LANES;
        for (; i < n; i++)
            if (x[i] == wanted || x[i] != x[i]) return at + i;
    }
    return 0;
}

static double product_of(row *r) {
    double total = 1;
    EACH_CHUNK(0, r->length) {
        const real *x = row_read(r, TL_ROW_X, at, n);
        for (int64_t i = 0; i < n; i++) total *= x[i];
    }
    return total;
}

/* Running sums of `rows` rows at once, since each is one chain of dependent steps. */
TL_INLINE void sum_up_rows(real *y, int64_t y_pitch, const real *x, int64_t x_pitch, int rows,
                           int64_t count, double *totals) {
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i++) {
        TL_UNROLL
        for (int k = 0; k < rows; k++) {
            totals[k] += x[k * x_pitch + i];
            y[k * y_pitch + i] = (real)totals[k];
        }
    }
}

static void sum_up(row *r) {
    double total = 0;
    EACH_CHUNK(0, r->length) {
        const real *x = row_read(r, TL_ROW_X, at, n);
        real *y = row_place(r, TL_ROW_Y, at);
        int64_t i = 0;
        /* Adding two at a time halves the chain. In f64, their sum could overflow by itself. */
        for (; TL_REAL_BITS == 32 && i + 2 <= n; i += 2) {
            const double first = x[i], second = x[i + 1];
            y[i] = (real)(total + first);
            total += first + second;
            y[i + 1] = (real)total;
        }
        sum_up_rows(y + i, 0, x + i, 0, 1, n - i, &total);
        row_write(r, at, n);
    }
}

TL_INLINE moments moments_about(row *r, bool is_centred, real centre) {
    double sum = 0, squares = 0;
    EACH_CHUNK(0, r->length) {
        const real *x = row_read(r, TL_ROW_X, at, n);
        if (is_centred) sum += fold_chunk(CENTRED_SUM, x, n, centre);
        squares += fold_chunk(SQUARES, x, n, centre);
    }
    return moments_from(&r->problem->rows, centre, sum, squares);
}

/* The mean of a long row's first chunk saves a pass, unless it proves far from that of the row. */
static moments moments_of_long_row(row *r) {
    const real guess = (real)(fold(SUM, r, 0, CHUNK) / CHUNK);
    const moments m = moments_about(r, true, guess);
    const double spread = m.variance * r->problem->rows.divisor / (double)r->length;
    if (isfinite(spread) && 16 * (double)m.rest * m.rest <= spread) return m;
    return moments_about(r, true,
                         (real)(total_of(r, TL_JOB_SUM, 0, r->length) / (double)r->length));
}

TL_INLINE moments moments_of(row *r, bool is_centred) {
    if (is_centred && r->length > CHUNK) return moments_of_long_row(r);
    const double sum = is_centred ? fold(SUM, r, 0, r->length) : 0;
    return moments_about(r, is_centred, is_centred ? (real)(sum / (double)r->length) : 0);
}

/* The dtype of all four operands if they are contiguous and have the same, else TL_DTYPE_COUNT. */
static tl_dtype common_dtype(const row_problem *p) {
    const tl_dtype dtype = p->operands[TL_ROW_X].dtype;
    bool is_common = p->rows.within.rank == 1;
    for (int i = 0; i <= TL_ROW_BIAS; i++)
        is_common &= p->operands[i].address && p->operands[i].dtype == dtype &&
                     p->rows.within.strides[0][i] == 1;
    return is_common ? dtype : TL_DTYPE_COUNT;
}

/* Does the whole vectors of `count` elements, and returns how many elements that was. */
TL_INLINE int64_t normalise_vectors(tl_dtype stored, void *y, const void *x, const void *weight,
                                    const void *bias, int64_t count, moments m, real rstd) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        prefetch_stored(stored, x, i, ROW_BUFFER_BYTES); /* The next group. */
        prefetch_stored(stored, y, i, ROW_BUFFER_BYTES / 16);
        const vec normal = (vec_load_stored(stored, x, i, LANES) - m.centre - m.rest) * rstd;
        const vec result = vec_fma(normal, vec_load_stored(stored, weight, i, LANES),
                                   vec_load_stored(stored, bias, i, LANES));
        vec_store_stored(stored, y, i, result, LANES);
    }
    return i;
}

/* Four buffers would overflow the first cache, so a long row of bf16 or f16 goes without. */
static int64_t normalise_long_halves(row *r, moments m, real rstd) {
    const tl_dtype dtype = common_dtype(r->problem);
    if (dtype != TL_BF16 && dtype != TL_F16) return 0;
    void *y = row_address(r, TL_ROW_Y, 0);
    const void *x = row_address(r, TL_ROW_X, 0), *bias = row_address(r, TL_ROW_BIAS, 0);
    const void *weight = row_address(r, TL_ROW_WEIGHT, 0);
    if (dtype == TL_BF16) return normalise_vectors(TL_BF16, y, x, weight, bias, r->length, m, rstd);
    return normalise_vectors(TL_F16, y, x, weight, bias, r->length, m, rstd);
}

static void normalise(row *r, moments m, real rstd) {
    const int64_t done = r->length > CHUNK ? normalise_long_halves(r, m, rstd) : 0;
    if (done) r->held[TL_ROW_X] = ROW_NOTHING;
    EACH_CHUNK(done, r->length) {
        const real *x = row_read(r, TL_ROW_X, at, n);
        const real *weight = row_read_if_given(r, TL_ROW_WEIGHT, at, n);
        const real *bias = row_read_if_given(r, TL_ROW_BIAS, at, n);
        real *y = row_place(r, TL_ROW_Y, at);
        int64_t i =
            bias && weight ? normalise_vectors(REAL_DTYPE, y, x, weight, bias, n, m, rstd) : 0;
        for (; i < n; i += LANES) {
            const vec normal = (vec_load_some(x + i, n - i) - m.centre - m.rest) * rstd;
            const vec factor = weight ? vec_load_some(weight + i, n - i) : vec_splat(1);
            vec_store_some(y + i,
                           bias ? vec_fma(normal, factor, vec_load_some(bias + i, n - i))
                                : normal * factor,
                           n - i);
        }
        row_write(r, at, n);
    }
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

/* Powers that are not kept go to the buffer of the weight, which a softmax lacks. */
static void softmax(row *r, bool is_log) {
    real top = (real)fold(HIGHEST, r, 0, r->length);
    double sum = is_masked(&r->problem->rows, top);
    if (sum) top = 0;
    const bool keeps_powers =
        !is_log && (r->length <= CHUNK || r->problem->operands[TL_ROW_Y].is_direct);
    EACH_CHUNK(0, r->length) {
        real *powers =
            keeps_powers ? row_place(r, TL_ROW_Y, at) : (real *)r->buffers[TL_ROW_WEIGHT];
        sum += exponentiate(powers, row_read(r, TL_ROW_X, at, n), n, top);
    }
    const real factor = softmax_factor(is_log, sum);
    EACH_CHUNK(0, r->length) {
        real *y = row_place(r, TL_ROW_Y, at);
        const real *x = keeps_powers ? y : row_read(r, TL_ROW_X, at, n);
        for (int64_t i = 0; i < n; i += LANES) {
            const vec result = softmax_of(is_log, keeps_powers, vec_load_some(x + i, n - i),
                                          vec_splat(top), vec_splat(factor));
            vec_store_some(y + i, result, n - i);
        }
        row_write(r, at, n);
    }
}
