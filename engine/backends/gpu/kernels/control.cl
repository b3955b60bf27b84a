/* Reading the predicates of cond and while_loop. */
#include "common/dialect.h"

/* `true_bits` also says how wide the value is. */
TL_FUNCTION i32 is_true(TL_GLOBAL const u8 *value, u64 true_bits) {
    i32 truth = 0;
    for (; true_bits != 0; true_bits >>= 8) truth |= (*value++ & true_bits) != 0;
    return truth;
}

#if !TL_CONDITIONALS

/* A skipped cond still writes, so that both of its branches are skipped too. */
TL_KERNEL(1)
cond_flags(TL_PREDICATE, TL_GLOBAL const u8 *value, i64 value_at, u64 true_bits,
           TL_GLOBAL i32 *flags, i64 flags_at) {
    const i32 runs = !TL_SKIPPED;
    const i32 truth = runs && is_true(value + value_at, true_bits);
    flags[flags_at] = truth;
    flags[flags_at + 1] = runs && !truth;
}

#else

/* A unit of its own, since a driver before CUDA 12.4 cannot load it. On other targets a handle
 * is the address of its value, which is how the test driver for CUDA runs this kernel. */
#if defined(CUDART_VERSION) && CUDART_VERSION >= 12040
#define set_conditional(handle, value) cudaGraphSetConditional(handle, value)
#else
#define set_conditional(handle, value) (*(TL_GLOBAL u32 *)(handle) = (value))
#endif

TL_KERNEL(1)
set_conditionals(TL_PREDICATE, TL_GLOBAL const u8 *value, i64 value_at, u64 true_bits, u64 if_true,
                 u64 if_false, i32 given) {
    if (TL_SKIPPED) return;
    const u32 truth = is_true(value + value_at, true_bits);
    if (given & 1) set_conditional(if_true, truth);
    if (given & 2) set_conditional(if_false, truth ^ 1);
}

#endif
