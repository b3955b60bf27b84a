/* How far ahead a loop over long streams prefetches. */
#ifndef TL_CPU_POINTWISE_AHEAD_H
#define TL_CPU_POINTWISE_AHEAD_H

#include <stdint.h>
#include <unistd.h>

/* In bytes, for operands of `bytes` in all. Prefetching hides the last cache's latency, but makes
 * operands that barely fit that cache miss it more often. */
static inline int tl_bytes_ahead(int64_t bytes) {
    enum { AHEAD = 1024, MOST = 32 << 20 }; /* The system may add up caches that no core shares. */
    static _Atomic long known;
    if (!known) known = sysconf(_SC_LEVEL3_CACHE_SIZE) | 1; /* Asking can take microseconds. */
    const int64_t cache = known > 1 && known < MOST ? known : MOST;
    return bytes <= cache / 2 ? AHEAD : 0;
}

#endif
