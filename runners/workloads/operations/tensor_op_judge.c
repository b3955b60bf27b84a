#include "runners/workloads/operations/tensor_op_judge.h"
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "runners/case/accuracy.h"
#include "runners/case/record.h"
#include "runners/workloads/params.h"
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <trueline/device.h>

/* The runs of the reference back end, which are a case's yardsticks. It computes in f64 and rounds
 * once, so its own error lacks what cancellation adds. That shows in a run whose inputs are moved
 * by one rounding. */
typedef enum run { OWN, TRUTH, MOVED } run;

static const double WIDE_LIMIT = 32, NARROW_LIMIT = 4; /* In units in the last place. */
static const double MOVED_MULTIPLE = 4;

static bool is_op(const tl_case *c, const char *name) { return tl_param_is(c->params, "op", name); }

static bool run_on_reference(const tl_op *op, tl_error *err) {
    tl_device *device;
    tl_stream *stream = NULL;
    if (!tl_device_open_named("reference", &device, err)) return false;
    const bool ok = tl_stream_create(device, &stream, err) && tl_stream_run(stream, op, err);
    if (stream) tl_stream_destroy(stream);
    tl_device_close(device);
    return ok;
}

/* Narrower numbers are computed with in f32. */
static double computing_epsilon(tl_dtype dtype) { return fmin(tl_epsilon(dtype), FLT_EPSILON); }

static tl_tensor *add_input(tl_case *to, const char *name, tl_tensor *input, run kind,
                            tl_error *err) {
    if (kind == OWN || tl_is_exact(input->dtype)) return input;
    tl_tensor layout = *input;
    layout.dtype = TL_F64;
    tl_tensor *wide = tl_case_input(to, name, &layout, err);
    const double rounding = kind == MOVED ? computing_epsilon(input->dtype) : 0;
    tl_random random = {0};
    for (int64_t i = 0; wide && i < tl_tensor_elements(input); i++) {
        const double value = tl_read_real(input, i);
        const double direction = tl_random_below(&random, 2) ? 1 : -1;
        ((double *)wide->data)[i] = value + direction * rounding * value;
    }
    return wide;
}

static bool fill_yardstick(const tl_case *c, const tl_step *step, run kind, tl_case *made,
                           tl_error *err) {
    tl_step s;
    bool ok = tl_step_begin(&s, step->op.name, step->attrs, err);
    for (size_t i = 0; ok && i < step->op.inputs.count; i++) {
        const char *name = step->inputs.names[i];
        const tl_tensor *input = add_input(made, name, tl_case_find(c, name), kind, err);
        ok = input != NULL;
        if (ok) *tl_step_add_input(&s, name) = *input;
    }
    ok = ok && tl_step_describe(&s, err);
    for (size_t i = 0; ok && i < s.op.outputs.count; i++) {
        s.outputs.at[i] = tl_case_output(made, s.outputs.names[i], &s.outputs.layouts[i], err);
        ok = s.outputs.at[i] != NULL;
    }
    ok = ok && run_on_reference(&s.op, err);
    tl_step_clear(&s);
    return ok;
}

/* Runs the reference, unless the case has that run already. */
static bool find_yardstick(tl_case *c, const tl_step *step, run kind, tl_error *err) {
    if (c->yardsticks[kind]) return true;
    tl_case *made = tl_case_new(c->params, c->seed, err);
    if (!made || !fill_yardstick(c, step, kind, made, err)) {
        tl_case_free(made);
        return false;
    }
    tl_tensor_list_free(made->inputs); /* Only its outputs are needed again. */
    made->inputs = NULL;
    c->yardsticks[kind] = made;
    return true;
}

static const tl_tensor *result_of(const tl_case *c, run kind, size_t output) {
    return tl_tensor_list_at(c->yardsticks[kind]->outputs, output);
}

/* An error is taken against the result's size, or this where that is smaller: the size of the terms
 * that may have cancelled. */
static double size_of_terms(const tl_case *c) {
    const bool is_along_rows = tl_attrs_int(c->params, "dim");
    const double length = (double)tl_attrs_int(c->params, is_along_rows ? "cols" : "rows");
    if (is_op(c, "sum") || is_op(c, "cumsum")) return 2 * sqrt(length);
    return is_op(c, "softmax") ? 1 / length : 1;
}

