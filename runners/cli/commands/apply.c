/* `apply`: one operation on tensors from a file, in a worker, so that any back end can run it. */
#include "engine/ops/optimizers/optimizer.h"
#include "runners/apply/attention.h"
#include "runners/apply/optimizer.h"
#include "runners/apply/program.h"
#include "runners/apply/unused.h"
#include "runners/cli/commands.h"
#include "runners/cli/outputs.h"
#include "runners/cli/requests.h"
#include "runners/host/machine.h"
#include "runners/worker/execute.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/trueline.h>

enum { MOST_OPERANDS = 64, MOST_LISTED = 20 };

typedef struct application {
    const tl_options *options;
    tl_suites suites;
    const tl_suite_backend *backend;
    const tl_op_def *def;
    bool is_built_in; /* The operation, whichever back end runs it. */
    tl_attrs *attrs;
    tl_case *c;
    tl_tensor *inputs[MOST_OPERANDS], *outputs[MOST_OPERANDS];
    tl_op op;
    tl_tensor_list *chosen; /* What is written, if not all of the case's outputs. */
    char kernel[256];
} application;

static bool check_usage(const tl_options *options, tl_error *err) {
    const char *missing = !options->operands.count ? "an operation"
                          : !options->in && !tl_apply_is_program(options->operands.at[0])
                              ? "--in FILE"
                          : !options->out ? "--out FILE"
                                          : NULL;
    if (missing)
        return tl_fail(err, TL_E_INPUT, "for example: trueline apply eigh --in a.npy --out w.npz",
                       "apply needs %s", missing);
    return options->backends.count <= 1 ||
           tl_fail(err, TL_E_INPUT, "give --backend once", "apply runs on one back end");
}

static bool find_operation(application *a, tl_error *err) {
    const tl_options *options = a->options;
    const char *name = options->operands.at[0];
    if (!tl_options_load_backends(options, &a->suites, err) ||
        !(a->backend = tl_suite_backend_named(
              a->suites.at[0], options->backends.count ? options->backends.at[0] : "cpu", err)))
        return false;
    if (tl_apply_is_program(name)) return (a->def = &tl_apply_program_def);
    /* Only a plug-in's own definition can describe the outputs of its new operation. */
    const tl_backend *plugin;
    a->is_built_in = tl_op_def_find(name, err);
    if (!a->is_built_in && a->backend->kind == TL_SUITE_PLUGIN &&
        !tl_backend_load(a->backend->module, &plugin, err))
        return false;
    return (a->def = tl_op_def_find(name, err));
}

static bool read_attribute(const application *a, tl_attrs *given, const char *word, tl_error *err) {
    const char *equals = strchr(word, '=');
    if (!equals)
        return tl_fail(err, TL_E_INPUT, "write it as KEY=VALUE", "unexpected argument '%s'", word);
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)(equals - word), word);
    return tl_attrs_parse(given, a->def->attrs, name, equals + 1, err);
}

static bool read_attributes(application *a, tl_error *err) {
    tl_attrs *given = tl_attrs_new();
    bool ok = given || tl_fail_memory(err);
    for (const char *const *word = a->options->operands.at + 1; ok && *word; word++)
        ok = read_attribute(a, given, *word, err);
    ok = ok && (a->attrs = tl_attrs_complete(given, a->def->attrs, err));
    tl_attrs_free(given);
    return ok || tl_fail_within(err, "%s", a->def->name);
}

static size_t count_names(const char *const *names) {
    size_t count = 0;
    while (names[count]) count++;
    return count;
}

static bool take_input(application *a, const tl_tensor_list *file, const char *name, size_t index,
                       tl_error *err) {
    const char *path = a->options->in;
    if (a->op.inputs.count > 1 && !tl_tensor_list_find(file, name))
        return tl_fail(err, TL_E_INPUT, "give a .npz file with every input by name",
                       "%s has no tensor '%s'", path, name);
    const tl_tensor *stored = tl_tensor_file_pick(file, path, name, err);
    return stored && (a->inputs[index] = tl_case_input(a->c, name, stored, err)) &&
           tl_tensor_copy_host(a->inputs[index], stored, err);
}

static bool is_attention(const application *a) { return strcmp(a->def->name, "attention") == 0; }

/* A built-in operation's last inputs may be optional; its definition says if one is missed. */
static void drop_absent_inputs(application *a, const tl_tensor_list *file) {
    while (a->is_built_in && a->op.inputs.count > 1 &&
           !tl_tensor_list_find(file, a->def->inputs[a->op.inputs.count - 1]))
        a->op.inputs.count--;
}

