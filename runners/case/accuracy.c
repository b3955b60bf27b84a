#include "runners/case/accuracy.h"
#include "engine/base/element.h"
#include <assert.h>
#include <float.h>
#include <stdio.h>
#include <string.h>

/* In 16 bits or fewer, the error comes from rounding results, which all right code does alike. In
 * f32 and f64 it comes from the order of sums and from library functions, which vary far more. */
static const double NARROW_MULTIPLE = 4, WIDE_MULTIPLE = 16;

/* A reference may happen to be exact, so it counts as erring by at least so many epsilons. */
static const double NARROW_FLOOR = 0.5, WIDE_FLOOR = 4;
static const double WORST_FLOOR = 2; /* Times those, since the worst of many is far out. */

static const double ATTAINABLE = 3; /* Times the reference's error; see tl_errors_allowed_beside. */

static const double CHANCE_BIAS = 2; /* Standard errors that unbiased noise shows as a bias. */

bool tl_is_exact(tl_dtype dtype) {
    return (dtype >= TL_I8 && dtype <= TL_BOOL) || dtype == TL_F4X2;
}

int64_t tl_count_reals(const tl_tensor *x) {
    return tl_tensor_elements(x) * (tl_dtype_is_complex(x->dtype) ? 2 : 1);
}

double tl_read_real(const tl_tensor *x, int64_t index) {
    const tl_dtype real = tl_dtype_real(x->dtype);
    const char *first = (const char *)x->data + x->offset;
    return tl_element_read(real, first + index * (int64_t)tl_dtype_size(real));
}

double tl_epsilon(tl_dtype dtype) {
    switch (tl_dtype_real(dtype)) {
    case TL_F64: return DBL_EPSILON;
    case TL_F32: return FLT_EPSILON;
    case TL_F16: return 0x1p-10;
    case TL_BF16: return 0x1p-7;
    case TL_F8_E4M3:
    case TL_F8_E4M3FNUZ: return 0x1p-3;
    default: return 0x1p-2;
    }
}

static bool is_wide(tl_dtype dtype) { return tl_epsilon(dtype) <= FLT_EPSILON; }

static double multiple_for(tl_dtype dtype) {
    return is_wide(dtype) ? WIDE_MULTIPLE : NARROW_MULTIPLE;
}

/* Below this size a dtype loses precision, or hardware flushes its last places to zero. */
static double smallest_precise(tl_dtype dtype) {
    switch (tl_dtype_real(dtype)) {
    case TL_F64: return DBL_MIN / DBL_EPSILON;
    case TL_F16: return 0x1p-14;
    default: return FLT_MIN / tl_epsilon(dtype);
    }
}

int64_t tl_count_finite(const tl_tensor *x) {
    const int64_t count = tl_count_reals(x);
    if (tl_is_exact(x->dtype)) return count;
    int64_t finite = 0;
    for (int64_t i = 0; i < count; i++) finite += isfinite(tl_read_real(x, i)) != 0;
    return finite;
}

double tl_root_mean_square(const tl_tensor *x) {
    const int64_t count = tl_count_reals(x);
    long double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = tl_read_real(x, i);
        if (isfinite(value)) sum += (long double)value * value;
    }
    return count ? (double)sqrtl(sum / (long double)count) : 0;
}

static bool is_same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static bool is_excused(double value, double truth, const tl_tensor *own, int64_t index) {
    if (is_same(value, truth)) return true;
    return own && !isfinite(value) && is_same(value, tl_read_real(own, index));
}

tl_errors tl_errors_of(const tl_tensor *given, tl_yardstick yardstick) {
    const int64_t count = tl_count_reals(given);
    assert(count == tl_count_reals(yardstick.truth));
    const double scale = fmax(tl_root_mean_square(yardstick.truth),
                              fmax(yardstick.least_scale, smallest_precise(given->dtype)));
    tl_errors errors = {.count = count};
    double squares = 0, largest_truth = 1;
    for (int64_t i = 0; i < count; i++) {
        const double value = tl_read_real(given, i), truth = tl_read_real(yardstick.truth, i);
        if (isfinite(truth)) largest_truth = fmax(largest_truth, fabs(truth) / scale);
        if (is_excused(value, truth, yardstick.own, i)) continue;
        const double gap = (value - truth) / scale;
        if (!isfinite(gap))
            return (tl_errors){INFINITY, INFINITY,      INFINITY,
                               INFINITY, .worst_at = i, .count = count};
        const double size = fabs(gap) / fmax(fabs(truth) / scale, 1);
        if (size > errors.worst) {
            errors.worst = size;
            errors.worst_at = i;
        }
        errors.largest = fmax(errors.largest, fabs(gap));
        squares += gap * gap;
        errors.gain += gap * (truth / scale) / (double)count;
        errors.shift += gap / (double)count;
    }
    errors.largest /= largest_truth;
    errors.norm = count ? sqrt(squares / (double)count) : 0;
    errors.bias = fmax(fabs(errors.gain), fabs(errors.shift));
    return errors;
}

