/* attention and rope. The number of threads never changes a result. */
#include "engine/backends/cpu/caches.h"
#include "engine/backends/cpu/cpu.h"
#include "engine/backends/cpu/pointwise/ahead.h"
#include "engine/formulas/bounds.h"
#include "job.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

TL_ISA_DECLARE(attention_loops, tl_cpu_attention_f32);

enum { PRODUCTS_FOR_A_THREAD = 1 << 17, ELEMENTS_FOR_A_THREAD = 1 << 14, LINE = 64 };

typedef struct plan {
    attention_job attention;
    rope_job rope;
    const attention_loops *loops;
    int64_t tasks;
    int threads;
    char *spaces;
    size_t space_bytes;
} plan;

static plan *begin(tl_call *call, tl_error *err) {
    static const attention_loops *const variants[TL_ISA_COUNT] = TL_ISA_TABLE(tl_cpu_attention_f32);
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    const tl_isa isa = tl_cpu_isa(call);
    p->loops = variants[isa];
    p->attention.isa = isa;
    p->attention.loops = p->rope.loops = tl_tile_loops_for(isa);
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%s", call->op->name,
             tl_dtype_name(call->op->inputs.at[0]->dtype), tl_isa_name(isa));
    return p;
}

static size_t whole_lines(size_t bytes) { return (bytes + LINE - 1) / LINE * LINE; }

/* `shares` is how many threads the work is worth. */
static bool make_spaces(const tl_call *call, double shares, size_t bytes, tl_error *err) {
    plan *p = call->state;
    p->threads = (int)tl_lesser(p->tasks, shares < call->threads ? (int)shares : call->threads);
    if (p->threads < 1) p->threads = 1;
    p->space_bytes = whole_lines(bytes);
    if (!(p->spaces = aligned_alloc(LINE, (size_t)p->threads * p->space_bytes)))
        return tl_fail_memory(err);
    memset(p->spaces, 0, (size_t)p->threads * p->space_bytes);
    return true;
}

/* The bytes that a space takes with its arrays, which it is given unless it is NULL. */
static size_t lay_out(const tl_attention *a, attention_space *s) {
    const int64_t dim = a->problem.dim, value_dim = a->problem.value_dim;
    const int64_t variables =
        tl_greater(a->score ? a->score->variable_count : 0, a->mask ? a->mask->variable_count : 0);
    const int64_t floats[] = {dim * PITCH, value_dim * PITCH, dim * KEYS, value_dim * KEYS,
                              tl_greater(dim, value_dim) * MOST_LANES};
    size_t starts[TL_COUNT(floats) + 1] = {sizeof *s};
    for (size_t i = 0; i < TL_COUNT(floats); i++)
        starts[i + 1] = starts[i] + whole_lines((size_t)floats[i] * sizeof(float));
    if (s) {
        float **arrays[] = {&s->q, &s->out, &s->k, &s->v, &s->lines};
        for (size_t i = 0; i < TL_COUNT(floats); i++) *arrays[i] = (float *)((char *)s + starts[i]);
        s->values = (void *)((char *)s + starts[TL_COUNT(floats)]);
        tl_tile_frame_init(&s->frame);
    }
    return starts[TL_COUNT(floats)] + (size_t)variables * sizeof *s->values;
}

static void *space_of(const plan *p, int thread) {
    return p->spaces + (size_t)thread * p->space_bytes;
}

static bool prepare_attention(tl_call *call, tl_error *err) {
    plan *p = begin(call, err);
    if (!p || !tl_attention_bind(call->op, &p->attention.bound, err)) return false;
    attention_job *j = &p->attention;
    const tl_attention_problem *sizes = &j->bound.problem;
    if ((j->bound.score && !(j->score = tl_tile_code_new(j->bound.score, tl_cpu_isa(call)))) ||
        (j->bound.mask && !(j->mask = tl_tile_code_new(j->bound.mask, tl_cpu_isa(call)))))
        return tl_fail_memory(err);
    const int64_t results = tl_tensor_elements(call->op->outputs.at[0]);
    if (results == 0) return true;
    j->tiles = (sizes->rows + ROWS - 1) / ROWS;
    p->tasks = sizes->batch * sizes->kv_heads * j->tiles;
    if (!make_spaces(call, (double)results * (double)sizes->keys / PRODUCTS_FOR_A_THREAD,
                     lay_out(&j->bound, NULL), err))
        return false;
    for (int thread = 0; thread < p->threads; thread++) lay_out(&j->bound, space_of(p, thread));
    return true;
}

