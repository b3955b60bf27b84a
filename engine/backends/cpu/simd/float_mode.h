/* The calling thread's floating-point mode. Both named modes round to nearest and trap nothing. */
#ifndef TL_CPU_SIMD_FLOAT_MODE_H
#define TL_CPU_SIMD_FLOAT_MODE_H

#include <stdint.h>

#if defined(__x86_64__)
typedef uint32_t float_mode;
enum { FLOAT_MODE_IEEE = 0x1f80, FLOAT_MODE_FLUSH_SUBNORMALS = 0x9fc0 };

static inline float_mode float_mode_get(void) {
    float_mode mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode) : : "memory");
    return mode;
}

static inline void float_mode_set(float_mode mode) {
    __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory");
}

#elif defined(__aarch64__)
typedef uint64_t float_mode;
enum { FLOAT_MODE_IEEE = 0, FLOAT_MODE_FLUSH_SUBNORMALS = 1 << 24 };

static inline float_mode float_mode_get(void) {
    float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
    return mode;
}

static inline void float_mode_set(float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else /* Flushing is only ever for speed, so elsewhere the mode is left alone. */
typedef int float_mode;
enum { FLOAT_MODE_IEEE, FLOAT_MODE_FLUSH_SUBNORMALS };

static inline float_mode float_mode_get(void) { return FLOAT_MODE_IEEE; }
static inline void float_mode_set(float_mode mode) { (void)mode; }
#endif

#endif
