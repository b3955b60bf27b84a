/* The host side of attention and rope. A plan uploads one table, and a launch passes it with the
 * operands' buffers. */
#include "engine/ops/attention.h"
#include "engine/backends/gpu/kernels/attention/attention_layout.h"
#include "engine/backends/gpu/layer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GROUP = TL_ATTENTION_GROUP,
    QUAD = 16,
    MOST_BUFFERS = 12,
    CHECK_BUFFERS = 3,
    OUT_BUFFER = 3
};

_Static_assert(TL_ATTENTION_MAX_STAGES == 4, "attention_stages.h keeps three tiles in flight");

/* As operations.cmake builds them. The last also serves few queries and small memories. */
typedef struct tiling {
    const char *unit;
    int64_t dim, rows, keys;
} tiling;

static const tiling tilings[] = {{"attention_64x32", 64, 64, 32},
                                 {"attention_64x16", 128, 64, 16},
                                 {"attention_16x8", 256, 16, 8}};

/* Keys are split until the device has this many groups, but never into fewer keys than this. */
enum { GROUPS_PER_COMPUTE_UNIT = 4, LEAST_SPLIT_KEYS = 128, MOST_SPLITS = 64 };

typedef struct job {
    void *function, *check, *join, *table, *splits;
    const tl_tensor *tensors[MOST_BUFFERS]; /* In the order of the kernel's buffers. */
    int64_t groups, checks, joins;
    size_t local_bytes;
} job;

static void list_buffers(const job *j, void **buffers) {
    for (int i = 0; i < MOST_BUFFERS; i++) buffers[i] = j->tensors[i] ? j->tensors[i]->data : NULL;
}

static bool submit(const tl_call *call, void *function, int64_t groups, void *const *buffers,
                   int count, size_t local_bytes, tl_error *err) {
    tl_gpu *gpu = call->context;
    const job *j = call->state;
    tl_gpu_arg args[2 + MOST_BUFFERS] = {[1] = tl_gpu_buffer(j->table)};
    for (int i = 0; i < count; i++) args[2 + i] = tl_gpu_buffer(buffers[i]);
    for (int64_t first = 0; first < groups; first += gpu->limits.groups) {
        args[0] = tl_gpu_i64(first);
        const tl_gpu_launch launch = {.function = function,
                                      .groups = tl_gpu_min(groups - first, gpu->limits.groups),
                                      .group_size = GROUP,
                                      .local_bytes = local_bytes,
                                      .args = args,
                                      .arg_count = (size_t)(2 + count)};
        if (!tl_gpu_submit(gpu, call->stream, call->predicate, &launch, err)) return false;
    }
    return true;
}

static tl_attention_rows describe_rows(const tl_call *call, const tl_attention_operand *o,
                                       const tl_tensor *tensor, int64_t dim) {
    const int64_t in_quad = QUAD / (int64_t)tl_dtype_size((tl_dtype)o->stored);
    const int64_t stored = tl_gpu_divide_up(dim, in_quad), wide = tl_gpu_divide_up(dim, 4);
    const int64_t starts = o->strides[0] | o->strides[1] | o->strides[2] | dim;
    const bool is_aligned = o->strides[3] == 1 && starts % in_quad == 0 &&
                            tl_gpu_is_aligned(call->context, tensor, QUAD);
    return (tl_attention_rows){is_aligned, stored, stored | 1, wide, wide | 1};
}

/* Gives the bytes of local memory. */
static int64_t lay_out(tl_attention_table *table, const tiling *t) {
    const bool widens = table->problem.operands[TL_AT_K].stored != TL_F32;
    table->tiles = tl_gpu_divide_up(table->problem.rows, t->rows);
    table->ring_at = t->rows * table->k.wide_pitch;
    table->wide_at =
        table->ring_at + table->slots * t->keys * (table->k.stored_pitch + table->v.stored_pitch);
    table->weights_at =
        table->wide_at + widens * t->keys * (table->k.wide_pitch + table->v.wide_pitch);
    table->partials_at = table->weights_at + t->rows * (t->keys / 4 + 1);
    table->list_at = table->partials_at + t->rows * TL_ATTENTION_LANES / 4;
    return (table->list_at + GROUP / 4 + 1) * QUAD;
}

