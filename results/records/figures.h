/* The figures that follow from one result: its metrics, speed-up, limit and worst error. */
#ifndef TL_RESULTS_RECORDS_FIGURES_H
#define TL_RESULTS_RECORDS_FIGURES_H

#include "results/records/records.h"

/* Returns the median of one of its rounds' metrics, or NaN if none has it. */
double tl_result_metric(const tl_result *result, const char *name);

/* Says whether a result has a time that says something about hardware: ok, timed and not emulated.
 */
bool tl_result_is_ranked(const tl_result *result);

bool tl_result_is_metric(const tl_result *result); /* See TL_METRIC_WORKLOAD. */

/* Returns what a result's `limit_fraction` should be, given its other members. */
double tl_limit_fraction(const tl_result *result);

/* Returns the time of a call with its launches, by which any two results may be ranked. */
tl_interval tl_result_with_launches(const tl_result *result);

/* Says whether the time of only one of them leaves its launches out. Either may be NULL. */
bool tl_differ_in_launches(const tl_result *a, const tl_result *b);

/* Returns how many times faster `result` is than `baseline`, with the launches of both if they
 * differ in that. It is NaN unless both are ranked; either may be NULL. */
tl_interval tl_speedup(const tl_result *result, const tl_result *baseline);

/* These circumstances make a right result's time mislead. */
typedef enum tl_caution {
    TL_CAUTION_HANDICAP = 1,
    TL_CAUTION_THREADS = 2,
    TL_CAUTION_BUSY = 4,
    TL_CAUTION_THROTTLED = 8,
    TL_CAUTION_END = 16
} tl_caution;

/* Returns the flags of those that held in at least half of its rounds. `result` may be NULL. */
unsigned tl_result_cautions(const tl_result *result);
const char *tl_caution_text(tl_caution caution); /* It is a short phrase. */

/* This is one error figure of a result. The tolerance is NaN where there is none. */
typedef struct tl_figure {
    const char *name; /* NULL if the result has no figures. */
    double value, tolerance;
} tl_figure;

/* Says whether `a` uses more of its tolerance than `b`. NaN is worst of all, and a figure without a
 * tolerance comes after all that have one. */
bool tl_figure_is_worse(tl_figure a, tl_figure b);
tl_figure tl_worst_figure(const tl_result *result);

#endif
