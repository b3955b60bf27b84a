/* Bindings: a recipe's tensors get memory from a pool of their own, and its steps become plans. */
#include "engine/base/clock.h"
#include "engine/program/model/session.h"
#include "engine/program/passes/passes.h"
#include <stdlib.h>
#include <string.h>
#include <trueline/linear.h>
#include <trueline/pool.h>
#include <unistd.h>

typedef struct plans {
    tl_plan **at;
    size_t count;
} plans;

struct tl_binding {
    tl_session *session;
    tl_stream *stream; /* While it is being made. */
    tl_recipe *recipe;
    tl_pool *pool;
    plans each;
    tl_graph *graph;
    tl_operands inputs, outputs;
    tl_tensor faults, host_faults;
    tl_binding_info info;
};

static void destroy_plans(plans *list) {
    for (size_t i = 0; i < list->count; i++) tl_plan_destroy(list->at[i]);
    free(list->at);
    *list = (plans){0};
}

static tl_tensor bytes_of(const tl_binding *b, const tl_ir_storage *storage) {
    return (tl_tensor){sizeof(tl_tensor),
                       b->session->device,
                       storage->data,
                       storage->offset,
                       TL_U8,
                       .rank = 1,
                       .shape = {storage->bytes ? storage->bytes : 1},
                       .strides = {1}};
}

static void count_weight(tl_binding *b, tl_ir_storage *storage) {
    if (!storage->is_counted) b->info.weight_bytes += storage->bytes;
    storage->is_counted = true;
}

static bool place(tl_binding *b, tl_ir_storage *storage, tl_error *err) {
    if (storage->data) return true;
    if (storage->kind == TL_STORAGE_WEIGHT) {
        count_weight(b, storage);
        return tl_session_place_weight(b->session, b->stream, storage, err);
    }
    tl_tensor bytes = bytes_of(b, storage);
    if (!tl_pool_allocate(b->pool, NULL, &bytes, err)) return false;
    storage->data = bytes.data;
    storage->offset = bytes.offset;
    b->info.tensor_bytes += storage->bytes;
    return true;
}

/* The views as tensors on the device, in one piece of memory that `at` points to. */
static bool resolve(tl_binding *b, tl_views views, tl_operands *operands, tl_error *err) {
    tl_tensor **at = calloc(views.count + 1, sizeof(tl_tensor *) + sizeof(tl_tensor));
    *operands = (tl_operands){at, views.count};
    if (!at) return tl_fail_memory(err);
    for (size_t i = 0; i < views.count; i++) {
        tl_ir_storage *storage = tl_storage_of(views.at[i]);
        if (!place(b, storage, err)) return false;
        at[i] = (tl_tensor *)(at + views.count) + i;
        *at[i] = *views.at[i];
        at[i]->device = b->session->device;
        at[i]->data = storage->data;
        at[i]->offset += storage->offset;
    }
    return true;
}

static void free_operands(tl_operands operands) { free((void *)operands.at); }

static bool plan_steps(tl_binding *b, const tl_steps *steps, plans *made, tl_error *err);

static bool plan_control(tl_binding *b, const tl_step *step, const tl_op *op, tl_plan **plan,
                         tl_error *err) {
    plans inner[2] = {0};
    tl_block blocks[2] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < 2; i++) {
        ok = plan_steps(b, &step->blocks[i], &inner[i], err) &&
             resolve(b, step->blocks[i].results, &blocks[i].results, err);
        blocks[i].plans = inner[i].at;
        blocks[i].count = inner[i].count;
    }
    tl_device *device = b->session->device;
    ok = ok &&
         (step->kind == TL_STEP_COND
              ? tl_plan_create_cond(device, op->inputs.at[0], &blocks[0], &blocks[1], op->outputs,
                                    plan, err)
              : tl_plan_create_while_loop(device, &blocks[0], &blocks[1], op->outputs, plan, err));
    for (size_t i = 0; i < 2; i++) {
        destroy_plans(&inner[i]);
        free_operands(blocks[i].results);
    }
    return ok;
}

