#include "runners/workloads/graphs/program_judge.h"
#include "results/records/metrics.h"
#include "runners/case/accuracy.h"
#include "runners/case/record.h"
#include "runners/workloads/graphs/language.h"
#include <complex.h>
#include <math.h>
#include <string.h>

/* A reference that is this far from the truth computes something else in f64, as it does where a
 * program rounds on purpose. */
static const double UNRELATED = 0.5;
static const double MOST_BIAS = 0.5;        /* So that zeros never pass. */
static const double LARGEST_OVER_NORM = 10; /* Of the fixed limits. */

/* `length` elements, `stride` apart. */
typedef struct vector {
    int64_t first, stride, length;
} vector;

static double complex read_element(const tl_tensor *x, vector v, int64_t place) {
    const int64_t index = v.first + place * v.stride;
    return tl_dtype_is_complex(x->dtype)
               ? __builtin_complex(tl_read_real(x, 2 * index), tl_read_real(x, 2 * index + 1))
               : tl_read_real(x, index);
}

/* Writes the expected vector with the sign, or complex phase, that brings it closest. */
static void turn_vector(const tl_tensor *turned, const tl_tensor *given, const tl_tensor *expected,
                        vector v) {
    double complex overlap = 0;
    for (int64_t i = 0; i < v.length; i++)
        overlap += read_element(given, v, i) * conj(read_element(expected, v, i));
    const double complex phase = isnormal(cabs(overlap)) ? overlap / cabs(overlap) : 1;
    for (int64_t i = 0; i < v.length; i++) {
        double complex value = read_element(expected, v, i);
        if (phase != 1) value *= phase;
        const int64_t index = v.first + i * v.stride;
        if (turned->dtype == TL_C128)
            ((double complex *)turned->data)[index] = value;
        else
            ((double *)turned->data)[index] = creal(value);
    }
}

/* Vectors with free signs lie along whichever dimension fits best. A tensor of rank 1 may hold one
 * element of each. */
static tl_errors compare(const tl_tensor *given, tl_yardstick yardstick, bool signs_are_free,
                         tl_verdict *verdict) {
    tl_errors best = tl_errors_of(given, yardstick);
    if (!signs_are_free) return best;
    const tl_tensor *expected = yardstick.truth;
    tl_tensor turned = *expected;
    turned.dtype = tl_dtype_is_complex(expected->dtype) ? TL_C128 : TL_F64;
    if (!tl_tensor_allocate(&turned, NULL, &(tl_error){0})) {
        verdict->out_of_memory = true;
        return best;
    }
    yardstick.truth = &turned;
    const int64_t count = tl_tensor_elements(expected);
    for (int dim = 0; dim == 0 || dim < expected->rank; dim++) {
        vector v = {.stride = 1, .length = 1};
        if (expected->rank > 1) v = (vector){0, expected->strides[dim], expected->shape[dim]};
        for (; v.first < count; v.first++)
            if (v.length == 1 || v.first / v.stride % v.length == 0)
                turn_vector(&turned, given, expected, v);
        const tl_errors found = tl_errors_of(given, yardstick);
        if (found.norm < best.norm) best = found;
    }
    tl_tensor_free(&turned);
    return best;
}

static bool is_returned(const char *name) { return strncmp(name, "out.", strlen("out.")) == 0; }

static bool has_free_signs(const tl_program_call *call, const char *name) {
    for (size_t i = 0; i < call->output_count; i++)
        if (call->outline.has_free_signs[i] && !strcmp(tl_model_output_name(call->model, i), name))
            return true;
    return false;
}

static double usual_limit(tl_dtype dtype) {
    switch (tl_dtype_real(dtype)) {
    case TL_F64: return 1e-10;
    case TL_F32: return 1e-4;
    case TL_F16: return 1e-2;
    default: return 5e-2;
    }
}

