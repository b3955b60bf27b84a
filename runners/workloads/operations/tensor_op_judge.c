#include "runners/workloads/operations/tensor_op_judge.h"
#include "engine/base/element.h"
#include "engine/solvers/evaluate.h"
#include "runners/case/accuracy.h"
#include "runners/case/record.h"
#include "runners/workloads/params.h"
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <trueline/device.h>

typedef enum run { OWN, TRUTH } run; /* Of the reference back end; a case's yardsticks. */

static const double WIDE_LIMIT = 32, NARROW_LIMIT = 4; /* In units in the last place. */
static const double MEAN_MULTIPLE = 4;   /* Of the error that rounding a row's mean brings. */
static const double NORM_EPSILON = 1e-5; /* The default of layer_norm. */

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

static tl_tensor *add_input(tl_case *to, const char *name, tl_tensor *input, run kind,
                            tl_error *err) {
    if (kind == OWN || tl_is_exact(input->dtype)) return input;
    tl_tensor layout = *input;
    layout.dtype = TL_F64;
    tl_tensor *wide = tl_case_input(to, name, &layout, err);
    for (int64_t i = 0; wide && i < tl_tensor_elements(input); i++)
        ((double *)wide->data)[i] = tl_read_real(input, i);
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
        /* The errors as a whole pair the elements in the order of memory. */
        memcpy(s.outputs.layouts[i].strides, step->outputs.layouts[i].strides,
               sizeof s.outputs.layouts[i].strides);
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
    /* No wider type holds a running sum of f64, so every step rounds it: sqrt(length) roundings'
     * worth, each of a sum as large as sqrt(length). */
    if (is_op(c, "cumsum") && tl_param_dtype(c->params) == TL_F64)
        return fmax(2 * sqrt(length), length / 8);
    if (is_op(c, "sum") || is_op(c, "cumsum")) return 2 * sqrt(length);
    if (!is_op(c, "softmax")) return 1;
    /* Below f16's smallest normal number, the last place shrinks no further. */
    return tl_param_dtype(c->params) == TL_F16 ? fmax(1 / length, 0x1p-14) : 1 / length;
}

static double error_of(tl_dtype dtype, const void *got, const void *wanted, double scale) {
    if (memcmp(got, wanted, tl_dtype_size(dtype)) == 0) return 0;
    const double x = tl_element_read(dtype, got), y = tl_element_read(dtype, wanted);
    if (isnan(x) && isnan(y)) return 0;
    if (tl_is_exact(dtype) || !isfinite(x) || !isfinite(y)) return INFINITY;
    return ldexp(fabs(x - y) / fmax(fabs(y), scale), tl_fraction_bits(dtype));
}

tl_expression *tl_tensor_op_compile(const tl_attrs *params, tl_error *err) {
    const tl_dtype dtype = tl_param_dtype(params);
    const tl_variable variables[] = {{"a", dtype},      {"b", dtype},   {"c", dtype},
                                     {"index", TL_I64}, {"i0", TL_I64}, {"i1", TL_I64}};
    return tl_expression_compile_stepwise(tl_attrs_text(params, "expr"), variables,
                                          TL_COUNT(variables), TL_DTYPE_AUTO, err);
}

/* A library that runs each operator by itself rounds what lies between them. Where the expression
 * jumps, as floor(a * b) does, that gives another answer, which is as right as the reference's. */
static double error_from_steps(const tl_case *c, const tl_expression *steps, const tl_tensor *got,
                               size_t output, int64_t index, double scale) {
    const int inputs = (int)tl_tensor_list_count(c->inputs);
    const int64_t cols = got->shape[1], counters[] = {index, index / cols, index % cols};
    tl_exact registers[TL_REGISTERS] = {{0}};
    for (int r = 0; r < steps->variable_count; r++) {
        const int variable = steps->variables[r];
        if (variable >= inputs) {
            registers[r].integer = (uint64_t)counters[variable - inputs];
            continue;
        }
        const tl_tensor *input = tl_tensor_list_at(c->inputs, (size_t)variable);
        const int64_t place = input->rank == 1 ? index % cols : index;
        registers[r] = tl_exact_load(input->dtype, tl_element_address(input, place));
    }
    tl_reference_evaluate(steps, registers);
    tl_exact wanted;
    tl_exact_store(got->dtype, &wanted, registers[steps->results[output]]);
    return error_of(got->dtype, tl_element_address(got, index), &wanted, scale);
}

/* The reference computes in f64 and rounds once, which hides the error of a layer norm in the
 * case's own precision: it divides the rounding of a row's mean by the row's deviation. This
 * returns that error, which is large where a few columns happen to be alike. */
