/* Making a recipe: the top graph's inputs and outputs, as the program's signature assigns them. */
#include "engine/plan/plan.h"
#include "engine/plan/scatter.h"
#include "engine/program/model/session.h"
#include "engine/program/operators/operators.h"
#include "engine/program/passes/passes.h"
#include <stdlib.h>
#include <string.h>

/* The file's name for the tensor that a spec reads or replaces; "" if there is none. */
static const char *stored_name(const json_object *spec) {
    static const char *const keys[] = {"parameter_name", "buffer_name", "tensor_constant_name"};
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        if (tl_json_member(spec, keys[i])) return tl_json_string(spec, keys[i]);
    return "";
}

static tl_value user_input(tl_lowering *l, const tl_port *port, tl_view given) {
    tl_tensor layout;
    if (!tl_json_member(port->argument, "as_tensor")) {
        tl_ir_must(l, tl_tensor_init(&layout, given->dtype, 0, NULL, l->err));
        return (tl_value){TL_VALUE_ITEM, .tensor = tl_ir_store(l, TL_STORAGE_INPUT, &layout)};
    }
    if (!l->model->shows_layout ||
        !tl_sizes_recorded(l->model->graph, tl_doc_name(port->argument), &l->symbols, &layout))
        tl_ir_must(l, tl_tensor_init(&layout, given->dtype, given->rank, given->shape, l->err));
    return tl_value_of(tl_ir_store(l, TL_STORAGE_INPUT, &layout));
}

static tl_value *graph_inputs(tl_lowering *l, tl_operands given) {
    const tl_model *model = l->model;
    tl_value *values = tl_ir_allocate(l, tl_json_length(model->input_specs), sizeof *values);
    for (size_t i = 0; i < tl_json_length(model->input_specs); i++) {
        json_object *spec;
        tl_doc_kind(tl_json_item(model->input_specs, i), &spec);
        if (*stored_name(spec)) values[i] = tl_value_of(tl_ir_weight(l, stored_name(spec)));
    }
    l->recipe->inputs = (tl_views){tl_ir_allocate(l, given.count, sizeof(tl_view)), given.count};
    for (size_t i = 0; i < given.count; i++) {
        const tl_port *port = &model->inputs[i];
        values[port->place] = user_input(l, port, given.at[i]);
        tl_view input = values[port->place].tensor;
        l->recipe->inputs.at[i] = input;
        values[port->place].tensor = tl_ir_cast(l, input, tl_ir_computed_dtype(l, input->dtype));
    }
    return values;
}

/* An output has row-major memory of its own, which every launch writes. */
static tl_view own_output(tl_lowering *l, const tl_value *value) {
    tl_view x = tl_ir_as_tensor(l, value);
    const tl_ir_storage *storage = tl_storage_of(x);
    if (storage->kind != TL_STORAGE_TEMPORARY || !tl_tensor_is_contiguous(x) ||
        tl_tensor_span(x) != storage->bytes)
        x = tl_ir_row_major(l, x);
    tl_storage_of(x)->is_kept = tl_storage_of(x)->is_changed = true;
    return x;
}

static tl_view find_replaced(tl_lowering *l, const json_object *spec, const tl_value *inputs) {
    const char *input = tl_json_string(spec, "user_input_name"), *stored = stored_name(spec);
    for (size_t i = 0; *input && i < l->model->input_count; i++)
        if (strcmp(tl_model_input_name(l->model, i), input) == 0) return l->recipe->inputs.at[i];
    for (size_t i = 0; i < tl_json_length(l->model->input_specs); i++) {
        const char *name = inputs[i].tensor ? tl_storage_of(inputs[i].tensor)->name : NULL;
        if (name && strcmp(name, stored) == 0) return inputs[i].tensor;
    }
    tl_ir_refuse(l, "the program changes '%.100s', which is not among its inputs",
                 *input ? input : stored);
}

/* A decomposed program returns the new values of what it changes. All are read before any is
 * written. */
static void write_back(tl_lowering *l, const tl_value *inputs, const tl_value *results) {
    const size_t count = tl_json_length(l->model->output_specs);
    tl_view *targets = tl_ir_allocate(l, count, sizeof *targets);
    tl_view *sources = tl_ir_allocate(l, count, sizeof *sources);
    for (size_t i = 0; i < count; i++) {
        json_object *spec;
        if (!strstr(tl_doc_kind(tl_json_item(l->model->output_specs, i), &spec), "_mutation"))
            continue;
        targets[i] = find_replaced(l, spec, inputs);
        sources[i] = tl_ir_as_tensor(l, &results[i]);
        if (tl_storage_of(sources[i])->kind != TL_STORAGE_TEMPORARY)
            sources[i] = tl_ir_clone(l, sources[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (targets[i]) tl_ir_overwrite(l, targets[i], sources[i]);
}

/* A widened program has changed its inputs' copies. */
static void narrow_inputs(tl_lowering *l, const tl_value *inputs) {
    for (size_t i = 0; l->model->has_state && i < l->model->input_count; i++) {
        tl_view copy = inputs[l->model->inputs[i].place].tensor;
        if (copy != l->recipe->inputs.at[i]) tl_ir_overwrite(l, l->recipe->inputs.at[i], copy);
    }
}

static bool lower(tl_lowering *l, tl_operands given) {
    if (setjmp(l->refusal)) return false;
    const tl_model *model = l->model;
    const tl_value *inputs = graph_inputs(l, given);
    if (l->recipe->is_for_cpu && model->shows_layout) tl_ir_find_private(l, model->graph);
    const tl_value results =
        tl_ir_graph(l, model->graph, inputs, tl_json_length(model->input_specs));
    tl_view *outputs = tl_ir_allocate(l, model->output_count, sizeof *outputs);
    for (size_t i = 0; i < model->output_count; i++)
        outputs[i] = own_output(l, &results.items[model->outputs[i].place]);
    l->recipe->each.results = (tl_views){outputs, model->output_count};
    narrow_inputs(l, inputs);
    write_back(l, inputs, results.items);
    if (l->recipe->is_for_cpu) tl_ir_rewrite_for_cpu(l);
    return true;
}

static bool has_cpu_kernels(const tl_device *device) {
    return device && strcmp(device->backend->name, "cpu") == 0 &&
           tl_kernel_find(device->backend, "pack_filters");
}

bool tl_recipe_make(tl_model *model, const tl_device *device, tl_operands inputs,
                    tl_recipe **recipe, tl_error *err) {
    tl_lowering l = {.model = model, .recipe = calloc(1, sizeof(tl_recipe)), .err = err};
    if (!l.recipe) return tl_fail_memory(err);
    l.recipe->narrowest = TL_F64;
    l.recipe->is_for_cpu = has_cpu_kernels(device) && !model->is_widened;
    l.lacks_scatter = device && tl_kernel_find(device->backend, "scatter") != &tl_scatter;
    l.block = &l.recipe->each;
    const bool ok = (tl_sizes_bind(model, inputs, &l.symbols, err) &&
                     tl_model_check_operators(model, err) && lower(&l, inputs)) ||
                    tl_fail_within(err, "%s", model->path);
    tl_ir_free_scopes(&l);
    tl_symbols_clear(&l.symbols);
    if (!ok) {
        tl_recipe_free(l.recipe);
        return false;
    }
    tl_recipe_simplify(l.recipe);
    *recipe = l.recipe;
    return true;
}
