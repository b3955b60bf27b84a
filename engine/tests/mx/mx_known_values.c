/* Values that follow from the specification, most of which some other tool once got wrong. */
#include "engine/tests/mx/mx_rig.h"
#include <float.h>
#include <math.h>
#include <string.h>

typedef struct known {
    tl_mx_format format;
    tl_mx_rule rule;
    float given; /* The first element of a block of zeros. */
    int scale, code;
    float back;
} known;

static const known values[] = {
    {TL_MXFP8_E4M3, TL_MX_FLOOR, 0x1p-120f, 0, 0x70, 0x1p-120f}, /* ao#4725 */
    {TL_MXFP8_E4M3, TL_MX_RCEIL, 0x1p-120f, 0, 0x70, 0x1p-120f},
    {TL_MXFP8_E4M3, TL_MX_FLOOR, 0x1p-136f, 0, 0x01, 0x1p-136f},
    {TL_MXFP8_E4M3, TL_MX_FLOOR, 480, 127, 0x7E, 448}, /* onnx#7784 */
    {TL_MXFP8_E4M3, TL_MX_RCEIL, 480, 128, 0x77, 480},
    {TL_MXFP8_E4M3, TL_MX_RCEIL, 0x1.cp18f, 137, 0x7E, 0x1.cp18f},
    {TL_MXFP8_E4M3, TL_MX_RCEIL, 0x1.c00002p18f, 138, 0x76, 0x1.cp18f},
    {TL_MXFP8_E4M3, TL_MX_FLOOR, INFINITY, 255, 0, NAN},
    {TL_MXFP8_E5M2, TL_MX_RCEIL, -INFINITY, 255, 0, NAN},
    {TL_MXFP8_E5M2, TL_MX_FLOOR, -65535, 127, 0xFB, -57344},
    {TL_MXFP4, TL_MX_FLOOR, NAN, 255, 0, NAN},
    {TL_MXFP4, TL_MX_CEIL, -0.0f, 0, 0x8, -0.0f},
    {TL_MXFP4, TL_MX_EVEN, 7, 128, 0x6, 8},
    {TL_MXFP4, TL_MX_EVEN, 0x1.bffffep2f, 127, 0x7, 6},
    {TL_MXFP4, TL_MX_FLOOR, FLT_MAX, 252, 0x7, 0x1.8p127f},
    {TL_MXFP4, TL_MX_CEIL, FLT_MAX, 253, 0x6, INFINITY},
    {TL_MXINT8, TL_MX_FLOOR, -1.999f, 127, 0x81, -127.0f / 64},
    {TL_MXINT8, TL_MX_RCEIL, -1.999f, 128, 0xC0, -2},
    {TL_MXINT8, TL_MX_CEIL, FLT_MAX, 254, 0x7F, 0x1.fcp127f},
    {TL_MXINT8, TL_MX_CEIL, 0x1p-127f, 0, 0x40, 0x1p-127f},
    {TL_MXINT8, TL_MX_CEIL, 0x1.8p-127f, 1, 0x30, 0x1.8p-127f}};

