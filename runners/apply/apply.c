#include "engine/ops/registry.h"
#include "runners/apply/load.h"
#include "runners/host/machine.h"
#include "runners/worker/execute.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/tensor_file.h>

/* No operation's name has a dot or a slash. */
bool tl_apply_is_program(const char *what) { return strpbrk(what, "./"); }

bool tl_apply_add_result(tl_application *a, const char *name, tl_error *err) {
    return tl_tensor_list_add_view(a->results, name, tl_tensor_list_find(a->c->outputs, name), err);
}

bool tl_apply_check_memory(double bytes, tl_error *err) {
    return bytes <= tl_machine_memory() ||
           tl_fail(err, TL_E_MEMORY, "split the input",
                   "this needs %.4g GiB of memory; the machine has %.4g GiB", bytes / 0x1p30,
                   tl_machine_memory() / 0x1p30);
}

static bool find_definition(const tl_apply_request *request, tl_op_def *def, tl_error *err) {
    if (tl_apply_is_program(request->what)) {
        *def = tl_apply_program_def;
        return true;
    }
    const tl_backend *plugin = NULL;
    if (request->backend->kind == TL_SUITE_PLUGIN &&
        !tl_backend_load(request->backend->module, &plugin, err))
        return false;
    return tl_op_def_on(plugin, request->what, def, err);
}

static bool read_attribute(const tl_op_def *def, tl_attrs *given, const char *word, tl_error *err) {
    const char *equals = strchr(word, '=');
    if (!equals)
        return tl_fail(err, TL_E_INPUT, "write it as KEY=VALUE", "unexpected argument '%s'", word);
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)(equals - word), word);
    return tl_attrs_parse(given, def->attrs, name, equals + 1, err);
}

static bool read_attributes(const char *const *words, tl_application *a, tl_error *err) {
    tl_attrs *given = tl_attrs_new();
    if (!given) return tl_fail_memory(err);
    bool ok = true;
    for (; ok && *words; words++) ok = read_attribute(&a->def, given, *words, err);
    if (ok) a->attrs = tl_attrs_complete(given, a->def.attrs, err);
    tl_attrs_free(given);
    return a->attrs || tl_fail_within(err, "%s", a->def.name);
}

static bool load(const tl_apply_request *request, tl_application *a, tl_error *err) {
    a->results = tl_tensor_list_new();
    if (!a->results) return tl_fail_memory(err);
    a->c = tl_case_new(a->attrs, 0, err);
    if (!a->c) return false;
    if (tl_apply_is_program(request->what)) return tl_apply_load_program(request, a, err);
    return tl_apply_load_operation(request, a, err);
}

bool tl_apply(const tl_apply_request *request, tl_application *a, tl_error *err) {
    *a = (tl_application){.timeout = INFINITY};
    return find_definition(request, &a->def, err) && read_attributes(request->attributes, a, err) &&
           load(request, a, err) &&
           tl_tensor_file_check_name(request->out, tl_tensor_list_count(a->results), err) &&
           tl_case_execute(a->c, request->backend, request->threads, a->timeout, a->kernel, err) &&
           tl_tensor_file_write(request->out, a->results, err);
}

bool tl_application_status(const tl_application *a, tl_error *err) {
    return !a->def.status || a->def.status(&a->op, err);
}

void tl_application_clear(tl_application *a) {
    tl_tensor_list_free(a->results);
    free(a->operands);
    tl_case_free(a->c);
    tl_attrs_free(a->attrs);
}