static double error_from_mean(const tl_tensor *x, int64_t row) {
    const int64_t cols = x->shape[1], first = row * x->strides[0];
    double mean = 0, variance = 0;
    for (int64_t i = 0; i < cols; i++)
        mean += tl_read_real(x, first + i * x->strides[1]) / (double)cols;
    for (int64_t i = 0; i < cols; i++)
        variance += pow(tl_read_real(x, first + i * x->strides[1]) - mean, 2) / (double)cols;
    const double epsilon = fmin(tl_epsilon(x->dtype), FLT_EPSILON); /* None computes in less. */
    return epsilon * fabs(mean) / sqrt(variance + NORM_EPSILON);
}

/* `steps` is the expression of a `pointwise` case, and otherwise NULL. */
static void judge_elements(const tl_case *c, const tl_expression *steps,
                           const tl_tensor_list *outputs, size_t output, double limit,
                           tl_verdict *verdict) {
    const tl_tensor *got = tl_tensor_list_at(outputs, output), *x = tl_tensor_list_at(c->inputs, 0);
    const tl_tensor *wanted = result_of(c, OWN, output);
    const bool is_norm = is_op(c, "layer_norm");
    const double terms = size_of_terms(c);
    double worst = 0, scale = terms;
    char where[64] = "";
    const int64_t count = tl_tensor_elements(got);
    for (int64_t i = 0; i < count; i++) {
        if (is_norm && i % x->shape[1] == 0) {
            const double allowed = MEAN_MULTIPLE * error_from_mean(x, i / x->shape[1]);
            scale = fmax(terms, allowed / (limit * tl_epsilon(x->dtype)));
        }
        double error =
            error_of(got->dtype, tl_element_address(got, i), tl_element_address(wanted, i), scale);
        if (error > limit && steps)
            error = fmin(error, error_from_steps(c, steps, got, output, i, scale));
        if (error <= worst) continue;
        worst = error;
        snprintf(where, sizeof where, "element %" PRId64 " of %s", i,
                 tl_tensor_list_name(outputs, output));
    }
    tl_verdict_measure(verdict, "error", worst, limit, where);
}

/* In f32 and f64, the limit to each element is less than the rule allows in norm and bias. */
static bool judge_as_whole(tl_case *c, const tl_step *step, const tl_tensor_list *outputs,
                           size_t output, double leniency, tl_verdict *verdict, tl_error *err) {
    const tl_tensor *got = tl_tensor_list_at(outputs, output);
    if (got->dtype != TL_BF16 && got->dtype != TL_F16) return true;
    if (!find_yardstick(c, step, TRUTH, err)) return false;
    /* Sums cancel in f32. An expression may round each of its terms, which the reference does not,
     * so its results may be noisy, and a few of them far off. */
    const bool is_expression = is_op(c, "pointwise");
    const double share = is_expression ? 1 / sqrt((double)tl_tensor_elements(got))
                                       : WIDE_LIMIT * FLT_EPSILON / tl_epsilon(got->dtype);
    const tl_yardstick yardstick = {result_of(c, TRUTH, output), result_of(c, OWN, output),
                                    share * size_of_terms(c)};
    tl_errors own = tl_errors_of(yardstick.own, yardstick);
    if (!isfinite(own.norm)) return true;
    const tl_errors found = tl_errors_of(got, yardstick);
    if (is_expression) own = tl_errors_larger(own, tl_errors_as_noise(found));
    const tl_errors allowed = tl_errors_allowed(own, got->dtype);
    const char *name = tl_tensor_list_name(outputs, output);
    tl_verdict_measure_bias(verdict, found, leniency * allowed.bias, name);
    if (!is_expression)
        tl_verdict_measure(verdict, "norm_error", found.norm, leniency * allowed.norm, name);
    return true;
}

bool tl_tensor_op_judge(tl_case *c, const tl_step *step, const tl_tensor_list *outputs,
                        tl_verdict *verdict, tl_error *err) {
    if (!find_yardstick(c, step, OWN, err)) return false;
    const bool is_narrow = tl_epsilon(tl_param_dtype(c->params)) > FLT_EPSILON;
    const double limit = is_narrow ? NARROW_LIMIT : WIDE_LIMIT;
    /* A case that allows each element more allows more to the whole as well. */
    const double leniency = fmax(tl_suite_case_tolerance(verdict->spec, "error", limit) / limit, 1);
    tl_expression *steps = NULL;
    bool ok = true;
    if (is_op(c, "pointwise")) {
        steps = tl_tensor_op_compile(c->params, err);
        ok = steps != NULL;
    }
    for (size_t n = 0; ok && n < tl_tensor_list_count(outputs); n++) {
        judge_elements(c, steps, outputs, n, limit, verdict);
        ok = judge_as_whole(c, step, outputs, n, leniency, verdict, err);
    }
    free(steps);
    return ok;
}
