/* Part of variant.c: what the two directions share. */
#if TL_REAL_BITS == 32
#define vec_exp vf32_exp
#else
#define vec_exp vf64_exp
#endif

enum { CHAINS = 4, CHUNK = ROW_BUFFER_BYTES / sizeof(real) };

/* HIGHEST is GREATEST for a softmax, which a NaN spoils whether or not it is seen here. */
typedef enum folding { SUM, CENTRED_SUM, SQUARES, NONZERO, GREATEST, HIGHEST, LEAST } folding;

TL_INLINE bool is_sum(folding how) { return how < GREATEST; }

TL_INLINE real start_of(folding how) {
    if (is_sum(how)) return 0;
    return how == LEAST ? INFINITY : -INFINITY;
}

TL_INLINE vec fold_in(folding how, vec total, vec x, vec centre) {
    switch (how) {
    case SUM: return total + x;
    case CENTRED_SUM: return total + (x - centre);
    case SQUARES: return vec_fma(x - centre, x - centre, total);
    case GREATEST: return (vec)SIMD_PICK(x != x, x, vec_max(x, total));
    case HIGHEST: return vec_max(total, x);
    case LEAST: return (vec)SIMD_PICK(x != x, x, vec_min(x, total));
    default: return total + vec_keep((vbits)(x != 0), vec_splat(1));
    }
}

TL_INLINE vec join(folding how, vec a, vec b) {
    return fold_in(is_sum(how) ? SUM : how, a, b, vec_zero());
}

/* Folds `count` vectors that lie `pitch` apart from x[first] on, and have `lanes` lanes. */
TL_INLINE vec fold_vectors(folding how, tl_dtype stored, const void *x, int64_t first,
                           int64_t pitch, int64_t count, int64_t lanes, vec centre) {
    vec totals[CHAINS];
    TL_UNROLL
    for (int k = 0; k < CHAINS; k++) totals[k] = vec_splat(start_of(how));
    int64_t i = 0;
    for (; (is_sum(how) || count >= 2 * CHAINS) && i + CHAINS <= count; i += CHAINS) {
        TL_UNROLL
        for (int k = 0; k < CHAINS; k++)
            totals[k] = fold_in(how, totals[k],
                                vec_load_stored(stored, x, first + (i + k) * pitch, lanes), centre);
    }
    vec total = totals[0];
    if (i) total = join(how, join(how, total, totals[1]), join(how, totals[2], totals[3]));
    for (; i < count; i++)
        total = fold_in(how, total, vec_load_stored(stored, x, first + i * pitch, lanes), centre);
    return total;
}

/* The mean is centre + rest. Summing again about a first estimate keeps a large mean from spoiling
 * the deviations. */
typedef struct moments {
    real centre, rest;
    double variance;
} moments;

/* `sum` and `squares` are those of the distances from `centre`. */
TL_INLINE moments moments_from(const tl_rows *rows, real centre, double sum, double squares) {
    const double rest = isfinite(centre) ? sum / (double)rows->length : 0;
    const double about_mean = squares - rest * rest * (double)rows->length;
    return (moments){centre, (real)rest, (about_mean < 0 ? 0 : about_mean) / rows->divisor};
}

TL_INLINE real rstd_of(const tl_rows *rows, double variance) {
    return (real)(1 / sqrt(variance + rows->eps));
}

TL_INLINE bool is_masked(const tl_rows *rows, real top) {
    return rows->is_safe && top == -INFINITY;
}

/* What a softmax multiplies by, or its logarithm subtracts. */
TL_INLINE real softmax_factor(bool is_log, double sum) {
    return (real)(is_log ? log(sum) : 1 / sum);
}

TL_INLINE vec softmax_of(bool is_log, bool is_power, vec x, vec top, vec factor) {
    if (is_log) return x - top - factor;
    return (is_power ? x : vec_exp(x - top)) * factor;
}

TL_INLINE bool truth_of(const tl_rows *rows, double nonzeros) {
    return rows->job == TL_JOB_ANY ? nonzeros > 0 : nonzeros == (double)rows->length;
}
