/* Part of variant.c: a panel is neighbouring rows, of which each lane holds one. A line has one
 * element of each row. Lines are read and written a chunk at a time: where they lie if they are
 * already arrays of `real`, and otherwise through a buffer. */

enum { LINES_IN_REAL = 64, MOST_LINES = 256 }; /* After the first, a sum goes on in double. */

typedef struct panel {
    row *r; /* The first. */
    int64_t lanes, most_lines;
} panel;

typedef struct lines {
    real *first;
    int64_t pitch;
} lines;

#define EACH_LINES(p) for (int64_t at = 0, n; (n = lines_from(p, at)) > 0; at += n)
#define EACH_VECTOR(p)                                                                             \
    for (int64_t v = 0, lanes = (p)->lanes; lanes > 0; v += LANES, lanes -= LANES)
#define EACH_LANE(p) _Pragma("omp simd") for (int64_t i = 0; i < whole_vectors(p); i++)

TL_INLINE int64_t whole_vectors(const panel *p) { return (p->lanes + LANES - 1) / LANES * LANES; }

/* A chunk ends where the row's last dimension does. */
TL_INLINE int64_t lines_from(const panel *p, int64_t first) {
    const tl_walk *within = &p->r->problem->rows.within;
    if (first == p->r->length) return 0;
    const int64_t run = within->shape[within->rank - 1];
    return tl_lesser(p->most_lines, run - (within->rank == 1 ? first : first % run));
}

static tl_patch patch_of(const panel *p, int operand, int64_t first, int64_t count) {
    const row_problem *problem = p->r->problem;
    const tl_walk *within = &problem->rows.within;
    int64_t offsets[TL_WALK_OPERANDS] = {0};
    tl_walk_offsets(within, first, offsets);
    return (tl_patch){problem->operands[operand].dtype,
                      row_address(p->r, operand, offsets[operand]),
                      count,
                      p->lanes,
                      within->strides[within->rank - 1][operand],
                      problem->operands[operand].to_next_row};
}

static bool lies_as_lines(const panel *p, int operand) {
    const row_operand *o = &p->r->problem->operands[operand];
    return o->width == sizeof(real) && o->to_next_row == 1;
}

static lines place_lines(const panel *p, int operand, int64_t first) {
    if (!lies_as_lines(p, operand)) return (lines){(void *)p->r->buffers[operand], p->lanes};
    const tl_patch patch = patch_of(p, operand, first, 0);
    return (lines){(void *)patch.first, patch.row_stride};
}

static lines read_lines(const panel *p, int64_t first, int64_t count) {
    const lines x = place_lines(p, TL_ROW_X, first);
    if (!lies_as_lines(p, TL_ROW_X) && p->r->held[TL_ROW_X] != first) {
        const tl_patch patch = patch_of(p, TL_ROW_X, first, count);
        tl_patch_load(p->r->problem->isa, &patch, x.first);
        p->r->held[TL_ROW_X] = first;
    }
    return x;
}

/* Ends the writing of lines of y to their place. */
static void write_lines(const panel *p, int64_t first, int64_t count) {
    if (lies_as_lines(p, TL_ROW_Y)) return;
    const tl_patch patch = patch_of(p, TL_ROW_Y, first, count);
    tl_patch_store(p->r->problem->isa, &patch, p->r->buffers[TL_ROW_Y]);
}

/* Each row's one result in `operand`, if that is there. `results` are of the operand's kind. */
static void put_lanes(const panel *p, int operand, const void *results) {
    const row_operand *o = &p->r->problem->operands[operand];
    if (o->address)
        p->r->problem->loops->store(o->dtype, row_address(p->r, operand, 0), results,
                                    o->to_next_row, p->lanes);
}

static void put_doubles(const panel *p, int operand, const double *results) {
    real rounded[ROW_LANES];
    EACH_LANE(p) rounded[i] = (real)results[i];
    put_lanes(p, operand, rounded);
}

/* Each lane's sum or extreme. An extreme stays in `recent`. */
typedef struct totals {
    _Alignas(64) real recent[ROW_LANES];
    double sums[ROW_LANES];
    int64_t pending; /* Lines in `recent`. */
} totals;

TL_INLINE void begin_totals(folding how, const panel *p, totals *t) {
    EACH_VECTOR(p) vec_store(t->recent + v, vec_splat(start_of(how)));
    t->pending = 0;
}

/* Follows the adding of the `count` lines from `first` on to `recent`. */
static void carry_sums(const panel *p, totals *t, int64_t first, int64_t count) {
    t->pending += count;
    if (t->pending < LINES_IN_REAL && first + count < p->r->length) return;
    if (t->pending == first + count) EACH_LANE(p) t->sums[i] = 0;
    EACH_LANE(p) {
        t->sums[i] += t->recent[i];
        t->recent[i] = 0;
    }
    t->pending = 0;
}

/* `centres` may be NULL. */
TL_INLINE void fold_stored_lines(folding how, const panel *p, totals *t, tl_dtype stored,
                                 const void *x, int64_t pitch, int64_t count, const real *centres) {
    EACH_VECTOR(p) {
        const vec centre = centres ? vec_load(centres + v) : vec_zero();
        const vec more = lanes >= LANES
                             ? fold_vectors(how, stored, x, v, pitch, count, LANES, centre)
                             : fold_vectors(how, stored, x, v, pitch, count, lanes, centre);
        vec_store(t->recent + v, join(how, vec_load(t->recent + v), more));
    }
}

TL_INLINE void fold_lines(folding how, const panel *p, totals *t, int64_t first, int64_t count,
                          const real *centres) {
    const lines x = read_lines(p, first, count);
    fold_stored_lines(how, p, t, REAL_DTYPE, x.first, x.pitch, count, centres);
    if (is_sum(how)) carry_sums(p, t, first, count);
}

TL_INLINE void fold_panel(folding how, const panel *p, totals *t) {
    begin_totals(how, p, t);
    EACH_LINES(p) fold_lines(how, p, t, at, n, NULL);
}

TL_INLINE void fold_patch_as(folding how, const panel *p, totals *t, const tl_patch *x) {
    if (TL_REAL_BITS == 32 && x->dtype == TL_BF16)
        fold_stored_lines(how, p, t, TL_BF16, x->first, x->row_stride, x->rows, NULL);
    else if (TL_REAL_BITS == 32 && x->dtype == TL_F16)
        fold_stored_lines(how, p, t, TL_F16, x->first, x->row_stride, x->rows, NULL);
    else
        fold_stored_lines(how, p, t, REAL_DTYPE, x->first, x->row_stride, x->rows, NULL);
}

/* Folds contiguous lines into `recent` from where they lie. `how` is SUM, GREATEST or LEAST. */
static void fold_patch(folding how, const panel *p, totals *t, const tl_patch *x) {
    if (how == GREATEST)
        fold_patch_as(GREATEST, p, t, x);
    else if (how == LEAST)
        fold_patch_as(LEAST, p, t, x);
    else
        fold_patch_as(SUM, p, t, x);
}
