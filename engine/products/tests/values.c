/* linear and matmul against mathematics, mx_dequantize and the reference. */
#include "engine/base/element.h"
#include "rig.h"
#include <trueline/mx.h>

static const char *const weights[] = {"f32",        "bf16",       "f16",        "f8_e4m3",
                                      "f8_e5m2",    "mxfp4",      "mxfp6_e2m3", "mxfp6_e3m2",
                                      "mxfp8_e4m3", "mxfp8_e5m2", "mxint8"};
static const storage plain[3] = {BY_ROWS, BY_ROWS, BY_ROWS};

static float *at(const tl_tensor *tensor, int64_t index) {
    return tl_element_address(tensor, index);
}

DEVICE_TEST(linear, a_product_worked_by_hand, "reference " ALL_DEVICES) {
    operands o = new_linear("f32", 2, 2, 3, true, plain, &(tl_random){0});
    memcpy(o.inputs[0].data, (float[]){1, 2, 3, 4, 5, 6}, 6 * sizeof(float));
    memcpy(o.inputs[1].data, (float[]){1, 0, -1, 0.5f, 10, 100}, 6 * sizeof(float));
    memcpy(o.inputs[2].data, (float[]){7, -1}, 2 * sizeof(float));
    MUST(run_product(rig, &o, "default", &err));
    cr_assert_arr_eq(o.output.data, ((float[]){5, 319.5f, 5, 651}), 4 * sizeof(float));
    free_operands(&o);
}

static tl_tensor dequantized(operands *o, int64_t k) {
    device_rig reference = {.name = "reference"};
    device_rig_open(&reference);
    tl_tensor values = new_tensor(TL_F32, 2, (int64_t[]){o->inputs[1].shape[0], k}, BY_ROWS);
    tl_tensor *inputs[] = {&o->inputs[1], &o->inputs[2]}, *output = &values;
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_text(attrs, "format", o->format, &err));
    const tl_op op = {sizeof op, "mx_dequantize", attrs, {inputs, 2}, .outputs = {&output, 1}};
    MUST(device_rig_run(&reference, &op, &err));
    tl_attrs_free(attrs);
    device_rig_close(&reference);
    return values;
}

/* Row j of w has one code, j, at place j % K, so x of ones reads that weight out. */
DEVICE_TEST(linear, every_code_has_its_value_at_extreme_scales, "reference " OUR_DEVICES) {
    enum { K = 2 * TL_MX_BLOCK };
    static const uint8_t scales[] = {0, 1, 127, 140, 253, 254, 255};
    for (tl_mx_format format = 0; format < TL_MX_FORMAT_COUNT; format++) {
        const tl_mx_info *info = tl_mx_format_info(format);
        const int codes = 1 << info->bits, n = codes * (int)TL_COUNT(scales);
        operands o = new_linear(info->name, 1, n, K, false, plain, &(tl_random){0});
        memset(o.inputs[1].data, 0, 2 * (size_t)n * info->block_bytes);
        for (int i = 0; i < K; i++) *at(&o.inputs[0], i) = 1;
        for (int j = 0; j < n; j++) {
            uint8_t *row = (uint8_t *)o.inputs[1].data + 2 * j * info->block_bytes;
            for (int bit = 0, to = j % K * info->bits; bit < info->bits; bit++, to++)
                row[to / 8] |= (uint8_t)((j >> bit & 1) << to % 8);
            ((uint8_t *)o.inputs[2].data)[2 * j + j % K / TL_MX_BLOCK] = scales[j / codes];
        }
        tl_tensor values = dequantized(&o, K);
        for (const char *const *kernel = kernels_of(rig); *kernel; kernel++) {
            MUST(run_product(rig, &o, *kernel, &err));
            for (int j = 0; j < n; j++) {
                const float got = *at(&o.output, j);
                const float want = *at(&values, j * K + j % K);
                if (got != want && !(isnan(got) && isnan(want)))
                    cr_assert_fail("%s %s %s: code %d, scale %d: %a, not %a", rig->name, *kernel,
                                   info->name, j % codes, scales[j / codes], got, want);
            }
        }
        free(values.data);
        free_operands(&o);
    }
}

