#include "runners/workloads/kernel/reference.h"
#include "runners/worker/execute.h"
#include "runners/workloads/kernel/kernel.h"
#include <stdlib.h>
#include <string.h>

enum { REPORT_BYTES = 512 };

static const double PATIENCE =
    10; /* Times the case's timeout, since f64 can be that much slower. */

/* One serves all the cases of an interpreter, since importing PyTorch takes seconds. */
typedef struct process {
    char *python;
    tl_suite_backend backend;
    tl_worker *worker;
    struct process *next;
} process;

static process *processes;

void tl_kernel_dismiss_references(void) {
    while (processes) {
        process *first = processes;
        processes = first->next;
        tl_worker_stop(first->worker);
        free(first->python);
        free(first);
    }
}

static process *find_process(const char *python) {
    static const char *const no_words[] = {NULL};
    for (process *known = processes; known; known = known->next)
        if (strcmp(known->python, python) == 0) return known;
    process *added = calloc(1, sizeof *added);
    char *copy = strdup(python);
    if (!added || !copy) {
        free(added);
        free(copy);
        return NULL;
    }
    *added = (process){.python = copy,
                       .backend = {.name = "reference",
                                   .kind = TL_SUITE_KERNEL,
                                   .python = copy[0] ? copy : NULL,
                                   .env = no_words},
                       .next = processes};
    processes = added;
    return added;
}

static double timeout_of(const tl_suite_case *spec) { return PATIENCE * spec->settings.timeout; }

static tl_worker *find_worker(const tl_suite_case *spec, tl_error *err) {
    process *found = find_process(tl_attrs_text(spec->params, "python"));
    if (!found) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    if (found->worker && tl_worker_is_alive(found->worker)) return found->worker;
    tl_worker_stop(found->worker);
    found->worker = tl_worker_start(&found->backend, timeout_of(spec), err);
    return found->worker;
}

/* The process answers "skipped" to the user's mistakes, and so outlives them. */
static bool fail_as_input(tl_error *err) {
    if (err->code == TL_E_UNSUPPORTED) err->code = TL_E_INPUT;
    return false;
}

static json_object *make_attrs(const tl_suite_case *spec) {
    static const char *const passed[] = {"reference", "inputs", "flops"};
    json_object *attrs = json_object_new_object(), *arguments = tl_wire_attrs(spec->params);
    for (size_t i = 0; i < TL_COUNT(passed); i++)
        tl_json_set_text(attrs, passed[i], tl_attrs_text(spec->params, passed[i]));
    tl_json_set_bool(attrs, "backward", tl_attrs_bool(spec->params, "backward"));
    for (const tl_attr_spec *param = spec->workload->params; param->name; param++)
        json_object_object_del(arguments, param->name);
    json_object_object_add(attrs, "arguments", arguments);
    return attrs;
}

/* The caller owns the reply. NULL on failure. */
static json_object *describe(const tl_suite_case *spec, tl_error *err) {
    tl_worker *worker = find_worker(spec, err);
    if (!worker) return NULL;
    json_object *request = tl_worker_request("describe");
    json_object_object_add(request, "attrs", make_attrs(spec));
    tl_json_set_int(request, "threads", spec->settings.threads);
    tl_process_resume(&worker->process);
    json_object *reply = tl_worker_ask(worker, request, timeout_of(spec), err);
    tl_process_pause(&worker->process);
    if (!reply) fail_as_input(err);
    return reply;
}

bool tl_kernel_examine(const tl_suite_case *spec, tl_error *err) {
    json_object *reply = describe(spec, err);
    const bool ok = reply != NULL;
    json_object_put(reply);
    return ok;
}

static json_object *list_names(const tl_tensor_list *list) {
    json_object *names = json_object_new_array();
    for (size_t i = 0; i < tl_tensor_list_count(list); i++)
        json_object_array_add(names, json_object_new_string(tl_tensor_list_name(list, i)));
    return names;
}