static tl_errors find_limits(const tl_program_call *call, const char *name,
                             const tl_program_runs *runs, tl_yardstick *yardstick,
                             tl_verdict *verdict) {
    const bool is_free = has_free_signs(call, name);
    const double limit = usual_limit(call->outline.narrowest);
    const tl_errors fixed = {.largest = LARGEST_OVER_NORM * limit, .norm = limit, .bias = limit};
    *yardstick = (tl_yardstick){.truth = tl_tensor_list_find(runs->own, name)};
    /* An input that the program changes keeps its dtype, so there is no truth for it. */
    if (!runs->truth || !is_returned(name)) return fixed;
    const tl_yardstick wide = {.truth = tl_tensor_list_find(runs->truth, name),
                               .own = yardstick->truth};
    tl_errors own = compare(wide.own, wide, is_free, verdict);
    if (!(own.norm < UNRELATED)) {
        tl_verdict_note(verdict, "%s has fixed limits, since it is quite different in f64", name);
        return fixed;
    }
    *yardstick = wide;
    for (size_t i = 0; i < runs->draw_count; i++) {
        const tl_errors drawn =
            compare(tl_tensor_list_find(runs->draws[i], name), wide, is_free, verdict);
        if (isfinite(drawn.norm)) own = tl_errors_larger(own, drawn);
    }
    tl_errors allowed = tl_errors_allowed_beside(own, call->outline.narrowest, fixed);
    allowed.bias = fmin(allowed.bias, MOST_BIAS);
    return allowed;
}

static void measure_rounded(const tl_program_call *call, const char *name, const tl_tensor *given,
                            const tl_program_runs *runs, tl_verdict *verdict) {
    const bool is_free = has_free_signs(call, name);
    if (is_free)
        tl_verdict_note(verdict,
                        "%s comes from eigenvectors, so it is judged up to the sign of each vector",
                        name);
    tl_yardstick yardstick;
    const tl_errors allowed = find_limits(call, name, runs, &yardstick, verdict);
    const tl_errors found = compare(given, yardstick, is_free, verdict);
    tl_verdict_measure(verdict, "relative_error", found.norm, allowed.norm, name);
    tl_verdict_measure(verdict, "max_error", found.largest, allowed.largest, name);
    const double chosen = tl_suite_case_tolerance(verdict->spec, "relative_error", allowed.norm);
    tl_verdict_measure_bias(verdict, found, chosen == allowed.norm ? allowed.bias : chosen, name);
}

static void measure_exact(const char *name, const tl_tensor *given, const tl_program_runs *runs,
                          tl_verdict *verdict) {
    const tl_tensor *own = tl_tensor_list_find(runs->own, name);
    tl_yardstick yardstick = {.truth = runs->truth ? tl_tensor_list_find(runs->truth, name) : own,
                              .own = own};
    if (tl_mismatches_allowed(yardstick) > UNRELATED) yardstick.truth = own;
    tl_verdict_measure(verdict, "mismatches", tl_share_of_mismatches(given, yardstick),
                       tl_mismatches_allowed(yardstick), name);
}

void tl_program_measure(const tl_program_call *call, const tl_tensor_list *outputs,
                        const tl_program_runs *runs, tl_verdict *verdict) {
    for (size_t i = 0; i < tl_tensor_list_count(runs->own); i++) {
        const char *name = tl_tensor_list_name(runs->own, i);
        const tl_tensor *given = tl_tensor_list_find(outputs, name);
        if (tl_is_exact(given->dtype))
            measure_exact(name, given, runs, verdict);
        else
            measure_rounded(call, name, given, runs, verdict);
    }
}

/* The first place of the row's largest value; -1 if it holds NaN. */
static int64_t top_choice(const tl_tensor *x, int64_t first, int64_t length) {
    int64_t choice = 0;
    double best = -INFINITY;
    for (int64_t i = 0; i < length; i++) {
        const double value = tl_read_real(x, first + i);
        if (isnan(value)) return -1;
        if (value > best) choice = i;
        best = fmax(best, value);
    }
    return choice;
}

