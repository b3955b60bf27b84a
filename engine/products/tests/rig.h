/* Operands in chosen layouts, and products held against the reference back end. */
#ifndef TL_PRODUCTS_TESTS_RIG_H
#define TL_PRODUCTS_TESTS_RIG_H

#include "engine/base/random.h"
#include "engine/tests/device_rig.h"

#define OUR_DEVICES CPU_LEVELS " " CPU_PORTABLE
#define ALL_DEVICES OUR_DEVICES " openblas"

typedef enum storage {
    BY_ROWS,
    BY_COLUMNS,
    PADDED_ROWS,
    PADDED_COLUMNS,
    SCATTERED, /* No stride is 1, and some are negative. */
    STORAGE_COUNT
} storage;

/* With exactly the memory that it spans, which is filled with 0xFF. Free its `data`. */
tl_tensor new_tensor(tl_dtype dtype, int rank, const int64_t *shape, storage how);

/* Small whole numbers, so that every sum is exact in any order; or any numbers in (-1, 1). */
void fill_whole(const tl_tensor *tensor, tl_random *random);
void fill_fractions(const tl_tensor *tensor, tl_random *random);

typedef struct operands {
    const char *op, *format, *precision;
    tl_tensor inputs[5], output;
    size_t count;
    const char *activations, *then, *combine;
} operands;

/* `weight` names a dtype or an MX format. The numbers are such that sums are exact. */
operands new_linear(const char *weight, int64_t m, int64_t n, int64_t k, bool has_bias,
                    const storage x_w_y[3], tl_random *random);
void free_operands(operands *o);

bool plan_product(tl_device *device, operands *o, const char *kernel, tl_plan **plan,
                  tl_error *err);
bool run_product(const device_rig *rig, operands *o, const char *kernel, tl_error *err);

/* Requires the reference's values, and that nothing between them is written. False if the device
 * declines a kernel that was named, or if a peer declines. */
bool expect_reference(const device_rig *rig, operands *o, const char *kernel);

/* Our own candidates on this device, ending with NULL. */
const char *const *kernels_of(const device_rig *rig);
const char *kernel_for_trial(const device_rig *rig, tl_random *random); /* One of those. */

int64_t draw_size(tl_random *random, int64_t most); /* Half are small sizes at the edges. */
storage draw_layout(tl_random *random);

#endif