DEVICE_TEST(linear, every_fp8_weight_has_its_value, OUR_DEVICES) {
    for (int i = 0; i < 2; i++) {
        operands o =
            new_linear(i ? "f8_e5m2" : "f8_e4m3", 1, 256, 33, false, plain, &(tl_random){1});
        memset(o.inputs[1].data, 0, (size_t)256 * 33);
        for (int j = 0; j < 256; j++) ((uint8_t *)o.inputs[1].data)[j * 33 + j % 33] = (uint8_t)j;
        for (int j = 0; j < 33; j++) *at(&o.inputs[0], j) = 1;
        for (const char *const *kernel = kernels_of(rig); *kernel; kernel++)
            cr_assert(expect_reference(rig, &o, *kernel));
        free_operands(&o);
    }
}

DEVICE_TEST(linear, codes_past_k_are_ignored_even_if_nan, "reference " OUR_DEVICES) {
    operands o = new_linear("mxfp8_e4m3", 1, 1, 33, false, plain, &(tl_random){2});
    memset(o.inputs[1].data, 0x7F, 64);
    memset(o.inputs[1].data, 0x38, 33);
    memset(o.inputs[2].data, 127, 2);
    for (int i = 0; i < 33; i++) *at(&o.inputs[0], i) = 1;
    for (const char *const *kernel = kernels_of(rig); *kernel; kernel++) {
        MUST(run_product(rig, &o, *kernel, &err));
        cr_assert_eq(*at(&o.output, 0), 33, "%s %s", rig->name, *kernel);
    }
    free_operands(&o);
}

DEVICE_TEST(linear, activations_keep_all_their_bits, OUR_DEVICES) {
    for (size_t i = 0; i < TL_COUNT(weights); i++) {
        operands o = new_linear(weights[i], 1, 9, 64, false, plain, &(tl_random){i});
        memset(o.inputs[0].data, 0, 64 * sizeof(float));
        *at(&o.inputs[0], 37) = 0x1.234567p0f;
        for (const char *const *kernel = kernels_of(rig); *kernel; kernel++)
            cr_assert(expect_reference(rig, &o, *kernel));
        free_operands(&o);
    }
}

static int trials_on(const device_rig *rig) { return tl_device_is_host(rig->device) ? 264 : 88; }

DEVICE_TEST(linear, any_shape_and_strides_give_the_reference, ALL_DEVICES) {
    int served = 0;
    for (int trial = 0; trial < trials_on(rig); trial++) {
        tl_random random = tl_random_for(6, trial);
        const storage layouts[] = {draw_layout(&random), draw_layout(&random),
                                   draw_layout(&random)};
        const int64_t m = draw_size(&random, 40), n = draw_size(&random, 110);
        operands o =
            new_linear(rig->is_peer ? "f32" : weights[trial % TL_COUNT(weights)], m, n,
                       draw_size(&random, trial % 4 ? 100 : 600), trial % 3 == 0, layouts, &random);
        served += expect_reference(rig, &o, kernel_for_trial(rig, &random));
        free_operands(&o);
    }
    cr_assert_gt(served, trials_on(rig) / 3);
}

/* A row alone, or left over from a group of four, has loops of its own. */
DEVICE_TEST(linear, a_lone_row_gives_the_reference_at_every_depth, "cpu " CPU_PORTABLE) {
    for (int trial = 0; trial < 80; trial++) {
        tl_random random = tl_random_for(9, trial);
        const storage layouts[] = {BY_ROWS, trial % 6 == 1 ? PADDED_ROWS : BY_ROWS, BY_ROWS};
        operands o = new_linear(trial % 2 ? "f32" : "mxfp4", trial % 7 ? 1 : 5,
                                1 + (int64_t)tl_random_below(&random, 70),
                                (trial / 8 + 1) * TL_MX_BLOCK + (trial % 8 > 5 ? 7 : 0),
                                trial % 4 > 1, layouts, &random);
        cr_assert(expect_reference(rig, &o, "vector"));
        free_operands(&o);
    }
}

/* Each of these crosses several blocks, tasks or tiles along one size. The last two are large
 * enough to be prefetched. */
DEVICE_TEST(linear, long_sizes_give_the_reference, "cpu " CPU_PORTABLE) {
    static const int64_t sizes[][3] = {{1601, 3, 9},   {2, 4201, 17},  {9, 1700, 40},
                                       {131, 20, 530}, {9, 1150, 250}, {1100, 5, 260}};
    for (size_t i = 0; i < 2 * TL_COUNT(sizes); i++) {
        const int64_t *size = sizes[i / 2];
        const storage layouts[] = {BY_ROWS, i % 2 ? BY_COLUMNS : BY_ROWS, BY_ROWS};
        operands o = new_linear("f32", size[0], size[1], size[2], true, layouts, &(tl_random){i});
        for (const char *const *kernel = kernels_of(rig); *kernel; kernel++)
            cr_assert(expect_reference(rig, &o, *kernel));
        free_operands(&o);
    }
}