/* Integers are taken to be choices already. */
static double top1_agreement(const tl_tensor *given, const tl_tensor *original) {
    const bool are_choices = tl_is_exact(original->dtype) || original->rank == 0;
    const int64_t length = are_choices ? 1 : original->shape[original->rank - 1];
    int64_t rows = 0, agreeing = 0;
    for (int64_t first = 0, count = tl_tensor_elements(original); first < count; first += length) {
        const int64_t choice = top_choice(given, first, length);
        agreeing += are_choices ? tl_read_real(given, first) == tl_read_real(original, first)
                                : choice >= 0 && choice == top_choice(original, first, length);
        rows++;
    }
    return rows ? (double)agreeing / (double)rows : 1;
}

/* A limit that nothing is held to must not pass for one that was met. */
static void refuse_limit(const char *figure, const char *why, tl_verdict *verdict) {
    if (isfinite(tl_suite_case_tolerance(verdict->spec, figure, INFINITY)))
        tl_verdict_wrong(verdict, "it has a tolerance for %s, but %s", figure, why);
}

static void measure_language(const tl_tensor_list *inputs, const tl_tensor *given,
                             const tl_tensor *original, const char *name, tl_verdict *verdict) {
    tl_tokens tokens;
    tl_language_figures found = {0};
    const bool is_language_model = tl_find_tokens(inputs, original, &tokens);
    if (is_language_model)
        verdict->out_of_memory |= !tl_compare_logits(tokens, given, original, &found);
    if (!is_language_model || isnan(found.original_perplexity)) {
        const char *why =
            is_language_model ? "no token follows another" : "it is no language model";
        refuse_limit(TL_FIGURE_PERPLEXITY, why, verdict);
        refuse_limit("perplexity_growth", why, verdict);
    } else {
        const double growth = fdim(found.perplexity / found.original_perplexity, 1);
        tl_verdict_measure(verdict, TL_FIGURE_PERPLEXITY, found.perplexity, INFINITY, name);
        tl_verdict_measure(verdict, "perplexity_growth", growth, INFINITY, name);
    }
    if (!is_language_model) {
        refuse_limit(TL_FIGURE_KL, "it is no language model", verdict);
        return;
    }
    tl_verdict_measure(verdict, TL_FIGURE_KL, found.kl, INFINITY, name);
    tl_verdict_note(verdict, "its KL divergence is %.3g, and its perplexity %.4g against %.4g",
                    found.kl, found.perplexity, found.original_perplexity);
}

void tl_program_measure_against(const tl_program_call *call, const tl_tensor_list *inputs,
                                const tl_tensor_list *outputs, const tl_tensor_list *original,
                                tl_verdict *verdict) {
    bool is_first = true;
    for (size_t i = 0; i < tl_tensor_list_count(original); i++) {
        const char *name = tl_tensor_list_name(original, i);
        if (!is_returned(name)) continue;
        const tl_tensor *wanted = tl_tensor_list_at(original, i);
        const tl_tensor *given = tl_tensor_list_find(outputs, name);
        const tl_errors found =
            compare(given, (tl_yardstick){.truth = wanted}, has_free_signs(call, name), verdict);
        tl_verdict_measure(verdict, TL_FIGURE_AGAINST_ERROR, found.norm, INFINITY, name);
        tl_verdict_measure(verdict, "against_max_error", found.largest, INFINITY, name);
        if (!is_first) continue;
        const double agreement = top1_agreement(given, wanted);
        tl_verdict_measure(verdict, TL_FIGURE_TOP1_AGREEMENT, agreement, INFINITY, name);
        tl_verdict_measure(verdict, "top1_disagreement", 1 - agreement, INFINITY, name);
        tl_verdict_note(
            verdict,
            "against the original, %s has an error of %.3g and a top-1 agreement of %.1f%%", name,
            found.norm, 100 * agreement);
        measure_language(inputs, given, wanted, name, verdict);
        is_first = false;
    }
}
