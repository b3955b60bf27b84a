/* probe_dot on x86. Its instructions are written out, since a level is compiled without them. */
#ifndef TL_CPU_PROBES_DOTS_H
#define TL_CPU_PROBES_DOTS_H

#include "engine/backends/cpu/simd/real.h"
#include "variant.h"

#if TL_REAL_BITS == 32 && defined(__AVX2__) && !defined(TL_SIMD_PORTABLE)

#ifdef __AVX512F__
#define VNNI "vpdpbusd"
#else
#define VNNI "%{vex%} vpdpbusd"
#endif

typedef uint32_t words __attribute__((vector_size(sizeof(vec))));

enum { DOT_CHAINS = TL_SIMD_REGISTERS * 3 / 4, DOT_TILE = DOT_CHAINS * LANES };
enum { BF16_ONES = 0x3f803f80, BYTE_ONES = 0x01010101 };

TL_INLINE words add_products(probe_unit unit, words sum, words ones) {
    words pairs;
    switch (unit) {
    case PROBE_BF16_PAIRS: __asm__ volatile("vdpbf16ps %1, %1, %0" : "+v"(sum) : "v"(ones)); break;
    case PROBE_VNNI: __asm__ volatile(VNNI " %1, %1, %0" : "+v"(sum) : "v"(ones)); break;
    case PROBE_BYTE_PAIRS:
        __asm__ volatile("vpmaddubsw %1, %1, %0" : "=v"(pairs) : "v"(ones));
        __asm__ volatile("vpaddw %1, %0, %0" : "+v"(sum) : "v"(pairs));
        break;
    }
    return sum;
}

TL_INLINE vec value_of(probe_unit unit, words sum) {
    if (unit == PROBE_BF16_PAIRS) return (vec)sum;
    if (unit == PROBE_BYTE_PAIRS) sum = (sum & 0xffff) + (sum >> 16);
    return __builtin_convertvector(sum, vec);
}

TL_INLINE void dot_tile(probe_unit unit, float tile[DOT_TILE], int64_t steps) {
    const words ones = (words){0} + (uint32_t)(unit == PROBE_BF16_PAIRS ? BF16_ONES : BYTE_ONES);
    words sums[DOT_CHAINS] = {0};
    for (int64_t left = unit == PROBE_BF16_PAIRS ? 2 * steps : steps; left > 0; left--) {
        TL_UNROLL
        for (int k = 0; k < DOT_CHAINS; k++) sums[k] = add_products(unit, sums[k], ones);
    }
    TL_UNROLL
    for (int k = 0; k < DOT_CHAINS; k++) vec_store(tile + k * LANES, value_of(unit, sums[k]));
}

static void repeat_dots(float *y, const float *x, int64_t count, int64_t steps, probe_unit unit) {
    for (int64_t first = 0; first < count; first += DOT_TILE) {
        float tile[DOT_TILE];
        switch (unit) {
        case PROBE_BF16_PAIRS: dot_tile(PROBE_BF16_PAIRS, tile, steps); break;
        case PROBE_VNNI: dot_tile(PROBE_VNNI, tile, steps); break;
        default: dot_tile(PROBE_BYTE_PAIRS, tile, steps); break;
        }
        const int64_t length = count - first < DOT_TILE ? count - first : DOT_TILE;
#pragma omp simd
        for (int64_t i = 0; i < length; i++) y[first + i] = x[first + i] + tile[i];
    }
}

#define DOT_LOOP repeat_dots
#else
#define DOT_LOOP NULL
#endif

#endif
