/* How a step walks through long tensors. Processors differ in what fills their path to memory, and
 * no walk changes a bit of the result, so each thread of a plan times them all on its first slices
 * and keeps the one that won most often. */
#ifndef TL_CPU_OPTIMIZERS_PACE_H
#define TL_CPU_OPTIMIZERS_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Parts of a tensor take turns, until at least `streams` runs of addresses are read at once. */
typedef struct optimizer_walk {
    int streams, prefetched_bytes;
} optimizer_walk;

enum { PACE_WALKS = 4, PACE_ROUNDS = 24, PACE_LEAST_SLICE = 1 << 16, PACE_SLICE = 1 << 18 };

/* The first also serves short tensors. */
static const optimizer_walk pace_walks[PACE_WALKS] = {{1, 1024}, {1, 0}, {1, 2048}, {8, 512}};

/* It starts as zeros. */
typedef struct optimizer_pace {
    int slices, round_winner, wins[PACE_WALKS];
    double round_best;
} optimizer_pace;

static inline bool pace_is_settled(const optimizer_pace *pace) {
    return pace->slices == PACE_WALKS * PACE_ROUNDS;
}

/* Each round starts with another walk, so that none always meets the same part of a tensor. */
static inline int pace_next(const optimizer_pace *pace) {
    if (!pace_is_settled(pace)) return (pace->slices + pace->slices / PACE_WALKS) % PACE_WALKS;
    int best = 0;
    for (int walk = 1; walk < PACE_WALKS; walk++)
        if (pace->wins[walk] > pace->wins[best]) best = walk;
    return best;
}

/* Notes the time for one element of a slice that took the walk pace_next gave. */
static inline void pace_record(optimizer_pace *pace, double seconds) {
    if (pace->slices % PACE_WALKS == 0 || seconds < pace->round_best) {
        pace->round_best = seconds;
        pace->round_winner = pace_next(pace);
    }
    pace->slices++;
    if (pace->slices % PACE_WALKS == 0) pace->wins[pace->round_winner]++;
}

#endif
