/* The program workload: a .pt2 on seeded or given inputs. See
 * docs/reference/workloads/exported-programs.md. */
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/pointwise/expression.h"
#include "engine/program/model/truth.h"
#include "results/records/metrics.h"
#include "runners/case/later.h"
#include "runners/worker/execute.h"
#include "runners/workloads/graphs/program_case.h"
#include "runners/workloads/graphs/program_judge.h"
#include "runners/workloads/graphs/program_samples.h"
#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SIZES = 64, REFERENCE_PATIENCE = 20, MANY_NUMBERS = 256 };
enum { OWN, ORIGINAL, TRUTH, FIRST_DRAW }; /* A case's yardsticks. */
enum { FINITE_FLOAT8_CODES = 0x70 };       /* Those below this are finite in every 8-bit format. */

static const double DITHERS[TL_PROGRAM_DRAWS] = {0.93, 0.59, 0.81, 0.67, 0.73};
static const double HOPELESS = 10; /* Times the limit: no further draw would excuse that. */

static const tl_attr_spec params_spec[] = {
    {"file", TL_ATTR_TEXT, "mlp-cond", "a .pt2 file, or a built-in program",
     .choices = TL_PROGRAM_SAMPLES, .or_path = true},
    TL_PROGRAM_MODE_SPEC,
    TL_PROGRAM_STANCE_SPEC,
    {"input", TL_ATTR_TEXT, "random", "a tensor file with the program's inputs by name",
     .choices = "random", .or_path = true},
    {"sizes", TL_ATTR_TEXT, "",
     .help = "random inputs' dynamic sizes, such as 8,128; by default those of the export"},
    {"against", TL_ATTR_TEXT, "none", "the original .pt2, whose outputs to compare with",
     .choices = "none", .or_path = true},
    {0}};

static const char *path_unless(const tl_attrs *params, const char *name, const char *word) {
    const char *text = tl_attrs_text(params, name);
    return strcmp(text, word) == 0 ? NULL : text;
}

static bool take_sizes(tl_program_call *call, const char *text, tl_error *err) {
    int64_t sizes[MOST_SIZES];
    size_t count = 0;
    for (char *end = (char *)text; *end; end += strspn(end, ", ")) {
        const char *start = end;
        errno = 0;
        const long long size = strtoll(start, &end, 10);
        if (end == start || errno || size < 0 || count == MOST_SIZES)
            return tl_fail(err, TL_E_INPUT, "write whole numbers, such as \"8,128\"",
                           "sizes cannot be '%s'", text);
        sizes[count++] = size;
    }
    return tl_model_describe_inputs(call->model, sizes, count, call->inputs, err);
}

static bool open_call(tl_program_call *call, const tl_attrs *params, char path[PATH_MAX],
                      tl_error *err) {
    const char *input = path_unless(params, "input", "random");
    const char *sizes = tl_attrs_text(params, "sizes");
    if (input && *sizes)
        return tl_fail(err, TL_E_INPUT, "leave out sizes", "an input file has its own sizes");
    return tl_program_sample_path(tl_attrs_text(params, "file"), path, err) &&
           tl_program_call_open(call, path, err) &&
           (input ? tl_program_call_take_layouts(call, input, err)
                  : take_sizes(call, sizes, err)) &&
           tl_program_call_describe(call, err);
}

static bool fail_as_unlike(const tl_program_call *call, const tl_program_call *original,
                           const char *what, tl_error *err) {
    return tl_fail(err, TL_E_INPUT, "give the program that it was converted from",
                   "%s and %s differ in their %s", call->path, original->path, what);
}

/* Opens the program `against`, for the inputs of `call`. */
static bool open_original(tl_program_call *original, const tl_program_call *call, const char *path,
                          tl_error *err) {
    if (!tl_program_call_open(original, path, err)) return false;
    bool alike = original->input_count == call->input_count;
    for (size_t i = 0; alike && i < call->input_count; i++) {
        original->inputs[i] = call->inputs[i];
        alike =
            !strcmp(tl_model_input_name(original->model, i), tl_model_input_name(call->model, i));
    }
    if (!alike) return fail_as_unlike(call, original, "inputs", err);
    if (!tl_program_call_describe(original, err)) return false;
    alike = original->output_count == call->output_count;
    for (size_t i = 0; alike && i < call->output_count; i++)
        alike = !strcmp(tl_model_output_name(original->model, i),
                        tl_model_output_name(call->model, i)) &&
                tl_tensor_same_shape(&original->outputs[i], &call->outputs[i]) &&
                tl_dtype_is_complex(original->outputs[i].dtype) ==
                    tl_dtype_is_complex(call->outputs[i].dtype);
    return alike || fail_as_unlike(call, original, "outputs", err);
}

