/* Deciding when the threads stop sharing a reduction.
 *
 * They exchange vectors at every column. That takes from a fraction of a microsecond to several, as
 * their cores share a cache or not, while the passes grow shorter. So the first thread times its
 * steps, and goes on alone once that would be quicker. The shares stay, so no bit changes. */
#ifndef TL_CPU_EIGH_WIDE_SHARING_H
#define TL_CPU_EIGH_WIDE_SHARING_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct sharing_clock {
    int64_t pass_began, last_pass_ended; /* In nanoseconds. */
    int losses; /* Steps that lost by sharing, less those that gained since. */
} sharing_clock;

static inline int64_t nanoseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Call it when a pass ends. One step that was interrupted does not decide. */
static inline bool sharing_has_stopped_paying(sharing_clock *clock, int threads) {
    enum { MOST_LOSSES = 8 };
    const int64_t now = nanoseconds_now();
    const int64_t step = now - clock->last_pass_ended, alone = (now - clock->pass_began) * threads;
    clock->last_pass_ended = now;
    if (step > alone)
        clock->losses++;
    else if (clock->losses > 0)
        clock->losses--;
    return clock->losses >= MOST_LOSSES;
}

#endif
