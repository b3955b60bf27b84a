/* attention and rope, for one instruction set. job.h describes the layout. */
#include "engine/backends/cpu/simd/elementary.h"
#include "engine/backends/cpu/simd/stored.h"
#include "engine/backends/cpu/simd/transpose.h"
#include "engine/formulas/bounds.h"
#include "job.h"

#include "products.h"
#include "rope.h"
#include "softmax.h"

/* Along the head, a query takes a step for each vector of a key and about six to sum across them.
 * Across the queries, a key takes a step for each of its elements. */
static bool has_few_rows(const attention_tile *t) {
    const int64_t dim = t->job->bound.problem.dim;
    return t->rows <= LANES / 2 && t->rows * (dim / LANES + 6) <= dim;
}

static void *row_at(const attention_tile *t, int operand, int64_t batch, int64_t head,
                    int64_t index) {
    const tl_attention *a = &t->job->bound;
    return (char *)a->tensors[operand]->data +
           bytes_to_row(&a->problem.operands[operand], batch, head, index);
}

static void load_row(const attention_tile *t, int operand, float *to, const void *from,
                     int64_t count) {
    const tl_attention_operand *o = &t->job->bound.problem.operands[operand];
    t->job->loops->load((tl_dtype)o->stored, to, from, o->strides[3], count);
}

/* Rows past the last repeat it. */
static void place_rows(const attention_tile *t, int64_t first_row, int64_t length) {
    const tl_attention_problem *p = &t->job->bound.problem;
    attention_space *s = t->space;
    int64_t query = first_row / p->group, member = first_row % p->group;
    for (int row = 0; row < ROWS; row++) {
        s->queries[row] = query;
        s->heads[row] = t->kv_head * p->group + member;
        s->positions[row] = (int32_t)(query + (p->aligns_end ? length - p->queries : 0));
        s->highest[row] = -FLT_MAX;
        s->total[row] = 0;
        if (p->has_alibi)
            s->slopes[row] =
                (float)exp2(-8 * (double)(s->heads[row] + 1) / (double)(p->kv_heads * p->group));
        if (row + 1 < t->rows && ++member == p->group) member = 0, query++;
    }
}

static void load_queries(const attention_tile *t) {
    const tl_attention_problem *p = &t->job->bound.problem;
    attention_space *s = t->space;
    const ptrdiff_t dim = p->dim;
    for (ptrdiff_t row = 0; row < t->rows; row += LANES) {
        const float *lines[LANES];
        for (ptrdiff_t n = 0; n < LANES; n++) {
            lines[n] = s->lines + tl_lesser(n, t->rows - row - 1) * dim;
            if (row + n < t->rows)
                load_row(t, TL_AT_Q, s->lines + n * dim,
                         row_at(t, TL_AT_Q, t->batch, s->heads[row + n], s->queries[row + n]), dim);
        }
        if (t->is_few) {
            for (ptrdiff_t i = 0; i < t->rows * dim; i++) s->q[i] = s->lines[i] * p->scale;
            return;
        }
        ptrdiff_t i = 0;
        for (vec x[BLOCK_LANES]; i + BLOCK_LANES <= dim; i += BLOCK_LANES) {
            vec_gather_block(x, lines, i);
            TL_UNROLL
            for (int n = 0; n < BLOCK_LANES; n++)
                vec_store(s->q + (i + n) * PITCH + row, x[n] * p->scale);
        }
        for (; i < dim; i++) vec_store(s->q + i * PITCH + row, vec_gather(lines, i) * p->scale);
    }
}

/* Rows of f32 within one page are read where they are, unless they lie so far apart that they
 * would crowd a few sets of the cache. */
