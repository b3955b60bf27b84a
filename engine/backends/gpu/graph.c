/* Graphs on a GPU: recording launches for the driver, and the kernels that read predicates. */
#include "engine/backends/gpu/graph.h"
#include "engine/backends/gpu/layer.h"
#include <stdlib.h>
#include <string.h>

typedef struct graph {
    tl_gpu_recording recording;
    void *native; /* NULL: the recording is launched. */
} graph;

/* While a thread records, this is the stream that its kernels are given. */
static _Thread_local tl_gpu_recording *open_recording;

static tl_gpu_graph_support support_of(const tl_gpu *gpu) {
    return gpu->driver->graphs
               ? gpu->driver->graphs->support(gpu->device)
               : (tl_gpu_graph_support){.kind = "recorded launches, predicated branches"};
}

bool tl_gpu_is_recording(const void *stream) { return stream && stream == open_recording; }

bool tl_gpu_record(void *stream, const tl_gpu_launch *launch, tl_error *err) {
    tl_gpu_recording *recording = stream;
    if (recording->count == recording->capacity) {
        const size_t capacity = 2 * recording->capacity + 2;
        tl_gpu_step *steps = realloc(recording->steps, capacity * sizeof *steps);
        if (!steps) return tl_fail_memory(err);
        for (size_t i = 0; i < recording->count; i++) steps[i].launch.args = steps[i].args;
        recording->steps = steps;
        recording->capacity = capacity;
    }
    tl_gpu_step *step = &recording->steps[recording->count++];
    *step = (tl_gpu_step){.kind = TL_NODE_KERNEL, .launch = *launch};
    step->launch.args = memcpy(step->args, launch->args, launch->arg_count * sizeof *step->args);
    return true;
}

static void forget(tl_gpu_recording *recording) {
    for (size_t i = 0; i < recording->count; i++)
        for (int side = 0; side < 2; side++) forget(&recording->steps[i].blocks[side]);
    free(recording->steps);
}

static bool record_decision(tl_gpu *gpu, const tl_node *node, tl_gpu_recording *recording,
                            tl_error *err) {
    const tl_gpu_arg args[] = {tl_gpu_buffer(node->predicate->data),
                               tl_gpu_i64(node->predicate->offset),
                               tl_gpu_i64((int64_t)node->true_bits),
                               tl_gpu_i64(0),
                               tl_gpu_i64(0),
                               tl_gpu_i32(0)};
    tl_gpu_launch launch = {
        .groups = 1, .group_size = 1, .args = args, .arg_count = TL_COUNT(args)};
    return tl_gpu_function(gpu, "conditionals", "set_conditionals", &launch.function, err) &&
           tl_gpu_submit(gpu, recording, NULL, &launch, err);
}

static bool record(tl_gpu *gpu, const tl_block *block, bool has_conditionals,
                   tl_gpu_recording *recording, tl_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < block->count; i++) {
        const tl_node *node = tl_plan_node(block->plans[i]);
        const bool is_conditional = has_conditionals && node->kind != TL_NODE_KERNEL;
        open_recording = recording;
        ok = is_conditional ? record_decision(gpu, node, recording, err)
                            : tl_block_issue(&(tl_block){.plans = block->plans + i, .count = 1},
                                             recording, NULL, err);
        open_recording = NULL;
        if (!ok || !is_conditional) continue;
        tl_gpu_step *step = &recording->steps[recording->count - 1];
        step->kind = node->kind;
        ok = record(gpu, &node->blocks[0], true, &step->blocks[0], err) &&
             record(gpu, &node->blocks[1], true, &step->blocks[1], err);
    }
    return ok;
}

static void destroy(void *context, void *handle) {
    const tl_gpu *gpu = context;
    graph *doomed = handle;
    if (doomed->native) gpu->driver->graphs->destroy(gpu->device, doomed->native);
    forget(&doomed->recording);
    free(doomed);
}

static bool create(void *context, const tl_block *block, void **handle, tl_error *err) {
    tl_gpu *gpu = context;
    const tl_gpu_graph_support support = support_of(gpu);
    graph *made = calloc(1, sizeof *made);
    if (!made) return tl_fail_memory(err);
    bool ok = record(gpu, block, support.has_conditionals, &made->recording, err);
    if (ok && support.is_native && made->recording.count > 0) {
        pthread_mutex_lock(&gpu->lock);
        ok = gpu->driver->graphs->create(gpu->device, &made->recording, &made->native, err);
        pthread_mutex_unlock(&gpu->lock);
    }
    if (ok)
        *handle = made;
    else
        destroy(gpu, made);
    return ok;
}

static bool replay(void *context, void *handle, void *stream, tl_error *err) {
    tl_gpu *gpu = context;
    const graph *made = handle;
    if (!tl_gpu_make_room(gpu, stream, made->recording.count, err)) return false;
    if (made->native) return gpu->driver->graphs->replay(gpu->device, made->native, stream, err);
    bool ok = true;
    pthread_mutex_lock(&gpu->lock);
    for (size_t i = 0; ok && i < made->recording.count; i++)
        ok = gpu->driver->launch(gpu->device, stream, &made->recording.steps[i].launch, err);
    pthread_mutex_unlock(&gpu->lock);
    return ok;
}

static const char *kind(void *context) { return support_of(context).kind; }

static bool decides(void *context, tl_node_kind node) {
    (void)node;
    return support_of(context).has_conditionals;
}

const tl_graph_ops tl_gpu_graph_ops = {.size = sizeof tl_gpu_graph_ops,
                                       .rewrites = true,
                                       .kind = kind,
                                       .decides = decides,
                                       .create = create,
                                       .replay = replay,
                                       .destroy = destroy};

static bool prepare_flags(tl_call *call, tl_error *err) {
    return tl_gpu_function(call->context, "cond_flags", "cond_flags", &call->state, err);
}

static bool launch_flags(const tl_call *call, tl_error *err) {
    const tl_tensor *value = call->op->inputs.at[0], *flags = call->op->outputs.at[0];
    const tl_gpu_arg args[] = {tl_gpu_buffer(value->data), tl_gpu_i64(value->offset),
                               tl_gpu_i64(tl_attrs_int(call->op->attrs, "true_bits")),
                               tl_gpu_buffer(flags->data), tl_gpu_i64(tl_gpu_first(flags))};
    const tl_gpu_launch launch = {.function = call->state,
                                  .groups = 1,
                                  .group_size = 1,
                                  .args = args,
                                  .arg_count = TL_COUNT(args)};
    return tl_gpu_submit(call->context, call->stream, call->predicate, &launch, err);
}

const tl_kernel tl_gpu_cond_flags = {.size = sizeof tl_gpu_cond_flags,
                                     .op = TL_COND_FLAGS,
                                     .prepare = prepare_flags,
                                     .launch = launch_flags};
