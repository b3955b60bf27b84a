/* The threads that share one matrix. All of them run the same code, each on its part of a step. */
#ifndef TL_CPU_EIGH_THREADS_H
#define TL_CPU_EIGH_THREADS_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It starts as zeros. */
typedef struct eigh_barrier {
    _Alignas(128) _Atomic uint32_t round;
    _Atomic int arrivals, sleepers;
} eigh_barrier;

enum { EIGH_BARRIERS = 2 }; /* One for all threads, and one for those of threads_first. */

typedef struct eigh_threads {
    int index, count;
    eigh_barrier *barriers;
} eigh_threads;

static const eigh_threads EIGH_ONE_THREAD = {.count = 1};

/* The first few threads, as a set with a barrier of its own. Only those may use the result. */
static inline eigh_threads threads_first(eigh_threads all, int most) {
    if (all.count <= most) return all;
    return (eigh_threads){all.index, most, all.barriers + 1};
}

/* Returns once all have called it. The reduction waits at every column, for less time than the
 * system call in OpenMP's barrier takes; and that barrier cannot serve a part of the threads. */
static inline void threads_wait(eigh_threads threads) {
    enum { SPINS = 1 << 14 }; /* Longer than waking a thread takes, or they would sleep in turns. */
    if (threads.count == 1) return;
    eigh_barrier *barrier = threads.barriers;
    const uint32_t round = atomic_load(&barrier->round);
    if (atomic_fetch_add(&barrier->arrivals, 1) + 1 == threads.count) {
        atomic_store_explicit(&barrier->arrivals, 0, memory_order_relaxed);
        atomic_store(&barrier->round, round + 1);
        if (atomic_load(&barrier->sleepers) > 0)
            syscall(SYS_futex, &barrier->round, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
        return;
    }
    for (int spins = 0; spins < SPINS; spins++) {
        if (atomic_load(&barrier->round) != round) return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    atomic_fetch_add(&barrier->sleepers, 1);
    while (atomic_load(&barrier->round) == round)
        syscall(SYS_futex, &barrier->round, FUTEX_WAIT_PRIVATE, round, NULL, NULL, 0);
    atomic_fetch_sub(&barrier->sleepers, 1);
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
