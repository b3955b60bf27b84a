#include "runners/workloads/graphs/program_case.h"
#include "engine/formats/files/open.h"
#include <stdlib.h>
#include <string.h>

bool tl_program_call_open(tl_program_call *call, const char *path, tl_error *err) {
    call->path = path;
    if (!tl_model_load(path, &call->model, err)) return false;
    call->input_count = tl_model_input_count(call->model);
    call->output_count = tl_model_output_count(call->model);
    call->inputs = calloc(call->input_count + 1, sizeof *call->inputs);
    call->input_list = calloc(call->input_count + 1, sizeof *call->input_list);
    call->outputs = calloc(call->output_count, sizeof *call->outputs);
    call->outline.has_free_signs = calloc(call->output_count, sizeof(bool));
    if (!call->inputs || !call->input_list || !call->outputs || !call->outline.has_free_signs)
        return tl_fail_memory(err);
    for (size_t i = 0; i < call->input_count; i++) call->input_list[i] = &call->inputs[i];
    return true;
}

void tl_program_call_clear(tl_program_call *call) {
    tl_model_free(call->model);
    free(call->inputs);
    free(call->input_list);
    free(call->outputs);
    free(call->outline.has_free_signs);
    *call = (tl_program_call){0};
}

/* By name; a file whose one tensor has none serves a program with one input. NULL on failure. */
static const tl_entry *find_input(const tl_program_call *call, const tl_catalog *file, size_t index,
                                  tl_error *err) {
    const char *name = tl_model_input_name(call->model, index);
    const tl_entry *entry = tl_map_find(&file->set.entries, name);
    if (!entry && call->input_count == 1) entry = tl_map_find(&file->set.entries, "");
    if (entry) return entry;
    char remedy[sizeof err->remedy] = "the program's inputs are";
    for (size_t i = 0; i < call->input_count; i++) {
        const size_t used = strlen(remedy);
        snprintf(remedy + used, sizeof remedy - used, "%s '%s'", i ? "," : "",
                 tl_model_input_name(call->model, i));
    }
    tl_error_set(err, TL_E_INPUT, remedy, "the input '%s' is missing", name);
    return NULL;
}

bool tl_program_call_take_layouts(tl_program_call *call, const char *file, tl_error *err) {
    tl_catalog catalog;
    bool ok = tl_catalog_open(&catalog, file, true, err);
    for (size_t i = 0; ok && i < call->input_count; i++) {
        const tl_entry *entry = find_input(call, &catalog, i, err);
        ok = entry &&
             tl_tensor_init(&call->inputs[i], entry->dtype, entry->rank, entry->geometry, err);
    }
    tl_catalog_close(&catalog);
    return ok || tl_fail_within(err, "%s", file);
}

bool tl_program_call_describe(tl_program_call *call, tl_error *err) {
    call->outline.size = sizeof call->outline;
    return tl_model_describe(call->model, (tl_operands){call->input_list, call->input_count},
                             call->outputs, &call->outline, err);
}

double tl_program_call_bytes(const tl_program_call *call) {
    double bytes = 0;
    for (size_t i = 0; i < call->input_count; i++)
        bytes += (double)tl_tensor_span(&call->inputs[i]);
    for (size_t i = 0; i < call->output_count; i++)
        bytes += (double)tl_tensor_span(&call->outputs[i]);
    return bytes;
}

static bool read_input(const tl_entry *entry, const tl_tensor *input, tl_error *err) {
    const tl_tensor stored = tl_entry_layout(entry);
    if (stored.dtype != input->dtype || !tl_tensor_same_shape(&stored, input))
        return tl_fail(err, TL_E_INPUT, "leave it as it is during a run", "it has changed");
    return tl_entry_read(entry, 0, tl_tensor_elements(input), input->data, err) &&
           tl_entry_finish(entry, err);
}

static bool read_inputs(const tl_program_call *call, tl_tensor *const *inputs, const char *file,
                        tl_error *err) {
    tl_catalog catalog;
    bool ok = tl_catalog_open(&catalog, file, false, err);
    for (size_t i = 0; ok && i < call->input_count; i++) {
        const tl_entry *entry = find_input(call, &catalog, i, err);
        ok = entry && read_input(entry, inputs[i], err);
    }
    tl_catalog_close(&catalog);
    return ok || tl_fail_within(err, "%s", file);
}

static bool add_tensors(const tl_program_call *call, tl_case *c, tl_tensor **all, tl_error *err) {
    c->has_state = tl_model_has_state(call->model);
    tl_case_adder *add_input = c->has_state ? tl_case_state : tl_case_input;
    for (size_t i = 0; i < call->input_count; i++) {
        all[i] = add_input(c, tl_model_input_name(call->model, i), &call->inputs[i], err);
        if (!all[i]) return false;
    }
    tl_tensor **outputs = all + call->input_count;
    for (size_t i = 0; i < call->output_count; i++) {
        outputs[i] =
            tl_case_output(c, tl_model_output_name(call->model, i), &call->outputs[i], err);
        if (!outputs[i]) return false;
    }
    return true;
}

static bool add_step(const tl_program_call *call, tl_case *c, tl_tensor **all, tl_attrs *attrs,
                     tl_error *err) {
    tl_op op = {sizeof op, "program", attrs,
                .outputs = {all + call->input_count, call->output_count}};
    const tl_operands inputs = {all, call->input_count};
    if (c->has_state)
        op.in_place = inputs;
    else
        op.inputs = inputs;
    char *absolute = realpath(call->path, NULL); /* A worker starts in another folder. */
    const bool ok = tl_attrs_set_text(attrs, "file", absolute ? absolute : call->path, err) &&
                    tl_attrs_set_bool(attrs, "has_state", c->has_state, err) &&
                    (!call->is_widened || tl_attrs_set_float(attrs, "dither", call->dither, err)) &&
                    tl_case_step(c, &op, err);
    free(absolute);
    return ok;
}

bool tl_program_call_add(const tl_program_call *call, tl_case *c, const char *mode,
                         const char *stance, const char *file, tl_error *err) {
    tl_tensor **all = calloc(call->input_count + call->output_count, sizeof *all);
    tl_attrs *attrs = tl_attrs_new();
    const bool ok = ((all && attrs) || tl_fail_memory(err)) && add_tensors(call, c, all, err) &&
                    (!file || read_inputs(call, all, file, err)) &&
                    tl_attrs_set_text(attrs, "mode", mode, err) &&
                    tl_attrs_set_text(attrs, "stance", stance, err) &&
                    add_step(call, c, all, attrs, err);
    tl_attrs_free(attrs);
    free(all);
    return ok;
}
