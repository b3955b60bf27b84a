#include "isa.h"

#include <stdlib.h>
#include <strings.h>

static const char *const levels[TL_ISA_COUNT] = {"baseline", "avx2", "avx512"};

#if TL_ISA_HAS_X86_LEVELS
#include <cpuid.h>

static bool has_f16c(void) {
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
}
#endif

/* The compiler's test also asks whether the operating system saves the registers. */
static tl_isa best_supported(void) {
#if TL_ISA_HAS_X86_LEVELS
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !has_f16c())
        return TL_ISA_BASELINE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return TL_ISA_AVX512;
    return TL_ISA_AVX2;
#else
    return TL_ISA_BASELINE;
#endif
}

const char *tl_isa_name(tl_isa isa) {
#if defined(__aarch64__)
    if (isa == TL_ISA_BASELINE) return "neon";
#endif
    return levels[isa];
}

bool tl_isa_has_vnni(tl_isa isa) {
#if TL_ISA_HAS_X86_LEVELS
    return isa == TL_ISA_AVX512 && __builtin_cpu_supports("avx512vnni");
#else
    (void)isa;
    return false;
#endif
}

bool tl_isa_has_bf16(tl_isa isa) {
#if TL_ISA_HAS_X86_LEVELS
    return isa == TL_ISA_AVX512 && __builtin_cpu_supports("avx512bf16");
#else
    (void)isa;
    return false;
#endif
}

bool tl_isa_choose(tl_isa *isa, tl_error *err) {
    *isa = best_supported();
    const char *cap = getenv("TRUELINE_ISA");
    if (!cap || !*cap) return true;
    for (tl_isa level = TL_ISA_BASELINE; level < TL_ISA_COUNT; level++) {
        if (strcasecmp(cap, levels[level]) != 0 && strcasecmp(cap, tl_isa_name(level)) != 0)
            continue;
        if (level < *isa) *isa = level;
        return true;
    }
    return tl_fail(err, TL_E_INPUT, "set it to baseline, avx2 or avx512, or unset it",
                   "TRUELINE_ISA is '%.64s', which names no instruction set", cap);
}
