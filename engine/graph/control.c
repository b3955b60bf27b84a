/* cond and while_loop as plans, and how they run outside a back end's own graph. */
#include "engine/graph/graph.h"
#include <stdlib.h>
#include <string.h>

typedef struct control {
    const tl_node *node;
    tl_plans blocks[2];
    tl_staging staging[2];

    /* For a cond that runs as predicated kernels; otherwise `set_flags` is NULL. */
    tl_plan *set_flags;
    tl_tensor flags, flag_of[2];
} control;

/* Zero for a dtype that cannot be a predicate. A sign bit alone is still zero. */
static uint64_t true_bits_of(tl_dtype dtype) {
    const bool is_real = dtype == TL_F16 || dtype == TL_BF16 || dtype == TL_F32 || dtype == TL_F64;
    if (!is_real && (dtype < TL_I8 || dtype > TL_BOOL)) return 0;
    return UINT64_MAX >> (64 - 8 * tl_dtype_size(dtype) + is_real);
}

static bool read_truth(const tl_call *call, const tl_tensor *predicate, uint64_t true_bits,
                       bool *truth, tl_error *err) {
    const tl_backend *backend = call->device->backend;
    const size_t width = tl_dtype_size(predicate->dtype);
    uint64_t bits = 0;
    if (backend->download) {
        if (!backend->download(call->context, call->stream, &bits, predicate->data,
                               predicate->offset, (int64_t)width, err))
            return false;
    } else {
        if (backend->stream_synchronize &&
            !backend->stream_synchronize(call->context, call->stream, err))
            return false;
        memcpy(&bits, (char *)predicate->data + predicate->offset, width);
    }
    *truth = bits & true_bits;
    return true;
}

static bool run_on_host(const tl_call *call, const tl_node *node, tl_error *err) {
    bool truth = true;
    if (call->predicate && !read_truth(call, call->predicate, UINT32_MAX, &truth, err))
        return false;
    if (!truth) return true;
    if (node->kind == TL_NODE_COND)
        return read_truth(call, node->predicate, node->true_bits, &truth, err) &&
               tl_block_issue(&node->blocks[!truth], call->stream, NULL, err);
    while (tl_block_issue(&node->blocks[0], call->stream, NULL, err) &&
           read_truth(call, node->predicate, node->true_bits, &truth, err)) {
        if (!truth) return true;
        if (!tl_block_issue(&node->blocks[1], call->stream, NULL, err)) break;
    }
    return false;
}

static bool launch(const tl_call *call, tl_error *err) {
    const control *state = call->state;
    if (!state->set_flags) return run_on_host(call, state->node, err);
    return tl_plan_issue(state->set_flags, call->stream, call->predicate, err) &&
           tl_block_issue(&state->node->blocks[0], call->stream, &state->flag_of[0], err) &&
           tl_block_issue(&state->node->blocks[1], call->stream, &state->flag_of[1], err);
}

static void release(tl_call *call) {
    control *state = call->state;
    if (!state) return;
    tl_plan_destroy(state->set_flags);
    tl_tensor_free(&state->flags);
    for (int side = 0; side < 2; side++) {
        tl_plans_clear(&state->blocks[side]);
        tl_staging_free(&state->staging[side]);
    }
    free(state);
}

static bool plan_flags(control *state, const tl_plan *cond, const tl_kernel *kernel,
                       tl_error *err) {
    static const tl_attr_spec specs[] = {{.name = "true_bits", .kind = TL_ATTR_INT, .initial = "0"},
                                         {0}};
    static const tl_op_def def = {.size = sizeof def, .name = TL_COND_FLAGS, .attrs = specs};
    tl_attrs *attrs = tl_attrs_new();
    tl_tensor *flags = &state->flags;
    const tl_op op = {
        .size = sizeof op, .attrs = attrs, .inputs = cond->op.inputs, .outputs = {&flags, 1}};
    const bool ok = (attrs || tl_fail_memory(err)) &&
                    tl_attrs_set_int(attrs, "true_bits", (int64_t)cond->node.true_bits, err) &&
                    tl_tensor_init(flags, TL_I32, 1, (int64_t[]){2}, err) &&
                    tl_tensor_allocate(flags, cond->call.device, err) &&
                    tl_plan_bind(cond->call.device, &op, &def, kernel, &state->set_flags, err);
    tl_attrs_free(attrs);
    for (int side = 0; side < 2; side++) {
        state->flag_of[side] = *flags;
        state->flag_of[side].shape[0] = 1;
        state->flag_of[side].offset += side * (int64_t)sizeof(int32_t);
    }
    return ok;
}

/* Once the blocks are complete, chooses who decides. */
static bool finish(tl_plan *plan, tl_error *err) {
    control *state = plan->call.state;
    const tl_kernel *set_flags = tl_kernel_find(plan->call.device->backend, TL_COND_FLAGS);
    bool needs_host = plan->node.kind == TL_NODE_WHILE_LOOP || !set_flags;
    for (int side = 0; side < 2; side++) {
        const tl_block *block = &plan->node.blocks[side];
        plan->node.blocks[side] = tl_plans_block(&state->blocks[side]);
        for (size_t i = 0; i < block->count; i++) {
            if (block->plans[i]->call.device != plan->call.device)
                return tl_fail(err, TL_E_INPUT, "create all on one device",
                               "a plan of its blocks belongs to another device");
            needs_host = needs_host || tl_plan_needs_host(block->plans[i]);
        }
    }
    if (tl_device_is_immediate(plan->call.device)) return true;
    plan->call.waits_for_device = needs_host;
    return needs_host || plan_flags(state, plan, set_flags, err);
}

