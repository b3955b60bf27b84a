/* Part of variant.c: each job on a panel. */

/* The result is in `recent`, unless a sum has more than LINES_IN_REAL lines. */
static void fold_once(folding how, const panel *p, totals *t) {
    begin_totals(how, p, t);
    EACH_LINES(p) {
        tl_patch x = patch_of(p, TL_ROW_X, at, n);
        if (x.stride != 1) {
            const lines copy = read_lines(p, at, n);
            x = (tl_patch){REAL_DTYPE, (char *)copy.first, n, p->lanes, copy.pitch, 1};
        }
        fold_patch(how, p, t, &x);
        if (is_sum(how) && p->r->length > LINES_IN_REAL) carry_sums(p, t, at, n);
    }
}

static bool is_narrow_and_dense(const panel *p) {
    const tl_patch x = patch_of(p, TL_ROW_X, 0, 0);
    return p->lanes < LANES && x.stride == 1 && x.row_stride == p->lanes &&
           p->r->problem->rows.within.rank == 1 && p->r->length > MOST_LINES;
}

/* Lines that would leave lanes empty are taken several at a time, as one line of whole vectors. */
static void fold_narrow(folding how, const panel *p, double *results) {
    totals t;
    for (int64_t i = 0; i < whole_vectors(p); i++) results[i] = start_of(how);
    for (int64_t at = 0; at < p->r->length;) {
        const int64_t together = tl_lesser(LANES / (p->lanes & -p->lanes), p->r->length - at);
        const panel wide = {p->r, together * p->lanes, 0};
        tl_patch x =
            patch_of(p, TL_ROW_X, at, tl_lesser(MOST_LINES, (p->r->length - at) / together));
        x.row_stride = wide.lanes;
        begin_totals(how, &wide, &t);
        fold_patch(how, &wide, &t, &x);
        for (int64_t line = 0; line < together; line++)
            for (int64_t i = 0; i < p->lanes; i++)
                results[i] = join_totals(how, results[i], t.recent[line * p->lanes + i]);
        at += x.rows * together;
    }
}

static void reduce_lanes(const panel *p, folding how) {
    const bool is_mean = p->r->problem->rows.job == TL_JOB_MEAN, is_narrow = is_narrow_and_dense(p);
    const double divisor = p->r->problem->rows.divisor;
    totals t;
    if (is_narrow)
        fold_narrow(how, p, t.sums);
    else
        fold_once(how, p, &t);
    if (is_narrow || (is_sum(how) && p->r->length > LINES_IN_REAL)) {
        if (is_mean) EACH_LANE(p) t.sums[i] /= divisor;
        put_doubles(p, TL_ROW_Y, t.sums);
    } else {
        if (is_mean) EACH_VECTOR(p) vec_store(t.recent + v, vec_load(t.recent + v) / (real)divisor);
        put_lanes(p, TL_ROW_Y, t.recent);
    }
}

static void test_lanes(const panel *p) {
    totals t;
    uint64_t truths[ROW_LANES];
    fold_panel(NONZERO, p, &t);
    for (int64_t i = 0; i < p->lanes; i++) truths[i] = truth_of(&p->r->problem->rows, t.sums[i]);
    put_lanes(p, TL_ROW_Y, truths);
}

/* With `sign` -1 the least counts as the greatest. */
static void find_in_lanes(const panel *p, real sign) {
    _Alignas(64) real bests[ROW_LANES], in_chunk[ROW_LANES];
    int64_t places[ROW_LANES];
    EACH_LANE(p) {
        bests[i] = -INFINITY;
        places[i] = 0;
    }
    EACH_LINES(p) {
        const lines x = read_lines(p, at, n);
        EACH_VECTOR(p) {
            vec best = vec_load(bests + v), place = vec_splat(-1), line = vec_zero();
            for (int64_t k = 0; k < n; k++) {
                const vec next = vec_load_some(x.first + k * x.pitch + v, lanes) * sign;
                place = (vec)SIMD_PICK((next <= best) | (best != best), place, line);
                best = fold_in(GREATEST, best, next, best);
                line += 1;
            }
            vec_store(bests + v, best);
            vec_store(in_chunk + v, place);
        }
        EACH_LANE(p) {
            const int64_t place = (int32_t)in_chunk[i];
            places[i] = place < 0 ? places[i] : at + place;
        }
    }
    put_lanes(p, TL_ROW_Y, places);
}

