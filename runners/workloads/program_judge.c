#include "runners/workloads/program_judge.h"
#include "engine/backends/reference/element.h"
#include "runners/measure/subject.h"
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

/* Against the norm and the largest size of `expected`. What is not finite must be the same. */
static errors compare(const tl_tensor *given, const tl_tensor *expected) {
    long double noise = 0, signal = 0;
    double worst = 0, largest = 0;
    for (int64_t i = 0, count = count_reals(expected); i < count; i++) {
        const double a = read_real(given, i), b = read_real(expected, i);
        if (isfinite(a) && isfinite(b)) {
            noise += (long double)(a - b) * (a - b);
            signal += (long double)b * b;
            worst = fmax(worst, fabs(a - b));
            largest = fmax(largest, fabs(b));
        } else if (a != b && !(isnan(a) && isnan(b))) {
            return (errors){INFINITY, INFINITY};
        }
    }
    return worst == 0 ? (errors){0} : (errors){(double)sqrtl(noise / signal), worst / largest};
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

void tl_program_measure(const tl_tensor_list *outputs, const tl_tensor_list *expected,
                        tl_dtype narrowest, tl_verdict *verdict) {
    const double limit = usual_limit(narrowest);
    for (size_t i = 0; i < tl_tensor_list_count(expected); i++) {
        const char *name = tl_tensor_list_name(expected, i);
        const tl_tensor *wanted = tl_tensor_list_at(expected, i);
        const tl_tensor *given = tl_tensor_list_find(outputs, name);
        if (is_exact(wanted->dtype)) {
            tl_verdict_measure(verdict, "mismatches", share_that_differs(given, wanted), 0, name);
            continue;
        }
        const errors found = compare(given, wanted);
        tl_verdict_measure(verdict, "relative_error", found.relative, limit, name);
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

void tl_program_measure_against(const tl_tensor_list *outputs, const tl_tensor_list *original,
                                tl_verdict *verdict) {
    bool is_first = true;
    for (size_t i = 0; i < tl_tensor_list_count(original); i++) {
        const char *name = tl_tensor_list_name(original, i);
        if (strncmp(name, "out.", 4) != 0) continue;
        const tl_tensor *wanted = tl_tensor_list_at(original, i);
        const tl_tensor *given = tl_tensor_list_find(outputs, name);
        const errors found = compare(given, wanted);
        tl_verdict_measure(verdict, "against_error", found.relative, INFINITY, name);
        tl_verdict_measure(verdict, "against_max_error", found.largest, INFINITY, name);
        if (!is_first) continue;
        const double agreement = top1_agreement(given, wanted);
        tl_verdict_measure(verdict, "top1_agreement", agreement, INFINITY, name);
        tl_verdict_measure(verdict, "top1_disagreement", 1 - agreement, INFINITY, name);
        tl_verdict_note(
            verdict,
            "against the original, %s has an error of %.3g and a top-1 agreement of %.1f%%", name,
            found.relative, 100 * agreement);
        is_first = false;
    }
}
