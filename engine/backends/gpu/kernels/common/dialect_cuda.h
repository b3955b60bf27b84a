/* The dialect for nvcc, which must be given -fmad=false. */
#define TL_KERNEL(group_size) extern "C" __global__ __launch_bounds__(group_size) void
#define TL_RESIDENT_KERNEL(group_size, groups)                                                     \
    extern "C" __global__ __launch_bounds__(group_size, groups) void
#define TL_FUNCTION static __device__ __forceinline__
#define TL_ROUTINE TL_FUNCTION
#define TL_GLOBAL
#define TL_LOCAL
#define TL_SHARED __shared__
#define TL_DYNAMIC_PARAMETER(name)
#define TL_DYNAMIC_DECLARE(name) extern __shared__ TL_ALIGNED(16) char name[]

#define tl_thread() ((i32)threadIdx.x)
#define tl_group_size() ((i32)blockDim.x)
#define tl_group() ((i64)blockIdx.x)
#define tl_groups() ((i64)gridDim.x)
#define tl_barrier() __syncthreads()
#define tl_local_barrier() __syncthreads()

#define tl_finish() ((void)0)

#define TL_HAS_SUBGROUPS 1
#define TL_SHUFFLE_SLOTS(group_size) 1
#define TL_UNROLL_SHUFFLES TL_UNROLL
#define tl_subgroup_barrier() __syncwarp()
#define tl_shuffle_xor(value, mask, slots) ((void)(slots), tl_shuffle_real(value, mask))
#define tl_look_up_16(own_entry, table, index) ((void)(table), tl_entry_of_lane(own_entry, index))

/* The toolkit's shuffles of a float pass it through integer registers, which lengthens the PTX. */
TL_FUNCTION float tl_shuffle_real(float value, i32 mask) {
    float other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(mask));
    return other;
}

TL_FUNCTION double tl_shuffle_real(double value, i32 mask) {
    return __shfl_xor_sync(~0u, value, mask);
}

/* Only the low five bits of `lane` count. */
TL_FUNCTION float tl_entry_of_lane(float own_entry, u32 lane) {
    float entry;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=f"(entry) : "f"(own_entry), "r"(lane));
    return entry;
}

#define tl_atomic_add(address, x) atomicAdd((u32 *)(address), (u32)(x))

#define tl_read_host(address) (*(volatile const u32 *)(address))

#define tl_bits_of_f32 __float_as_uint
#define tl_f32_of_bits __uint_as_float

#define tl_sqrt_f32 sqrtf
#define tl_sqrt_f64 sqrt
#define tl_fma_f32 fmaf
#define tl_fma_f64 fma
#define tl_abs_f32 fabsf
#define tl_abs_f64 fabs
#define tl_min_f32 fminf
#define tl_max_f32 fmaxf
#define tl_max_f64 fmax
#define tl_rsqrt_estimate_f64 rsqrt

/* Unlike rsqrtf, this spends nothing on subnormal arguments. */
TL_FUNCTION float tl_rsqrt_estimate_f32(float x) {
    float y;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}
