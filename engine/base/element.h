/* One element of any real dtype as a double, straight from the formats' definitions. It serves the
 * reference kernels and the judges, and shares nothing with the tuned ones. */
#ifndef TL_REFERENCE_ELEMENT_H
#define TL_REFERENCE_ELEMENT_H

#include <math.h>
#include <trueline/tensor.h>

/* The size that a binary float's exponent and fraction bits stand for, if it is finite. */
static inline double tl_small_float_value(int code, int fraction_bits, int bias) {
    const int exponent = code >> fraction_bits, fraction = code & ((1 << fraction_bits) - 1);
    return exponent == 0 ? ldexp(fraction, 1 - bias - fraction_bits)
                         : ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
}

/* The code nearest to a finite size, ties to even, as if the exponent had no upper end. */
static inline int64_t tl_small_float_code(double size, int fraction_bits, int bias) {
    const int exponent = size < ldexp(1, 1 - bias) ? 1 - bias : ilogb(size);
    return ((int64_t)(exponent + bias - 1) << fraction_bits) +
           (int64_t)nearbyint(ldexp(size, fraction_bits - exponent));
}

/* Formats laid out as IEEE 754's are. */
static inline double tl_ieee_value(int code, int bits, int fraction_bits) {
    const int sign = 1 << (bits - 1), infinity = sign - (1 << fraction_bits), rest = code % sign;
    const double size = rest > infinity    ? NAN
                        : rest == infinity ? INFINITY
                                           : tl_small_float_value(rest, fraction_bits,
                                                                  infinity >> (fraction_bits + 1));
    return code & sign ? -size : size;
}

static inline int tl_ieee_code(double x, int bits, int fraction_bits) {
    const int sign = 1 << (bits - 1), infinity = sign - (1 << fraction_bits);
    if (isnan(x)) return infinity | 1 << (fraction_bits - 1);
    const int64_t code =
        isinf(x) ? infinity
                 : tl_small_float_code(fabs(x), fraction_bits, infinity >> (fraction_bits + 1));
    return (signbit(x) ? sign : 0) | (int)(code < infinity ? code : infinity);
}

static inline double tl_float8_value(tl_dtype dtype, int code) {
    const double sign = code & 0x80 ? -1 : 1;
    const int rest = code & 0x7F;
    switch (dtype) {
    case TL_F8_E4M3: return rest == 0x7F ? NAN : sign * tl_small_float_value(rest, 3, 7);
    case TL_F8_E5M2: return tl_ieee_value(code, 8, 2);
    case TL_F8_E4M3FNUZ: return code == 0x80 ? NAN : sign * tl_small_float_value(rest, 3, 8);
    case TL_F8_E5M2FNUZ: return code == 0x80 ? NAN : sign * tl_small_float_value(rest, 2, 16);
    case TL_F8_E8M0: return code == 0xFF ? NAN : ldexp(1, code - 127);
    default: return NAN;
    }
}

/* NaN for a dtype whose element is not one real number. */
static inline double tl_element_read(tl_dtype dtype, const void *at) {
    switch (dtype) {
    case TL_F32: return *(const float *)at;
    case TL_F64: return *(const double *)at;
    case TL_F16: return tl_ieee_value(*(const uint16_t *)at, 16, 10);
    case TL_BF16: return tl_ieee_value(*(const uint16_t *)at, 16, 7);
    case TL_I8: return *(const int8_t *)at;
    case TL_I16: return *(const int16_t *)at;
    case TL_I32: return *(const int32_t *)at;
    case TL_I64: return (double)*(const int64_t *)at;
    case TL_U8: return *(const uint8_t *)at;
    case TL_U16: return *(const uint16_t *)at;
    case TL_U32: return *(const uint32_t *)at;
    case TL_U64: return (double)*(const uint64_t *)at;
    case TL_BOOL: return *(const uint8_t *)at != 0;
    default: return tl_float8_value(dtype, *(const uint8_t *)at);
    }
}

/* Rounds once to f64, f32, f16 or bf16. */
static inline void tl_element_write(tl_dtype dtype, void *at, double x) {
    if (dtype == TL_F64)
        *(double *)at = x;
    else if (dtype == TL_F32)
        *(float *)at = (float)x;
    else
        *(uint16_t *)at = (uint16_t)tl_ieee_code(x, 16, dtype == TL_F16 ? 10 : 7);
}

/* The address of a host tensor's element `index`, counted in row-major order. */
static inline void *tl_element_address(const tl_tensor *tensor, int64_t index) {
    return (char *)tensor->data + tensor->offset +
           tl_tensor_batch_offset(tensor, tensor->rank, index) *
               (int64_t)tl_dtype_size(tensor->dtype);
}

#endif
