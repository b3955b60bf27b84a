/* Part of variant.c: neighbouring rows, one after another. Those that need a buffer go through it
 * together, as many as fit. */

typedef struct group {
    row *r;
    int64_t count;
    char *x, *y;              /* The first row as an array, or NULL if a group is one long row. */
    int64_t x_pitch, y_pitch; /* In bytes. */
} group;

TL_INLINE row *row_in(const group *g, int64_t i) {
    g->r->whole[TL_ROW_X] = g->x ? g->x + i * g->x_pitch : NULL;
    g->r->whole[TL_ROW_Y] = g->y ? g->y + i * g->y_pitch : NULL;
    return g->r;
}

#define EACH_ROW(g) for (int64_t i = 0; i < (g)->count; i++)

static bool writes_rows(const row *r) { return r->problem->rows.job >= TL_JOB_CUMSUM; }

static bool fits_buffer(const row *r) {
    return r->problem->rows.within.rank == 1 && r->length > 0 && r->length <= CHUNK;
}

static int64_t rows_in_group(const row *r) {
    const row_operand *operands = r->problem->operands;
    const bool needs_buffer =
        !operands[TL_ROW_X].is_direct || (writes_rows(r) && !operands[TL_ROW_Y].is_direct);
    if (needs_buffer && can_fold_in_place(r)) return ROW_LANES;
    if (needs_buffer && !fits_buffer(r)) return 1;
    if (!needs_buffer && r->problem->rows.job < TL_JOB_LAYER_NORM) return ROW_LANES;
    /* A layer norm goes over a group twice. */
    return tl_greater(1, tl_lesser(ROW_LANES, CHUNK / tl_greater(r->length, 1)));
}

static char *place_group(row *r, int operand, int64_t *pitch) {
    const row_operand *o = &r->problem->operands[operand];
    *pitch = (o->is_direct ? o->to_next_row : r->length) * (int64_t)sizeof(real);
    if (o->is_direct) return row_address(r, operand, 0);
    return fits_buffer(r) ? r->buffers[operand] : NULL;
}

static void put_results(const group *g, int operand, double *results) {
    const panel p = {g->r, g->count, 0};
    const tl_rows *rows = &g->r->problem->rows;
    const double divisor = rows->divisor;
    for (int64_t i = g->count; i < whole_vectors(&p); i++) results[i] = 0;
    if (rows->job == TL_JOB_MEAN) EACH_LANE(&p) results[i] /= divisor;
    put_doubles(&p, operand, results);
}

static void reduce_to_floats(const group *g) {
    const int job = g->r->problem->rows.job;
    double results[ROW_LANES];
    if (can_fold_in_place(g->r)) {
        const tl_patch x = rows_as_patch(g->r, TL_ROW_X, g->count);
        fold_rows(job, &x, results);
    } else if (job == TL_JOB_PROD) {
        EACH_ROW(g) results[i] = product_of(row_in(g, i));
    } else if (job == TL_JOB_VAR || job == TL_JOB_STD) {
        EACH_ROW(g) results[i] = moments_of(row_in(g, i), true).variance;
        if (job == TL_JOB_STD) EACH_ROW(g) results[i] = sqrt(results[i]);
    } else {
        EACH_ROW(g) results[i] = total_of(row_in(g, i), job, 0, g->r->length);
    }
    put_results(g, TL_ROW_Y, results);
}

static void reduce_to_integers(const group *g) {
    const tl_rows *rows = &g->r->problem->rows;
    const int extreme = rows->job == TL_JOB_ARGMAX ? TL_JOB_MAX : TL_JOB_MIN;
    int64_t results[ROW_LANES];
    EACH_ROW(g) {
        row *r = row_in(g, i);
        if (rows->job == TL_JOB_ANY || rows->job == TL_JOB_ALL)
            results[i] = truth_of(rows, fold(NONZERO, r, 0, r->length));
        else
            results[i] = place_of(r, (real)total_of(r, extreme, 0, r->length));
    }
    put_lanes(&(panel){g->r, g->count, 0}, TL_ROW_Y, results);
}

/* Each row's moments are a long chain of dependent steps, which overlap if they come first. */
static void normalise_group(const group *g, bool is_centred) {
    moments found[ROW_LANES];
    double means[ROW_LANES], rstds[ROW_LANES];
    EACH_ROW(g) found[i] = moments_of(row_in(g, i), is_centred);
    EACH_ROW(g) {
        means[i] = (double)found[i].centre + found[i].rest;
        rstds[i] = rstd_of(&g->r->problem->rows, found[i].variance);
    }
    EACH_ROW(g) normalise(row_in(g, i), found[i], (real)rstds[i]);
    if (!g->r->problem->operands[TL_ROW_MEAN].address) return;
    put_results(g, TL_ROW_MEAN, means);
    put_results(g, TL_ROW_RSTD, rstds);
}

static void sum_up_group(const group *g) {
    const int64_t x_pitch = g->x_pitch / (int64_t)sizeof(real), length = g->r->length;
    const int64_t y_pitch = g->y_pitch / (int64_t)sizeof(real);
    /* Partners lie half a group apart, so that each half is one run of addresses. */
    const int64_t half = g->x && g->y ? g->count / 2 : 0;
    for (int64_t i = 0; i < half; i++)
        sum_up_rows((real *)g->y + i * y_pitch, half * y_pitch, (real *)g->x + i * x_pitch,
                    half * x_pitch, 2, length, (double[2]){0});
    for (int64_t i = 2 * half; i < g->count; i++) sum_up(row_in(g, i));
}

static void compute_group(const group *g) {
    const int job = g->r->problem->rows.job;
    switch (job) {
    case TL_JOB_CUMSUM: sum_up_group(g); break;
    case TL_JOB_ARGMAX:
    case TL_JOB_ARGMIN:
    case TL_JOB_ANY:
    case TL_JOB_ALL: reduce_to_integers(g); break;
    case TL_JOB_SOFTMAX:
    case TL_JOB_LOG_SOFTMAX: EACH_ROW(g) softmax(row_in(g, i), job == TL_JOB_LOG_SOFTMAX); break;
    case TL_JOB_LAYER_NORM:
    case TL_JOB_RMS_NORM: normalise_group(g, job == TL_JOB_LAYER_NORM); break;
    default: reduce_to_floats(g);
    }
}

static void along(row *r, int64_t count) {
    const int64_t most = rows_in_group(r);
    for (int64_t done = 0; done < count; done += most) {
        if (done) row_advance(r, most);
        group g = {r, .count = tl_lesser(most, count - done)};
        g.x = place_group(r, TL_ROW_X, &g.x_pitch);
        if (writes_rows(r)) g.y = place_group(r, TL_ROW_Y, &g.y_pitch);
        if (g.x == r->buffers[TL_ROW_X] && !can_fold_in_place(r)) {
            const tl_patch x = rows_as_patch(r, TL_ROW_X, g.count);
            tl_patch_load(r->problem->isa, &x, g.x);
        }
        compute_group(&g);
        if (g.y == r->buffers[TL_ROW_Y]) {
            const tl_patch y = rows_as_patch(r, TL_ROW_Y, g.count);
            tl_patch_store(r->problem->isa, &y, g.y);
        }
    }
}
