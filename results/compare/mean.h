/* The gate's test of the mean, which sees the stalls that the median hides. It may be looked at
 * after every pair. See docs/internals/gate-statistics.md. */
#ifndef TL_RESULTS_COMPARE_MEAN_H
#define TL_RESULTS_COMPARE_MEAN_H

#include "results/compare/sequence.h"

enum { TL_MEAN_SIZES = 6 };

/* Start as {0}, and give every call the same threshold. */
typedef struct tl_mean {
    tl_sequence means;                                       /* Of each pair's processes. */
    double base, head, base_squares, head_squares, products; /* Sums over the pairs. */
    double worst_base, worst_head;                           /* The pair that head lost by most. */
    /* The pairs that differ by at least each size, and those of them in which head was faster. */
    double pairs[TL_MEAN_SIZES], faster[TL_MEAN_SIZES];
} tl_mean;

/* Adds the mean times of a pair of processes, both finite and above zero. Returns false if
 * memory ran out. */
bool tl_mean_add(tl_mean *mean, double base, double head, double threshold);
void tl_mean_clear(tl_mean *mean);

/* Returns head's total time over base's, or NaN without a pair. */
double tl_mean_ratio(const tl_mean *mean);

/* Returns the evidence that the mean is slower by more than the threshold. On unchanged code the
 * chance that it ever reaches 1 / risk is at most `risk`. */
double tl_mean_evidence(const tl_mean *mean);

/* Returns the least chance, over the sizes, that fair coins would give head so many of the pairs
 * that differ by that much. It is for one look, when measuring has ended. */
double tl_mean_chance(const tl_mean *mean);

/* Says whether the mean stands in the way of "same". Until `is_watched`, it does so also while the
 * estimate is too rough to trust. */
bool tl_mean_is_in_doubt(const tl_mean *mean, double threshold, bool is_watched);

#endif