tl_errors tl_errors_larger(tl_errors a, tl_errors b) {
    a.worst = fmax(a.worst, b.worst);
    a.largest = fmax(a.largest, b.largest);
    a.norm = fmax(a.norm, b.norm);
    a.bias = fmax(a.bias, b.bias);
    return a;
}

tl_errors tl_errors_as_noise(tl_errors errors) {
    const double squares = errors.norm * errors.norm - errors.bias * errors.bias;
    return (tl_errors){.norm = sqrt(fmax(squares, 0)), .count = errors.count};
}

/* A reference that is not finite where the truth is shows nothing about rounding. */
static double finite_or_zero(double error) { return isfinite(error) ? error : 0; }

tl_errors tl_errors_allowed(tl_errors own, tl_dtype dtype) {
    const double multiple = multiple_for(dtype);
    const double least = tl_epsilon(dtype) * (is_wide(dtype) ? WIDE_FLOOR : NARROW_FLOOR);
    const double norm = finite_or_zero(own.norm);
    /* Errors that share a cause do not average out, so a bias may reach the reference's norm. */
    const double averaged = fmin(CHANCE_BIAS / sqrt(fmax((double)own.count, 1)), 1);
    const double bias = fmax(finite_or_zero(own.bias), norm * fmax(averaged, 1 / multiple));
    return (tl_errors){.worst = multiple * fmax(finite_or_zero(own.worst), WORST_FLOOR * least),
                       .largest = multiple * fmax(finite_or_zero(own.largest), WORST_FLOOR * least),
                       .norm = multiple * fmax(norm, least),
                       .bias = multiple * fmax(bias, least),
                       .count = own.count};
}

static double capped(double allowed, double fixed, double own) {
    return fmin(allowed, fmax(fixed, ATTAINABLE * finite_or_zero(own)));
}

tl_errors tl_errors_allowed_beside(tl_errors own, tl_dtype dtype, tl_errors fixed) {
    const tl_errors allowed = tl_errors_allowed(own, dtype);
    if (is_wide(dtype)) return tl_errors_larger(allowed, fixed);
    return (tl_errors){.worst = capped(allowed.worst, fixed.worst, own.worst),
                       .largest = capped(allowed.largest, fixed.largest, own.largest),
                       .norm = capped(allowed.norm, fixed.norm, own.norm),
                       .bias = capped(allowed.bias, fixed.bias, own.bias)};
}

static bool is_same_element(const tl_tensor *a, const tl_tensor *b, int64_t index) {
    if (a->dtype != b->dtype) return tl_read_real(a, index) == tl_read_real(b, index);
    const int64_t width = (int64_t)tl_dtype_size(a->dtype);
    return memcmp((const char *)tl_tensor_address(a) + index * width,
                  (const char *)tl_tensor_address(b) + index * width, (size_t)width) == 0;
}

double tl_share_of_mismatches(const tl_tensor *given, tl_yardstick yardstick) {
    const int64_t count = tl_tensor_elements(given);
    int64_t mismatches = 0;
    for (int64_t i = 0; i < count; i++)
        mismatches += !is_same_element(given, yardstick.truth, i) &&
                      !(yardstick.own && is_same_element(given, yardstick.own, i));
    return count ? (double)mismatches / (double)count : 0;
}

double tl_mismatches_allowed(tl_yardstick yardstick) {
    if (!yardstick.own) return 0;
    const tl_yardstick truth = {.truth = yardstick.truth};
    return NARROW_MULTIPLE * tl_share_of_mismatches(yardstick.own, truth);
}

void tl_verdict_measure_bias(tl_verdict *verdict, tl_errors errors, double limit,
                             const char *name) {
    char text[64], where[384];
    snprintf(where, sizeof where, "%s is %s", name, tl_describe_bias(errors, text, sizeof text));
    tl_verdict_measure(verdict, "bias_error", errors.bias, limit, where);
}

const char *tl_describe_bias(tl_errors errors, char *text, size_t capacity) {
    const char *direction = errors.gain > 0 ? "large" : "small";
    /* Where the truth has one sign, a wrong factor shows as a shift too. */
    const bool is_shift = fabs(errors.shift) > 2 * fabs(errors.gain);
    if (is_shift) direction = errors.shift > 0 ? "high" : "low";
    snprintf(text, capacity, "%.3g%% too %s throughout", 100 * errors.bias, direction);
    return text;
}
