/* The gate's test: an interval for the median ratio of paired measurements that may be looked at
 * after every pair. It assumes no distribution. See docs/internals/gate-statistics.md. */
#ifndef TL_RESULTS_COMPARE_SEQUENCE_H
#define TL_RESULTS_COMPARE_SEQUENCE_H

#include "results/records/comparison.h"

#define TL_FALSE_FAILURES 0.002 /* Of gates on unchanged code, whatever their size and length. */
#define TL_FALSE_PASSES 0.002   /* Of gates in which a case is slower by its threshold. */

/* Start as {0}. Which side of a pair ran first must have been drawn at random. */
typedef struct tl_sequence {
    double *base, *head, *ratios; /* Each sorted on its own. */
    size_t count;
} tl_sequence;

/* Both values are finite and above zero. False if memory ran out. */
bool tl_sequence_add(tl_sequence *sequence, double base, double head);
void tl_sequence_clear(tl_sequence *sequence);

/* The chance of a false alarm that each test may take in a gate of so many cases. */
double tl_sequence_risk(size_t cases);

/* The chance that `low` ever lies above the true ratio is at most `risk`, and so is the chance that
 * `high` wrongly lies below 1. Above 1, `high` errs with a chance of at most TL_FALSE_PASSES. */
tl_interval tl_sequence_ratio(const tl_sequence *sequence, double risk);

/* Fills in the verdict and all that concerns time. The change has its threshold. */
void tl_change_judge_times(tl_change *change, const tl_sequence *times, double risk);

double tl_sequence_median(const tl_sequence *sequence, bool of_head);

/* Whether more pairs are of no use: it is decided, and not "same" on its way to "faster". */
bool tl_sequence_is_settled(tl_interval ratio, double threshold);

/* About how many pairs in all would settle it, if the estimate and the noise stay as they are. */
double tl_sequence_pairs_needed(const tl_sequence *sequence, double risk, double threshold);

/* The first quartile, which interruptions of a process do not reach. Reorders `samples`. */
double tl_undisturbed_time(double *samples, size_t count);

#endif