static const tiling *choose(const tl_call *call, tl_attention_table *table, tl_error *err) {
    const tl_gpu *gpu = call->context;
    const tl_attention_problem *p = &table->problem;
    const tiling *last = &tilings[TL_COUNT(tilings) - 1];
    const int64_t dim = p->dim > p->value_dim ? p->dim : p->value_dim;
    int64_t bytes = 0;
    for (const tiling *t = p->rows <= last->rows ? last : tilings; t <= last; t++) {
        if (dim > t->dim || (bytes = lay_out(table, t)) > gpu->limits.local_memory) continue;
        ((job *)call->state)->local_bytes = (size_t)bytes;
        return t;
    }
    if (dim > last->dim)
        tl_error_set(err, TL_E_UNSUPPORTED, "use the cpu back end",
                     "the GPU kernels take heads of at most %" PRId64 " elements", last->dim);
    else
        tl_error_set(err, TL_E_UNSUPPORTED, "use fewer stages, or another device",
                     "%" PRId64 " stages need %" PRId64 " bytes of local memory; %s has %" PRId64,
                     table->stages, bytes, gpu->name, gpu->limits.local_memory);
    return NULL;
}

static void write_function(tl_attention_table *table, int which, const tl_expression *e) {
    if (!e) return;
    tl_attention_function *f = &table->functions[which];
    *f = (tl_attention_function){true, which ? table->functions[0].count : 0, e->count,
                                 e->results[0], .variable_count = e->variable_count};
    for (int r = 0; r < e->variable_count; r++) f->variables[r] = e->variables[r];
    memcpy((tl_instruction *)(table + 1) + f->first, e->code, (size_t)e->count * sizeof *e->code);
}

/* Decoding has one tile of queries for each key head, and so too few groups to fill a device. */
static int64_t count_splits(const tl_gpu *gpu, const tl_attention_table *table) {
    const tl_attention_problem *p = &table->problem;
    const int64_t groups = p->batch * p->kv_heads;
    if (table->tiles != 1 || groups == 0) return 1;
    const int64_t keys = p->window ? tl_gpu_min(p->keys, p->window + p->queries) : p->keys;
    const int64_t room = (int64_t)gpu->limits.compute_units * GROUPS_PER_COMPUTE_UNIT / groups;
    const int64_t splits = tl_gpu_min(tl_gpu_min(room, MOST_SPLITS), keys / LEAST_SPLIT_KEYS);
    return splits > 1 ? splits : 1;
}

static bool prepare_join(tl_call *call, const tl_attention_table *table, tl_error *err) {
    job *j = call->state;
    const tl_attention_problem *p = &table->problem;
    j->joins = p->batch * p->kv_heads * p->rows;
    const int64_t floats = j->joins * table->splits * (TL_SPLIT_SUMS + p->value_dim);
    const size_t named = strlen(call->kernel);
    snprintf(call->kernel + named, sizeof call->kernel - named, "_split%" PRId64, table->splits);
    return tl_gpu_function(call->context, "attention_helpers", "attention_join", &j->join, err) &&
           tl_gpu_allocate(call->context, floats * (int64_t)sizeof(float), &j->splits, err);
}

static bool load_attention(tl_call *call, tl_attention_table *table, size_t bytes, tl_error *err) {
    job *j = call->state;
    const tl_attention_problem *p = &table->problem;
    table->stages = tl_attrs_int(call->op->attrs, "stages");
    /* Tiles that wait in registers need no slot until those before them are done with. */
    const bool holds = table->stages > 1 && !((tl_gpu *)call->context)->limits.copies_to_local;
    table->slots = table->stages - holds;
    table->k = describe_rows(call, &p->operands[TL_AT_K], call->op->inputs.at[1], p->dim);
    table->v = describe_rows(call, &p->operands[TL_AT_V], call->op->inputs.at[2], p->value_dim);
    const tiling *t = choose(call, table, err);
    if (!t) return false;
    table->splits = count_splits(call->context, table);
    j->groups = p->batch * p->kv_heads * table->tiles * table->splits;
    j->checks = p->operands[TL_AT_INFO].stored >= 0 ? p->batch : 0;
    const bool has_functions = table->functions[0].is_present || table->functions[1].is_present;
    char unit[32];
    snprintf(unit, sizeof unit, "%s%s", t->unit, has_functions ? "_functions" : "");
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_stages%" PRId64 "%s", unit,
             tl_dtype_name(call->op->inputs.at[0]->dtype), table->stages,
             table->k.is_aligned && table->v.is_aligned ? "" : "_unaligned");
    return tl_gpu_function(call->context, unit, unit, &j->function, err) &&
           (table->splits == 1 || prepare_join(call, table, err)) &&
           (!j->checks || tl_gpu_function(call->context, "attention_helpers", "attention_check",
                                          &j->check, err)) &&
           tl_gpu_buffer_from(call->context, table, (int64_t)bytes, &j->table, err);
}

