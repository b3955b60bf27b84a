/* What a case says when measuring has ended and its sequence has not decided it. Unlike the
 * sequence's test, these rules assume something of the noise, which
 * docs/internals/gate-statistics.md states. Each is for one look. */
#ifndef TL_RESULTS_COMPARE_FEW_PAIRS_H
#define TL_RESULTS_COMPARE_FEW_PAIRS_H

#include "results/compare/sequence.h"

/* How far apart the two sides' runs lie. */
typedef struct tl_separation {
    double least, most; /* Head's best run over base's worst, and its worst over base's best. */
    size_t runs;        /* On each side. */
} tl_separation;

/* `base_check` and `head_check` are the same figure from the untimed first runs, or NaN. They count
 * as one more pair, unless base's was the worse for its cold caches. */
tl_separation tl_separation_of(const tl_sequence *sequence, double base_check, double head_check);

/* Says whether the sides lie so far apart that head is worse, at this risk of a false alarm. */
bool tl_separation_decides(tl_separation separation, double threshold, double risk);

/* Says whether the evidence leans toward worse, though it decides nothing. `chance` is about how
 * often that may be said of unchanged code. */
bool tl_sequence_leans(const tl_sequence *sequence, tl_separation separation, double threshold,
                       double chance);

/* Says whether several of head's runs stalled, and none of base's. More undecided cases need more.
 */
bool tl_only_head_stalls(const tl_sequence *sequence, double threshold, size_t undecided);

#endif