DEVICE_TEST(linear, x_has_any_leading_dimensions, ALL_DEVICES) {
    for (int trial = 0; trial < 12; trial++) {
        tl_random random = tl_random_for(7, trial);
        const int rank = 1 + trial % 4;
        int64_t shape[] = {2, 1, 3, 5};
        operands o = new_linear("f32", 1, 7, 5, true, plain, &random);
        free(o.inputs[0].data);
        free(o.output.data);
        o.inputs[0] = new_tensor(TL_F32, rank, shape + 4 - rank, trial < 8 ? BY_ROWS : PADDED_ROWS);
        shape[3] = 7;
        o.output = new_tensor(TL_F32, rank, shape + 4 - rank, trial < 4 ? BY_ROWS : PADDED_ROWS);
        fill_whole(&o.inputs[0], &random);
        cr_assert(expect_reference(rig, &o, "default"));
        free_operands(&o);
    }
}

static operands new_matmul(tl_dtype dtype, int a_rank, const int64_t *a_shape, int b_rank,
                           const int64_t *b_shape, tl_random *random) {
    operands o = {.op = "matmul", .count = 2};
    o.inputs[0] = new_tensor(dtype, a_rank, a_shape, draw_layout(random));
    o.inputs[1] = new_tensor(dtype, b_rank, b_shape, draw_layout(random));
    tl_tensor *inputs[] = {o.inputs, o.inputs + 1}, c;
    const tl_op op = {sizeof op, "matmul", .inputs = {inputs, 2}};
    MUST(tl_op_def_find("matmul", &err)->describe(&op, &c, &(size_t){0}, &err));
    o.output = new_tensor(dtype, c.rank, c.shape, draw_layout(random));
    fill_whole(inputs[0], random);
    fill_whole(inputs[1], random);
    return o;
}

DEVICE_TEST(matmul, any_batch_and_strides_give_the_reference, ALL_DEVICES) {
    static const tl_dtype dtypes[] = {TL_F32, TL_F64, TL_BF16, TL_F16};
    int served = 0;
    for (int trial = 0; trial < trials_on(rig); trial++) {
        tl_random random = tl_random_for(8, trial);
        const int64_t k = draw_size(&random, trial % 5 ? 70 : 600);
        const int64_t a[] = {1 + (int64_t)tl_random_below(&random, 2), 1, draw_size(&random, 60),
                             k};
        const int64_t b[] = {a[0] == 2 ? 1 : 2, 1 + trial % 3, k, draw_size(&random, 40)};
        const int a_rank = 1 + (int)tl_random_below(&random, 4);
        const int b_rank = 1 + (int)tl_random_below(&random, 4);
        operands o = new_matmul(dtypes[trial % 4], a_rank, a + 4 - a_rank, b_rank,
                                b_rank == 1 ? &k : b + 4 - b_rank, &random);
        served += expect_reference(rig, &o, kernel_for_trial(rig, &random));
        free_operands(&o);
    }
    cr_assert_gt(served, trials_on(rig) / 8);
}

/* a[2, 1, 1, 2] by b[3, 2, 1]: result (i, j) is a's row i times b's column j. */
DEVICE_TEST(matmul, broadcasts_both_ways, "reference " OUR_DEVICES) {
    operands o =
        new_matmul(TL_F32, 4, (int64_t[]){2, 1, 1, 2}, 3, (int64_t[]){3, 2, 1}, &(tl_random){3});
    for (int i = 0; i < 4; i++) *at(&o.inputs[0], i) = (float[]){1, 10, 100, 1000}[i];
    for (int i = 0; i < 6; i++) *at(&o.inputs[1], i) = (float)(i + 1);
    MUST(run_product(rig, &o, "default", &err));
    cr_assert(o.output.rank == 4 && o.output.shape[0] == 2 && o.output.shape[1] == 3);
    for (int i = 0; i < 6; i++)
        cr_assert_eq(*at(&o.output, i), ((float[]){21, 43, 65, 2100, 4300, 6500})[i]);
    free_operands(&o);
}