/* prod and cumsum go in order, in double. */
TL_INLINE void run_down_lanes(const panel *p, bool is_product) {
    _Alignas(64) double so_far[ROW_LANES];
    EACH_LANE(p) so_far[i] = is_product;
    EACH_LINES(p) {
        const lines x = read_lines(p, at, n), y = is_product ? x : place_lines(p, TL_ROW_Y, at);
        for (int64_t v = 0; v < p->lanes; v += VF64_LANES) {
            const int64_t lanes = tl_lesser(VF64_LANES, p->lanes - v);
            vf64 total = (vf64)vbits_load(so_far + v);
            for (int64_t k = 0; k < n; k++) {
                const vf64 next = vec_widen(vec_load_some(x.first + k * x.pitch + v, lanes));
                total = is_product ? total * next : total + next;
                if (!is_product) vec_store_some(y.first + k * y.pitch + v, vec_round(total), lanes);
            }
            vbits_store(so_far + v, (vbits)total);
        }
        if (!is_product) write_lines(p, at, n);
    }
    if (is_product) put_doubles(p, TL_ROW_Y, so_far);
}

typedef struct lane_moments {
    _Alignas(64) real centres[ROW_LANES], rests[ROW_LANES];
    double variances[ROW_LANES];
} lane_moments;

static void find_moments(const panel *p, bool is_centred, lane_moments *m) {
    const tl_rows *rows = &p->r->problem->rows;
    const double length = (double)rows->length;
    totals sums, squares;
    if (is_centred) {
        fold_panel(SUM, p, &sums);
        EACH_LANE(p) m->centres[i] = (real)(sums.sums[i] / length);
    } else {
        EACH_VECTOR(p) vec_store(m->centres + v, vec_zero());
    }
    begin_totals(SUM, p, &sums);
    begin_totals(SUM, p, &squares);
    EACH_LINES(p) {
        if (is_centred) fold_lines(CENTRED_SUM, p, &sums, at, n, m->centres);
        fold_lines(SQUARES, p, &squares, at, n, m->centres);
    }
    for (int64_t i = 0; i < whole_vectors(p); i++) {
        const double sum = is_centred ? sums.sums[i] : 0;
        const moments found = moments_from(rows, m->centres[i], sum, squares.sums[i]);
        m->rests[i] = found.rest;
        m->variances[i] = found.variance;
    }
}

static void spread_of_lanes(const panel *p, bool is_deviation) {
    lane_moments m;
    find_moments(p, true, &m);
    for (int64_t i = 0; is_deviation && i < p->lanes; i++) m.variances[i] = sqrt(m.variances[i]);
    put_doubles(p, TL_ROW_Y, m.variances);
}

static void normalise_lanes(const panel *p, bool is_centred) {
    lane_moments m;
    _Alignas(64) real rstds[ROW_LANES];
    find_moments(p, is_centred, &m);
    for (int64_t i = 0; i < whole_vectors(p); i++)
        rstds[i] = rstd_of(&p->r->problem->rows, m.variances[i]);
    EACH_LINES(p) {
        const lines x = read_lines(p, at, n), y = place_lines(p, TL_ROW_Y, at);
        const real *weight = row_read_if_given(p->r, TL_ROW_WEIGHT, at, n);
        const real *bias = row_read_if_given(p->r, TL_ROW_BIAS, at, n);
        EACH_VECTOR(p) {
            const vec centre = vec_load(m.centres + v), rest = vec_load(m.rests + v);
            const vec rstd = vec_load(rstds + v);
            for (int64_t k = 0; k < n; k++) {
                const vec given = vec_load_some(x.first + k * x.pitch + v, lanes);
                const vec normal = (given - centre - rest) * rstd;
                const vec factor = vec_splat(weight ? weight[k] : 1);
                vec_store_some(y.first + k * y.pitch + v,
                               bias ? vec_fma(normal, factor, vec_splat(bias[k])) : normal * factor,
                               lanes);
            }
        }
        write_lines(p, at, n);
    }
    EACH_LANE(p) m.centres[i] += m.rests[i];
    put_lanes(p, TL_ROW_MEAN, m.centres);
    put_lanes(p, TL_ROW_RSTD, rstds);
}