static const char *name_of(tl_node_kind kind) {
    return kind == TL_NODE_COND ? "cond" : "while_loop";
}

/* A plan with empty blocks, whose one input is the predicate. */
static bool begin(tl_device *device, tl_node_kind kind, const tl_tensor *predicate, tl_plan **plan,
                  tl_error *err) {
    static const tl_attr_spec no_attrs[] = {{0}};
    static const tl_kernel kernel = {.size = sizeof kernel, .launch = launch, .release = release};
    const tl_op_def def = {.size = sizeof def, .name = name_of(kind), .attrs = no_attrs};
    tl_tensor *input = (tl_tensor *)predicate;
    const tl_op op = {.size = sizeof op, .inputs = {&input, 1}};
    if (!tl_plan_bind(device, &op, &def, &kernel, plan, err)) return false;
    tl_node *node = &(*plan)->node;
    node->kind = kind;
    node->predicate = (*plan)->op.inputs.at[0];
    node->true_bits = true_bits_of(predicate->dtype);
    char text[128];
    if (tl_tensor_elements(predicate) != 1 || !node->true_bits)
        return tl_fail(err, TL_E_INPUT, "reduce it to one value, as `any` or `all` does",
                       "%s: the predicate must be one bool, integer or real value, not %s",
                       def.name, tl_tensor_format(predicate, text, sizeof text));
    control *state = (*plan)->call.state = calloc(1, sizeof *state);
    if (state) state->node = node;
    return state || tl_fail_memory(err);
}

static bool check_results(const char *block, tl_operands results, const char *other,
                          tl_operands wanted, tl_error *err) {
    const char *remedy = "give them one number, dtype and shape";
    if (results.count != wanted.count)
        return tl_fail(err, TL_E_INPUT, remedy, "the %s has %zu results, but the %s has %zu", block,
                       results.count, other, wanted.count);
    for (size_t i = 0; i < wanted.count; i++) {
        const tl_tensor *result = results.at[i];
        char given_text[128], wanted_text[128];
        if (result->dtype != wanted.at[i]->dtype || !tl_tensor_same_shape(result, wanted.at[i]))
            return tl_fail(err, TL_E_INPUT, remedy, "result %zu is %s in the %s, but %s in the %s",
                           i, tl_tensor_format(result, given_text, sizeof given_text), block,
                           tl_tensor_format(wanted.at[i], wanted_text, sizeof wanted_text), other);
    }
    return true;
}

static bool fill(tl_plan *plan, int side, const tl_block *block, tl_operands to, tl_error *err) {
    control *state = plan->call.state;
    return tl_plans_share_block(&state->blocks[side], block, err) &&
           tl_copies_append(&state->blocks[side], plan->call.device, to, block->results,
                            &state->staging[side], err);
}

static bool hand_over(bool ok, tl_plan *made, tl_plan **plan) {
    if (ok)
        *plan = made;
    else
        tl_plan_destroy(made);
    return ok;
}

bool tl_plan_create_cond(tl_device *device, const tl_tensor *predicate, const tl_block *if_true,
                         const tl_block *if_false, tl_operands outputs, tl_plan **plan,
                         tl_error *err) {
    static const tl_block empty;
    if_true = if_true ? if_true : &empty;
    if_false = if_false ? if_false : &empty;
    tl_plan *made = NULL;
    const bool ok =
        begin(device, TL_NODE_COND, predicate, &made, err) &&
        ((check_results("true branch", if_true->results, "false branch", if_false->results, err) &&
          check_results("true branch", if_true->results, "list of outputs", outputs, err) &&
          fill(made, 0, if_true, outputs, err) && fill(made, 1, if_false, outputs, err) &&
          finish(made, err)) ||
         tl_fail_within(err, "cond"));
    return hand_over(ok, made, plan);
}

bool tl_plan_create_while_loop(tl_device *device, const tl_block *test, const tl_block *body,
                               tl_operands carried, tl_plan **plan, tl_error *err) {
    if (test->results.count != 1)
        return tl_fail(err, TL_E_INPUT, "have it give the predicate alone",
                       "while_loop: the test has %zu results, not one", test->results.count);
    tl_plan *made = NULL;
    const bool ok = begin(device, TL_NODE_WHILE_LOOP, test->results.at[0], &made, err) &&
                    ((check_results("body", body->results, "carried list", carried, err) &&
                      fill(made, 0, test, (tl_operands){0}, err) &&
                      fill(made, 1, body, carried, err) && finish(made, err)) ||
                     tl_fail_within(err, "while_loop"));
    return hand_over(ok, made, plan);
}

static bool is_same_list(const tl_plans *list, const tl_block *block) {
    return list->count == block->count &&
           (list->count == 0 ||
            memcmp(list->at, block->plans, list->count * sizeof *list->at) == 0);
}

bool tl_control_append(tl_plans *list, tl_plan *plan, const tl_tensor *predicate,
                       tl_plans blocks[2], tl_error *err) {
    const tl_node *node = &plan->node;
    if (is_same_list(&blocks[0], &node->blocks[0]) && is_same_list(&blocks[1], &node->blocks[1]) &&
        tl_same_view(predicate, node->predicate))
        return tl_plans_share(list, plan, err);
    tl_plan *made = NULL;
    bool ok = begin(plan->call.device, node->kind, predicate, &made, err);
    if (ok) {
        memcpy(((control *)made->call.state)->blocks, blocks, 2 * sizeof *blocks);
        blocks[0] = blocks[1] = (tl_plans){0};
    }
    ok = ok && finish(made, err) && tl_plans_share(list, made, err);
    tl_plan_destroy(made);
    return ok;
}
