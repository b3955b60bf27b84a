/* Loading a model: its signature, and what its operators tell before any shape is known. */
#include "engine/program/model/session.h"
#include "engine/program/model/truth.h"
#include "engine/program/operators/operators.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct survey {
    tl_model *model;
    tl_error *err;
} survey;

static bool survey_node(const json_object *node, void *context) {
    const survey *s = context;
    const char *name = tl_operator_name(node);
    if (!*name) return tl_fail(s->err, TL_E_INPUT, TL_EXPORT_AGAIN, "a node has no operator");
    const tl_operator *op = tl_operator_find(node).op;
    const bool in_place = tl_operator_is_in_place(node);
    s->model->has_state |= in_place;
    s->model->shows_layout |=
        in_place || (op && op->lower == tl_lower_as_strided) ||
        (op && op->lower == tl_lower_nearest && tl_nearest_shows_layout(node));
    return op || tl_map_slot(&s->model->unsupported, name, s->err);
}

static bool read_inputs(tl_model *model, tl_error *err) {
    const json_object *arguments = tl_json_member(model->graph, "inputs");
    for (size_t i = 0; i < tl_json_length(arguments); i++) {
        json_object *spec, *argument = tl_json_item(arguments, i);
        const char *kind = tl_doc_kind(tl_json_item(model->input_specs, i), &spec);
        if (strcmp(kind, "custom_obj") == 0)
            return tl_fail(err, TL_E_INPUT, "export a program of plain tensors",
                           "its input '%s' is a pickled object, which is never loaded",
                           tl_doc_name(argument));
        if (strcmp(kind, "user_input") == 0 && *tl_doc_name(argument))
            model->inputs[model->input_count++] = (tl_port){i, .argument = argument};
    }
    return true;
}

static void read_outputs(tl_model *model) {
    const json_object *arguments = tl_json_member(model->graph, "outputs");
    for (size_t i = 0, returned = 0; i < tl_json_length(arguments); i++) {
        json_object *spec, *argument = tl_json_item(arguments, i);
        if (strstr(tl_doc_kind(tl_json_item(model->output_specs, i), &spec), "_mutation")) {
            model->has_state = true;
            continue;
        }
        tl_port port = {i, .argument = argument};
        snprintf(port.output_name, sizeof port.output_name, "out.%zu", returned++);
        if (!tl_json_member(argument, "as_none")) model->outputs[model->output_count++] = port;
    }
}

static bool read_program(tl_model *model, tl_error *err) {
    model->root = tl_pt2_graph(model->stored);
    const json_object *module = tl_json_member(model->root, "graph_module");
    model->graph = tl_json_member(module, "graph");
    model->input_specs = tl_json_member(tl_json_member(module, "signature"), "input_specs");
    model->output_specs = tl_json_member(tl_json_member(module, "signature"), "output_specs");
    const size_t inputs = tl_json_length(model->input_specs);
    const size_t outputs = tl_json_length(model->output_specs);
    if (inputs != tl_json_length(tl_json_member(model->graph, "inputs")) ||
        outputs != tl_json_length(tl_json_member(model->graph, "outputs")))
        return tl_fail(err, TL_E_INPUT, TL_EXPORT_AGAIN, "its signature does not match its graph");
    model->inputs = calloc(inputs + 1, sizeof *model->inputs);
    model->outputs = calloc(outputs + 1, sizeof *model->outputs);
    if (!model->inputs || !model->outputs) return tl_fail_memory(err);
    read_outputs(model);
    if (!model->output_count)
        return tl_fail(err, TL_E_INPUT, "export a program that returns tensors",
                       "it has no output");
    return read_inputs(model, err) &&
           tl_doc_visit_nodes(model->graph, survey_node, &(survey){model, err});
}

static bool load(tl_model *model, const char *path, tl_error *err) {
    model->path = strdup(path);
    if (!model->path) return tl_fail_memory(err);
    if (!tl_pt2_open(path, &model->archive, err)) return false;
    model->stored = tl_pt2_model_find(model->archive, NULL, err);
    if (!model->stored) return false;
    if (!read_program(model, err)) return tl_fail_within(err, "%s", path);
    return tl_pt2_mx_weights(model->stored, &model->mx_weights, &model->mx_count, err);
}

bool tl_model_load(const char *path, tl_model **model, tl_error *err) {
    tl_model *made = calloc(1, sizeof *made);
    if (!made) return tl_fail_memory(err);
    if (load(made, path, err)) {
        *model = made;
        return true;
    }
    tl_model_free(made);
    return false;
}

void tl_model_free(tl_model *model) {
    if (!model) return;
    if (model->archive) tl_pt2_close(model->archive);
    tl_map_clear(&model->unsupported, NULL);
    free(model->mx_weights);
    free(model->inputs);
    free(model->outputs);
    free(model->path);
    free(model);
}

void tl_model_widen(tl_model *model, double dither) {
    model->is_widened = true;
    model->dither = dither;
}

tl_pt2_model *tl_model_expose_weights(tl_model *model) {
    model->exposes_weights = true;
    return model->stored;
}

const char *tl_model_unsupported_at(const tl_model *model, size_t index) {
    return index < model->unsupported.count ? tl_map_key(&model->unsupported, index) : NULL;
}

bool tl_model_check_operators(const tl_model *model, tl_error *err) {
    const size_t count = model->unsupported.count;
    char names[800] = "";
    size_t listed = 0;
    for (size_t used = 0; listed < count && used + 110 < sizeof names; listed++)
        used += (size_t)sprintf(names + used, "%s%.100s", listed ? ", " : "",
                                tl_model_unsupported_at(model, listed));
    if (listed < count)
        return tl_fail(err, TL_E_UNSUPPORTED, "`trueline apply` lists them all",
                       "unsupported operators: %s and %zu more", names, count - listed);
    return !count || tl_fail(err, TL_E_UNSUPPORTED, TL_RUN_ON_TORCH, "unsupported operator%s: %s",
                             count > 1 ? "s" : "", names);
}

size_t tl_model_input_count(const tl_model *model) { return model->input_count; }

size_t tl_model_output_count(const tl_model *model) { return model->output_count; }

const char *tl_model_input_name(const tl_model *model, size_t index) {
    return tl_doc_name(model->inputs[index].argument);
}

const char *tl_model_output_name(const tl_model *model, size_t index) {
    return model->outputs[index].output_name;
}

bool tl_model_has_state(const tl_model *model) { return model->has_state; }
