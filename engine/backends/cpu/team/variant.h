/* The inner loops of collectives, for one instruction set. */
#ifndef TL_CPU_TEAM_VARIANT_H
#define TL_CPU_TEAM_VARIANT_H

#include <trueline/team.h>

typedef struct team_sum {
    const char *from[TL_TEAM_MAX_RANKS];
    char *to[TL_TEAM_MAX_RANKS];
    int sources, targets;
    tl_dtype dtype;
    int64_t bytes;
    bool bypasses_cache; /* The targets are then aligned to a cache line. */
} team_sum;

typedef struct team_loops {
    void (*sum)(const team_sum *job);
    void (*copy_past_cache)(char *to, const char *from, int64_t bytes); /* `to` likewise. */
} team_loops;

#endif
