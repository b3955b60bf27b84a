#include "runners/server/steps.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void free_operands(tl_operands operands) { free((void *)operands.at); }

static bool find_operands(const tl_planner *planner, const json_object *owner, const char *key,
                          tl_operands *operands, tl_error *err) {
    const json_object *names = tl_json_member(owner, key);
    tl_tensor **found = calloc(tl_json_length(names) + 1, sizeof *found);
    *operands = (tl_operands){found, tl_json_length(names)};
    if (!found) return tl_fail_memory(err);
    for (size_t i = 0; i < operands->count; i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(names, i));
        found[i] = name ? tl_map_find(&planner->by_name, name) : NULL;
        if (!found[i])
            return tl_fail(err, TL_E_INPUT, "correct the workload", "a step uses no known tensor");
    }
    return true;
}

static void note_kernel(tl_planner *planner, const char *name) {
    const size_t used = strlen(planner->kernel);
    if (!strstr(planner->kernel, name))
        snprintf(planner->kernel + used, sizeof planner->kernel - used, "%s%s", used ? "+" : "",
                 name);
}

static bool plan_operation(tl_planner *planner, const json_object *step, tl_op op, tl_plan **plan,
                           tl_error *err) {
    if (!tl_op_def_find(op.name, err))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "this back end has no operation '%s'", op.name);
    tl_attrs *attrs = tl_wire_read_attrs(tl_json_object(step, "attrs"), err);
    op.attrs = attrs;
    const bool ok = attrs && tl_plan_create(planner->device, &op, plan, err);
    tl_attrs_free(attrs);
    return ok;
}

static bool plan_control(tl_planner *planner, const json_object *step, const tl_op *op,
                         tl_plan **plan, tl_error *err) {
    const json_object *described = tl_json_member(step, "blocks");
    const bool is_cond = strcmp(op->name, "cond") == 0;
    tl_block blocks[2] = {0};
    bool ok = (tl_json_length(described) == 2 && op->inputs.count == is_cond) ||
              tl_fail(err, TL_E_INPUT, "correct the workload", "%s needs two blocks%s", op->name,
                      is_cond ? " and one predicate" : " and no inputs");
    for (size_t i = 0; ok && i < 2; i++) {
        const json_object *block = json_object_array_get_idx(described, i);
        ok = tl_steps_plan(planner, tl_json_member(block, "steps"), &blocks[i], err) &&
             find_operands(planner, block, "results", &blocks[i].results, err);
    }
    ok = ok && (is_cond ? tl_plan_create_cond(planner->device, op->inputs.at[0], &blocks[0],
                                              &blocks[1], op->outputs, plan, err)
                        : tl_plan_create_while_loop(planner->device, &blocks[0], &blocks[1],
                                                    op->in_place, plan, err));
    tl_steps_free(&blocks[0]);
    tl_steps_free(&blocks[1]);
    return ok;
}

static bool plan_step(tl_planner *planner, const json_object *step, tl_plan **plan, tl_error *err) {
    tl_op op = {.size = sizeof op, .name = tl_json_string(step, "op")};
    const bool is_control = tl_json_member(step, "blocks") &&
                            (strcmp(op.name, "cond") == 0 || strcmp(op.name, "while_loop") == 0);
    const bool ok = find_operands(planner, step, "inputs", &op.inputs, err) &&
                    find_operands(planner, step, "outputs", &op.outputs, err) &&
                    find_operands(planner, step, "in_place", &op.in_place, err) &&
                    (is_control ? plan_control(planner, step, &op, plan, err)
                                : plan_operation(planner, step, op, plan, err));
    free_operands(op.inputs);
    free_operands(op.outputs);
    free_operands(op.in_place);
    if (!ok) return false;
    planner->operations++;
    planner->waits_for_device = planner->waits_for_device || tl_plan_waits_for_device(*plan);
    note_kernel(planner, tl_plan_kernel(*plan));
    return true;
}

bool tl_steps_plan(tl_planner *planner, const json_object *steps, tl_block *block, tl_error *err) {
    tl_plan **plans = calloc(tl_json_length(steps) + 1, sizeof *plans);
    *block = (tl_block){.plans = plans};
    if (!plans) return tl_fail_memory(err);
    for (; block->count < tl_json_length(steps); block->count++)
        if (!plan_step(planner, json_object_array_get_idx(steps, block->count),
                       &plans[block->count], err))
            return false;
    return true;
}

void tl_steps_free(tl_block *block) {
    for (size_t i = 0; i < block->count; i++) tl_plan_destroy(block->plans[i]);
    free((void *)block->plans);
    free_operands(block->results);
    *block = (tl_block){0};
}
