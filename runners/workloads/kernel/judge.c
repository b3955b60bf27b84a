#include "runners/workloads/kernel/judge.h"
#include "runners/workloads/kernel/hard.h"
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Few numbers give a poor idea of the reference's error, so a failure is tried against more. */
enum { FEW_NUMBERS = 256, DRAWS_FOR_FEW = 7, DRAWS_FOR_MANY = 1 };

typedef struct finding {
    const char *name;
    const tl_tensor *given;
    tl_yardstick yardstick;
    tl_errors found, own;
    double mismatches, mismatches_allowed;
    bool is_own_unknown; /* The reference computes alike in both runs, so they do not show it. */
} finding;

static finding examine(const tl_tensor_list *outputs, const tl_expected *expected, size_t index) {
    finding f = {.name = tl_tensor_list_name(outputs, index),
                 .given = tl_tensor_list_at(outputs, index),
                 .yardstick = tl_expected_at(expected, index)};
    if (tl_is_exact(f.given->dtype)) {
        f.mismatches = tl_share_of_mismatches(f.given, f.yardstick);
        f.mismatches_allowed = tl_mismatches_allowed(f.yardstick);
        return f;
    }
    f.found = tl_errors_of(f.given, f.yardstick);
    f.own = tl_errors_of(f.yardstick.own, f.yardstick);
    f.is_own_unknown = f.own.norm == 0 && tl_epsilon(f.given->dtype) <= FLT_EPSILON;
    return f;
}

static bool is_within_rule(const finding *f) {
    if (tl_is_exact(f->given->dtype)) return f->mismatches <= f->mismatches_allowed;
    const tl_errors allowed = tl_errors_allowed(f->own, f->given->dtype);
    return f->found.worst <= allowed.worst && f->found.norm <= allowed.norm &&
           f->found.bias <= allowed.bias;
}

static int count_draws(const finding *findings, size_t count) {
    int draws = 0;
    for (const finding *f = findings; f < findings + count; f++) {
        if (is_within_rule(f)) continue;
        if (!isfinite(f->found.norm)) return 0;
        const int needed = tl_count_reals(f->given) < FEW_NUMBERS ? DRAWS_FOR_FEW : DRAWS_FOR_MANY;
        if (needed > draws) draws = needed;
    }
    return draws;
}

static void add_draw(finding *f, tl_yardstick drawn) {
    if (tl_is_exact(f->given->dtype)) {
        f->mismatches_allowed = fmax(f->mismatches_allowed, tl_mismatches_allowed(drawn));
        return;
    }
    /* Then its error is taken to be what the inputs' last places do to its result. */
    if (f->is_own_unknown) drawn.truth = f->yardstick.truth;
    const tl_errors errors = tl_errors_of(drawn.own, drawn);
    if (isfinite(errors.norm)) f->own = tl_errors_larger(f->own, errors);
}

/* Measures the reference's own error again, on inputs that differ in their last places. */
static bool draw_again(const tl_case *c, int draw, finding *findings, size_t count, tl_error *err) {
    tl_case near = *c;
    near.inputs = tl_kernel_copy_inputs(c, err);
    if (!near.inputs) return false;
    tl_jiggle(&near, (uint64_t)draw);
    tl_expected drawn = {0};
    const bool ok = tl_expected_update(&near, &drawn, err);
    for (size_t i = 0; ok && i < count; i++) add_draw(&findings[i], tl_expected_at(&drawn, i));
    tl_expected_clear(&drawn);
    tl_tensor_list_free(near.inputs);
    return ok || err->code == TL_E_INPUT; /* They may have left its domain. */
}

static const char *name_element(const finding *f, char *text, size_t capacity) {
    const tl_tensor *x = f->given;
    const int64_t element = f->found.worst_at / (tl_dtype_is_complex(x->dtype) ? 2 : 1);
    snprintf(text, capacity, "%s", f->name);
    for (int dim = 0; dim < x->rank; dim++) {
        const size_t used = strlen(text);
        snprintf(text + used, capacity - used, "%s%lld%s", dim ? ", " : "[",
                 (long long)(element / x->strides[dim] % x->shape[dim]),
                 dim == x->rank - 1 ? "]" : "");
    }
    return text;
}

