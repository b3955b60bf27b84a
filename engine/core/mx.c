/* The MX formats by name, and the tensors that hold them. */
#include "engine/formulas/mx.h"
#include "engine/base/typed.h"
#include <inttypes.h>

static const tl_mx_info formats[TL_MX_FORMAT_COUNT] = {
    [TL_MXFP4] = {"mxfp4", 4, 16, 1, 2, 6},
    [TL_MXFP6_E2M3] = {"mxfp6_e2m3", 6, 24, 3, 2, 7.5},
    [TL_MXFP6_E3M2] = {"mxfp6_e3m2", 6, 24, 2, 4, 28},
    [TL_MXFP8_E4M3] = {"mxfp8_e4m3", 8, 32, 3, 8, 448},
    [TL_MXFP8_E5M2] = {"mxfp8_e5m2", 8, 32, 2, 15, 57344},
    [TL_MXINT8] = {"mxint8", 8, 32, 6, 0, 127.0 / 64}};

static const char *const rules[TL_MX_RULE_COUNT] = {"floor", "ceil", "rceil", "even"};

const tl_mx_info *tl_mx_format_info(tl_mx_format format) {
    return (unsigned)format < TL_MX_FORMAT_COUNT ? &formats[format] : NULL;
}

const char *tl_mx_rule_name(tl_mx_rule rule) {
    return (unsigned)rule < TL_MX_RULE_COUNT ? rules[rule] : NULL;
}

bool tl_mx_format_from_name(const char *name, tl_mx_format *format) {
    for (int i = 0; i < TL_MX_FORMAT_COUNT; i++) {
        if (!tl_same_name(name, formats[i].name)) continue;
        *format = (tl_mx_format)i;
        return true;
    }
    return false;
}

bool tl_mx_rule_from_name(const char *name, tl_mx_rule *rule) {
    for (int i = 0; i < TL_MX_RULE_COUNT; i++) {
        if (!tl_same_name(name, rules[i])) continue;
        *rule = (tl_mx_rule)i;
        return true;
    }
    return false;
}

int tl_mx_code_at(tl_mx_format format, const uint8_t *block, int index) {
    return (int)tl_mx_code(format, block, index);
}

float tl_mx_element_value(tl_mx_format format, int code) {
    return tl_mx_element(format, (u32)code);
}

float tl_mx_scale_value(uint8_t scale) { return tl_mx_scale(scale); }

static bool check_format(tl_mx_format format, tl_error *err) {
    return tl_mx_format_info(format) || tl_fail(err, TL_E_INPUT, "see <trueline/mx.h>",
                                                "no MX format has the number %d", format);
}

bool tl_mx_describe(const tl_tensor *x, tl_mx_format format, tl_tensor *blocks, tl_tensor *scales,
                    tl_error *err) {
    if (!check_format(format, err)) return false;
    const int rank = x->rank;
    if (rank < 1 || rank >= TL_MAX_RANK)
        return tl_fail(err, TL_E_INPUT, "reshape it", "an MX tensor has 1 to %d dimensions, not %d",
                       TL_MAX_RANK - 1, rank);
    int64_t shape[TL_MAX_RANK];
    memcpy(shape, x->shape, (size_t)rank * sizeof *shape);
    shape[rank - 1] = tl_mx_block_count(shape[rank - 1]);
    shape[rank] = formats[format].block_bytes;
    return tl_tensor_init(blocks, TL_U8, rank + 1, shape, err) &&
           tl_tensor_init(scales, TL_U8, rank, shape, err);
}

bool tl_mx_check(const tl_tensor *blocks, const tl_tensor *scales, tl_mx_format format,
                 int64_t cols, tl_error *err) {
    if (!check_format(format, err)) return false;
    const tl_mx_info *info = &formats[format];
    const int rank = scales->rank;
    char text[2][128];
    if (blocks->dtype != TL_U8 || (scales->dtype != TL_U8 && scales->dtype != TL_F8_E8M0) ||
        rank < 1 || blocks->rank != rank + 1 || blocks->shape[rank] != info->block_bytes ||
        memcmp(blocks->shape, scales->shape, (size_t)rank * sizeof *scales->shape) != 0)
        return tl_fail(err, TL_E_INPUT, "check the format, and that the two belong together",
                       "%s takes blocks u8[...,N,%d] and scales u8[...,N], not %s and %s",
                       info->name, info->block_bytes,
                       tl_tensor_format(blocks, text[0], sizeof text[0]),
                       tl_tensor_format(scales, text[1], sizeof text[1]));
    const int64_t count = scales->shape[rank - 1];
    if (count > INT64_MAX / TL_MX_BLOCK || cols < 0 || (cols && tl_mx_block_count(cols) != count))
        return tl_fail(err, TL_E_INPUT, "give the length that the rows had before quantizing",
                       "rows of %" PRId64 " blocks of 32 cannot have %" PRId64 " elements", count,
                       cols);
    return true;
}
