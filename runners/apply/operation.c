/* `apply` for an operation. All that is known of it stands in its definition. */
#include "runners/apply/load.h"
#include "runners/apply/unused.h"
#include "runners/case/operands.h"
#include "runners/host/progress.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <trueline/tensor_file.h>

static TL_PRINTF(1, 2) void note(const char *format, ...) {
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    tl_progress_say(&(tl_progress){0}, "note: %s", text);
}

static bool copy_tensors(tl_case *c, const tl_tensor_list *from, tl_case_adder *add,
                         tl_tensor **copies, tl_error *err) {
    for (size_t i = 0; i < tl_tensor_list_count(from); i++) {
        const tl_tensor *tensor = tl_tensor_list_at(from, i);
        copies[i] = add(c, tl_tensor_list_name(from, i), tensor, err);
        if (!copies[i] || !tl_tensor_copy_host(copies[i], tensor, err)) return false;
    }
    return true;
}

static bool take_operands(tl_application *a, const tl_named_operands *named, tl_error *err) {
    const size_t inputs = tl_tensor_list_count(named->inputs);
    const size_t in_place = tl_tensor_list_count(named->in_place);
    a->operands =
        calloc(inputs + in_place + tl_count_names(a->def.outputs) + 1, sizeof *a->operands);
    if (!a->operands) return tl_fail_memory(err);
    a->op = (tl_op){sizeof a->op, a->def.name, a->attrs, .inputs = {a->operands, inputs},
                    .in_place = {a->operands + inputs, in_place}};
    if (!copy_tensors(a->c, named->inputs, tl_case_input, a->operands, err) ||
        !copy_tensors(a->c, named->in_place, tl_case_state, a->operands + inputs, err))
        return false;
    for (size_t i = 0; i < tl_tensor_list_count(named->results); i++)
        if (!tl_apply_add_result(a, tl_tensor_list_name(named->results, i), err)) return false;
    return true;
}

static bool read_operands(const char *path, tl_application *a, tl_error *err) {
    tl_tensor_list *file;
    if (!tl_tensor_file_read(path, &file, err)) return false;
    tl_named_operands named = {.given = file, .attrs = a->attrs, .note = note};
    bool ok = tl_operands_find(&named, &a->def, path, err) && take_operands(a, &named, err);
    if (ok && !tl_unused_check(&a->def, file, a->c, err))
        ok = tl_fail_within(err, "%s on %s", a->def.name, path);
    tl_operands_clear(&named);
    tl_tensor_list_free(file);
    return ok;
}

static bool add_outputs(const char *path, tl_application *a, tl_tensor *layouts, tl_error *err) {
    size_t count = tl_count_names(a->def.outputs);
    if (!a->def.describe(&a->op, layouts, &count, err))
        return tl_fail_within(err, "%s on %s", a->def.name, path);
    double bytes = 0;
    for (size_t i = 0; i < tl_tensor_list_count(a->c->inputs); i++)
        bytes += (double)tl_tensor_span(tl_tensor_list_at(a->c->inputs, i));
    for (size_t i = 0; i < count; i++) bytes += (double)tl_tensor_span(&layouts[i]);
    if (!tl_apply_check_memory(2 * bytes, err)) return false; /* The worker holds them too. */

    tl_tensor **outputs = a->operands + a->op.inputs.count + a->op.in_place.count;
    for (size_t i = 0; i < count; i++) {
        outputs[i] = tl_case_output(a->c, a->def.outputs[i], &layouts[i], err);
        if (!outputs[i] || !tl_apply_add_result(a, a->def.outputs[i], err)) return false;
    }
    a->op.outputs = (tl_operands){outputs, count};
    return true;
}

bool tl_apply_load_operation(const tl_apply_request *request, tl_application *a, tl_error *err) {
    tl_tensor *layouts = calloc(tl_count_names(a->def.outputs) + 1, sizeof *layouts);
    if (!layouts) return tl_fail_memory(err);
    const bool ok = read_operands(request->in, a, err) && add_outputs(request->in, a, layouts, err);
    free(layouts);
    if (!ok || (a->def.check_values && !a->def.check_values(&a->op, err))) return false;
    return tl_case_add_step(a->c, &a->op, err);
}
