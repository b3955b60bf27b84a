/* The files of this folder hold arithmetic that the CPU and the GPUs share. A GPU kernel includes
 * them after dialect.h; for host code this file gives the same names. */
#if !defined(TL_FORMULAS_HOST_H) && !defined(TL_DIALECT_H)
#define TL_FORMULAS_HOST_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef int8_t i8;
typedef uint8_t u8;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;

#define TL_FUNCTION static inline
#define TL_GLOBAL

TL_FUNCTION u32 tl_bits_of_f32(float x) {
    u32 bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

TL_FUNCTION float tl_f32_of_bits(u32 bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

#endif
