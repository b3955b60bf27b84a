#include "runners/workloads/graphs/program_judge.h"
#include "engine/base/element.h"
#include "results/records/metrics.h"
#include "runners/case/record.h"
#include <complex.h>
#include <string.h>

/* A case's tensors are row-major. A complex number counts as two real ones. */
static int64_t count_reals(const tl_tensor *x) {
    return tl_tensor_elements(x) * (tl_dtype_is_complex(x->dtype) ? 2 : 1);
}

static double read_real(const tl_tensor *x, int64_t index) {
    const tl_dtype real = tl_dtype_real(x->dtype);
    return tl_element_read(real, (const char *)x->data + index * (int64_t)tl_dtype_size(real));
}

static bool is_exact(tl_dtype dtype) {
    return (dtype >= TL_I8 && dtype <= TL_BOOL) || dtype == TL_F4X2;
}

typedef struct errors {
    double relative, largest;
} errors;

typedef struct tally {
    long double noise, signal;
    double worst, largest;
} tally;

/* `length` elements, `stride` apart. */
typedef struct vector {
    int64_t first, stride, length;
} vector;

static double complex read_element(const tl_tensor *x, vector v, int64_t place) {
    const int64_t index = v.first + place * v.stride;
    return tl_dtype_is_complex(x->dtype)
               ? __builtin_complex(read_real(x, 2 * index), read_real(x, 2 * index + 1))
               : read_real(x, index);
}

/* What is not finite must be the same. */
static void add_pair(tally *sum, double given, double expected) {
    if (isfinite(given) && isfinite(expected)) {
        sum->noise += (long double)(given - expected) * (given - expected);
        sum->signal += (long double)expected * expected;
        sum->worst = fmax(sum->worst, fabs(given - expected));
        sum->largest = fmax(sum->largest, fabs(expected));
    } else if (given != expected && !(isnan(given) && isnan(expected))) {
        sum->noise = INFINITY;
        sum->worst = INFINITY;
    }
}

/* Against the norm and the largest size of what was expected. */
static errors errors_of(const tally *sum) {
    if (sum->worst == 0) return (errors){0};
    return (errors){(double)sqrtl(sum->noise / sum->signal), sum->worst / sum->largest};
}

static errors compare_as_is(const tl_tensor *given, const tl_tensor *expected) {
    tally sum = {0};
    for (int64_t i = 0, count = count_reals(expected); i < count; i++)
        add_pair(&sum, read_real(given, i), read_real(expected, i));
    return errors_of(&sum);
}

/* With the sign, or complex phase, that brings the two closest. */
static void add_vector(tally *sum, const tl_tensor *given, const tl_tensor *expected, vector v) {
    double complex overlap = 0;
    for (int64_t i = 0; i < v.length; i++)
        overlap += read_element(given, v, i) * conj(read_element(expected, v, i));
    const double complex phase = isnormal(cabs(overlap)) ? overlap / cabs(overlap) : 1;
    for (int64_t i = 0; i < v.length; i++) {
        const double complex a = read_element(given, v, i), b = read_element(expected, v, i);
        const double complex turned = phase == 1 ? b : b * phase;
        add_pair(sum, creal(a), creal(turned));
        add_pair(sum, cimag(a), cimag(turned));
    }
}

/* The vectors with free signs lie along whichever dimension fits best. A tensor of rank 1 may hold
 * one element of each. */
static errors compare_up_to_signs(const tl_tensor *given, const tl_tensor *expected) {
    const int64_t count = tl_tensor_elements(expected);
    errors best = compare_as_is(given, expected);
    for (int dim = 0; dim == 0 || dim < expected->rank; dim++) {
        vector v = {.stride = 1, .length = 1};
        if (expected->rank > 1) v = (vector){0, expected->strides[dim], expected->shape[dim]};
        tally sum = {0};
        for (; v.first < count; v.first++)
            if (v.length == 1 || v.first / v.stride % v.length == 0)
                add_vector(&sum, given, expected, v);
        if (errors_of(&sum).relative < best.relative) best = errors_of(&sum);
    }
    return best;
}

static errors compare(const tl_tensor *given, const tl_tensor *expected, bool signs_are_free) {
    return signs_are_free ? compare_up_to_signs(given, expected) : compare_as_is(given, expected);
}