/* A linear without an MX format has no scales, though a bias may follow them. */
static bool is_unused(const application *a, const char *name) {
    return a->is_built_in && strcmp(name, "scales") == 0 &&
           strcmp(tl_attrs_text(a->attrs, "format"), "none") == 0;
}

/* An operation with one input has nothing optional that a stray tensor could stand for. */
static bool check_strays(const application *a, const tl_tensor_list *file, tl_error *err) {
    const bool strict = a->is_built_in && count_names(a->def->inputs) > 1;
    const bool ok = is_unused(a, "scales") && tl_tensor_list_find(file, "scales")
                        ? tl_fail(err, TL_E_INPUT, "name the MX format, as in format=mxfp4",
                                  "the tensor 'scales' would be ignored")
                        : tl_unused_check(a->def, file, a->c, strict, err);
    return ok || tl_fail_within(err, "%s on %s", a->def->name, a->options->in);
}

static bool read_inputs(application *a, tl_error *err) {
    a->op = (tl_op){sizeof a->op, a->def->name, a->attrs, .outputs = {a->outputs, 0},
                    .inputs = {a->inputs, count_names(a->def->inputs)}};
    if (a->op.inputs.count > MOST_OPERANDS || count_names(a->def->outputs) > MOST_OPERANDS)
        return tl_fail(err, TL_E_INPUT, "run it through a workload",
                       "apply handles at most %d inputs and outputs", MOST_OPERANDS);
    tl_tensor_list *file;
    if (!(a->c = tl_case_new(a->attrs, 0, err)) || !tl_tensor_file_read(a->options->in, &file, err))
        return false;
    const char *const *names = a->def->inputs, *present[MOST_OPERANDS + 1];
    bool ok = true;
    if (!is_attention(a))
        drop_absent_inputs(a, file);
    else if ((ok = tl_apply_attention_inputs(a->def, file, a->attrs, present, err)))
        a->op.inputs.count = count_names(names = present);
    size_t count = 0;
    for (size_t i = 0; ok && i < a->op.inputs.count; i++)
        if (!is_unused(a, names[i])) ok = take_input(a, file, names[i], count++, err);
    a->op.inputs.count = count;
    ok = ok && check_strays(a, file, err);
    tl_tensor_list_free(file);
    return ok;
}

static bool check_memory(const application *a, const tl_tensor *layouts, size_t count,
                         tl_error *err) {
    double needed = 0; /* The harness and the worker each hold the tensors. */
    for (size_t i = 0; i < tl_tensor_list_count(a->c->inputs); i++)
        needed += 2 * (double)tl_tensor_span(tl_tensor_list_at(a->c->inputs, i));
    for (size_t i = 0; i < count; i++) needed += 2 * (double)tl_tensor_span(&layouts[i]);
    return needed <= tl_machine_memory() ||
           tl_fail(err, TL_E_MEMORY, "split the input",
                   "this needs %.4g GiB of memory; the machine has %.4g GiB", needed / 0x1p30,
                   tl_machine_memory() / 0x1p30);
}

