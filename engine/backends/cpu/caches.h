/* The sizes of this processor's caches, from which kernels derive their blocks. */
#ifndef TL_CPU_CACHES_H
#define TL_CPU_CACHES_H

#include <stdint.h>
#include <unistd.h>

/* A usual size where the system does not say, and never more than one core can count on. */
static inline int64_t tl_cpu_second_cache_bytes(void) {
    enum { USUAL = 512 << 10, LEAST = 128 << 10, MOST = 2 << 20 };
    static _Atomic long known;
    if (!known) known = sysconf(_SC_LEVEL2_CACHE_SIZE) | 1; /* Asking can take microseconds. */
    if (known < LEAST) return USUAL;
    return known - 1 < MOST ? known - 1 : MOST;
}

#endif