static bool make_table(tl_call *call, const tl_attention *a, tl_error *err) {
    static const int order[MOST_BUFFERS] = {TL_AT_INFO,      TL_AT_PAGES, TL_AT_LENGTHS, TL_AT_OUT,
                                            TL_AT_Q,         TL_AT_K,     TL_AT_V,       TL_AT_MASK,
                                            TL_AT_DOCUMENTS, TL_AT_X,     TL_AT_Y,       TL_AT_Z};
    if ((a->score && a->score->uses_f64) || (a->mask && a->mask->uses_f64))
        return tl_fail(err, TL_E_UNSUPPORTED, "convert the captured tensors and casts to f32",
                       "the GPU kernels have no f64 in score and mask functions");
    for (int i = 0; i < MOST_BUFFERS; i++) ((job *)call->state)->tensors[i] = a->tensors[order[i]];
    const int steps = (a->score ? a->score->count : 0) + (a->mask ? a->mask->count : 0);
    const size_t bytes = sizeof(tl_attention_table) + (size_t)steps * sizeof(tl_instruction);
    tl_attention_table *table = calloc(1, bytes);
    if (!table) return tl_fail_memory(err);
    table->problem = a->problem;
    write_function(table, 0, a->score);
    write_function(table, 1, a->mask);
    const bool ok = load_attention(call, table, bytes, err);
    free(table);
    return ok;
}

static bool prepare_attention(tl_call *call, tl_error *err) {
    if (!tl_gpu_begin(call, GROUP, sizeof(job), err)) return false;
    tl_attention bound;
    const bool ok = tl_attention_bind(call->op, &bound, err) && make_table(call, &bound, err);
    tl_attention_clear(&bound);
    return ok;
}

static bool launch_attention(const tl_call *call, tl_error *err) {
    const job *j = call->state;
    void *buffers[MOST_BUFFERS];
    list_buffers(j, buffers);
    void *const to_join[] = {j->splits, buffers[OUT_BUFFER]};
    if (j->splits) buffers[OUT_BUFFER] = j->splits;
    return submit(call, j->check, j->checks, buffers, CHECK_BUFFERS, 0, err) &&
           submit(call, j->function, j->groups, buffers, MOST_BUFFERS, j->local_bytes, err) &&
           submit(call, j->join, j->joins, to_join, TL_COUNT(to_join), 0, err);
}

static bool prepare_rope(tl_call *call, tl_error *err) {
    job *j = tl_gpu_begin(call, GROUP, sizeof(job), err);
    if (!j) return false;
    const tl_op *op = call->op;
    if (tl_tensor_elements(op->outputs.at[0]) == 0) return true;
    j->tensors[0] = op->outputs.at[0];
    for (size_t i = 0; i < op->inputs.count; i++) j->tensors[1 + i] = op->inputs.at[i];
    const tl_rope_problem p = tl_rope_bind(op);
    j->groups = tl_gpu_divide_up(
        tl_gpu_divide_up(p.heads, TL_ROPE_HEADS) * p.batch * p.seq * (p.dim - p.pairs), GROUP);
    uint64_t *steps = tl_rope_steps(op);
    const size_t bytes = sizeof p + (size_t)p.pairs * sizeof *steps;
    tl_rope_problem *table = malloc(bytes);
    bool ok = (steps && table) || tl_fail_memory(err);
    if (ok) {
        *table = p;
        memcpy(table + 1, steps, bytes - sizeof p);
        ok = tl_gpu_function(call->context, "rope", "rope", &j->function, err) &&
             tl_gpu_buffer_from(call->context, table, (int64_t)bytes, &j->table, err);
    }
    free(steps);
    free(table);
    return ok;
}

static bool launch_rope(const tl_call *call, tl_error *err) {
    const job *j = call->state;
    void *buffers[MOST_BUFFERS];
    list_buffers(j, buffers);
    return submit(call, j->function, j->groups, buffers, 3, 0, err);
}

static void release(tl_call *call) {
    job *j = call->state;
    if (!j) return;
    tl_gpu_release(call->context, j->table);
    tl_gpu_release(call->context, j->splits);
    free(j);
}

const tl_kernel tl_gpu_attention = {sizeof(tl_kernel), "attention", prepare_attention,
                                    launch_attention, release};
const tl_kernel tl_gpu_rope = {sizeof(tl_kernel), "rope", prepare_rope, launch_rope, release};
