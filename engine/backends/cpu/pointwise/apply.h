/* Part of variant.c: one instruction on vectors of floats. */

#define EACH_OF(vectors) TL_UNROLL for (ptrdiff_t k = 0; k < (vectors); k++)

#if TL_SIMD_X86_BYTES == 64
#define ROUNDED(is_wide, x, way)                                                                   \
    ((is_wide) ? (vbits)_mm512_roundscale_pd((vf64)(x), way)                                       \
               : (vbits)_mm512_roundscale_ps((vf32)(x), way))
#elif TL_SIMD_X86_BYTES == 32
#define ROUNDED(is_wide, x, way)                                                                   \
    ((is_wide) ? (vbits)_mm256_round_pd((vf64)(x), way) : (vbits)_mm256_round_ps((vf32)(x), way))
#endif

TL_INLINE vbits apply(int code, int kind, vbits a, vbits b) {
    if (code == TL_TILE_SIGMOID_TIMES)
        return kind == TL_KIND_F64 ? (vbits)(vf64_sigmoid((vf64)a) * (vf64)b)
                                   : (vbits)(vf32_sigmoid((vf32)a) * (vf32)b);
    if (code == TL_DO_CONVERT) return a;
#if TL_SIMD_X86_BYTES
    const bool is_wide = kind == TL_KIND_F64;
    if (code == TL_DO_FLOOR) return ROUNDED(is_wide, a, _MM_FROUND_TO_NEG_INF);
    if (code == TL_DO_CEIL) return ROUNDED(is_wide, a, _MM_FROUND_TO_POS_INF);
    if (code == TL_DO_TRUNC) return ROUNDED(is_wide, a, _MM_FROUND_TO_ZERO);
    if (code == TL_DO_ROUND) return ROUNDED(is_wide, a, _MM_FROUND_TO_NEAREST_INT);
#endif
    if (kind == TL_KIND_F64) return (vbits)vf64_apply(code, (vf64)a, (vf64)b);
    return (vbits)vf32_apply(code, (vf32)a, (vf32)b);
}

#if TL_SIMD_X86_BYTES == 64
#define MODERATE_TAIL TL_TAIL_END

TL_INLINE vf32 moderate_tail(const tl_tail_table *table, vf32 x) {
    const vf32 rounder = vec_splat(0x1.8p23f);
    const vf32 shifted = vf32_fma(x, vec_splat((float)(1 / TL_TAIL_STEP)), rounder);
    const vf32 distance = vf32_fnma(shifted - rounder, vec_splat((float)TL_TAIL_STEP), x);
    vf32 sum = {0};
    TL_UNROLL
    for (int i = TL_TAIL_TERMS - 1; i >= 0; i--) {
        const float *terms = table->terms[i];
        const vf32 term =
            _mm512_permutex2var_ps(vec_load(terms), (__m512i)shifted, vec_load(terms + LANES));
        sum = i == TL_TAIL_TERMS - 1 ? term : vf32_fma(sum, distance, term);
    }
    return sum;
}
#else
#define MODERATE_TAIL TL_MODERATE_TAIL

TL_INLINE vf32 moderate_tail(const tl_tail_table *table, vf32 x) {
    (void)table;
    return vf32_moderate_normal_tail(x);
}
#endif

/* The size up to which an instruction on f32 needs no branch, or 0 if that is not used. */
TL_INLINE float moderate_size(int code) {
    switch (code) {
    case TL_DO_EXP:
    case TL_DO_SIGMOID:
    case TL_TILE_SIGMOID_TIMES: return TL_MODERATE_EXP;
    case TL_DO_GELU: return MODERATE_TAIL;
    case TL_DO_ERF: return MODERATE_TAIL * 0.7f; /* Its argument is multiplied by sqrt(2). */
    default: return 0;
    }
}

TL_INLINE vbits is_large(int code, vbits a) { return vec_abs((vf32)a) > moderate_size(code); }

TL_INLINE vbits apply_moderate(int code, const tl_tail_table *table, vbits a, vbits b) {
    const vf32 x = (vf32)a;
    switch (code) {
    case TL_DO_GELU: return (vbits)vf32_gelu_of_tail(x, moderate_tail(table, vec_abs(x)));
    case TL_DO_ERF: return (vbits)vf32_erf_of_tail(x, moderate_tail(table, vf32_erf_argument(x)));
    case TL_DO_EXP: return (vbits)vf32_moderate_exp(x);
    case TL_DO_SIGMOID: return (vbits)vf32_moderate_sigmoid(x);
    default: return (vbits)(vf32_moderate_sigmoid(x) * (vf32)b);
    }
}

/* A lane's result must not depend on its neighbours, so moderate ones keep their way. */
TL_INLINE vbits apply_by_size(int code, const tl_tail_table *table, vbits a, vbits b) {
    return vbits_select(is_large(code, a), apply(code, TL_KIND_F32, a, b),
                        apply_moderate(code, table, a, b));
}

__attribute__((noinline)) static vbits apply_to_any_size(int code, const tl_tail_table *table,
                                                         vbits a, vbits b) {
    switch (code) {
    case TL_DO_GELU: return apply_by_size(TL_DO_GELU, table, a, b);
    case TL_DO_ERF: return apply_by_size(TL_DO_ERF, table, a, b);
    case TL_DO_EXP: return apply(TL_DO_EXP, TL_KIND_F32, a, b);
    case TL_DO_SIGMOID: return apply(TL_DO_SIGMOID, TL_KIND_F32, a, b);
    default: return apply(TL_TILE_SIGMOID_TIMES, TL_KIND_F32, a, b);
    }
}

/* One long chain of dependent steps would fill the processor's queues while its units idle. */
TL_INLINE void apply_interleaved(int code, const tl_tail_table *table, int vectors, vbits *x,
                                 const vbits *y) {
    vbits any_large = {0};
    EACH_OF(vectors) any_large |= is_large(code, x[k]);
    if (__builtin_expect(vbits_any(any_large), false))
        EACH_OF(vectors) x[k] = apply_to_any_size(code, table, x[k], y[k]);
    else
        EACH_OF(vectors) x[k] = apply_moderate(code, table, x[k], y[k]);
}
