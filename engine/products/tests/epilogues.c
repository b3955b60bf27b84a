/* linear with narrow x, and with `then` and `combine`. */
#include "engine/base/element.h"
#include "rig.h"

static const storage plain[3] = {BY_ROWS, BY_ROWS, BY_ROWS};

/* The same shape with other whole numbers. */
static void renew(tl_tensor *tensor, tl_dtype dtype, tl_random *random) {
    free(tensor->data);
    const tl_tensor old = *tensor;
    *tensor = new_tensor(dtype, old.rank, old.shape, draw_layout(random));
    fill_whole(tensor, random);
}

static void add_other(operands *o, const char *combine, tl_random *random) {
    const tl_tensor *y = &o->output;
    o->combine = combine;
    o->inputs[o->count] = new_tensor(y->dtype, y->rank, y->shape, draw_layout(random));
    fill_whole(&o->inputs[o->count++], random);
}

/* The sums are -2, 0.5 and 3. The functions' values are from tables of erf, tanh and exp. */
RIG_TEST(linear, functions_have_their_known_values,
         device_rig_list("reference " OUR_DEVICES, true)) {
    static const struct {
        const char *then;
        double values[3];
    } known[] = {{"relu", {0, 0.5, 3}},
                 {"gelu", {-0.0455002639, 0.3457312306, 2.9959503059}},
                 {"gelu_tanh", {-0.0454023059, 0.3457140098, 2.9963626079}},
                 {"silu", {-0.2384058440, 0.3112296656, 2.8577223805}}};
    for (size_t i = 0; i < 2 * TL_COUNT(known); i++) {
        operands o = new_linear("f32", 1, 3, 1, true, plain, &(tl_random){0});
        add_other(&o, i % 2 ? "add" : "multiply", &(tl_random){0});
        o.then = known[i / 2].then;
        *(float *)o.inputs[0].data = 2;
        memcpy(o.inputs[1].data, (float[]){-1.5f, 0, 1}, 3 * sizeof(float));
        memcpy(o.inputs[2].data, (float[]){1, 0.5f, 1}, 3 * sizeof(float));
        for (int j = 0; j < 3; j++) *(float *)tl_element_address(&o.inputs[3], j) = -0.5f;
        for (const char *const *kernel = kernels_of(rig); *kernel; kernel++) {
            MUST(run_product(rig, &o, *kernel, &err));
            for (int j = 0; j < 3; j++) {
                const double value = known[i / 2].values[j];
                cr_assert_float_eq(((float *)o.output.data)[j], i % 2 ? value - 0.5 : value * -0.5,
                                   5e-7, "%s %s %s", rig->name, *kernel, o.then);
            }
        }
        free_operands(&o);
    }
}

RIG_TEST(linear, narrow_x_and_epilogues_give_the_reference, device_rig_list(OUR_DEVICES, true)) {
    static const tl_dtype dtypes[] = {TL_BF16, TL_F32, TL_F16};
    static const char *const weights[] = {"bf16", "f32", "bf16", "mxfp4", "f16"};
    int served = 0;
    for (int trial = 0; trial < 150; trial++) {
        tl_random random = tl_random_for(10, trial);
        const storage layouts[] = {BY_ROWS, draw_layout(&random), BY_ROWS};
        const int64_t m = draw_size(&random, 40), n = draw_size(&random, trial % 7 ? 110 : 400);
        const bool has_bias = tl_random_below(&random, 2);
        operands o = new_linear(weights[trial % 5], m, n, draw_size(&random, trial % 4 ? 100 : 600),
                                has_bias, layouts, &random);
        if (m % 2 == 0 && tl_random_below(&random, 2)) {
            const int64_t k = o.inputs[0].shape[1];
            o.inputs[0].rank = o.output.rank = 3;
            memcpy(o.inputs[0].shape, (int64_t[]){2, m / 2, k}, 3 * sizeof m);
            memcpy(o.output.shape, (int64_t[]){2, m / 2, n}, 3 * sizeof m);
        }
        renew(&o.inputs[0], dtypes[trial % 3], &random);
        renew(&o.output, dtypes[trial % 3], &random);
        if (has_bias && trial % 2) renew(&o.inputs[o.count - 1], dtypes[trial % 3], &random);
        if (tl_random_below(&random, 2)) o.then = "relu";
        if (tl_random_below(&random, 3)) add_other(&o, trial % 2 ? "add" : "multiply", &random);
        served += expect_reference(rig, &o, kernel_for_trial(rig, &random));
        free_operands(&o);
    }
    cr_assert_gt(served, 120);
}

DEVICE_TEST(linear, what_a_library_lacks_is_refused, "cpu openblas") {
    for (int i = 0; i < 3; i++) {
        operands o = new_linear("f32", 2, 3, 4, false, plain, &(tl_random){0});
        if (i == 0) o.activations = "mxint8";
        if (i == 1) o.then = "relu";
        if (i == 2) add_other(&o, "add", &(tl_random){0});
        tl_error why;
        cr_assert_not(run_product(rig, &o, "openblas", &why));
        cr_assert(why.code == TL_E_UNSUPPORTED && strstr(why.cause, i ? "'then'" : "quantize"),
                  "%s", why.cause);
        free_operands(&o);
    }
}

DEVICE_TEST(linear, other_must_be_like_y, "reference") {
    operands o = new_linear("f32", 2, 3, 4, false, plain, &(tl_random){0});
    add_other(&o, "add", &(tl_random){0});
    o.inputs[2].shape[0] = 1;
    tl_error why;
    cr_assert_not(run_product(rig, &o, "default", &why));
    cr_assert(strstr(why.cause, "other is f32[1,3], but y is f32[2,3]"), "%s", why.cause);
    free_operands(&o);
}