static double tolerance(const tl_verdict *verdict, const char *figure) {
    return tl_suite_case_tolerance(verdict->spec, figure, 1);
}

/* Of several faults, it tells of the one that says most about the cause. */
static void explain(const finding *f, tl_errors allowed, const char *inputs, tl_verdict *verdict) {
    const tl_errors found = f->found;
    const double bias = allowed.bias * tolerance(verdict, "bias_error");
    const double norm = allowed.norm * tolerance(verdict, "norm_error");
    const double worst = allowed.worst * tolerance(verdict, "worst_error");
    const double value = tl_read_real(f->given, found.worst_at);
    const double truth = tl_read_real(f->yardstick.truth, found.worst_at);
    char element[256], text[64];
    name_element(f, element, sizeof element);
    if (!isfinite(found.norm))
        tl_verdict_wrong(verdict, "%s%s is %g, and should be %.7g", inputs, element,
                         isnan(value) ? NAN : value, truth + 0.0);
    else if (found.bias > bias && (2 * found.bias > found.norm || found.norm <= norm))
        tl_verdict_wrong(verdict, "%s%s is %s, where %.3g%% is allowed", inputs, f->name,
                         tl_describe_bias(found, text, sizeof text), 100 * bias);
    else if (found.norm > norm)
        tl_verdict_wrong(verdict,
                         "%s%s errs by %.3g in norm, where the reference errs by %.3g and %.3g is "
                         "allowed; %s is %.7g, and should be %.7g",
                         inputs, f->name, found.norm, f->own.norm, norm, element, value, truth);
    else if (found.worst > worst)
        tl_verdict_wrong(verdict,
                         "%s%s is %.7g, and should be %.7g: an error of %.3g, where the "
                         "reference's worst is %.3g and %.3g is allowed",
                         inputs, element, value, truth, found.worst, f->own.worst, worst);
}

static void report_exact(const finding *f, const char *inputs, tl_verdict *verdict) {
    const double limit = tl_suite_case_tolerance(verdict->spec, "mismatches", 0);
    const double excess = fmax(f->mismatches - f->mismatches_allowed, 0);
    if (excess > limit)
        tl_verdict_wrong(verdict, "%s%s differs from the reference's in %.0f of %lld elements",
                         inputs, f->name, f->mismatches * (double)tl_tensor_elements(f->given),
                         (long long)tl_tensor_elements(f->given));
    tl_verdict_measure(verdict, "mismatches", excess, 0, f->name);
}

static void report_rounded(const finding *f, const char *inputs, tl_verdict *verdict) {
    if (f->found.count == 0) return;
    const tl_errors allowed = tl_errors_allowed(f->own, f->given->dtype);
    explain(f, allowed, inputs, verdict);
    tl_verdict_measure(verdict, "worst_error", f->found.worst / allowed.worst, 1, f->name);
    tl_verdict_measure(verdict, "norm_error", f->found.norm / allowed.norm, 1, f->name);
    tl_verdict_measure(verdict, "bias_error", f->found.bias / allowed.bias, 1, f->name);
    if (!inputs[0] && allowed.bias >= 1)
        tl_verdict_note(verdict,
                        "even zeros would pass for %s, since the reference itself errs by %.3g in "
                        "norm there",
                        f->name, f->own.norm);
}

bool tl_kernel_judge(const tl_case *c, const tl_tensor_list *outputs, const tl_expected *expected,
                     const char *inputs, tl_verdict *verdict, tl_error *err) {
    const size_t count = tl_kernel_output_count(c);
    finding *findings = calloc(count, sizeof *findings);
    if (!findings) return tl_fail_memory(err);
    for (size_t i = 0; i < count; i++) findings[i] = examine(outputs, expected, i);
    bool ok = true;
    for (int draw = 0; ok && draw < count_draws(findings, count); draw++)
        ok = draw_again(c, draw, findings, count, err);
    for (const finding *f = findings; ok && f < findings + count; f++) {
        if (tl_is_exact(f->given->dtype))
            report_exact(f, inputs, verdict);
        else
            report_rounded(f, inputs, verdict);
    }
    free(findings);
    return ok;
}
