#include "runners/apply/program.h"
#include "engine/formats/tensors/catalog.h"
#include "runners/apply/unused.h"
#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include "runners/workloads/graphs/program_case.h"
#include <string.h>
#include <trueline/tensor_file.h>

static const tl_attr_spec attrs[] = {
    TL_PROGRAM_MODE_SPEC,
    TL_PROGRAM_STANCE_SPEC,
    {"timeout", TL_ATTR_FLOAT, "60", "seconds after which it is stopped", .min = 1e-3, .max = 1e9},
    {0}};

const tl_op_def tl_apply_program_def = {
    .size = sizeof(tl_op_def), .name = "program", .attrs = attrs};

bool tl_apply_is_program(const char *operand) { return strpbrk(operand, "./"); }

static bool has_engine(const tl_suite_backend *backend) {
    return backend->kind == TL_SUITE_BUILT_IN || backend->kind == TL_SUITE_PLUGIN;
}

/* One to a line, since an error's text has no room for a long list. */
static bool check_operators(const tl_program_call *call, tl_error *err) {
    size_t count = 0;
    for (const char *name; (name = tl_model_unsupported_at(call->model, count)); count++)
        tl_progress_say(&(tl_progress){0}, "unsupported operator: %s", name);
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
    const double needed = 3 * tl_program_call_bytes(call) + call->outline.weight_bytes;
    return needed <= tl_machine_memory() ||
           tl_fail(err, TL_E_MEMORY, "split the input",
                   "this needs %.4g GiB of memory; the machine has %.4g GiB", needed / 0x1p30,
                   tl_machine_memory() / 0x1p30);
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

static bool list_results(const tl_program_call *call, const tl_case *c, tl_tensor_list **results,
                         tl_error *err) {
    if (!(*results = tl_tensor_list_new())) return tl_fail_memory(err);
    for (size_t i = 0; i < call->output_count; i++) {
        const char *name = tl_model_output_name(call->model, i);
        if (!tl_tensor_list_add_view(*results, name, tl_tensor_list_find(c->outputs, name), err))
            return false;
    }
    return true;
}

bool tl_apply_program_load(tl_case *c, const tl_options *options, const tl_suite_backend *backend,
                           tl_tensor_list **results, tl_error *err) {
    tl_program_call call = {0};
    const bool ok = tl_program_call_open(&call, options->operands.at[0], err) &&
                    (!has_engine(backend) || check_operators(&call, err)) &&
                    take_layouts(&call, options->in, err) && tl_program_call_describe(&call, err) &&
                    check_support(&call, backend, err) &&
                    tl_tensor_file_check_name(options->out, call.output_count, err) &&
                    tl_program_call_add(&call, c, tl_attrs_text(c->params, "mode"),
                                        tl_attrs_text(c->params, "stance"), options->in, err) &&
                    (!options->in || warn_of_unused(c, options->in, err)) &&
                    list_results(&call, c, results, err);
    tl_program_call_clear(&call);
    return ok;
}
