/* The rule for numerical error. The truth is computed in f64. The reference, computed in the
 * case's own dtype, shows what error that dtype brings, and a result may err by a small multiple of
 * that. See docs/reference/check.md#the-rule. */
#ifndef TL_CASE_ACCURACY_H
#define TL_CASE_ACCURACY_H

#include <trueline/workload.h>

/* How far a tensor is from the truth. Each is relative, and infinite if the two are not finite in
 * the same places. */
typedef struct tl_errors {
    double worst;   /* Of one element, against its size or, if larger, the root mean square. */
    double largest; /* Of one element, against the truth's largest. */
    double norm;
    double bias; /* The larger of the two below, without its sign. */

    double gain;  /* By how much it is too large throughout. */
    double shift; /* By how much it is too high throughout, against the root mean square. */
    int64_t worst_at, count; /* In real numbers, of which a complex element has two. */
} tl_errors;

/* All tensors are dense, on the host, and laid out alike. */
typedef struct tl_yardstick {
    const tl_tensor *truth;
    const tl_tensor *own; /* The reference's result in the case's dtype, or NULL. */
    double least_scale;   /* Errors are taken against this where the truth is smaller. */
} tl_yardstick;

/* Tells whether a dtype's values are choices or counts, which are not rounded. */
bool tl_is_exact(tl_dtype dtype);

/* These count and read a dense tensor's real numbers, in the order of its memory. */
int64_t tl_count_reals(const tl_tensor *x);
double tl_read_real(const tl_tensor *x, int64_t index);

int64_t tl_count_finite(const tl_tensor *x);
double tl_root_mean_square(const tl_tensor *x); /* What is not finite counts as zero. */

/* Returns the distance from 1 to the next number of a dtype that is rounded. */
double tl_epsilon(tl_dtype dtype);

/* Measures `given`. It may overflow wherever the reference does in the same dtype. */
tl_errors tl_errors_of(const tl_tensor *given, tl_yardstick yardstick);

/* Returns the larger of each error. */
tl_errors tl_errors_larger(tl_errors a, tl_errors b);

/* Returns what is left of the errors without their bias. It stands for the reference's own where
 * nothing shows those, and then limits only the bias. */
tl_errors tl_errors_as_noise(tl_errors errors);

/* Returns the limits for a result in `dtype`, given the reference's own errors. */
tl_errors tl_errors_allowed(tl_errors own, tl_dtype dtype);

/* The same where the reference accumulates in f64, or is not at hand, and so hides much of the
 * error of f32 and f64. There the workload's `fixed` limits are the least. In narrower dtypes they
 * are the most, unless the reference's own error comes so near that a right result would fail. */
tl_errors tl_errors_allowed_beside(tl_errors own, tl_dtype dtype, tl_errors fixed);

/* For exact dtypes: returns the share of elements that equal neither the truth's nor the
 * reference's, and the limit to that. */
double tl_share_of_mismatches(const tl_tensor *given, tl_yardstick yardstick);
double tl_mismatches_allowed(tl_yardstick yardstick);

/* Stores `bias_error` for the tensor `name`. */
void tl_verdict_measure_bias(tl_verdict *verdict, tl_errors errors, double limit, const char *name);

/* Writes "3.1% too large throughout" or the like, and returns `text`. */
const char *tl_describe_bias(tl_errors errors, char *text, size_t capacity);

#endif
