/* Reductions over `lanes` neighbouring threads, a power of two up to 32. Each gets the same bits.
 * `slots` has TL_SHUFFLE_SLOTS elements. All threads of the group must call these together. */
#ifndef TL_REDUCE_H
#define TL_REDUCE_H

TL_FUNCTION real combine(bool maximum, real a, real b) { return maximum ? tl_max(a, b) : a + b; }

TL_FUNCTION real lanes_reduce(bool maximum, real value, i32 lanes, TL_LOCAL real *slots) {
    TL_UNROLL_SHUFFLES
    for (i32 mask = lanes / 2; mask > 0; mask /= 2)
        value = combine(maximum, value, tl_shuffle_xor(value, mask, slots));
    return value;
}

#define lanes_sum(value, lanes, slots) lanes_reduce(false, value, lanes, slots)
#define lanes_max(value, lanes, slots) lanes_reduce(true, value, lanes, slots)

#endif