static bool plan_step(tl_binding *b, const tl_step *step, tl_plan **plan, tl_error *err) {
    tl_op op = {sizeof op, step->op, .attrs = step->attrs};
    bool ok = resolve(b, step->inputs, &op.inputs, err) &&
              resolve(b, step->outputs, &op.outputs, err) &&
              (step->kind == TL_STEP_OPERATION ? tl_plan_create(b->session->device, &op, plan, err)
                                               : plan_control(b, step, &op, plan, err));
    b->info.operations++;
    b->info.packed_products += ok && step->flops > 0 && tl_linear_scales(&op);
    free_operands(op.inputs);
    free_operands(op.outputs);
    for (const tl_ir_storage *done = step->released; ok && done; done = done->next_released) {
        tl_tensor bytes = bytes_of(b, done);
        ok = tl_pool_free(b->pool, &bytes, err);
    }
    return ok || tl_fail_within(err, "%s", step->node);
}

static bool plan_steps(tl_binding *b, const tl_steps *steps, plans *made, tl_error *err) {
    size_t count = 0;
    for (const tl_step *step = steps->first; step; step = step->next) count++;
    made->at = calloc(count + 1, sizeof *made->at);
    if (!made->at) return tl_fail_memory(err);
    for (const tl_step *step = steps->first; step; step = step->next)
        if (!plan_step(b, step, &made->at[made->count++], err)) return false;
    return true;
}

static bool launch_all(const plans *list, tl_stream *stream, tl_error *err) {
    for (size_t i = 0; i < list->count; i++)
        if (!tl_plan_launch(list->at[i], stream, err)) return false;
    return true;
}

/* Packed weights belong to the session, so that all shapes share them. */
static bool pack_weights(tl_binding *b, tl_error *err) {
    for (tl_step *step = b->recipe->once.first; step; step = step->next) {
        if (!step->is_packing) continue;
        tl_ir_storage *stored = tl_storage_of(step->inputs.at[0]);
        if (stored->kind != TL_STORAGE_WEIGHT) continue;
        if (!tl_session_pack_weight(b->session, b->stream, step, err))
            return tl_fail_within(err, "%s", step->node);
        count_weight(b, stored);
        tl_steps_remove(&b->recipe->once, step);
    }
    return true;
}

static bool do_constant_work(tl_binding *b, tl_error *err) {
    plans once = {0};
    bool ok = plan_steps(b, &b->recipe->once, &once, err) && launch_all(&once, b->stream, err);
    ok = tl_stream_synchronize(b->stream, ok ? err : &(tl_error){0}) && ok;
    destroy_plans(&once);
    b->info.constant_operations = b->info.operations;
    b->info.operations = b->info.packed_products = 0;
    return ok;
}

static bool clear_faults(tl_binding *b, tl_stream *stream, tl_error *err) {
    memset(b->host_faults.data, 0, (size_t)tl_tensor_span(&b->host_faults));
    return tl_stream_copy(stream, &b->faults, &b->host_faults, err);
}

static bool place_faults(tl_binding *b, tl_error *err) {
    tl_ir_storage *faults = b->recipe->faults;
    if (!faults) return true;
    if (!place(b, faults, err)) return false;
    b->host_faults = b->faults = bytes_of(b, faults);
    return tl_tensor_allocate(&b->host_faults, NULL, err) && clear_faults(b, b->stream, err);
}

/* An allocation on the host succeeds long before the memory is there. */
static bool create_pool(tl_binding *b, tl_error *err) {
    tl_device *device = b->session->device;
    const tl_pool_options options = {.size = sizeof options,
                                     .limit = tl_device_describe(device)->memory
                                                  ? 0
                                                  : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                     .keeps_memory = true};
    return tl_pool_create(device, &options, &b->pool, err);
}