/* Adds a step on all the case's tensors, and returns its attributes, which the case owns. */
static json_object *add_step(tl_case *c, const char *op, const char *call) {
    json_object *step = json_object_new_object(), *attrs = make_attrs(c->spec);
    tl_json_set_text(attrs, "call", call);
    tl_json_set_text(step, "op", op);
    json_object_object_add(step, "attrs", attrs);
    json_object_object_add(step, "inputs", list_names(c->inputs));
    json_object_object_add(step, "outputs", list_names(c->outputs));
    json_object_object_add(step, "in_place", json_object_new_array());
    json_object_array_add(c->steps, step);
    return attrs;
}

static bool add_own_tensors(tl_case *c, tl_error *err) {
    tl_tensor byte, text;
    if (!tl_tensor_init(&byte, TL_U8, 1, (int64_t[]){1}, err) ||
        !tl_tensor_init(&text, TL_U8, 1, (int64_t[]){REPORT_BYTES}, err))
        return false;
    tl_tensor *layout = tl_case_input(c, TL_KERNEL_LAYOUT, &byte, err);
    if (layout) memset(layout->data, 0, 1);
    return layout && tl_case_output(c, TL_KERNEL_REPORT, &text, err);
}

static bool add_tensor(tl_case *c, const json_object *described, tl_error *err) {
    tl_tensor layout;
    tl_role role;
    if (!tl_wire_read_tensor(described, &layout, &role, err)) return false;
    tl_case_adder *add = role == TL_ROLE_INPUT ? tl_case_input : tl_case_output;
    const double bytes = (double)tl_tensor_span(&layout);
    c->cost.tensors += bytes;
    /* The first inputs are kept twice during the hard ones, and the truth is in f64. */
    const double widening = (double)sizeof(double) / (double)tl_dtype_size(layout.dtype);
    c->cost.scratch += 2 * (1 + widening) * bytes;
    const tl_dtype real = tl_dtype_real(layout.dtype);
    if (role == TL_ROLE_INPUT && !tl_is_exact(real) &&
        tl_epsilon(real) > tl_epsilon(c->cost.precision))
        c->cost.precision = real == TL_F32 ? TL_F32 : TL_BF16;
    return add(c, tl_json_string(described, "name"), &layout, err);
}

bool tl_kernel_declare(tl_case *c, tl_error *err) {
    json_object *reply = describe(c->spec, err);
    if (!reply) return false;
    c->cost = (tl_cost){.size = sizeof c->cost,
                        .bytes = tl_json_real(reply, "bytes"),
                        .flops = tl_json_real(reply, "flops"),
                        .traffic = TL_TRAFFIC_COPY,
                        .precision = TL_F64};
    const json_object *tensors = tl_json_member(reply, "tensors");
    bool ok = true;
    for (size_t i = 0; ok && i < tl_json_length(tensors); i++)
        ok = add_tensor(c, tl_json_item(tensors, i), err);
    ok = ok && add_own_tensors(c, err);
    if (ok) add_step(c, "kernel", tl_json_string(reply, "call"));
    json_object_put(reply);
    return ok;
}

size_t tl_kernel_output_count(const tl_case *c) { return tl_tensor_list_count(c->outputs) - 1; }

tl_tensor_list *tl_kernel_copy_inputs(const tl_case *c, tl_error *err) {
    tl_tensor_list *copies = tl_tensor_list_new();
    bool ok = copies || tl_fail_memory(err);
    for (size_t i = 0; ok && i < tl_tensor_list_count(c->inputs); i++) {
        const tl_tensor *input = tl_tensor_list_at(c->inputs, i);
        const tl_tensor *copy =
            tl_tensor_list_add(copies, tl_tensor_list_name(c->inputs, i), input, NULL, err);
        ok = copy && tl_tensor_copy_host(copy, input, err);
    }
    if (ok) return copies;
    tl_tensor_list_free(copies);
    return NULL;
}

