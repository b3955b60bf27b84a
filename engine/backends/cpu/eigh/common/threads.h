/* The threads that share one matrix. All of them run the same code, each on its part of a step. */
#ifndef TL_CPU_EIGH_THREADS_H
#define TL_CPU_EIGH_THREADS_H

#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* It starts at zero, and always serves the same number of threads. */
typedef struct eigh_barrier {
    _Alignas(128) _Atomic int64_t arrivals;
} eigh_barrier;

enum { EIGH_BARRIERS = 2 }; /* One for all threads, and one for those of threads_first. */

typedef struct eigh_threads {
    int index, count;
    eigh_barrier *barriers;
} eigh_threads;

static const eigh_threads EIGH_ONE_THREAD = {.count = 1};

/* The first few threads, as a set of their own. Only those may use the result. */
static inline eigh_threads threads_first(eigh_threads all, int most) {
    if (all.count <= most) return all;
    return (eigh_threads){all.index, most, all.barriers + 1};
}

/* Returns once all have called it. The reduction waits at every column, for less time than the
 * system call in OpenMP's barrier takes; and that barrier cannot serve a part of the threads. */
static inline void threads_wait(eigh_threads threads) {
    enum { SPINS = 1 << 12 };
    if (threads.count == 1) return;
    _Atomic int64_t *arrivals = &threads.barriers->arrivals;
    const int64_t ticket = atomic_fetch_add(arrivals, 1);
    const int64_t complete = (ticket / threads.count + 1) * threads.count;
    for (int64_t spins = 0; atomic_load(arrivals) < complete; spins++) {
        if (spins > SPINS) sched_yield();
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

typedef struct index_range {
    ptrdiff_t first, end;
} index_range;

/* This thread's even part of `count` things. */
static inline index_range threads_part(eigh_threads threads, ptrdiff_t count) {
    if (threads.count == 1) return (index_range){0, count};
    return (index_range){count * threads.index / threads.count,
                         count * (threads.index + 1) / threads.count};
}

#endif