static block fetch_block(const attention_tile *t, int operand, int64_t dim, float *room) {
    const tl_attention_problem *p = &t->job->bound.problem;
    const tl_attention_operand *o = &p->operands[operand];
    const tl_tensor *pages = t->job->bound.tensors[TL_AT_PAGES];
    const bool is_direct =
        o->stored == TL_F32 && o->strides[3] == 1 && (o->strides[2] % 256 != 0 || t->rows <= LANES);
    for (int64_t done = 0, run; dim && done < t->keys; done += run) {
        const int64_t key = t->first_key + done, within = key % p->page_size;
        const int64_t page = pages ? tl_attention_integer(&p->operands[TL_AT_PAGES], pages->data,
                                                          t->batch, key / p->page_size)
                                   : t->batch;
        run = tl_lesser(t->keys - done, p->page_size - within);
        if (is_direct && run == t->keys)
            return (block){row_at(t, operand, page, t->kv_head, within), o->strides[2]};
        const int64_t together = o->strides[2] == dim * o->strides[3] ? run : 1;
        for (int64_t n = 0; n < run; n += together)
            load_row(t, operand, room + (done + n) * dim,
                     row_at(t, operand, page, t->kv_head, within + n), together * dim);
    }
    return (block){room, dim};
}

/* Neighbouring queries, and the keys of the block that the masks leave to any of them. */
typedef struct strip {
    ptrdiff_t row, width, first, end;
} strip;

static bool keeps_any(const attention_tile *t, strip at, ptrdiff_t key) {
    vbits any = {0};
    for (ptrdiff_t row = at.row; row < at.row + at.width; row += LANES)
        any |= vbits_load(&t->space->kept[key][row]);
    return vbits_any(any != 0);
}

static strip strip_at(const attention_tile *t, ptrdiff_t row) {
    if (row >= t->rows) return (strip){0};
    const int64_t window = t->job->bound.problem.window;
    const int32_t *positions = t->space->positions + row;
    const ptrdiff_t width = t->rows - row > TILE_COLUMNS - LANES ? TILE_COLUMNS : LANES;
    strip at = {
        row, width, tl_greater(0, tl_attention_first_key(window, positions[0]) - t->first_key),
        tl_attention_end_key(window, positions[width - 1], t->first_key + t->keys) - t->first_key};
    while (t->is_mixed && at.first < at.end && !keeps_any(t, at, at.first)) at.first++;
    while (t->is_mixed && at.first < at.end && !keeps_any(t, at, at.end - 1)) at.end--;
    return at;
}

static void score_strip(const attention_tile *t, strip at, block k) {
    const tl_attention_problem *p = &t->job->bound.problem;
    attention_space *s = t->space;
    float *scores = &s->scores[at.first][at.row];
    k.first += at.first * k.pitch;
    if (!t->is_few) {
        multiply_strip(&(strip_product){k.first, s->q + at.row, NULL, k.pitch, 1, p->dim}, scores,
                       at.end - at.first, at.width);
    } else {
        for (ptrdiff_t key = at.first; key < at.end; key++) vec_store(s->scores[key], vec_zero());
        for (ptrdiff_t row = 0; row < t->rows; row++)
            score_few(s->q + row * p->dim, k, at.end - at.first, p->dim, scores + row);
    }
    for (ptrdiff_t row = at.row; row < at.row + at.width; row += LANES) {
        if (p->softcap != 0) cap_scores(t, row, at.first, at.end);
        if (p->has_alibi) add_alibi(t, row, at.first, at.end);
    }
}

static void gather_values(const attention_tile *t, strip at, block v) {
    const tl_attention_problem *p = &t->job->bound.problem;
    attention_space *s = t->space;
    for (ptrdiff_t row = at.row; row < at.row + at.width; row += LANES) {
        if (p->window) hide_outside_window(t, row, at.first, at.end);
        if (t->is_mixed) hide_masked(s, row, at.first, at.end);
        weigh(s, row, at.first, at.end);
    }
    const float *weights = &s->scores[at.first][at.row];
    const ptrdiff_t keys = at.end - at.first;
    v.first += at.first * v.pitch;
    if (!t->is_few)
        multiply_strip(&(strip_product){v.first, weights, s->shrink + at.row, 1, v.pitch, keys},
                       s->out + at.row, p->value_dim, at.width);
    else
        for (ptrdiff_t row = 0; row < t->rows; row++)
            weigh_few(weights + row, v, keys, p->value_dim, s->shrink[row],
                      s->out + row * p->value_dim);
}