static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    const char *against = path_unless(params, "against", "none");
    char path[PATH_MAX];
    tl_program_call call = {0}, original = {0};
    const bool ok = open_call(&call, params, path, err) &&
                    (!against || open_original(&original, &call, against, err));
    const double tensors = ok ? tl_program_call_bytes(&call) : 0;
    *cost = (tl_cost){.size = sizeof *cost,
                      .bytes = call.outline.read_bytes,
                      .flops = call.outline.flops,
                      .traffic = TL_TRAFFIC_READ,
                      .precision = call.outline.narrowest,
                      .tensors = tensors,
                      .scratch = 3 * tensors + 2 * call.outline.weight_bytes +
                                 original.outline.weight_bytes};
    tl_program_call_clear(&call);
    tl_program_call_clear(&original);
    return ok;
}

/* Floats are uniform in (-1, 1). Integers are 0 or 1, which nearly any table has room for. */
static void fill_randomly(const tl_tensor *input, tl_random random) {
    const tl_dtype real = tl_dtype_real(input->dtype);
    const bool is_float = real == TL_F32 || real == TL_F64 || real == TL_F16 || real == TL_BF16;
    const int64_t width = (int64_t)tl_dtype_size(real), bytes = tl_tensor_span(input);
    unsigned char *data = memset(input->data, 0, (size_t)bytes);
    for (int64_t at = 0; at < bytes; at += width)
        if (is_float)
            tl_element_write(real, data + at, 2 * tl_random_unit(&random) - 1);
        else
            data[at] =
                (unsigned char)tl_random_below(&random, real > TL_BOOL ? FINITE_FLOAT8_CODES : 2);
}

/* Integers may be offsets or lengths, whose order matters, so they change only for want of floats.
 * The first is then taken to hold tokens. */
static void vary(const tl_case *c) {
    const size_t count = tl_tensor_list_count(c->inputs);
    bool has_floats = false;
    for (size_t i = 0; i < count; i++) {
        const tl_tensor *input = tl_tensor_list_at(c->inputs, i);
        if (!tl_dtype_is_floating(tl_dtype_real(input->dtype))) continue;
        tl_case_vary(c, input);
        has_floats = true;
    }
    if (count > 0 && !has_floats) tl_case_vary(c, tl_tensor_list_at(c->inputs, 0));
}

static bool setup(tl_case *c, tl_error *err) {
    const tl_attrs *params = tl_case_params(c);
    const char *input = path_unless(params, "input", "random");
    char path[PATH_MAX];
    tl_program_call call = {0};
    const bool ok = open_call(&call, params, path, err) &&
                    tl_program_call_add(&call, c, tl_attrs_text(params, "mode"),
                                        tl_attrs_text(params, "stance"), input, err);
    for (size_t i = 0; ok && !input && i < call.input_count; i++)
        fill_randomly(tl_tensor_list_at(c->inputs, i), tl_random_for(tl_case_seed(c), i));
    if (ok) vary(c);
    tl_program_call_clear(&call);
    return ok;
}

/* A worker runs it, so that a loop which does not end there is stopped too. */
static bool run_on(const char *backend_name, const tl_case *c, double timeout, tl_error *err) {
    tl_suite *owner = tl_suite_new();
    if (!owner) return tl_fail_memory(err);
    const tl_suite_backend *backend = tl_suite_backend_named(owner, backend_name, err);
    char kernel[256];
    const bool ok =
        backend && tl_case_execute(c, backend, omp_get_num_procs(), timeout, kernel, err);
    tl_suite_free(owner);
    return ok;
}

/* Runs `call` on the inputs of `c`, unless `*known` holds its outputs already. */
static bool find_outputs(const tl_case *c, const tl_program_call *call, const char *backend,
                         const tl_verdict *verdict, tl_case **known, tl_error *err) {
    if (*known) return true;
    tl_case *made = tl_case_new(c->params, c->seed, err);
    bool ok = made && tl_program_call_add(call, made, "eager", "allow_breaks", NULL, err);
    for (size_t i = 0; ok && i < call->input_count; i++)
        ok = tl_tensor_copy_host(tl_tensor_list_at(made->inputs, i),
                                 tl_tensor_list_at(c->inputs, i), err);
    ok = ok && run_on(call->outline.unsupported.code ? "torch" : backend, made,
                      REFERENCE_PATIENCE * verdict->spec->settings.timeout, err);
    if (ok)
        *known = made;
    else
        tl_case_free(made);
    return ok;
}