static bool launch_attention(const tl_call *call, tl_error *err) {
    (void)err;
    const plan *p = call->state;
    const tl_tensor *info = p->attention.bound.tensors[TL_AT_INFO];
    for (int64_t b = 0; info && b < info->shape[0]; b++)
        ((int32_t *)tl_tensor_address(info))[b * info->strides[0]] =
            tl_attention_check_sequence(&p->attention.bound, b, NULL);
    if (p->threads > 1) {
#pragma omp parallel for num_threads(p->threads) schedule(dynamic)
        for (int64_t task = 0; task < p->tasks; task++)
            p->loops->attend(&p->attention, space_of(p, omp_get_thread_num()), task);
    } else {
        for (int64_t task = 0; task < p->tasks; task++)
            p->loops->attend(&p->attention, space_of(p, 0), task);
    }
    return true;
}

static bool spread_steps(rope_job *j, const tl_op *op) {
    const tl_rope_problem *p = &j->problem;
    const size_t count = (size_t)(2 * p->pairs + MOST_LANES);
    uint64_t *steps = tl_rope_steps(op);
    j->even_steps = calloc(count / 2, sizeof *j->even_steps);
    j->odd_steps = calloc(count / 2, sizeof *j->odd_steps);
    j->quarters = calloc(count, sizeof *j->quarters);
    const bool ok = steps && j->even_steps && j->odd_steps && j->quarters;
    for (int64_t i = 0; ok && i < p->pairs; i++) {
        const int64_t first = i * p->pair_step, second = first + p->partner;
        (first % 2 ? j->odd_steps : j->even_steps)[first / 2] = steps[i];
        (second % 2 ? j->odd_steps : j->even_steps)[second / 2] = steps[i];
        j->quarters[first] = 1u << 30;
    }
    free(steps);
    return ok;
}

static bool prepare_rope(tl_call *call, tl_error *err) {
    plan *p = begin(call, err);
    if (!p) return false;
    const tl_op *op = call->op;
    const int64_t elements = tl_tensor_elements(op->outputs.at[0]);
    if (elements == 0) return true;
    rope_job *j = &p->rope;
    j->problem = tl_rope_bind(op);
    j->x = op->inputs.at[0]->data;
    j->positions = op->inputs.count > 1 ? op->inputs.at[1]->data : NULL;
    j->out = op->outputs.at[0]->data;
    if (!spread_steps(j, op)) return tl_fail_memory(err);
    const tl_rope_problem *sizes = &j->problem;
    const int64_t share = (sizes->seq + call->threads - 1) / call->threads;
    j->bytes_ahead = tl_bytes_ahead(2 * tl_tensor_span(op->inputs.at[0]));
    /* From memory, a head's rows come fastest in long runs, whose table takes the second cache. */
    const int64_t far_floats = tl_cpu_second_cache_bytes() / 4 / (int64_t)sizeof(float);
    const int64_t floats = j->bytes_ahead ? ROPE_TABLE_FLOATS : far_floats;
    j->run = tl_greater(1, tl_lesser(share, floats / sizes->dim));
    /* Without positions, one table serves the whole batch, if the threads still have enough tasks.
     */
    const bool shares_table =
        !j->positions && (call->threads == 1 || sizes->seq >= 8 * (int64_t)call->threads);
    j->sequences = shares_table ? sizes->batch : 1;
    p->tasks = sizes->batch / j->sequences * ((sizes->seq + j->run - 1) / j->run);
    return make_spaces(call, (double)elements / ELEMENTS_FOR_A_THREAD,
                       (size_t)(rope_table_floats(j) + sizes->dim) * sizeof(float), err);
}

static bool launch_rope(const tl_call *call, tl_error *err) {
    (void)err;
    const plan *p = call->state;
    if (p->threads > 1) {
#pragma omp parallel for num_threads(p->threads) schedule(static)
        for (int64_t task = 0; task < p->tasks; task++)
            p->loops->turn(&p->rope, space_of(p, omp_get_thread_num()), task);
    } else {
        for (int64_t task = 0; task < p->tasks; task++)
            p->loops->turn(&p->rope, space_of(p, 0), task);
    }
    return true;
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    tl_attention_clear(&p->attention.bound);
    free(p->attention.score);
    free(p->attention.mask);
    free(p->rope.even_steps);
    free(p->rope.odd_steps);
    free(p->rope.quarters);
    free(p->spaces);
    free(p);
}

const tl_kernel tl_cpu_attention = {sizeof(tl_kernel), "attention", prepare_attention,
                                    launch_attention, release};
const tl_kernel tl_cpu_rope = {sizeof(tl_kernel), "rope", prepare_rope, launch_rope, release};
