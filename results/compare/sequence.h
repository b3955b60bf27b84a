/* The gate's test of the median: an interval for the ratio of paired measurements that may be
 * looked at after every pair. See docs/internals/gate-statistics.md. */
#ifndef TL_RESULTS_COMPARE_SEQUENCE_H
#define TL_RESULTS_COMPARE_SEQUENCE_H

#include "results/records/comparison.h"

#define TL_FALSE_FAILURES 0.002 /* Of gates on unchanged code, whatever their size and length. */
#define TL_FALSE_PASSES 0.002   /* Of gates in which a case is slower by its threshold. */

/* Start as {0}. Which side of a pair ran first must have been drawn at random. */
typedef struct tl_sequence {
    double *base, *head, *ratios; /* Each is sorted on its own. */
    size_t count;
} tl_sequence;

/* Adds a pair of finite values above zero. Returns false if memory ran out. */
bool tl_sequence_add(tl_sequence *sequence, double base, double head);
void tl_sequence_clear(tl_sequence *sequence);

/* Returns the chance of a false alarm that the test of one case's median time may take in a gate of
 * so many cases. The case's other tests take as much again between them. */
double tl_sequence_risk(size_t cases);

/* Returns what a gambler has made of one unit by betting on "slower" in so many pairs, of which
 * `faster` went the other way. If each pair is a fair coin, the chance that this ever reaches
 * 1 / risk is at most `risk` (Ville's inequality). */
double tl_sequence_evidence(double pairs, double faster);

/* The chance that `low` ever lies above the true ratio is at most `risk`, and so is the chance that
 * `high` wrongly lies below 1. Above 1, `high` errs with a chance of at most TL_FALSE_PASSES. With
 * too few pairs the bounds are NaN. */
tl_interval tl_sequence_ratio(const tl_sequence *sequence, double risk);

/* Fills in the verdict and all that concerns the median time. The change has its threshold. */
void tl_change_judge_times(tl_change *change, const tl_sequence *times, double risk);

double tl_sequence_median(const tl_sequence *sequence, bool of_head);

/* Says whether more pairs are of no use: it is decided, and not "same" on its way to "faster". */
bool tl_sequence_is_settled(tl_interval ratio, double threshold);

/* Returns about how many pairs in all would settle it, if the estimate and the noise stay. */
double tl_sequence_pairs_needed(const tl_sequence *sequence, double risk, double threshold);

/* Returns the first quartile, which interruptions of a process do not reach. Sorts `samples`. */
double tl_undisturbed_time(double *samples, size_t count);

#endif