static bool capture(tl_binding *b, tl_error *err) {
    if (!tl_graph_create(b->session->device, b->session->stance, &b->graph, err) ||
        !tl_graph_begin_capture(b->graph, b->stream, err))
        return false;
    if (!launch_all(&b->each, b->stream, err)) {
        tl_graph_reset(b->graph);
        return false;
    }
    b->info.graph = tl_graph_describe(b->graph);
    return tl_graph_end_capture(b->graph, err);
}

/* What must last from call to call is placed before any temporary, whose memory is reused. */
static bool build(tl_binding *b, bool captures, tl_error *err) {
    const bool is_packed = pack_weights(b, err);
    free(b->session->room.memory);
    b->session->room = (tl_pt2_room){0};
    if (!is_packed) return false;
    if (captures && !tl_recipe_fuse(b->recipe, err)) return false;
    tl_recipe_find_last_uses(b->recipe);
    return create_pool(b, err) && resolve(b, b->recipe->inputs, &b->inputs, err) &&
           place_faults(b, err) && do_constant_work(b, err) &&
           (!b->recipe->is_for_cpu || tl_simplify_masks(&b->recipe->each, err)) &&
           plan_steps(b, &b->recipe->each, &b->each, err) &&
           resolve(b, b->recipe->each.results, &b->outputs, err) && (!captures || capture(b, err));
}

tl_binding *tl_binding_create(tl_session *session, tl_stream *stream, tl_operands inputs,
                              bool captures, tl_error *err) {
    const double start = tl_now();
    tl_binding *b = malloc(sizeof *b);
    if (b) *b = (tl_binding){session, stream, .info = {.size = sizeof b->info}};
    if (!(b || tl_fail_memory(err)) ||
        !tl_recipe_make(session->model, session->device, inputs, &b->recipe, err) ||
        !(build(b, captures, err) || tl_fail_within(err, "%s", session->model->path))) {
        tl_binding_destroy(b);
        return NULL;
    }
    tl_pool_stats stats = {.size = sizeof stats};
    tl_pool_read_stats(b->pool, &stats);
    b->info.peak_bytes = stats.peak_allocated;
    b->info.fragmentation = stats.fragmentation;
    b->info.bind_seconds = tl_now() - start;
    return b;
}

void tl_binding_destroy(tl_binding *binding) {
    if (!binding) return;
    tl_graph_destroy(binding->graph);
    destroy_plans(&binding->each);
    free_operands(binding->inputs);
    free_operands(binding->outputs);
    tl_tensor_free(&binding->host_faults);
    if (binding->pool) tl_pool_destroy(binding->pool);
    tl_recipe_free(binding->recipe);
    free(binding);
}

const tl_tensor *tl_binding_input(const tl_binding *binding, size_t index) {
    return binding->inputs.at[index];
}

const tl_tensor *tl_binding_output(const tl_binding *binding, size_t index) {
    return binding->outputs.at[index];
}

const tl_binding_info *tl_binding_describe(const tl_binding *binding) { return &binding->info; }

bool tl_binding_launch(tl_binding *binding, tl_stream *stream, tl_error *err) {
    return binding->graph ? tl_graph_replay(binding->graph, stream, err)
                          : launch_all(&binding->each, stream, err);
}

bool tl_binding_check(tl_binding *binding, tl_stream *stream, tl_error *err) {
    if (!binding->recipe->faults) return tl_stream_synchronize(stream, err);
    if (!tl_stream_copy(stream, &binding->host_faults, &binding->faults, err)) return false;
    const int32_t *flags = binding->host_faults.data;
    const tl_check *first = NULL; /* The list runs from the last check to the first. */
    for (const tl_check *check = binding->recipe->checks; check; check = check->next)
        if (flags[check->slot]) first = check;
    return !first || (clear_faults(binding, stream, err) &&
                      tl_fail(err, TL_E_INPUT, "correct the inputs", "%s: %s: %s",
                              binding->session->model->path, first->node, first->cause));
}