static bool execute(const tl_case *c, tl_error *err) {
    tl_worker *worker = find_worker(c->spec, err);
    char kernel[256];
    return worker && (tl_case_execute_on(worker, c, c->spec->settings.threads, timeout_of(c->spec),
                                         kernel, err) ||
                      fail_as_input(err));
}

static tl_case *new_case_like(const tl_case *c, tl_error *err) {
    tl_case *made = tl_case_new(c->params, c->seed, err);
    if (made) made->spec = c->spec;
    return made;
}

static bool borrow(tl_tensor_list *to, const tl_tensor_list *from, size_t count, tl_error *err) {
    for (size_t i = 0; i < count; i++)
        if (!tl_tensor_list_add_view(to, tl_tensor_list_name(from, i), tl_tensor_list_at(from, i),
                                     err))
            return false;
    return true;
}

bool tl_kernel_make_inputs(tl_case *c, tl_error *err) {
    tl_case *making = new_case_like(c, err);
    const size_t count = tl_tensor_list_count(c->inputs) - 1; /* The layout is ours. */
    bool ok = making && borrow(making->outputs, c->inputs, count, err);
    const int64_t seed = (int64_t)(c->seed & INT64_MAX);
    if (ok) tl_json_set_int(add_step(making, "kernel_inputs", ""), "seed", seed);
    ok = ok && execute(making, err);
    tl_case_free(making);
    return ok;
}

char tl_kernel_read_report(const tl_tensor_list *outputs, char *text, size_t capacity) {
    const char *report = tl_tensor_list_find(outputs, TL_KERNEL_REPORT)->data;
    snprintf(text, capacity, "%.*s", REPORT_BYTES - 1, report + 1);
    return report[0];
}

static bool add_outputs(tl_case *to, const tl_case *from, bool is_wide, tl_error *err) {
    for (size_t i = 0; i < tl_tensor_list_count(from->outputs); i++) {
        tl_tensor layout = *tl_tensor_list_at(from->outputs, i);
        if (is_wide && !tl_is_exact(layout.dtype))
            layout.dtype = tl_dtype_is_complex(layout.dtype) ? TL_C128 : TL_F64;
        if (!tl_case_output(to, tl_tensor_list_name(from->outputs, i), &layout, err)) return false;
    }
    return true;
}

static bool run_reference(const tl_case *c, bool is_wide, tl_case **result, tl_error *err) {
    *result = new_case_like(c, err);
    if (!*result || !borrow((*result)->inputs, c->inputs, tl_tensor_list_count(c->inputs), err) ||
        !add_outputs(*result, c, is_wide, err))
        return false;
    const char *call = tl_json_text_at(tl_json_item(c->steps, 0), "attrs.call");
    tl_json_set_bool(add_step(*result, "kernel", call), "wide", is_wide);
    char report[REPORT_BYTES];
    const bool ok = execute(*result, err) &&
                    (!tl_kernel_read_report((*result)->outputs, report, sizeof report) ||
                     tl_fail(err, TL_E_INPUT, "", "%s", report));
    return ok || tl_fail_within(err, is_wide ? "the reference, in f64" : "the reference");
}

bool tl_expected_update(const tl_case *c, tl_expected *expected, tl_error *err) {
    const tl_hash inputs = tl_case_input_hash(c);
    if (strcmp(inputs.hex, expected->inputs.hex) == 0) return true;
    tl_expected_clear(expected);
    if (!run_reference(c, false, &expected->own, err) ||
        !run_reference(c, true, &expected->truth, err))
        return false;
    expected->inputs = inputs;
    return true;
}

void tl_expected_clear(tl_expected *expected) {
    tl_case_free(expected->truth);
    tl_case_free(expected->own);
    *expected = (tl_expected){0};
}

tl_yardstick tl_expected_at(const tl_expected *expected, size_t output) {
    return (tl_yardstick){.truth = tl_tensor_list_at(expected->truth->outputs, output),
                          .own = tl_tensor_list_at(expected->own->outputs, output)};
}
