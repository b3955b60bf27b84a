/* The dialect for OpenCL C and SPIR-V. Subgroups are optional there and their size is the
 * compiler's choice, so shuffles go through local memory and the whole group takes part. */
#pragma OPENCL FP_CONTRACT OFF
#if TL_REAL_BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define TL_KERNEL(group_size) __kernel void
#define TL_RESIDENT_KERNEL(group_size, groups) TL_KERNEL(group_size)
#define TL_FUNCTION static inline __attribute__((always_inline))
/* PoCL builds with -cl-opt-disable (see opencl/driver.c), but still optimises such functions.
 * PoCL 6, on a later LLVM, makes code of them that crashes. */
#if defined(POCL_DEVICE_ADDRESS_BITS) && !defined(__OPTIMIZE__) && __clang_major__ <= 15
#define TL_ROUTINE static __attribute__((minsize))
#else
#define TL_ROUTINE TL_FUNCTION
#endif
#define TL_GLOBAL __global
#define TL_LOCAL __local
#define TL_SHARED __local
/* The parameter's type is what aligns the memory. */
#define TL_DYNAMIC_PARAMETER(name) , __local float4 *name##_aligned
#define TL_DYNAMIC_DECLARE(name) __local char *name = (__local char *)name##_aligned

#define tl_thread() ((i32)get_local_id(0))
#define tl_group_size() ((i32)get_local_size(0))
#define tl_group() ((i64)get_group_id(0))
#define tl_groups() ((i64)get_num_groups(0))
#define tl_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define tl_local_barrier() barrier(CLK_LOCAL_MEM_FENCE)

/* Ends a kernel that has barriers. Without it, PoCL sends all threads down the path that the first
 * one takes after the last barrier. */
#define tl_finish() tl_barrier()

#define TL_HAS_SUBGROUPS 0
#define TL_SHUFFLE_SLOTS(group_size) (group_size)
#define TL_UNROLL_SHUFFLES TL_ROLLED
#define tl_subgroup_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define tl_shuffle_xor(value, mask, slots)                                                         \
    (tl_subgroup_barrier(), (slots)[tl_thread()] = (value), tl_subgroup_barrier(),                 \
     (slots)[tl_thread() ^ (mask)])
#define tl_look_up_16(own_entry, table, index) ((void)(own_entry), (table)[(index)&15])

#define tl_atomic_add(address, x) atomic_add((volatile __global u32 *)(address), (u32)(x))

#define tl_read_host(address) (*(volatile __global const u32 *)(address))

#define tl_bits_of_f32(x) as_uint((float)(x))
#define tl_f32_of_bits(x) as_float((u32)(x))

#define tl_sqrt_f32 sqrt
#define tl_sqrt_f64 sqrt
#define tl_fma_f32 fma
#define tl_fma_f64 fma
#define tl_abs_f32 fabs
#define tl_abs_f64 fabs
#define tl_min_f32 fmin
#define tl_max_f32 fmax
#define tl_max_f64 fmax
#define tl_rsqrt_estimate_f32 rsqrt
#define tl_rsqrt_estimate_f64 rsqrt
