/* Every tuned MX kernel gives the reference's bits. test_mx_oracles.py checks the reference. */
#include "engine/checks/mx.h"
#include "engine/tests/mx/mx_rig.h"
#include <fenv.h>
#include <string.h>

static const tl_dtype dtypes[] = {TL_F32, TL_BF16, TL_F16};

static void check_family(const device_rig *rig, mx_problem p, const char *family) {
    MUST(tl_mx_generate(&p.x, family, p.format, 1 + p.rule, &err));
    mx_check_quantize(rig, &p);
    mx_check_dequantize(rig, &p);
    mx_free(&p);
}

DEVICE_TEST(mx, every_format_and_rule_on_hard_inputs, MX_TUNED) {
    for (int format = 0; format < TL_MX_FORMAT_COUNT; format++) {
        for (int rule = 0; rule < TL_MX_RULE_COUNT; rule++) {
            const int64_t shape[] = {1, 65, 256}, few[] = {1, 17, 128};
            check_family(rig, mx_new(format, rule, TL_F32, shape, MX_ROW_MAJOR), "boundaries");
            for (size_t i = 0; i < TL_COUNT(dtypes); i++)
                check_family(rig, mx_new(format, rule, dtypes[i], few, MX_ROW_MAJOR), "extremes");
        }
    }
}

/* A block's elements lie up to 36 binades below its largest, on ties and one bit to either side. */
DEVICE_TEST(mx, ties_at_every_depth, CPU_LEVELS) {
    enum { ROWS = 3 * 36 * 16, COLS = 32 };
    for (int format = 0; format < TL_MX_FORMAT_COUNT; format++) {
        mx_problem p = mx_new(format, format % TL_MX_RULE_COUNT, TL_F32, (int64_t[]){1, ROWS, COLS},
                              MX_ROW_MAJOR);
        uint32_t *bits = tl_tensor_address(&p.x);
        for (uint32_t at = 0; at < ROWS * COLS; at++) {
            const uint32_t row = at / COLS, col = at % COLS, nudge = row % 3 - 1;
            const uint32_t size = (130 - row / 3 % 36) << 23 | (col + row) % 32 << 18;
            bits[at] = col == row / 108 ? 130u << 23 : (size + (nudge << row / 108)) | at / 5 << 31;
        }
        mx_check_quantize(rig, &p);
        mx_free(&p);
    }
}

DEVICE_TEST(mx, every_code_with_every_scale, MX_TUNED) {
    for (int format = 0; format < TL_MX_FORMAT_COUNT; format++) {
        const int bits = tl_mx_format_info(format)->bits;
        const int64_t cols = bits == 4 ? 32 : 1 << bits, shape[] = {1, 256, cols};
        for (size_t i = 0; i < TL_COUNT(dtypes); i++) {
            mx_problem p = mx_new(format, TL_MX_FLOOR, dtypes[i], shape, MX_ROW_MAJOR);
            uint8_t *blocks = tl_tensor_address(&p.blocks), *scales = tl_tensor_address(&p.scales);
            for (int64_t at = 0; at < 256 * cols; at++) {
                const int64_t code = (at + at / cols) % (1 << bits), placed = code << at * bits % 8;
                blocks[at * bits / 8] |= (uint8_t)placed;
                blocks[at * bits / 8 + 1] |= (uint8_t)(placed >> 8);
                scales[at / TL_MX_BLOCK] = (uint8_t)(at / cols);
            }
            mx_check_dequantize(rig, &p);
            mx_free(&p);
        }
    }
}

DEVICE_TEST(mx, any_shape_and_strides, MX_TUNED) {
    static const int64_t shapes[][3] = {{1, 1, 1},  {2, 3, 31}, {3, 2, 33},
                                        {2, 9, 64}, {70, 1, 5}, {1, 1, 2085},
                                        {0, 3, 32}, {2, 3, 0},  {1, 17, 32}};
    for (size_t i = 0, turn = 0; i < TL_COUNT(shapes); i++) {
        for (int layout = 0; layout < MX_LAYOUTS; layout++) {
            for (int k = 0; k < 3; k++, turn++) {
                mx_problem p = mx_new(turn % TL_MX_FORMAT_COUNT, i % TL_MX_RULE_COUNT,
                                      dtypes[(k + i) % 3], shapes[i], layout);
                mx_fill_random_bytes(&p.x,
                                     turn); /* What lies between the elements must not count. */
                check_family(rig, p, "outliers");
            }
        }
    }
}

