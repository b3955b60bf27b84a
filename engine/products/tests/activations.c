/* linear with x quantized inside the call. */
#include "engine/base/element.h"
#include "rig.h"
#include <trueline/mx.h>

static const storage plain[3] = {BY_ROWS, BY_ROWS, BY_ROWS};

static float *at(const tl_tensor *tensor, int64_t index) {
    return tl_element_address(tensor, index);
}

/* The largest is 5, so the scale is 4 for MXINT8, with steps of 1/16, and 1 for MXFP4. Ties go to
 * the even code. The 33rd number has a block, and so a scale, of its own. */
RIG_TEST(activations, are_rounded_as_worked_by_hand,
         device_rig_list("reference " OUR_DEVICES, true)) {
    static const float x[] = {5, -1.3f, 0.09375f, 0.03f, 0.011f};
    static const struct {
        const char *format;
        float rounded[5];
    } known[] = {{"mxint8", {5, -1.3125f, 0.125f, 0, 90 * 0x1p-13f}},
                 {"mxfp4", {4, -1.5f, 0, 0, 6 * 0x1p-9f}}};
    static const int places[] = {0, 1, 14, 31, 32};
    for (size_t i = 0; i < TL_COUNT(known); i++) {
        operands o = new_linear("mxfp4", 1, 5, 33, false, plain, &(tl_random){0});
        o.activations = known[i].format;
        memset(o.inputs[0].data, 0, 33 * sizeof(float));
        memset(o.inputs[1].data, 0, (size_t)5 * 32);
        memset(o.inputs[2].data, 127, (size_t)5 * 2);
        for (int j = 0; j < 5; j++) {
            *at(&o.inputs[0], places[j]) = x[j];
            ((uint8_t *)o.inputs[1].data)[32 * j + places[j] / 2] = places[j] % 2 ? 0x20 : 0x02;
        }
        for (const char *const *kernel = kernels_of(rig); *kernel; kernel++) {
            MUST(run_product(rig, &o, *kernel, &err));
            for (int j = 0; j < 5; j++)
                cr_assert_eq(*at(&o.output, j), known[i].rounded[j], "%s %s %s: %d is %a",
                             rig->name, *kernel, o.activations, j, *at(&o.output, j));
        }
        free_operands(&o);
    }
}

/* Numbers that every format rounds, and small enough for sums to stay exact. */
static void fill_to_round(const tl_tensor *x, tl_random *random) {
    for (int64_t i = 0, count = tl_tensor_elements(x); i < count; i++) {
        const double size = (0.5 + tl_random_unit(random)) * (i / 40 % 2 ? 1 : 2);
        *at(x, i) = (float)(tl_random_below(random, 2) ? size : -size);
    }
}

RIG_TEST(activations, any_format_shape_and_strides_give_the_reference,
         device_rig_list(OUR_DEVICES, true)) {
    static const char *const weights[] = {"f32", "bf16", "f8_e4m3", "mxfp4", "mxfp6_e2m3"};
    int served = 0;
    for (int trial = 0; trial < 90; trial++) {
        tl_random random = tl_random_for(11, trial);
        const storage layouts[] = {draw_layout(&random), draw_layout(&random),
                                   draw_layout(&random)};
        const int64_t m = draw_size(&random, 30), n = draw_size(&random, 80);
        operands o = new_linear(weights[trial % 5], m, n, draw_size(&random, trial % 4 ? 100 : 600),
                                trial % 4 == 1, layouts, &random);
        o.activations = tl_mx_format_info(trial % TL_MX_FORMAT_COUNT)->name;
        fill_to_round(&o.inputs[0], &random);
        served += expect_reference(rig, &o, kernel_for_trial(rig, &random));
        free_operands(&o);
    }
    cr_assert_gt(served, 70);
}

/* Whether `integer` is to serve on this device. */
static bool has_integers(const device_rig *rig) {
    const char *isa = tl_attrs_text(tl_device_describe(rig->device)->properties, "isa");
    return strncmp(isa, "avx", 3) == 0;
}

RIG_TEST(activations, integer_kernels_give_the_reference, device_rig_list(CPU_LEVELS, true)) {
    for (int trial = 0; trial < 60; trial++) {
        tl_random random = tl_random_for(12, trial);
        const storage layouts[] = {draw_layout(&random), BY_ROWS, draw_layout(&random)};
        const int64_t m = trial == 7 ? 150 : 1 + trial % 3 * trial % 17,
                      n = draw_size(&random, 100);
        operands o = new_linear("mxfp4", m, n, draw_size(&random, trial % 4 ? 1200 : 200),
                                trial % 2, layouts, &random);
        o.activations = "mxint8";
        if (trial % 5 == 0) o.then = "relu";
        fill_to_round(&o.inputs[0], &random);
        cr_assert_eq(expect_reference(rig, &o, "integer"),
                     has_integers(rig) || o.inputs[0].shape[1] == 0);
        free_operands(&o);
    }
}

/* Sums of 16 bits are at their largest here. The first row of w is all 6, and the second all -6. */
RIG_TEST(activations, the_largest_codes_do_not_overflow, device_rig_list(CPU_LEVELS, true)) {
    operands o = new_linear("mxfp4", 2, 2, 32, false, plain, &(tl_random){0});
    o.activations = "mxint8";
    for (int i = 0; i < 64; i++) *at(&o.inputs[0], i) = i < 32 ? 127 : -127;
    memset(o.inputs[1].data, 0x77, 16);
    memset((char *)o.inputs[1].data + 16, 0xFF, 16);
    memset(o.inputs[2].data, 127, 2);
    MUST(run_product(rig, &o, "default", &err));
    cr_assert_arr_eq(o.output.data, ((float[]){24384, -24384, -24384, 24384}), 4 * sizeof(float));
    free_operands(&o);
}

/* Each row of x has one number, and each row of w one weight, so a result is a single term. */
RIG_TEST(activations, extreme_scales_and_nan_give_the_reference,
         device_rig_list(CPU_LEVELS, true)) {
    static const float x[] = {0, 0x1p-133f, 0x1.8p-120f, -3, 0x1.fcp127f, INFINITY, NAN};
    static const uint8_t scales[] = {0, 1, 100, 127, 252, 253, 254, 255};
    const int64_t m = TL_COUNT(x), n = 16 * TL_COUNT(scales);
    operands o = new_linear("mxfp4", m, n, 32, false, plain, &(tl_random){0});
    o.activations = "mxint8";
    memset(o.inputs[0].data, 0, m * 32 * sizeof(float));
    memset(o.inputs[1].data, 0, n * 16);
    for (int64_t i = 0; i < m; i++) *at(&o.inputs[0], 32 * i + 6) = x[i];
    for (int64_t j = 0; j < n; j++) {
        ((uint8_t *)o.inputs[1].data)[16 * j + 3] = (uint8_t)(j % 16);
        ((uint8_t *)o.inputs[2].data)[j] = scales[j / 16];
    }
    cr_assert(expect_reference(rig, &o, "default"));
    operands lone = o; /* One row has loops of its own. */
    lone.inputs[0].shape[0] = lone.output.shape[0] = 1;
    for (int64_t i = 0; i < m; i++) {
        *at(&lone.inputs[0], 6) = x[i];
        cr_assert(expect_reference(rig, &lone, "default"));
    }
    free_operands(&o);
}