/* Summed in bf16, ones would stop at 256; rounded after each block, they would lose the 3. */
DEVICE_TEST(matmul, bf16_is_rounded_once, "reference " OUR_DEVICES) {
    operands o =
        new_matmul(TL_BF16, 2, (int64_t[]){1, 2051}, 2, (int64_t[]){2051, 1}, &(tl_random){4});
    for (int i = 0; i < 2051; i++) {
        tl_element_write(TL_BF16, at(&o.inputs[0], i), 1);
        tl_element_write(TL_BF16, at(&o.inputs[1], i), i < 1027 ? 1 : -1);
    }
    for (const char *const *kernel = kernels_of(rig); *kernel; kernel++) {
        tl_error why;
        if (!run_product(rig, &o, *kernel, &why) && strcmp(*kernel, "vector") == 0) continue;
        cr_assert_eq(tl_element_read(TL_BF16, at(&o.output, 0)), 3, "%s %s", rig->name, *kernel);
    }
    free_operands(&o);
}

static void expect_same_bits(const device_rig *rig, operands *o, const char *kernel, int threads) {
    operands shared = *o;
    shared.output = new_tensor(TL_F32, 2, o->output.shape, BY_ROWS);
    tl_device_set_threads(rig->device, 1);
    MUST(run_product(rig, o, kernel, &err));
    tl_device_set_threads(rig->device, threads);
    MUST(run_product(rig, &shared, kernel, &err));
    cr_assert_arr_eq(o->output.data, shared.output.data, (size_t)tl_tensor_span(&o->output),
                     "%s, %ld rows", kernel, (long)o->output.shape[0]);
    free(shared.output.data);
}

RIG_TEST(cpu, threads_change_no_bit, device_rig_list("cpu", true)) {
    static const int64_t sizes[][3] = {
        {1, 700, 600}, {21, 300, 300}, {150, 70, 600}, {1, 1001, 96}, {385, 7, 300}};
    for (size_t i = 0; i < 3 * TL_COUNT(sizes); i++) {
        const int64_t *size = sizes[i / 3];
        const bool is_mx = i % 3 == 2;
        const storage layouts[] = {BY_ROWS, i % 3 == 1 ? BY_COLUMNS : BY_ROWS, BY_ROWS};
        tl_random random = {i};
        operands o =
            new_linear(is_mx ? "mxfp4" : "f32", size[0], size[1], size[2], true, layouts, &random);
        fill_fractions(&o.inputs[0], &random);
        fill_fractions(&o.inputs[o.count - 1], &random);
        if (!is_mx) fill_fractions(&o.inputs[1], &random);
        if (is_mx) o.activations = "mxint8";
        if (i % 2) o.then = "gelu";
        for (const char *const *kernel = kernels_of(rig); *kernel; kernel++)
            expect_same_bits(rig, &o, *kernel, i % 2 ? 3 : 5);
        free_operands(&o);
    }
}

static void expect_refusal(const device_rig *rig, operands o, const char *words) {
    tl_error why;
    cr_assert_not(run_product(rig, &o, "default", &why), "%s", words);
    cr_assert(why.code == TL_E_INPUT && strstr(why.cause, words), "%s", why.cause);
}

DEVICE_TEST(linear, operands_that_do_not_fit_are_refused, "reference") {
    operands good = new_linear("mxfp4", 2, 3, 40, true, plain, &(tl_random){5}), o = good;
    o.inputs[0].shape[1] = 32;
    expect_refusal(rig, o, "mxfp4 blocks must be u8[n,1,16], not u8[3,2,16]");
    o = good, o.format = "mxint8";
    expect_refusal(rig, o, "mxint8 blocks must be u8[n,2,32]");
    o = good, o.inputs[2].shape[0] = 2;
    expect_refusal(rig, o, "the scales are");
    o = good, o.inputs[3].shape[0] = 2;
    expect_refusal(rig, o, "the bias must be f32[3]");
    o = good, o.count = 2;
    expect_refusal(rig, o, "takes 3 or 4 inputs");
    o.format = "none";
    expect_refusal(rig, o, "dtype cannot be u8");
    o.op = "matmul", o.format = NULL, o.inputs[1] = o.inputs[0];
    expect_refusal(rig, o, "cannot multiply f32[2,40] by f32[2,40]");
    free_operands(&good);
}
