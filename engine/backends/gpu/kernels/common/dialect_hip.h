/* The dialect for AMD, from clang's builtins alone. A wave has 32 or 64 lanes. */
#pragma clang fp contract(off)

#define TL_KERNEL(group_size)                                                                      \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, group_size))) void
#define TL_RESIDENT_KERNEL(group_size, groups) TL_KERNEL(group_size)
#define TL_FUNCTION static inline __attribute__((device, always_inline))
#define TL_ROUTINE TL_FUNCTION
#define TL_GLOBAL
#define TL_LOCAL
#define TL_SHARED __attribute__((shared))
#define TL_DYNAMIC_PARAMETER(name)
#define TL_DYNAMIC_DECLARE(name) extern TL_SHARED TL_ALIGNED(16) char name[]

#define tl_thread() ((i32)__builtin_amdgcn_workitem_id_x())
#define tl_group_size() ((i32)__builtin_amdgcn_workgroup_size_x())
#define tl_group() ((i64)__builtin_amdgcn_workgroup_id_x())
#define tl_groups() ((i64)(__builtin_amdgcn_grid_size_x() / (u32)tl_group_size()))

TL_FUNCTION void tl_barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/* A fence of the group would also wait for loads from global memory, and on gfx11 so would the
 * builtin. */
#if defined(__GFX9__) || defined(__GFX10__) || defined(__GFX11__)
#define tl_local_barrier() asm volatile("s_waitcnt lgkmcnt(0)\n\ts_barrier" ::: "memory")
#else
#define tl_local_barrier tl_barrier
#endif

TL_FUNCTION void tl_subgroup_barrier(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

/* The instruction takes the source lane's number times four. */
TL_FUNCTION i32 tl_shuffle_word(i32 word, i32 mask) {
    const u32 lane = __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
    return __builtin_amdgcn_ds_bpermute((i32)(lane ^ mask) * 4, word);
}

TL_FUNCTION float tl_shuffle_real(float value, i32 mask) {
    return __builtin_bit_cast(float, tl_shuffle_word(__builtin_bit_cast(i32, value), mask));
}

TL_FUNCTION double tl_shuffle_real(double value, i32 mask) {
    const u64 bits = __builtin_bit_cast(u64, value);
    const u64 low = (u32)tl_shuffle_word((i32)bits, mask);
    const u64 high = (u32)tl_shuffle_word((i32)(bits >> 32), mask);
    return __builtin_bit_cast(double, high << 32 | low);
}

#define tl_finish() ((void)0)

#define TL_HAS_SUBGROUPS 1
#define TL_SHUFFLE_SLOTS(group_size) 1
#define TL_UNROLL_SHUFFLES TL_UNROLL
#define tl_shuffle_xor(value, mask, slots) ((void)(slots), tl_shuffle_real(value, mask))
#define tl_look_up_16(own_entry, table, index)                                                     \
    ((void)(table), tl_f32_of_bits(__builtin_amdgcn_ds_bpermute((i32)((index)&15) * 4,             \
                                                                tl_bits_of_f32(own_entry))))

#define tl_atomic_add(address, x) __atomic_fetch_add((u32 *)(address), (u32)(x), __ATOMIC_RELAXED)

#define tl_read_host(address) __atomic_load_n(address, __ATOMIC_RELAXED)

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

#define tl_bits_of_f32(x) __builtin_bit_cast(u32, (float)(x))
#define tl_f32_of_bits(x) __builtin_bit_cast(float, (u32)(x))

#define tl_sqrt_f32 __builtin_sqrtf
#define tl_sqrt_f64 __builtin_sqrt
#define tl_fma_f32 __builtin_fmaf
#define tl_fma_f64 __builtin_fma
#define tl_abs_f32 __builtin_fabsf
#define tl_abs_f64 __builtin_fabs
#define tl_min_f32 __builtin_fminf
#define tl_max_f32 __builtin_fmaxf
#define tl_max_f64 __builtin_fmax
#define tl_rsqrt_estimate_f32 __builtin_amdgcn_rsqf

/* The instruction gives only single precision; one Newton step doubles that. */
TL_FUNCTION double tl_rsqrt_estimate_f64(double x) {
    const double y = __builtin_amdgcn_rsq(x);
    return __builtin_fma(0.5 * y, __builtin_fma(-x * y, y, 1.0), y);
}
