#include "engine/solvers/attention_rows.h"
#include "engine/base/element.h"
#include "engine/solvers/evaluate.h"

/* The element that broadcasting puts at `place`, which has `rank` coordinates. */
static const void *element(const tl_tensor *t, int rank, const int64_t *place) {
    int64_t offset = 0;
    for (int dim = 0; dim < t->rank; dim++)
        if (t->shape[dim] != 1) offset += place[rank - t->rank + dim] * t->strides[dim];
    return (const char *)tl_tensor_address(t) + offset * (int64_t)tl_dtype_size(t->dtype);
}

static int64_t integer(const tl_tensor *t, int rank, const int64_t *place) {
    return (int64_t)tl_exact_load(t->dtype, element(t, rank, place)).integer;
}

static const void *row_of(const tl_tensor *t, tl_row_place at) {
    return element(t, 4, (int64_t[]){at.batch, at.head, at.index, 0});
}

static inline double column(const tl_tensor *t, const void *row, int64_t i) {
    if (t->dtype == TL_F32) return ((const float *)row)[i * t->strides[3]];
    const uint16_t *code = (const uint16_t *)row + i * t->strides[3];
    if (t->dtype != TL_BF16) return tl_element_read(t->dtype, code);
    /* It is the upper half of an f32. The general way would make a long sequence take minutes. */
    const union {
        uint32_t bits;
        float value;
    } wide = {(uint32_t)*code << 16};
    return wide.value;
}

typedef struct query {
    const tl_attention *a;
    tl_row_place at;
    int64_t position;
    const double *values;
} query;

static tl_row_place place_of_key(const query *q, int64_t key) {
    const tl_tensor *pages = q->a->tensors[TL_AT_PAGES];
    const int64_t head = q->at.head / q->a->problem.group, size = q->a->problem.page_size;
    if (!pages) return (tl_row_place){q->at.batch, head, key};
    return (tl_row_place){integer(pages, 2, (int64_t[]){q->at.batch, key / size}), head,
                          key % size};
}

static tl_exact variable(const query *q, int which, int64_t key, double score) {
    const tl_tensor *t = q->a->tensors[which];
    const int64_t place[] = {q->at.batch, q->at.head, q->at.index, key};
    switch (which) {
    case TL_VAR_SCORE: return (tl_exact){.real = score};
    case TL_VAR_BATCH: return (tl_exact){.integer = (uint64_t)q->at.batch};
    case TL_VAR_HEAD: return (tl_exact){.integer = (uint64_t)q->at.head};
    case TL_VAR_QUERY: return (tl_exact){.integer = (uint64_t)q->position};
    case TL_VAR_KEY: return (tl_exact){.integer = (uint64_t)key};
    case TL_AT_DOCUMENTS:
        return tl_exact_load(t->dtype, element(t, 2, (int64_t[]){q->at.batch, key}));
    case TL_AT_QUERY_DOCUMENTS:
        return tl_exact_load(t->dtype, element(t, 2, (int64_t[]){q->at.batch, q->at.index}));
    default: return tl_exact_load(t->dtype, element(t, 4, place));
    }
}

static double evaluate(const query *q, const tl_expression *e, int64_t key, double score) {
    tl_exact registers[TL_REGISTERS] = {{0}};
    for (int r = 0; r < e->variable_count; r++)
        registers[r] = variable(q, e->variables[r], key, score);
    tl_reference_evaluate(e, registers);
    return registers[e->results[0]].real;
}

static double score_of(const query *q, int64_t key) {
    const tl_attention_problem *p = &q->a->problem;
    const int64_t distance = q->position - key;
    if (q->a->mask && evaluate(q, q->a->mask, key, 0) == 0) return -INFINITY;
    const tl_tensor *k = q->a->tensors[TL_AT_K];
    const void *row = row_of(k, place_of_key(q, key));
    double score = 0;
    for (int64_t i = 0; i < p->dim; i++) score += q->values[i] * column(k, row, i);
    score *= p->scale;
    if (p->softcap != 0) score = p->softcap * tanh(score / p->softcap);
    if (p->has_alibi)
        score -= fabs((double)distance) *
                 exp2(-8 * (double)(q->at.head + 1) / (double)(p->kv_heads * p->group));
    return q->a->score ? evaluate(q, q->a->score, key, score) : score;
}

static tl_row_norms norms_of(const double *scores, int64_t count, double highest, double total) {
    double squares = 0, scored = 0;
    for (int64_t key = 0; key < count; key++) {
        if (scores[key] == -INFINITY) continue;
        const double weight = exp(scores[key] - highest) / total;
        const double moved = weight * (1 - weight) * scores[key];
        squares += weight * weight;
        scored += moved * moved;
    }
    return (tl_row_norms){sqrt(squares), sqrt(scored)};
}

tl_row_norms tl_reference_attention_row(const tl_attention *a, tl_row_place at, double *work,
                                        double *out) {
    const tl_attention_problem *p = &a->problem;
    const tl_tensor *lengths = a->tensors[TL_AT_LENGTHS], *v = a->tensors[TL_AT_V];
    const int64_t length = lengths ? integer(lengths, 1, &at.batch) : p->keys;
    const query q = {a, at, at.index + (p->aligns_end ? length - p->queries : 0), work};
    for (int64_t i = 0; i < p->dim; i++)
        work[i] = column(a->tensors[TL_AT_Q], row_of(a->tensors[TL_AT_Q], at), i);
    const int64_t first = p->window && q.position >= p->window ? q.position - p->window + 1 : 0;
    const int64_t end = p->window && q.position < length ? q.position + 1 : length;
    double *scores = work + p->dim, highest = -INFINITY, total = 0;
    for (int64_t key = first; key < end; key++) {
        scores[key] = score_of(&q, key);
        if (scores[key] > highest) highest = scores[key];
    }
    for (int64_t i = 0; i < p->value_dim; i++) out[i] = 0;
    for (int64_t key = first; key < end; key++) {
        if (scores[key] == -INFINITY) continue;
        const double weight = exp(scores[key] - highest);
        const void *row = row_of(v, place_of_key(&q, key));
        for (int64_t i = 0; i < p->value_dim; i++) out[i] += weight * column(v, row, i);
        total += weight;
    }
    for (int64_t i = 0; total != 0 && i < p->value_dim; i++) out[i] /= total;
    return norms_of(scores + first, end - first, highest, total);
}

void tl_reference_rope_row(const tl_op *op, tl_row_place at, double *out) {
    const tl_tensor *x = op->inputs.at[0];
    const int64_t given = tl_attrs_int(op->attrs, "rotary_dim");
    const int64_t pairs = (given ? given : x->shape[3]) / 2;
    const bool in_halves = strcmp(tl_attrs_text(op->attrs, "pairing"), "half") == 0;
    const double base = tl_attrs_float(op->attrs, "base");
    const int64_t index = op->inputs.count > 1
                              ? integer(op->inputs.at[1], 2, (int64_t[]){at.batch, at.index})
                              : at.index;
    const double position = (double)index + (double)tl_attrs_int(op->attrs, "offset");
    const void *row = row_of(x, at);
    for (int64_t i = 2 * pairs; i < x->shape[3]; i++) out[i] = column(x, row, i);
    for (int64_t i = 0; i < pairs; i++) {
        const int64_t first = in_halves ? i : 2 * i, second = in_halves ? i + pairs : 2 * i + 1;
        const double angle = position * pow(base, -(double)i / (double)pairs);
        const double re = column(x, row, first), im = column(x, row, second);
        out[first] = re * cos(angle) - im * sin(angle);
        out[second] = im * cos(angle) + re * sin(angle);
    }
}
