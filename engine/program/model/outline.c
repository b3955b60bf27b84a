/* What a call gives and costs, found without running it. */
#include "engine/core/handles.h"
#include "engine/program/lowering/sizes.h"
#include "engine/program/model/session.h"
#include <math.h>
#include <string.h>

typedef struct cost {
    double flops, bytes;
} cost;

/* The least that the steps cost: a loop may not turn at all, and either branch may be taken. */
static cost least_cost(const tl_steps *steps) {
    cost total = {0};
    for (const tl_step *step = steps->first; step; step = step->next) {
        total.flops += step->flops;
        for (size_t i = 0; step->flops > 0 && i < step->inputs.count; i++) {
            tl_ir_storage *storage = tl_storage_of(step->inputs.at[i]);
            if (!storage->varies) total.bytes += (double)tl_tensor_span(step->inputs.at[i]);
        }
        if (step->kind != TL_STEP_COND) continue;
        const cost a = least_cost(&step->blocks[0]), b = least_cost(&step->blocks[1]);
        total.flops += fmin(a.flops, b.flops);
        total.bytes += fmin(a.bytes, b.bytes);
    }
    return total;
}

static bool has_free_signs(const tl_tensor *x) { return tl_storage_of(x)->has_free_signs; }

static bool result_has_free_signs(const tl_step *step, size_t index) {
    if (step->kind != TL_STEP_OPERATION)
        return has_free_signs(step->blocks[1].results.at[index]) ||
               (step->kind == TL_STEP_COND && has_free_signs(step->blocks[0].results.at[index]));
    if (strcmp(step->op, "eigh") == 0) return index == TL_EIGH_V;
    size_t count = 0;
    for (size_t i = 0; i < step->inputs.count; i++) count += has_free_signs(step->inputs.at[i]);
    return step->flops > 0 ? count == 1 : count > 0; /* They cancel in a matrix product. */
}

static void trace_free_signs(const tl_steps *steps) {
    for (const tl_step *step = steps->first; step; step = step->next) {
        trace_free_signs(&step->blocks[0]);
        trace_free_signs(&step->blocks[1]);
        for (size_t i = 0; i < step->outputs.count; i++)
            tl_storage_of(step->outputs.at[i])->has_free_signs |= result_has_free_signs(step, i);
    }
}

static double weight_bytes(const tl_model *model) {
    double bytes = 0;
    for (size_t i = 0; i < tl_pt2_tensor_count(model->stored); i++) {
        tl_tensor weight;
        if (tl_pt2_tensor_describe(model->stored, tl_pt2_tensor_name(model->stored, i), &weight,
                                   &(tl_error){0}))
            bytes += (double)tl_tensor_span(&weight);
    }
    return bytes;
}

static bool describe_recorded(const tl_model *model, tl_operands inputs, tl_tensor *outputs,
                              tl_error *err) {
    tl_symbols symbols = {0};
    bool ok = tl_sizes_bind(model, inputs, &symbols, err);
    for (size_t i = 0; ok && i < model->output_count; i++)
        ok = tl_sizes_of_port(model, &model->outputs[i], &symbols, &outputs[i]) ||
             tl_fail(err, TL_E_INPUT,
                     "export a program whose outputs' shapes follow from its inputs'",
                     "%s: the shape of %s depends on data, or is not recorded", model->path,
                     model->outputs[i].output_name);
    tl_symbols_clear(&symbols);
    return ok;
}

static bool describe_lowered(const tl_recipe *recipe, tl_tensor *outputs, tl_model_outline *outline,
                             tl_error *err) {
    const cost least = least_cost(&recipe->each);
    outline->flops = least.flops;
    outline->read_bytes = fmin(least.bytes, outline->weight_bytes);
    outline->narrowest = recipe->narrowest;
    trace_free_signs(&recipe->once);
    trace_free_signs(&recipe->each);
    for (size_t i = 0; i < recipe->each.results.count; i++) {
        const tl_tensor *result = recipe->each.results.at[i];
        if (outline->has_free_signs) outline->has_free_signs[i] = has_free_signs(result);
        if (!tl_tensor_init(&outputs[i], result->dtype, result->rank, result->shape, err))
            return false;
    }
    return true;
}

bool tl_model_describe(tl_model *model, tl_operands inputs, tl_tensor *outputs,
                       tl_model_outline *outline, tl_error *err) {
    tl_model_outline made = {sizeof made, .weight_bytes = weight_bytes(model), .narrowest = TL_F32};
    made.has_free_signs = outline->has_free_signs;
    if (made.has_free_signs) memset(made.has_free_signs, 0, model->output_count * sizeof(bool));
    tl_recipe *recipe = NULL;
    bool ok = tl_recipe_make(model, NULL, inputs, &recipe, err);
    if (ok) {
        ok = describe_lowered(recipe, outputs, &made, err);
    } else if (err->code == TL_E_UNSUPPORTED) {
        made.unsupported = *err;
        ok = describe_recorded(model, inputs, outputs, err);
    }
    tl_recipe_free(recipe);
    const size_t size = outline->size;
    tl_copy_sized(outline, size, &made);
    outline->size = size;
    return ok;
}