/* Sets `*outputs` to those of a run in f64. If there can be none, the verdict says so instead. */
static bool run_widened(tl_case *c, const tl_program_call *call, size_t yardstick,
                        const tl_tensor_list **outputs, tl_verdict *verdict, tl_error *err) {
    tl_program_call wide = {.is_widened = true};
    if (yardstick >= FIRST_DRAW) wide.dither = DITHERS[yardstick - FIRST_DRAW];
    bool ok = tl_program_call_open(&wide, call->path, err);
    if (ok) {
        tl_model_widen(wide.model, wide.dither);
        memcpy(wide.inputs, call->inputs, call->input_count * sizeof *wide.inputs);
        ok = tl_program_call_describe(&wide, err);
    }
    if (ok && wide.outline.unsupported.code) {
        *err = wide.outline.unsupported;
        ok = false;
    }
    for (size_t i = 0; ok && i < call->output_count; i++)
        if (!tl_tensor_same_shape(&wide.outputs[i], &call->outputs[i]))
            ok = tl_fail(err, TL_E_UNSUPPORTED, "", "it views one dtype's bits as another's");
    ok = ok && find_outputs(c, &wide, "reference", verdict, &c->yardsticks[yardstick], err);
    tl_program_call_clear(&wide);
    if (ok) *outputs = c->yardsticks[yardstick]->outputs;
    if (ok || (err->code != TL_E_INPUT && err->code != TL_E_UNSUPPORTED)) return ok;
    tl_verdict_note(verdict, "its limits are fixed, since it does not run in f64: %s", err->cause);
    return true;
}

typedef struct standing {
    double share;   /* The factor by which the outputs exceed their limits. */
    bool is_biased; /* Their error is more bias than noise. */
} standing;

/* Returns how the outputs would stand, were they judged by these runs. */
static standing try_judging(const tl_program_call *call, const tl_tensor_list *outputs,
                            const tl_program_runs *runs, const tl_verdict *like) {
    const tl_case_record unkept = {.spec = like->spec};
    tl_verdict *verdict = tl_record_new_verdict(&unkept, (tl_hash){0}, &(tl_error){0});
    if (!verdict) return (standing){.share = INFINITY};
    tl_program_measure(call, outputs, runs, verdict);
    double share = 0;
    json_object_object_foreach(verdict->tolerances, figure, limit) share =
        fmax(share, tl_json_real(verdict->numerics, figure) / tl_json_number(limit));
    /* In a few numbers, bias cannot be told from noise. */
    const bool are_many = tl_tensor_elements(tl_tensor_list_at(outputs, 0)) >= MANY_NUMBERS;
    const bool is_biased = are_many && M_SQRT2 * tl_json_real(verdict->numerics, "bias_error") >
                                           tl_json_real(verdict->numerics, "relative_error");
    tl_verdict_free(verdict);
    return (standing){share, is_biased};
}

static bool judge_against_reference(tl_case *c, const tl_program_call *call,
                                    const tl_tensor_list *outputs, tl_verdict *verdict,
                                    tl_error *err) {
    if (call->outline.unsupported.code) {
        tl_verdict_measure(verdict, TL_FIGURE_UNVERIFIED, 1, INFINITY, NULL);
        tl_verdict_note(verdict, "unverified: %s", call->outline.unsupported.cause);
        return true;
    }
    if (!find_outputs(c, call, "reference", verdict, &c->yardsticks[OWN], err)) return false;
    tl_program_runs runs = {.own = c->yardsticks[OWN]->outputs};
    /* In f32 the fixed limits are the least, so only what exceeds them needs the truth. */
    const tl_dtype dtype = call->outline.narrowest;
    const bool wants_truth =
        dtype == TL_F32 ? try_judging(call, outputs, &runs, verdict).share > 1 : dtype != TL_F64;
    if (wants_truth && !run_widened(c, call, TRUTH, &runs.truth, verdict, err)) return false;
    /* Where a program amplifies its errors, one run's may be small by chance. */
    for (size_t i = 0; runs.truth && i == runs.draw_count && i < TL_PROGRAM_DRAWS; i++) {
        const standing now = try_judging(call, outputs, &runs, verdict);
        if (now.share <= 1 || now.share > HOPELESS || now.is_biased) break;
        if (!run_widened(c, call, FIRST_DRAW + i, &runs.draws[i], verdict, err)) return false;
        if (runs.draws[i]) runs.draw_count++;
    }
    tl_program_measure(call, outputs, &runs, verdict);
    return true;
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    const char *against = path_unless(c->params, "against", "none");
    char path[PATH_MAX];
    tl_program_call call = {0}, original = {0};
    const bool ok =
        open_call(&call, c->params, path, err) &&
        judge_against_reference(c, &call, outputs, verdict, err) &&
        (!against || (open_original(&original, &call, against, err) &&
                      find_outputs(c, &original, "cpu", verdict, &c->yardsticks[ORIGINAL], err)));
    if (ok && against)
        tl_program_measure_against(&call, c->inputs, outputs, c->yardsticks[ORIGINAL]->outputs,
                                   verdict);
    tl_program_call_clear(&call);
    tl_program_call_clear(&original);
    return ok;
}

const tl_workload tl_workload_program = {.size = sizeof(tl_workload),
                                         .abi = TL_WORKLOAD_ABI,
                                         .name = "program",
                                         .summary = "a program that torch.export saved as a .pt2",
                                         .params = params_spec,
                                         .plan = plan,
                                         .setup = setup,
                                         .judge = judge,
                                         .figures = TL_PROGRAM_FIGURES};
