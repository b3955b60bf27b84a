#include "engine/tests/tensor/tensor_rig.h"
#include <stdio.h>

#define HOSTS "reference cpu"

DEVICE_TEST(scatter, the_last_value_stays_or_all_are_added, HOSTS) {
    tl_tensor *x = tensor_of(TL_I64, "2,3", (double[]){1, 2, 3, 4, 5, 6});
    tl_tensor *index = tensor_of(TL_I64, "1,4", (double[]){2, 0, 2, 2});
    tl_tensor *values = tensor_of(TL_I64, "1,4", (double[]){10, 20, 30, 40});
    for (layout how = 0; how < LAYOUTS; how++) {
        expect_values(run_op(rig, "scatter", "dim=1", TENSORS(x, index, values), how).at[0],
                      (double[]){20, 2, 40, 4, 5, 6}, 6, "put");
        expect_values(
            run_op(rig, "scatter", "dim=-1@add=true", TENSORS(x, index, values), how).at[0],
            (double[]){21, 2, 83, 4, 5, 6}, 6, "added");
    }
}

DEVICE_TEST(scatter, any_layout_gives_what_a_plain_loop_does, HOSTS) {
    static const tl_dtype dtypes[] = {TL_I8, TL_BF16, TL_F32, TL_F64};
    enum { SIDE = 4, COUNT = SIDE * SIDE * SIDE };
    tl_random random = {5};
    for (uint64_t trial = 0; trial < 48; trial++) {
        const int dim = (int)(trial % 3), pitch = 1 << 2 * (2 - dim);
        const tl_dtype dtype = dtypes[trial % TL_COUNT(dtypes)];
        tl_tensor *x = tensor_random(dtype, "4,4,4", tl_random_next(&random) % LAYOUTS, trial);
        tl_tensor *values =
            tensor_random(dtype, "4,4,4", tl_random_next(&random) % LAYOUTS, ~trial);
        tl_tensor *index = tensor_new(TL_I64, "4,4,4", ROW_MAJOR);
        if (trial % 5 == 0) index->strides[2] = 0; /* Whole rows move, as in index_copy. */
        double wanted[COUNT];
        for (int i = 0; i < COUNT; i++) {
            tensor_set(index, i, (double)(tl_random_next(&random) % SIDE));
            wanted[i] = tensor_get(x, i);
        }
        for (int i = 0; i < COUNT; i++)
            wanted[i + ((int)tensor_get(index, i) - i / pitch % SIDE) * pitch] =
                tensor_get(values, i);
        char attrs[16];
        snprintf(attrs, sizeof attrs, "dim=%d", dim);
        const layout how = tl_random_next(&random) % LAYOUTS;
        expect_values(run_op(rig, "scatter", attrs, TENSORS(x, index, values), how).at[0], wanted,
                      COUNT, attrs);
    }
}

DEVICE_TEST(scatter, an_index_out_of_range_is_reported_and_writes_nothing, HOSTS) {
    tl_tensor *x = tensor_of(TL_F32, "2", (double[]){1, 2});
    tl_tensor *values = tensor_of(TL_F32, "3", (double[]){7, 8, 9});
    tl_tensor *index = tensor_of(TL_I64, "3", (double[]){2, 1, -1});
    const results got = run_op(rig, "scatter", "", TENSORS(x, index, values), ROW_MAJOR);
    expect_values(got.at[TL_GATHER_Y], (double[]){1, 8}, 2, "y");
    expect_values(got.at[TL_GATHER_INFO], (double[]){TL_GATHER_OUT_OF_RANGE}, 1, "info");
}

Test(scatter, operands_that_do_not_fit_are_refused) {
    tl_tensor *x = tensor_new(TL_F32, "2,3", ROW_MAJOR),
              *wide = tensor_new(TL_I64, "2,4", ROW_MAJOR);
    tl_tensor *index = tensor_new(TL_I64, "2,3", ROW_MAJOR);
    expect_refusal("scatter", "", TENSORS(x, wide, x), "cannot index along");
    expect_refusal("scatter", "dim=1", TENSORS(x, wide, x), "cannot be put into");
    expect_refusal("scatter", "add=true", TENSORS(x, index, x), "f64 or i64");
}
