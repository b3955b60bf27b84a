/* Cutting a capture at its breaks, and having the back end make a graph of each piece. */
#include "engine/graph/graph.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct piece {
    tl_graph_ops ops;
    tl_plans plans;
    tl_block block;
    void *native;
    bool is_made;
} piece;

tl_graph_ops tl_graph_ops_of(const tl_device *device) {
    tl_graph_ops ops = {0};
    if (device->backend->graphs) tl_copy_sized(&ops, sizeof ops, device->backend->graphs);
    return ops;
}

static bool replay_piece(const tl_call *call, tl_error *err) {
    const piece *state = call->state;
    return state->ops.replay(call->context, state->native, call->stream, err);
}

static void release_piece(tl_call *call) {
    piece *state = call->state;
    if (!state) return;
    if (state->is_made) state->ops.destroy(call->context, state->native);
    tl_plans_clear(&state->plans);
    free(state);
}

static bool make_piece(tl_call *call, tl_graph_ops ops, const tl_block *block, tl_error *err) {
    piece *state = call->state = calloc(1, sizeof *state);
    if (!state) return tl_fail_memory(err);
    if (!tl_plans_share_block(&state->plans, block, err)) return false;
    state->ops = ops;
    state->block = tl_plans_block(&state->plans);
    state->is_made = state->ops.create(call->context, &state->block, &state->native, err);
    return state->is_made;
}

static bool append_piece(tl_plans *pieces, tl_device *device, const tl_block *block,
                         tl_error *err) {
    static const tl_attr_spec no_attrs[] = {{0}};
    static const tl_op_def def = {.size = sizeof def, .name = "graph", .attrs = no_attrs};
    static const tl_kernel kernel = {
        .size = sizeof kernel, .launch = replay_piece, .release = release_piece};
    const tl_graph_ops ops = tl_graph_ops_of(device);
    if (!ops.create || block->count == 0) return tl_plans_share_block(pieces, block, err);
    tl_plan *plan;
    return tl_plan_bind(device, &(tl_op){.size = sizeof(tl_op)}, &def, &kernel, &plan, err) &&
           tl_plans_take(pieces, plan, err) &&
           make_piece(&pieces->at[pieces->count - 1]->call, ops, block, err);
}

static bool graph_decides(const tl_plan *plan) {
    const tl_graph_ops ops = tl_graph_ops_of(plan->call.device);
    return plan->node.kind != TL_NODE_KERNEL && ops.decides &&
           ops.decides(plan->call.context, plan->node.kind);
}

/* The innermost plan on whose account this one needs the host, or NULL. */
static const tl_plan *find_obstacle(const tl_plan *plan) {
    if (!tl_plan_needs_host(plan) || tl_device_is_immediate(plan->call.device)) return NULL;
    for (int side = 0; side < 2; side++) {
        const tl_block *block = &plan->node.blocks[side];
        for (size_t i = 0; i < block->count; i++) {
            const tl_plan *obstacle = find_obstacle(block->plans[i]);
            if (obstacle) return obstacle;
        }
    }
    return graph_decides(plan) ? NULL : plan;
}

static void count_break(const tl_plan *plan, const tl_plan *obstacle, tl_graph_info *info) {
    if (info->breaks++ > 0) return;
    const int used = plan == obstacle ? 0
                                      : snprintf(info->first_break, sizeof info->first_break,
                                                 "within %s, ", plan->op.name);
    char *rest = info->first_break + used;
    const size_t room = sizeof info->first_break - (size_t)used;
    if (obstacle->node.kind == TL_NODE_KERNEL)
        snprintf(
            rest, room, "%.32s calls %.64s, which %s", obstacle->op.name, obstacle->call.kernel,
            obstacle->call.waits_for_device ? "may wait for the device" : "cannot be recorded");
    else
        snprintf(rest, room, "%s needs the host to read its predicate on this %.32s device",
                 obstacle->op.name, obstacle->call.device->backend->name);
}

static bool append_break(tl_plans *pieces, tl_plan *plan, tl_graph_info *info, tl_error *err) {
    const tl_node *node = &plan->node;
    tl_device *device = plan->call.device;
    if (node->kind == TL_NODE_KERNEL) return tl_plans_share(pieces, plan, err);
    tl_plans blocks[2] = {0};
    const bool ok = tl_graph_cut(&node->blocks[0], device, &blocks[0], info, err) &&
                    tl_graph_cut(&node->blocks[1], device, &blocks[1], info, err) &&
                    tl_control_append(pieces, plan, node->predicate, blocks, err);
    tl_plans_clear(&blocks[0]);
    tl_plans_clear(&blocks[1]);
    return ok;
}

bool tl_graph_cut(const tl_block *block, tl_device *device, tl_plans *pieces, tl_graph_info *info,
                  tl_error *err) {
    tl_block unbroken = {.plans = block->plans};
    for (size_t i = 0; i < block->count; i++) {
        const tl_plan *obstacle = find_obstacle(block->plans[i]);
        if (!obstacle) {
            unbroken.count++;
            continue;
        }
        count_break(block->plans[i], obstacle, info);
        if (!append_piece(pieces, device, &unbroken, err) ||
            !append_break(pieces, block->plans[i], info, err))
            return false;
        unbroken = (tl_block){.plans = block->plans + i + 1};
    }
    return append_piece(pieces, device, &unbroken, err);
}