static double error_at(const tl_tensor *got, const tl_tensor *wanted, int64_t i, double scale) {
    const void *x_at = tl_element_address(got, i), *y_at = tl_element_address(wanted, i);
    if (memcmp(x_at, y_at, tl_dtype_size(got->dtype)) == 0) return 0;
    const double x = tl_element_read(got->dtype, x_at), y = tl_element_read(got->dtype, y_at);
    if (isnan(x) && isnan(y)) return 0;
    if (tl_is_exact(got->dtype) || !isfinite(x) || !isfinite(y)) return INFINITY;
    return ldexp(fabs(x - y) / fmax(fabs(y), scale), tl_fraction_bits(got->dtype));
}

/* Returns the largest error in units in the last place, and sets `*at` to its element. */
static double worst_error(const tl_tensor *got, const tl_tensor *wanted, double scale,
                          int64_t *at) {
    double worst = 0;
    for (int64_t i = 0; i < tl_tensor_elements(got); i++) {
        const double error = error_at(got, wanted, i, scale);
        if (error <= worst) continue;
        worst = error;
        *at = i;
    }
    return worst;
}

/* Only a layer norm divides by what is left of a cancellation, which no fixed limit covers. */
static bool raise_limit(tl_case *c, const tl_step *step, size_t output, double *limit,
                        tl_error *err) {
    if (!is_op(c, "layer_norm")) return true;
    if (!find_yardstick(c, step, TRUTH, err) || !find_yardstick(c, step, MOVED, err)) return false;
    int64_t at;
    const double moved = worst_error(result_of(c, MOVED, output), result_of(c, TRUTH, output),
                                     size_of_terms(c), &at);
    const double places = moved * DBL_EPSILON / tl_epsilon(result_of(c, OWN, output)->dtype);
    *limit = fmax(*limit, MOVED_MULTIPLE * places);
    return true;
}

/* In f32 and f64, the limit to each element is less than the rule allows in norm and bias. */
static bool judge_as_whole(tl_case *c, const tl_step *step, const tl_tensor_list *outputs,
                           size_t output, double leniency, tl_verdict *verdict, tl_error *err) {
    const tl_tensor *got = tl_tensor_list_at(outputs, output);
    if (got->dtype != TL_BF16 && got->dtype != TL_F16) return true;
    if (!find_yardstick(c, step, TRUTH, err)) return false;
    /* Sums cancel in f32. An expression may round its terms, so one of its results may be far off.
     */
    const double share = is_op(c, "pointwise") ? 1 / sqrt((double)tl_tensor_elements(got))
                                               : WIDE_LIMIT * FLT_EPSILON / tl_epsilon(got->dtype);
    const tl_yardstick yardstick = {result_of(c, TRUTH, output), result_of(c, OWN, output),
                                    share * size_of_terms(c)};
    const tl_errors own = tl_errors_of(yardstick.own, yardstick);
    if (!isfinite(own.norm)) return true;
    const tl_errors found = tl_errors_of(got, yardstick),
                    allowed = tl_errors_allowed(own, got->dtype);
    const char *name = tl_tensor_list_name(outputs, output);
    tl_verdict_measure_bias(verdict, found, leniency * allowed.bias, name);
    tl_verdict_measure(verdict, "norm_error", found.norm, leniency * allowed.norm, name);
    return true;
}

bool tl_tensor_op_judge(tl_case *c, const tl_step *step, const tl_tensor_list *outputs,
                        tl_verdict *verdict, tl_error *err) {
    if (!find_yardstick(c, step, OWN, err)) return false;
    const bool is_narrow = tl_epsilon(tl_param_dtype(c->params)) > FLT_EPSILON;
    for (size_t n = 0; n < tl_tensor_list_count(outputs); n++) {
        int64_t at = 0;
        const double worst =
            worst_error(tl_tensor_list_at(outputs, n), result_of(c, OWN, n), size_of_terms(c), &at);
        double limit = is_narrow ? NARROW_LIMIT : WIDE_LIMIT;
        if (worst > limit && !raise_limit(c, step, n, &limit, err)) return false;
        char where[64];
        snprintf(where, sizeof where, "element %" PRId64 " of %s", at,
                 tl_tensor_list_name(outputs, n));
        tl_verdict_measure(verdict, "error", worst, limit, where);
        const double leniency = tl_suite_case_tolerance(verdict->spec, "error", limit) / limit;
        if (!judge_as_whole(c, step, outputs, n, fmax(leniency, 1), verdict, err)) return false;
    }
    return true;
}