DEVICE_TEST(mx, an_input_may_repeat_its_elements, MX_TUNED) {
    mx_problem p = mx_new(TL_MXFP6_E3M2, TL_MX_EVEN, TL_F32, (int64_t[]){3, 2, 64}, MX_ROW_MAJOR);
    MUST(tl_mx_generate(&p.x, "normal", p.format, 1, &err));
    p.x.strides[0] = 0;
    mx_check_quantize(rig, &p);
    mx_free(&p);
}

CPU_TEST(mx_shares_blocks_among_threads) {
    tl_device_set_threads(rig->device, 3);
    check_family(rig, mx_new(TL_MXFP4, TL_MX_RCEIL, TL_F32, (int64_t[]){1, 103, 992}, MX_ROW_MAJOR),
                 "normal");
    check_family(rig, mx_new(TL_MXINT8, TL_MX_CEIL, TL_F16, (int64_t[]){1, 103, 999}, MX_ROW_MAJOR),
                 "normal");
}

static void expect_twice(const tl_tensor *whole, const tl_tensor *half) {
    const size_t bytes = (size_t)tl_tensor_span(half);
    for (size_t k = 0; k < 2; k++)
        cr_expect(memcmp((char *)whole->data + whole->offset + k * bytes,
                         (char *)half->data + half->offset, bytes) == 0);
}

/* For a tensor this large, results are stored past the caches. For its halves they are not. */
DEVICE_TEST(mx, a_large_output_equals_its_halves, CPU_LEVELS) {
    for (size_t i = 0; tl_device_is_host(rig->device) && i < 2; i++) {
        const int64_t rows = (13 << 20) / 4096 / (int64_t)tl_dtype_size(dtypes[i]);
        const int64_t shape[] = {2, rows, 4096};
        const tl_mx_format format = i ? TL_MXINT8 : TL_MXFP4;
        mx_problem whole = mx_new(format, TL_MX_FLOOR, dtypes[i], shape, MX_ROW_MAJOR);
        mx_problem half =
            mx_new(format, TL_MX_FLOOR, dtypes[i], (int64_t[]){1, rows, 4096}, MX_ROW_MAJOR);
        mx_fill_random_bytes(&half.blocks, 1);
        memset(tl_tensor_address(&half.scales), 120, (size_t)tl_tensor_span(&half.scales));
        *(uint8_t *)tl_tensor_address(&half.scales) = 3;
        mx_dequantize(rig, &half);
        const tl_tensor *from[] = {&half.blocks, &half.scales},
                        *to[] = {&whole.blocks, &whole.scales};
        for (size_t k = 0; k < 4; k++) {
            const size_t bytes = (size_t)tl_tensor_span(from[k / 2]);
            memcpy((char *)tl_tensor_address(to[k / 2]) + k % 2 * bytes,
                   tl_tensor_address(from[k / 2]), bytes);
        }
        mx_dequantize(rig, &whole);
        expect_twice(&whole.x, &half.x);
        mx_quantize(rig, &half);
        mx_quantize(rig, &whole);
        expect_twice(&whole.blocks, &half.blocks);
        expect_twice(&whole.scales, &half.scales);
        mx_free(&whole);
        mx_free(&half);
    }
}

CPU_TEST(mx_neither_uses_nor_changes_the_rounding_mode) {
    mx_problem p = mx_new(TL_MXFP4, TL_MX_FLOOR, TL_F32, (int64_t[]){1, 1, 32}, MX_ROW_MAJOR);
    memcpy(tl_tensor_address(&p.x), (float[]){4, 2.25f}, 2 * sizeof(float));
    fesetround(FE_UPWARD);
    mx_quantize(rig, &p);
    cr_expect_eq(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    cr_expect_eq(*(uint8_t *)tl_tensor_address(&p.blocks), 0x46); /* 4 and 2. */
    mx_free(&p);
}
