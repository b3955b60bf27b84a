/* All that the pairs of one case have shown, in time and in other figures, and the verdict that
 * follows. See docs/internals/gate-statistics.md. */
#ifndef TL_RESULTS_COMPARE_EVIDENCE_H
#define TL_RESULTS_COMPARE_EVIDENCE_H

#include "results/compare/gated_figure.h"
#include "results/compare/mean.h"

/* The times of one process, in seconds for one call. */
typedef struct tl_process_time {
    double typical, mean;
} tl_process_time;

/* Start as {0} but for the threshold and the risk, which is that of tl_sequence_risk. */
typedef struct tl_evidence {
    double threshold, risk;
    tl_sequence typical;
    tl_mean mean;
    tl_mean long_mean;             /* Of the long pairs alone, whose processes make many calls. */
    double base_check, head_check; /* How long the untimed first runs took, or 0. */
    bool check_is_a_pair;          /* Those times are of the same kind as the pairs'. */
    int64_t most_calls;            /* That one process of head made. */
    tl_gated_figure *figures;
    size_t figure_count;
} tl_evidence;

/* These return false or NULL if memory ran out. The second finds a figure by its name, or adds a
 * copy of `kind`; the pointer holds until the next call. */
bool tl_evidence_add_times(tl_evidence *evidence, tl_process_time base, tl_process_time head,
                           bool is_long);
tl_gated_figure *tl_evidence_figure(tl_evidence *evidence, const tl_figure_kind *kind);
void tl_evidence_clear(tl_evidence *evidence);

/* Says whether more pairs are of no use. `is_watched` means that the case has had the time that a
 * rough mean is worth. */
bool tl_evidence_is_settled(const tl_evidence *evidence, bool is_watched);

/* Says whether its time is decided to be slower, by the median or by the mean. */
bool tl_evidence_is_slower(const tl_evidence *evidence);

/* Says whether the long pairs seem slower, so that more of them are needed. */
bool tl_evidence_doubts_long_pairs(const tl_evidence *evidence);

/* Returns about how many pairs in all would settle it. */
double tl_evidence_pairs_needed(const tl_evidence *evidence);

/* Returns how far beyond its threshold the worst figure seems to lie, as a logarithm, while that is
 * not decided. It is 0 if none does. */
double tl_evidence_suspicion(const tl_evidence *evidence);

/* Fills in the verdict and all that was measured. Once measuring has ended, `undecided` is the
 * number of cases that the sequences left undecided, and the rules for few pairs apply; before that
 * it is 0. */
void tl_evidence_judge(const tl_evidence *evidence, size_t undecided, tl_change *change);

#endif
