/* Plans that copy a block's results to where they are wanted. */
#include "engine/graph/graph.h"
#include <stdlib.h>

static bool copy_on_host(const tl_call *call, tl_error *err) {
    return tl_tensor_copy_host(call->op->outputs.at[0], call->op->inputs.at[0], err);
}

static bool append_copy(tl_plans *list, tl_device *device, tl_tensor *to, tl_tensor *from,
                        tl_error *err) {
    static const tl_attr_spec no_attrs[] = {{0}};
    static const tl_op_def def = {.size = sizeof def, .name = "copy", .attrs = no_attrs};
    static const tl_kernel kernel = {.size = sizeof kernel, .op = "copy", .launch = copy_on_host};
    tl_op op = {.size = sizeof op, .inputs = {&from, 1}, .outputs = {&to, 1}};
    tl_plan *plan;
    if (tl_device_is_immediate(device))
        return tl_plan_bind(device, &op, &def, &kernel, &plan, err) &&
               tl_plans_take(list, plan, err);
    tl_attrs *attrs = tl_attrs_new();
    op.name = "pointwise";
    op.attrs = attrs;
    const bool ok = (attrs || tl_fail_memory(err)) && tl_attrs_set_text(attrs, "expr", "a", err) &&
                    tl_plan_create(device, &op, &plan, err) && tl_plans_take(list, plan, err);
    tl_attrs_free(attrs);
    return ok || tl_fail_within(err, "copying a result");
}

static bool is_overwritten(const tl_tensor *source, tl_operands to, tl_operands from) {
    for (size_t i = 0; i < to.count; i++)
        if (!tl_same_view(to.at[i], from.at[i]) &&
            tl_extents_overlap(tl_extent_of(source), tl_extent_of(to.at[i])))
            return true;
    return false;
}

static bool needs_copy(const tl_tensor *to, const tl_tensor *from) {
    return tl_tensor_elements(to) > 0 && !tl_same_view(to, from);
}

bool tl_copies_append(tl_plans *list, tl_device *device, tl_operands to, tl_operands from,
                      tl_staging *staging, tl_error *err) {
    if (!(staging->at = calloc(to.count + 1, sizeof *staging->at))) return tl_fail_memory(err);
    staging->count = to.count;
    for (size_t i = 0; i < to.count; i++) {
        tl_tensor *source = from.at[i], *staged = &staging->at[i];
        if (needs_copy(to.at[i], source) && is_overwritten(source, to, from) &&
            !(tl_tensor_init(staged, source->dtype, source->rank, source->shape, err) &&
              tl_tensor_allocate(staged, device, err) &&
              append_copy(list, device, staged, source, err)))
            return false;
    }
    for (size_t i = 0; i < to.count; i++)
        if (needs_copy(to.at[i], from.at[i]) &&
            !append_copy(list, device, to.at[i], staging->at[i].data ? &staging->at[i] : from.at[i],
                         err))
            return false;
    return true;
}

void tl_staging_free(tl_staging *staging) {
    for (size_t i = 0; i < staging->count; i++) tl_tensor_free(&staging->at[i]);
    free(staging->at);
    *staging = (tl_staging){0};
}
