/* What the tests of the general tensor operations share. Their tensors live until the test ends. */
#ifndef TL_TESTS_TENSOR_RIG_H
#define TL_TESTS_TENSOR_RIG_H

#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/tests/device_rig.h"

#define TUNED CPU_LEVELS " " CPU_PORTABLE
#define EVERYWHERE "reference " TUNED

#define TENSORS(...) ((tl_tensor *[]){__VA_ARGS__, NULL})

typedef enum layout { ROW_MAJOR, COLUMN_MAJOR, GAPS_AND_REVERSED, LAYOUTS } layout;

typedef struct results {
    tl_tensor *at[TL_POINTWISE_MAX_OUTPUTS];
    size_t count;
} results;

/* `shape` is text such as "4,3". Every byte starts as 0x55. */
tl_tensor *tensor_new(tl_dtype dtype, const char *shape, layout how);
tl_tensor *tensor_of(tl_dtype dtype, const char *shape, const double *values);
tl_tensor *tensor_random(tl_dtype dtype, const char *shape, layout how,
                         uint64_t seed);                                      /* Near 0. */
tl_tensor *tensor_any_bits(tl_dtype dtype, const char *shape, uint64_t seed); /* Extremes too. */

static inline double tensor_get(const tl_tensor *tensor, int64_t index) {
    return tl_element_read(tensor->dtype, tl_element_address(tensor, index));
}
void tensor_set(const tl_tensor *tensor, int64_t index, double x);

/* Describes an operation and gives it new outputs. `attrs` is "name=value", separated by @. */
tl_op *op_new(const char *name, const char *attrs, tl_tensor *const *inputs, layout how,
              tl_error *err);
results run_op(const device_rig *rig, const char *name, const char *attrs, tl_tensor *const *inputs,
               layout how);

void expect_values(const tl_tensor *got, const double *wanted, int64_t count, const char *what);

/* Integers must be equal. Floats may differ by `ulps` in the last place of max(|wanted|, floor). */
double expect_close(const tl_tensor *got, const tl_tensor *wanted, double ulps, double floor,
                    const char *what);
double expect_like_reference(const device_rig *rig, const char *name, const char *attrs,
                             tl_tensor *const *inputs, layout how, double ulps, double floor);
void expect_refusal(const char *name, const char *attrs, tl_tensor *const *inputs,
                    const char *words);

#endif
