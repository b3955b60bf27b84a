/* More than double's precision from plain vector arithmetic, for numbers scaled to about 1.
 *
 * A number is split into a head, which is a multiple of 2^-18, and a tail. While sums stay under
 * 2^17, heads multiply and add with no rounding at all, and what involves a tail is 2^18 times
 * smaller. That gives about 71 bits after the point. It is many times faster than long double,
 * which has no vectors on x86-64 and no hardware on AArch64. */
#ifndef TL_CHECKS_SPLIT_H
#define TL_CHECKS_SPLIT_H

/* Both builds of a function give the same bits, since no sum is reordered or contracted. */
#ifdef __x86_64__
#define TL_WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define TL_WITH_WIDE_VECTORS
#endif

typedef struct tl_split {
    double head, tail;
} tl_split;

static inline tl_split tl_split_of(double value) {
    const double rounder = 0x1.8p34; /* Its last bit is worth 2^-18. */
    const double head = (value + rounder) - rounder;
    return (tl_split){head, value - head};
}

/* The head is exact, but has twice the bits: it must be split again before it is a factor. */
static inline tl_split tl_split_product(tl_split x, tl_split y) {
    return (tl_split){x.head * y.head, x.tail * y.head + (x.head + x.tail) * y.tail};
}

#endif