static void attend_to_block(attention_tile *t) {
    const tl_attention_problem *p = &t->job->bound.problem;
    const int kind = t->job->mask ? attention_apply_mask(t) : TL_BLOCK_SEEN;
    if (kind == TL_BLOCK_HIDDEN) return;
    t->is_mixed = kind == TL_BLOCK_MIXED;
    const block k = fetch_block(t, TL_AT_K, p->dim, t->space->k);
    for (strip at = strip_at(t, 0); at.width; at = strip_at(t, at.row + at.width))
        if (at.first < at.end) score_strip(t, at, k);
    if (t->job->score) attention_apply_score(t);
    const block v = fetch_block(t, TL_AT_V, p->value_dim, t->space->v);
    for (strip at = strip_at(t, 0); at.width; at = strip_at(t, at.row + at.width))
        if (at.first < at.end) gather_values(t, at, v);
}

/* Leaves the results of LANES queries in `lines`. */
static void normalise(const attention_tile *t, ptrdiff_t row) {
    const ptrdiff_t dim = t->job->bound.problem.value_dim;
    attention_space *s = t->space;
    const vec total = vec_load(s->total + row), factor = 1 / total;
    const vbits sees = ~vec_equal(total, vec_zero());
    if (t->is_few) {
        for (ptrdiff_t n = 0; n < t->rows; n++)
            for (ptrdiff_t i = n * dim; i < (n + 1) * dim; i++)
                s->lines[i] = sees[n] ? s->out[i] * factor[n] : 0;
        return;
    }
    float *lines[LANES];
    for (ptrdiff_t n = 0; n < LANES; n++) lines[n] = s->lines + n * dim;
    ptrdiff_t i = 0;
    for (vec x[BLOCK_LANES]; i + BLOCK_LANES <= dim; i += BLOCK_LANES) {
        TL_UNROLL
        for (int n = 0; n < BLOCK_LANES; n++)
            x[n] = vec_keep(sees, vec_load(s->out + (i + n) * PITCH + row) * factor);
        vec_scatter_block(lines, i, x);
    }
    for (; i < dim; i++)
        vec_scatter(lines, i, vec_keep(sees, vec_load(s->out + i * PITCH + row) * factor));
}

static void store_results(const attention_tile *t) {
    const tl_attention_problem *p = &t->job->bound.problem;
    const tl_attention_operand *o = &p->operands[TL_AT_OUT];
    const attention_space *s = t->space;
    for (ptrdiff_t row = 0; row < t->rows; row++) {
        if (row % LANES == 0) normalise(t, row);
        t->job->loops->store((tl_dtype)o->stored,
                             row_at(t, TL_AT_OUT, t->batch, s->heads[row], s->queries[row]),
                             s->lines + row % LANES * p->value_dim, o->strides[3], p->value_dim);
    }
}

static bool has_failed(const attention_tile *t) {
    const tl_tensor *info = t->job->bound.tensors[TL_AT_INFO];
    return info && ((const int32_t *)tl_tensor_address(info))[t->batch * info->strides[0]];
}

/* A head's last tiles come first, since under a causal mask they take longest. */
static void attend(const attention_job *job, attention_space *s, int64_t task) {
    const tl_attention_problem *p = &job->bound.problem;
    const tl_tensor *lengths = job->bound.tensors[TL_AT_LENGTHS];
    const int64_t head = task / job->tiles, first_row = (job->tiles - 1 - task % job->tiles) * ROWS;
    attention_tile t = {job, s, head / p->kv_heads, head % p->kv_heads,
                        .rows = tl_lesser(ROWS, p->rows - first_row)};
    t.is_few = has_few_rows(&t);
    const bool failed = has_failed(&t);
    const int64_t length = failed    ? 0
                           : lengths ? tl_attention_length(p, lengths->data, t.batch)
                                     : p->keys;
    place_rows(&t, first_row, length);
    for (int row = 0; failed && row < ROWS; row++) s->total[row] = NAN;
    if (p->dim) load_queries(&t);
    memset(s->out, 0, (size_t)(p->value_dim * (t.is_few ? t.rows : PITCH)) * sizeof *s->out);
    const int64_t end = tl_attention_end_key(p->window, s->positions[ROWS - 1], length);
    for (t.first_key = tl_attention_first_key(p->window, s->positions[0]); t.first_key < end;
         t.first_key += KEYS) {
        t.keys = tl_lesser(KEYS, end - t.first_key);
        attend_to_block(&t);
    }
    store_results(&t);
}

const attention_loops TL_VARIANT = {attend, turn};
