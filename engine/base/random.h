/* Seeded random numbers (SplitMix64): the same integers on every machine. */
#ifndef TL_CORE_RANDOM_H
#define TL_CORE_RANDOM_H

#include <stdint.h>

typedef struct tl_random {
    uint64_t state;
} tl_random;

static inline uint64_t tl_random_next(tl_random *random) {
    uint64_t z = (random->state += 0x9e3779b97f4a7c15u);
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return z ^ (z >> 31);
}

/* An independent sequence for each `index`, so that items can be made in any order. */
static inline tl_random tl_random_for(uint64_t seed, uint64_t index) {
    tl_random mixer = {seed};
    mixer.state = tl_random_next(&mixer) ^ index;
    return (tl_random){tl_random_next(&mixer)};
}

static inline double tl_random_unit(tl_random *random) { /* In [0, 1). */
    return (double)(tl_random_next(random) >> 11) * 0x1p-53;
}

static inline uint64_t tl_random_below(tl_random *random, uint64_t bound) {
    return tl_random_next(random) % bound;
}

#endif
