/* The C dialect of our kernels: what CUDA, HIP without headers and OpenCL C 1.2 have in common.
 * It is described in docs/internals/gpu-kernels.md. */
#ifndef TL_DIALECT_H
#define TL_DIALECT_H

typedef signed char i8;
typedef unsigned char u8;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef long i64;
typedef unsigned long u64;

#define TL_ALIGNED(bytes) __attribute__((aligned(bytes)))
#define TL_UNROLL _Pragma("unroll")
#define TL_UNROLL_8 _Pragma("unroll 8")
#define TL_ROLLED _Pragma("unroll 1")

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#include "dialect_opencl.h"
#elif defined(__HIP__)
#include "dialect_hip.h"
#else
#include "dialect_cuda.h"
#endif

/* Every kernel's parameters begin with TL_PREDICATE, and its body with `if (TL_SKIPPED) return`. */
#define TL_PREDICATE TL_GLOBAL const i32 *predicate, i64 predicate_at
#define TL_SKIPPED (predicate && predicate[predicate_at] == 0)

/* `real` is double in a unit built with TL_REAL_BITS=64, otherwise float. */
#if TL_REAL_BITS == 64
typedef double real;
#define TL_FOR_REAL(name) name##_f64
#else
typedef float real;
#define TL_FOR_REAL(name) name##_f32
#endif

#define tl_fma TL_FOR_REAL(tl_fma)
#define tl_sqrt TL_FOR_REAL(tl_sqrt)
#define tl_abs TL_FOR_REAL(tl_abs)
#define tl_max TL_FOR_REAL(tl_max)
#define tl_rsqrt_estimate TL_FOR_REAL(tl_rsqrt_estimate)

#endif