static bool same(float a, float b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

DEVICE_TEST(mx, known_values, MX_DEVICES) {
    for (const known *k = values; k < values + TL_COUNT(values); k++) {
        mx_problem p = mx_new(k->format, k->rule, TL_F32, (int64_t[]){1, 1, 32}, MX_ROW_MAJOR);
        float *x = tl_tensor_address(&p.x);
        x[0] = k->given;
        mx_quantize(rig, &p);
        x[0] = x[31] = 99;
        mx_dequantize(rig, &p);
        const int scale = *(uint8_t *)tl_tensor_address(&p.scales);
        const int code = tl_mx_code_at(k->format, tl_tensor_address(&p.blocks), 0);
        cr_expect(scale == k->scale && code == k->code && same(x[0], k->back) &&
                      same(x[31], scale == 255 ? NAN : 0),
                  "%s, row %td: scale %d, code %#x, back %a", rig->name, k - values, scale, code,
                  x[0]);
        mx_free(&p);
    }
}

DEVICE_TEST(mx, scale_bytes_at_the_ends, MX_DEVICES) { /* TransformerEngine#3262 */
    static const uint8_t bytes[] = {0, 134, 255};
    static const float expected[] = {0x1p-127f, 128, NAN};
    mx_problem p = mx_new(TL_MXFP4, TL_MX_FLOOR, TL_F32, (int64_t[]){1, 3, 1}, MX_ROW_MAJOR);
    memset(tl_tensor_address(&p.blocks), 0x22, 3 * 16); /* Ones. */
    memcpy(tl_tensor_address(&p.scales), bytes, sizeof bytes);
    p.scales.dtype = TL_F8_E8M0;
    mx_dequantize(rig, &p);
    for (size_t i = 0; i < TL_COUNT(bytes); i++) {
        cr_expect(same(((float *)tl_tensor_address(&p.x))[i], expected[i]));
        cr_expect(same(tl_mx_scale_value(bytes[i]), expected[i]));
    }
    mx_free(&p);
}

DEVICE_TEST(mx, thirty_three_ones_come_back, MX_DEVICES) { /* torchtitan#1703 */
    for (int format = 0; format < TL_MX_FORMAT_COUNT; format++) {
        mx_problem p = mx_new(format, TL_MX_FLOOR, TL_F32, (int64_t[]){1, 1, 33}, MX_ROW_MAJOR);
        float *x = tl_tensor_address(&p.x);
        for (int i = 0; i < 33; i++) x[i] = 1;
        mx_quantize(rig, &p);
        cr_expect_eq(p.scales.shape[2], 2);
        memset(x, 0, 33 * sizeof *x);
        mx_dequantize(rig, &p);
        for (int i = 0; i < 34; i++) cr_expect_eq(x[i], i < 33);
        mx_free(&p);
    }
}

Test(mx, codes_are_packed_from_the_least_significant_bit) {
    static const uint8_t block[32] = {0x81, 0x30, 0x10};
    for (int i = 0; i < 4; i++) cr_expect_eq(tl_mx_code_at(TL_MXFP6_E2M3, block, i), i + 1);
    cr_expect_eq(tl_mx_code_at(TL_MXFP4, block, 0), 1);
    cr_expect_eq(tl_mx_code_at(TL_MXFP4, block, 1), 8);
    cr_expect_eq(tl_mx_element_value(TL_MXFP4, 0xF), -6);
    cr_expect_eq(tl_mx_element_value(TL_MXINT8, 0x80), -2);
}

static void expect_refusal(const char *name, tl_operands inputs, int64_t cols, const char *words) {
    tl_attrs *attrs = tl_attrs_new();
    tl_error why;
    tl_tensor outputs[2];
    size_t count;
    cr_assert(tl_attrs_set_int(attrs, "cols", cols, &why));
    const tl_op op = {sizeof op, name, attrs, .inputs = inputs};
    cr_assert_not(tl_op_def_find(name, &why)->describe(&op, outputs, &count, &why));
    cr_expect(why.code == TL_E_INPUT && strstr(why.cause, words) && why.remedy[0], "%s", why.cause);
    tl_attrs_free(attrs);
}

Test(mx, refuses_operands_that_do_not_fit) {
    mx_problem p = mx_new(TL_MXFP4, TL_MX_FLOOR, TL_F64, (int64_t[]){1, 2, 40}, MX_ROW_MAJOR);
    const tl_operands plain = {(tl_tensor *[]){&p.x}, 1};
    const tl_operands packed = {(tl_tensor *[]){&p.blocks, &p.scales}, 2};
    expect_refusal("mx_quantize", plain, 0, "cannot be f64");
    expect_refusal("mx_dequantize", packed, 32, "2 blocks of 32 cannot have 32");
    expect_refusal("mx_dequantize", packed, 65, "2 blocks of 32 cannot have 65");
    p.x.dtype = TL_F32, p.x.rank = 0, p.blocks.shape[3] = 24;
    expect_refusal("mx_quantize", plain, 0, "dimensions, not 0");
    expect_refusal("mx_dequantize", packed, 40, "not u8[1,2,2,24]");
    mx_free(&p);
}
