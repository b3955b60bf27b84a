/* Inputs for the MX codecs, and the measures of their results. */
#ifndef TL_CHECKS_MX_H
#define TL_CHECKS_MX_H

#include <trueline/mx.h>

#define TL_MX_FAMILIES "normal uniform outliers boundaries extremes zeros"

bool tl_mx_is_family(const char *name);

/* Fills a host tensor of f32, bf16 or f16. `format` places the values of `boundaries`. */
bool tl_mx_generate(const tl_tensor *x, const char *family, tl_mx_format format, uint64_t seed,
                    tl_error *err);

/* Over the elements that are finite in both tensors. */
typedef struct tl_mx_errors {
    double sqnr_db; /* Signal over noise, in power. Infinite if there is no noise. */
    double worst;   /* The largest absolute error. */
} tl_mx_errors;

/* These take row-major host tensors of one shape and dtype. */
tl_mx_errors tl_mx_measure(const tl_tensor *original, const tl_tensor *decoded);

/* Counts the elements whose bits differ, NaNs being alike, and gives the first one's index. */
int64_t tl_mx_count_differences(const tl_tensor *a, const tl_tensor *b, int64_t *first);

#endif
