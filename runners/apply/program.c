/* `apply` for an exported program. */
#include "engine/formats/files/open.h"
#include "runners/apply/load.h"
#include "runners/apply/unused.h"
#include "runners/host/progress.h"
#include "runners/workloads/graphs/program_case.h"

static const tl_attr_spec attrs[] = {
    TL_PROGRAM_MODE_SPEC,
    TL_PROGRAM_STANCE_SPEC,
    {"timeout", TL_ATTR_FLOAT, "60", "seconds after which it is stopped", .min = 1e-3, .max = 1e9},
    {0}};

const tl_op_def tl_apply_program_def = {
    .size = sizeof(tl_op_def), .name = "program", .attrs = attrs};

static bool has_engine(const tl_suite_backend *backend) {
    return backend->kind == TL_SUITE_BUILT_IN || backend->kind == TL_SUITE_PLUGIN;
}

/* One to a line, since an error's text has no room for a long list. */
static bool check_operators(const tl_program_call *call, tl_error *err) {
    size_t count = 0;
    for (; tl_model_unsupported_at(call->model, count); count++)
        tl_progress_say(&(tl_progress){0}, "unsupported operator: %s",
                        tl_model_unsupported_at(call->model, count));
    return !count ||
           tl_fail(err, TL_E_INPUT, "it can still run, unverified, with --backend torch",
                   "%s uses %zu unsupported operator%s", call->path, count, count > 1 ? "s" : "");
}

static bool check_support(const tl_program_call *call, const tl_suite_backend *backend,
                          tl_error *err) {
    const tl_error *why = &call->outline.unsupported;
    if (why->code && has_engine(backend))
        return tl_fail(err, TL_E_INPUT, why->remedy, "%s", why->cause);
    if (why->code) tl_progress_say(&(tl_progress){0}, "note: unverified: %s", why->cause);
    return tl_apply_check_memory(3 * tl_program_call_bytes(call) + call->outline.weight_bytes, err);
}

static bool take_layouts(tl_program_call *call, const char *file, tl_error *err) {
    if (file) return tl_program_call_take_layouts(call, file, err);
    return !call->input_count ||
           tl_fail(err, TL_E_INPUT, "give --in FILE, with the inputs by name",
                   "the input '%s' is missing", tl_model_input_name(call->model, 0));
}

static bool warn_of_unused(const tl_case *c, const char *file, tl_error *err) {
    tl_unused unused = {.reader = "the program"};
    tl_catalog catalog;
    const bool ok = tl_catalog_open(&catalog, file, true, err);
    for (size_t i = 0; ok && i < catalog.set.entries.count; i++) {
        const char *name = tl_map_key(&catalog.set.entries, i);
        if (*name ? !tl_case_find(c, name) : !tl_tensor_list_count(c->inputs))
            tl_unused_add(&unused, *name ? name : file);
    }
    tl_unused_warn(&unused);
    tl_catalog_close(&catalog);
    return ok || tl_fail_within(err, "%s", file);
}

static bool load(tl_program_call *call, const tl_apply_request *request, tl_application *a,
                 tl_error *err) {
    if (!tl_program_call_open(call, request->what, err)) return false;
    if (has_engine(request->backend) && !check_operators(call, err)) return false;
    if (!take_layouts(call, request->in, err) || !tl_program_call_describe(call, err) ||
        !check_support(call, request->backend, err) ||
        !tl_program_call_add(call, a->c, tl_attrs_text(a->attrs, "mode"),
                             tl_attrs_text(a->attrs, "stance"), request->in, err))
        return false;
    if (request->in && !warn_of_unused(a->c, request->in, err)) return false;
    for (size_t i = 0; i < call->output_count; i++)
        if (!tl_apply_add_result(a, tl_model_output_name(call->model, i), err)) return false;
    return true;
}

bool tl_apply_load_program(const tl_apply_request *request, tl_application *a, tl_error *err) {
    a->timeout = tl_attrs_float(a->attrs, "timeout");
    tl_program_call call = {0};
    const bool ok = load(&call, request, a, err);
    tl_program_call_clear(&call);
    return ok;
}
