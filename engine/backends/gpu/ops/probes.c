/* The host side of the probes. */
#include "engine/backends/gpu/kernels/common/shapes.h"
#include "engine/backends/gpu/layer.h"
#include <stdio.h>
#include <stdlib.h>

/* Enough groups of probe_read to fill a compute unit, and few enough to add up at once. */
enum { READ_GROUPS_PER_COMPUTE_UNIT = 8 };

typedef struct probe {
    void *function;
    int64_t groups;
    int32_t repeats; /* The steps or passes. */
    void *sums;      /* One for each group of probe_read. */
} probe;

static const tl_tensor *vector_of(const tl_op *op) {
    return op->inputs.count ? op->inputs.at[0] : op->in_place.at[0];
}

static bool prepare(tl_call *call, const char *unit, int items, tl_error *err) {
    tl_gpu *gpu = call->context;
    const tl_tensor *x = vector_of(call->op);
    probe *state = call->state = calloc(1, sizeof *state);
    if (!state) return tl_fail_memory(err);
    const int64_t passes = tl_attrs_int(call->op->attrs, "passes");
    const int64_t tiles =
        tl_gpu_divide_up(x->shape[0] * (passes ? passes : 1), TL_STREAM_GROUP * items);
    state->repeats = (int32_t)(passes ? passes : tl_attrs_int(call->op->attrs, "steps"));
    state->groups = tl_gpu_min(tiles ? tiles : 1, gpu->limits.groups);
    return tl_gpu_check_operands(gpu, call->op, err) &&
           tl_gpu_check_group(gpu, TL_STREAM_GROUP, err) &&
           tl_gpu_function(gpu, unit, call->kernel, &state->function, err);
}

static bool prepare_memory(tl_call *call, tl_error *err) {
    snprintf(call->kernel, sizeof call->kernel, "%s", call->op->name);
    return prepare(call, "probe_memory", TL_STREAM_ITEMS, err);
}

static bool prepare_read(tl_call *call, tl_error *err) {
    if (!prepare_memory(call, err)) return false;
    const tl_gpu *gpu = call->context;
    probe *state = call->state;
    state->groups =
        tl_gpu_min(state->groups, gpu->limits.compute_units * READ_GROUPS_PER_COMPUTE_UNIT);
    return state->groups == 1 ||
           tl_gpu_allocate(call->context, state->groups * (int64_t)sizeof(float), &state->sums,
                           err);
}

static bool prepare_fma(tl_call *call, tl_error *err) {
    snprintf(call->kernel, sizeof call->kernel, "probe_fma_%s",
             tl_dtype_name(vector_of(call->op)->dtype));
    return prepare(call, call->kernel, TL_FMA_CHAINS, err);
}

static void release(tl_call *call) {
    probe *state = call->state;
    if (state) tl_gpu_release(call->context, state->sums);
    free(state);
}

static bool submit(const tl_call *call, int64_t groups, const tl_gpu_arg *args, size_t count,
                   tl_error *err) {
    const tl_gpu_launch launch = {.function = ((const probe *)call->state)->function,
                                  .groups = groups,
                                  .group_size = TL_STREAM_GROUP,
                                  .args = args,
                                  .arg_count = count};
    return tl_gpu_submit(call->context, call->stream, call->predicate, &launch, err);
}

enum { NO_REPEATS = -1 };

/* Runs a kernel that takes x, y, the length of x and perhaps a number of steps or passes. */
static bool submit_pair(const tl_call *call, int64_t groups, const tl_tensor *x, const tl_tensor *y,
                        int32_t repeats, tl_error *err) {
    const tl_gpu_arg args[] = {tl_gpu_buffer(x->data),  tl_gpu_i64(tl_gpu_first(x)),
                               tl_gpu_buffer(y->data),  tl_gpu_i64(tl_gpu_first(y)),
                               tl_gpu_i64(x->shape[0]), tl_gpu_i32(repeats)};
    return submit(call, groups, args, TL_COUNT(args) - (repeats == NO_REPEATS), err);
}

static bool launch_read(const tl_call *call, tl_error *err) {
    const probe *state = call->state;
    const tl_tensor *x = call->op->inputs.at[0], *sum = call->op->outputs.at[0];
    if (state->groups == 1) return submit_pair(call, 1, x, sum, state->repeats, err);
    const tl_tensor sums = {.data = state->sums, .dtype = TL_F32, .shape = {state->groups}};
    return submit_pair(call, state->groups, x, &sums, state->repeats, err) &&
           submit_pair(call, 1, &sums, sum, 1, err);
}

static bool launch_copy(const tl_call *call, tl_error *err) {
    return submit_pair(call, ((const probe *)call->state)->groups, call->op->inputs.at[0],
                       call->op->outputs.at[0], NO_REPEATS, err);
}

static bool launch_fma(const tl_call *call, tl_error *err) {
    const probe *state = call->state;
    return submit_pair(call, state->groups, call->op->inputs.at[0], call->op->outputs.at[0],
                       state->repeats, err);
}

static bool launch_chase(const tl_call *call, tl_error *err) {
    const probe *state = call->state;
    return submit_pair(call, 1, call->op->inputs.at[0], call->op->in_place.at[0], state->repeats,
                       err);
}

static bool launch_update(const tl_call *call, tl_error *err) {
    const tl_tensor *x = call->op->in_place.at[0];
    const tl_gpu_arg args[] = {tl_gpu_buffer(x->data), tl_gpu_i64(tl_gpu_first(x)),
                               tl_gpu_i64(x->shape[0])};
    return submit(call, ((const probe *)call->state)->groups, args, TL_COUNT(args), err);
}

const tl_kernel tl_gpu_probe_read = {sizeof(tl_kernel), "probe_read", prepare_read, launch_read,
                                     release};
const tl_kernel tl_gpu_probe_copy = {sizeof(tl_kernel), "probe_copy", prepare_memory, launch_copy,
                                     release};
const tl_kernel tl_gpu_probe_update = {sizeof(tl_kernel), "probe_update", prepare_memory,
                                       launch_update, release};
const tl_kernel tl_gpu_probe_fma = {sizeof(tl_kernel), "probe_fma", prepare_fma, launch_fma,
                                    release};
const tl_kernel tl_gpu_probe_chase = {sizeof(tl_kernel), "probe_chase", prepare_memory,
                                      launch_chase, release};
