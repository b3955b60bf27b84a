/* Instruction sets: which there are, and which one this process uses. */
#ifndef TL_CPU_ISA_H
#define TL_CPU_ISA_H

#include <trueline/error.h>

typedef enum tl_isa { TL_ISA_BASELINE, TL_ISA_AVX2, TL_ISA_AVX512, TL_ISA_COUNT } tl_isa;

/* The best that the processor has, capped by TRUELINE_ISA. */
bool tl_isa_choose(tl_isa *isa, tl_error *err);
const char *tl_isa_name(tl_isa isa);

/* Whether this level is AVX-512, and the processor also has that extension of it. */
bool tl_isa_has_vnni(tl_isa isa);
bool tl_isa_has_bf16(tl_isa isa);

/* Declares the copies of `name` that tl_cpu_variants compiles, and lists them by tl_isa. */
#if defined(__x86_64__) && !defined(TL_SIMD_PORTABLE)
#define TL_ISA_HAS_X86_LEVELS 1
#define TL_ISA_DECLARE(type, name) extern const type name##_baseline, name##_avx2, name##_avx512
#define TL_ISA_TABLE(name)                                                                         \
    { &name##_baseline, &name##_avx2, &name##_avx512 }
#else
#define TL_ISA_HAS_X86_LEVELS 0
#define TL_ISA_DECLARE(type, name) extern const type name##_baseline
#define TL_ISA_TABLE(name)                                                                         \
    { &name##_baseline }
#endif

#endif