/* y = exp(x - tops), whose lines are added to `sums`. */
static void exponentiate_lines(const panel *p, lines y, lines x, int64_t count, const real *tops,
                               real *sums) {
    EACH_VECTOR(p) {
        const vec top = vec_load(tops + v);
        vec sum = vec_zero();
        for (int64_t k = 0; k < count; k++) {
            const vec e = vec_exp(vec_load_some(x.first + k * x.pitch + v, lanes) - top);
            vec_store_some(y.first + k * y.pitch + v, e, lanes);
            sum += e;
        }
        vec_store(sums + v, vec_load(sums + v) + sum);
    }
}

static void softmax_of_lanes(const panel *p, bool is_log) {
    const tl_rows *rows = &p->r->problem->rows;
    totals highest, t;
    fold_panel(HIGHEST, p, &highest);
    real *tops = highest.recent;
    begin_totals(SUM, p, &t);
    for (int64_t i = 0; rows->is_safe && i < p->lanes; i++) {
        t.recent[i] = is_masked(rows, tops[i]);
        if (t.recent[i]) tops[i] = 0;
    }
    const bool keeps_powers =
        !is_log && (lines_from(p, 0) == rows->length || lies_as_lines(p, TL_ROW_Y));
    const lines buffer = {(void *)p->r->buffers[TL_ROW_Y], p->lanes};
    EACH_LINES(p) {
        const lines powers = keeps_powers ? place_lines(p, TL_ROW_Y, at) : buffer;
        exponentiate_lines(p, powers, read_lines(p, at, n), n, tops, t.recent);
        carry_sums(p, &t, at, n);
    }
    _Alignas(64) real factors[ROW_LANES];
    for (int64_t i = 0; is_log && i < whole_vectors(p); i++)
        factors[i] = softmax_factor(true, t.sums[i]);
    if (!is_log) EACH_LANE(p) factors[i] = softmax_factor(false, t.sums[i]);
    EACH_LINES(p) {
        const lines y = place_lines(p, TL_ROW_Y, at), x = keeps_powers ? y : read_lines(p, at, n);
        EACH_VECTOR(p) {
            const vec top = vec_load(tops + v), factor = vec_load(factors + v);
            for (int64_t k = 0; k < n; k++) {
                const vec given = vec_load_some(x.first + k * x.pitch + v, lanes);
                vec_store_some(y.first + k * y.pitch + v,
                               softmax_of(is_log, keeps_powers, given, top, factor), lanes);
            }
        }
        write_lines(p, at, n);
    }
}

static void across(row *r, int64_t count) {
    const bool needs_buffer = r->problem->rows.job > TL_JOB_MIN ||
                              r->problem->rows.job == TL_JOB_PROD ||
                              r->problem->operands[TL_ROW_X].to_next_row != 1;
    const int64_t fitting =
        tl_greater(tl_lesser(MOST_LINES, CHUNK / count), needs_buffer ? 1 : 2 * CHAINS);
    /* Whole vectors of lines keep a turned chunk aligned. */
    const bool is_cut = fitting < r->length && fitting > LANES;
    const panel p = {r, count, is_cut ? fitting / LANES * LANES : fitting};
    const int job = r->problem->rows.job;
    switch (job) {
    case TL_JOB_PROD: run_down_lanes(&p, true); break;
    case TL_JOB_CUMSUM: run_down_lanes(&p, false); break;
    case TL_JOB_ARGMAX:
    case TL_JOB_ARGMIN: find_in_lanes(&p, job == TL_JOB_ARGMAX ? 1 : -1); break;
    case TL_JOB_ANY:
    case TL_JOB_ALL: test_lanes(&p); break;
    case TL_JOB_VAR:
    case TL_JOB_STD: spread_of_lanes(&p, job == TL_JOB_STD); break;
    case TL_JOB_SOFTMAX:
    case TL_JOB_LOG_SOFTMAX: softmax_of_lanes(&p, job == TL_JOB_LOG_SOFTMAX); break;
    case TL_JOB_LAYER_NORM:
    case TL_JOB_RMS_NORM: normalise_lanes(&p, job == TL_JOB_LAYER_NORM); break;
    case TL_JOB_MAX: reduce_lanes(&p, GREATEST); break;
    case TL_JOB_MIN: reduce_lanes(&p, LEAST); break;
    default: reduce_lanes(&p, SUM);
    }
}