static bool has_free_signs(const tl_program_call *call, const char *name) {
    for (size_t i = 0; i < call->output_count; i++)
        if (call->outline.has_free_signs[i] && !strcmp(tl_model_output_name(call->model, i), name))
            return true;
    return false;
}

static double share_that_differs(const tl_tensor *given, const tl_tensor *expected) {
    const size_t width = tl_dtype_size(expected->dtype),
                 count = (size_t)tl_tensor_elements(expected);
    size_t different = 0;
    for (size_t i = 0; i < count; i++)
        different +=
            memcmp((char *)given->data + i * width, (char *)expected->data + i * width, width) != 0;
    return count ? (double)different / (double)count : 0;
}

static double usual_limit(tl_dtype dtype) {
    switch (tl_dtype_real(dtype)) {
    case TL_F64: return 1e-10;
    case TL_F32: return 1e-4;
    case TL_F16: return 1e-2;
    default: return 5e-2;
    }
}

void tl_program_measure(const tl_program_call *call, const tl_tensor_list *outputs,
                        const tl_tensor_list *expected, tl_verdict *verdict) {
    const double limit = usual_limit(call->outline.narrowest);
    for (size_t i = 0; i < tl_tensor_list_count(expected); i++) {
        const char *name = tl_tensor_list_name(expected, i);
        const tl_tensor *wanted = tl_tensor_list_at(expected, i);
        const tl_tensor *given = tl_tensor_list_find(outputs, name);
        if (is_exact(wanted->dtype)) {
            tl_verdict_measure(verdict, "mismatches", share_that_differs(given, wanted), 0, name);
            continue;
        }
        const bool is_free = has_free_signs(call, name);
        if (is_free)
            tl_verdict_note(
                verdict,
                "%s comes from eigenvectors, so it is judged up to the sign of each vector", name);
        const errors found = compare(given, wanted, is_free);
        tl_verdict_measure(verdict, TL_FIGURE_RELATIVE_ERROR, found.relative, limit, name);
        tl_verdict_measure(verdict, "max_error", found.largest, 10 * limit, name);
    }
}

/* The first place of the row's largest value; -1 if it holds NaN. */
static int64_t top_choice(const tl_tensor *x, int64_t first, int64_t length) {
    int64_t choice = 0;
    double best = -INFINITY;
    for (int64_t i = 0; i < length; i++) {
        const double value = read_real(x, first + i);
        if (isnan(value)) return -1;
        if (value > best) choice = i;
        best = fmax(best, value);
    }
    return choice;
}

/* Integers are taken to be choices already. */
static double top1_agreement(const tl_tensor *given, const tl_tensor *original) {
    const bool are_choices = is_exact(original->dtype) || original->rank == 0;
    const int64_t length = are_choices ? 1 : original->shape[original->rank - 1];
    int64_t rows = 0, agreeing = 0;
    for (int64_t first = 0, count = tl_tensor_elements(original); first < count; first += length) {
        const int64_t choice = top_choice(given, first, length);
        agreeing += are_choices ? read_real(given, first) == read_real(original, first)
                                : choice >= 0 && choice == top_choice(original, first, length);
        rows++;
    }
    return rows ? (double)agreeing / (double)rows : 1;
}

void tl_program_measure_against(const tl_program_call *call, const tl_tensor_list *outputs,
                                const tl_tensor_list *original, tl_verdict *verdict) {
    bool is_first = true;
    for (size_t i = 0; i < tl_tensor_list_count(original); i++) {
        const char *name = tl_tensor_list_name(original, i);
        if (strncmp(name, "out.", 4) != 0) continue;
        const tl_tensor *wanted = tl_tensor_list_at(original, i);
        const tl_tensor *given = tl_tensor_list_find(outputs, name);
        const errors found = compare(given, wanted, has_free_signs(call, name));
        tl_verdict_measure(verdict, TL_FIGURE_AGAINST_ERROR, found.relative, INFINITY, name);
        tl_verdict_measure(verdict, "against_max_error", found.largest, INFINITY, name);
        if (!is_first) continue;
        const double agreement = top1_agreement(given, wanted);
        tl_verdict_measure(verdict, TL_FIGURE_TOP1_AGREEMENT, agreement, INFINITY, name);
        tl_verdict_measure(verdict, "top1_disagreement", 1 - agreement, INFINITY, name);
        tl_verdict_note(
            verdict,
            "against the original, %s has an error of %.3g and a top-1 agreement of %.1f%%", name,
            found.relative, 100 * agreement);
        is_first = false;
    }
}
