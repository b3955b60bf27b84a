#include "engine/solvers/mx_codec.h"
#include "engine/base/element.h"

static int bias_of(const tl_mx_info *info) {
    return (1 << (info->bits - info->fraction_bits - 2)) - 1;
}

static double value_of(tl_mx_format format, int code) {
    if (format == TL_MXINT8) return (code < 128 ? code : code - 256) / 64.0;
    if (format == TL_MXFP8_E4M3) return tl_float8_value(TL_F8_E4M3, code);
    if (format == TL_MXFP8_E5M2) return tl_float8_value(TL_F8_E5M2, code);
    const tl_mx_info *info = tl_mx_format_info(format);
    const int sign = 1 << (info->bits - 1);
    const double size = tl_small_float_value(code % sign, info->fraction_bits, bias_of(info));
    return code & sign ? -size : size;
}

static int code_of(tl_mx_format format, double value) {
    const tl_mx_info *info = tl_mx_format_info(format);
    const double size = fmin(fabs(value), info->max);
    if (format == TL_MXINT8) return (int)nearbyint(copysign(size, value) * 64) & 0xFF;
    return (signbit(value) ? 1 << (info->bits - 1) : 0) |
           (int)tl_small_float_code(size, info->fraction_bits, bias_of(info));
}

/* The exponent of the scale, for a block whose largest magnitude is finite. */
static int exponent_of(const tl_mx_info *info, tl_mx_rule rule, double largest) {
    if (largest == 0) return -127;
    const double power = ldexp(1, ilogb(largest)), step = ldexp(power, -info->fraction_bits);
    int exponent = ilogb(largest) - info->emax;
    if (rule == TL_MX_CEIL) exponent += largest > power;
    if (rule == TL_MX_RCEIL) exponent += largest > ldexp(info->max, exponent);
    if (rule == TL_MX_EVEN) exponent += round(largest / step) * step == 2 * power;
    return exponent < -127 ? -127 : exponent > 127 ? 127 : exponent;
}

enum { NOT_FINITE = TL_MX_SCALE_NAN - 127 };

static int block_exponent(tl_mx_format format, tl_mx_rule rule, const double *values,
                          int64_t count) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) return NOT_FINITE;
        largest = fmax(largest, fabs(values[i]));
    }
    return exponent_of(tl_mx_format_info(format), rule, largest);
}

/* A block's elements in x, or its bytes. */
typedef struct span {
    char *first;
    int64_t step, count;
} span;

static span elements_of(const tl_mx_operands *operands, int64_t index) {
    const tl_tensor *x = operands->x;
    const int64_t row = index / operands->row_blocks;
    const int64_t col = index % operands->row_blocks * TL_MX_BLOCK, left = operands->cols - col;
    return (span){tl_element_address(x, row * operands->cols + col),
                  x->strides[x->rank - 1] * (int64_t)tl_dtype_size(x->dtype),
                  left < TL_MX_BLOCK ? left : TL_MX_BLOCK};
}

static span bytes_of(const tl_tensor *blocks, int64_t index) {
    const int64_t count = blocks->shape[blocks->rank - 1];
    return (span){tl_element_address(blocks, index * count), blocks->strides[blocks->rank - 1],
                  count};
}

static void quantize_block(const tl_mx_operands *operands, int64_t index) {
    const tl_mx_info *info = tl_mx_format_info(operands->format);
    const span elements = elements_of(operands, index), bytes = bytes_of(operands->blocks, index);
    double values[TL_MX_BLOCK] = {0};
    for (int i = 0; i < elements.count; i++)
        values[i] = tl_element_read(operands->x->dtype, elements.first + i * elements.step);
    const int exponent = block_exponent(operands->format, operands->rule, values, elements.count);
    *(uint8_t *)tl_element_address(operands->scales, index) = (uint8_t)(exponent + 127);

    uint8_t packed[TL_MX_BLOCK + 1] = {0};
    for (int i = 0, bit = 0; i < TL_MX_BLOCK && exponent != NOT_FINITE; i++, bit += info->bits) {
        const int placed = code_of(operands->format, ldexp(values[i], -exponent)) << bit % 8;
        packed[bit / 8] |= placed & 0xFF;
        packed[bit / 8 + 1] |= placed >> 8;
    }
    for (int i = 0; i < bytes.count; i++) ((uint8_t *)bytes.first)[i * bytes.step] = packed[i];
}

void tl_solve_mx_quantize(const tl_mx_operands *operands, int64_t first, int64_t end) {
    for (int64_t index = first; index < end; index++) quantize_block(operands, index);
}

void tl_solve_mx_round(tl_mx_format format, tl_mx_rule rule, double *values, int64_t count) {
    for (; count > 0; count -= TL_MX_BLOCK, values += TL_MX_BLOCK) {
        const int64_t size = count < TL_MX_BLOCK ? count : TL_MX_BLOCK;
        const int exponent = block_exponent(format, rule, values, size);
        for (int64_t i = 0; i < size; i++) {
            if (exponent == NOT_FINITE)
                values[i] = NAN;
            else
                values[i] =
                    ldexp(value_of(format, code_of(format, ldexp(values[i], -exponent))), exponent);
        }
    }
}

void tl_reference_mx_block(tl_mx_format format, const tl_tensor *blocks, const tl_tensor *scales,
                           int64_t index, double values[TL_MX_BLOCK]) {
    const int bits = tl_mx_format_info(format)->bits;
    const double scale = tl_float8_value(TL_F8_E8M0, *(uint8_t *)tl_element_address(scales, index));
    const span bytes = bytes_of(blocks, index);
    uint8_t packed[TL_MX_BLOCK + 1] = {0};
    for (int i = 0; i < bytes.count; i++) packed[i] = ((uint8_t *)bytes.first)[i * bytes.step];
    for (int i = 0, bit = 0; i < TL_MX_BLOCK; i++, bit += bits) {
        const int code = ((packed[bit / 8] | packed[bit / 8 + 1] << 8) >> bit % 8) % (1 << bits);
        const double value = value_of(format, code) * scale;
        values[i] = isnan(value) ? NAN : value;
    }
}

void tl_solve_mx_dequantize(const tl_mx_operands *operands, int64_t first, int64_t end) {
    for (int64_t index = first; index < end; index++) {
        const span elements = elements_of(operands, index);
        double values[TL_MX_BLOCK];
        tl_reference_mx_block(operands->format, operands->blocks, operands->scales, index, values);
        for (int i = 0; i < elements.count; i++)
            tl_element_write(operands->x->dtype, elements.first + i * elements.step, values[i]);
    }
}