static bool add_outputs(application *a, tl_error *err) {
    tl_tensor layouts[MOST_OPERANDS];
    size_t count = count_names(a->def->outputs);
    if (!a->def->describe(&a->op, layouts, &count, err))
        return tl_fail_within(err, "%s on %s", a->def->name, a->options->in);
    if (!tl_tensor_file_check_name(a->options->out, count, err) ||
        !check_memory(a, layouts, count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!(a->outputs[i] = tl_case_output(a->c, a->def->outputs[i], &layouts[i], err)))
            return false;
    a->op.outputs.count = count;
    return (!is_attention(a) || tl_apply_attention_check(&a->op, err)) &&
           tl_case_step(a->c, &a->op, err);
}

static bool load_optimizer(application *a, tl_error *err) {
    tl_tensor_list *file;
    if (!(a->c = tl_case_new(a->attrs, 0, err)) || !tl_tensor_file_read(a->options->in, &file, err))
        return false;
    const bool ok = tl_apply_optimizer_load(a->c, a->def->name, file, err) ||
                    tl_fail_within(err, "%s on %s", a->def->name, a->options->in);
    tl_tensor_list_free(file);
    return ok && check_memory(a, NULL, 0, err) &&
           tl_tensor_file_check_name(a->options->out, tl_tensor_list_count(a->c->outputs), err);
}

static bool load(application *a, tl_error *err) {
    if (a->def == &tl_apply_program_def)
        return (a->c = tl_case_new(a->attrs, 0, err)) &&
               tl_apply_program_load(a->c, a->options, a->backend, &a->chosen, err);
    return tl_is_optimizer(a->def) ? load_optimizer(a, err)
                                   : read_inputs(a, err) && add_outputs(a, err);
}

static const tl_tensor_list *results_of(const application *a) {
    return a->chosen ? a->chosen : a->c->outputs;
}

static bool write_results(application *a, tl_error *err) {
    return (!tl_is_optimizer(a->def) ||
            (a->chosen = tl_apply_optimizer_results(a->c, a->def->name, err))) &&
           tl_tensor_file_write(a->options->out, results_of(a), err);
}

static bool execute(application *a, tl_error *err) {
    const int threads = a->options->threads ? a->options->threads : 1;
    const double timeout =
        a->def == &tl_apply_program_def ? tl_attrs_float(a->attrs, "timeout") : INFINITY;
    return tl_case_execute(a->c, a->backend, threads, timeout, a->kernel, err);
}

static bool announce(const application *a, tl_error *err) {
    json_object *answer = json_object_new_object(), *outputs = json_object_new_object();
    tl_json_set_text(answer, "backend", a->backend->name);
    tl_json_set_text(answer, "kernel", a->kernel);
    json_object_object_add(answer, "outputs", outputs);
    if (!a->options->json)
        tl_print_line("%s, from %s (%s)", a->options->out, a->backend->name, a->kernel);
    const tl_tensor_list *results = results_of(a);
    const size_t count = tl_tensor_list_count(results);
    for (size_t i = 0; i < count; i++) {
        const char *name = tl_tensor_list_name(results, i);
        char text[256];
        tl_json_set_text(outputs, name,
                         tl_tensor_format(tl_tensor_list_at(results, i), text, sizeof text));
        if (!a->options->json && i < MOST_LISTED) tl_print_line("  %-6s %s", name, text);
    }
    if (!a->options->json && count > MOST_LISTED)
        tl_print_line("  and %zu more", count - MOST_LISTED);
    const bool ok = !a->options->json || tl_json_write(answer, stdout, err);
    json_object_put(answer);
    return ok;
}

static int apply(const tl_options *options) {
    application a = {.options = options};
    tl_error err;
    int status = TL_EXIT_GOOD;
    if (!(check_usage(options, &err) &&
          tl_output_check(options, TL_OUTPUT_TENSORS, options->out, &err) &&
          find_operation(&a, &err) && read_attributes(&a, &err) && load(&a, &err) &&
          execute(&a, &err) && write_results(&a, &err) && announce(&a, &err))) {
        status = tl_complain(&err);
    } else if (a.def->status && !a.def->status(&a.op, &err)) {
        tl_complain(&err);
        status = TL_EXIT_WRONG;
    }
    tl_tensor_list_free(a.chosen);
    tl_case_free(a.c);
    tl_attrs_free(a.attrs);
    tl_suites_clear(&a.suites);
    return status;
}

const tl_command tl_command_apply = {
    .name = "apply",
    .usage = "OP --in FILE --out FILE [KEY=VALUE...]",
    .summary = "runs one operation or a .pt2 program on tensors from a file",
    .most_operands = SIZE_MAX,
    .details =
        "The default back end is cpu. The answer is written as it comes, and is not judged.\n"
        "A tensor that is not used gets a warning, or is refused if its name shows that it was\n"
        "meant to count.\n\n"
        "eigh (uplo=L|U, vectors=true|false) reads a[..., n, n], or a file's only tensor, and\n"
        "writes w, v and info. A matrix that fails gets NaN and a non-zero info; the file is\n"
        "still written, and the exit status is 1.\n\n"
        "adam, adamw, sgd, adagrad and muon take PyTorch's arguments, and fused=true|false. They\n"
        "read param.X and grad.X for any names X, and optionally earlier state (step.X,\n"
        "exp_avg.X, ...), grad_scale, found_inf and lr. They write param.X and the state.\n\n"
        "attention (mask=none|causal|window|document, window=, softcap=, alibi=, score_mod=,\n"
        "mask_mod=) reads q, k and v[batch, heads, seq, dim], and attn_mask, documents, pages and\n"
        "lengths if the file has them. rope (pairing=half|interleaved) reads x and perhaps\n"
        "positions. Both write out.\n\n"
        "OP may be a .pt2 program (mode=graph|eager, stance=, timeout=SECONDS). It reads the\n"
        "program's inputs by name, and writes out.0, out.1, ...\n\n"
        "Examples:\n"
        "  trueline apply model.pt2 --in batch.safetensors --out logits.safetensors\n"
        "  trueline apply adamw --in model.safetensors --out next.safetensors betas=0.9,0.99\n"
        "  trueline apply eigh --in covariances.npy --out eigen.npz\n"
        "  trueline apply eigh --in bus.mtx --out values.npz vectors=false --backend openblas\n",
    .run = apply};
