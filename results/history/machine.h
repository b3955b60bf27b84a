/* What the probe of the machine's speed says about a series. This is private to its folder. */
#ifndef TL_RESULTS_HISTORY_MACHINE_H
#define TL_RESULTS_HISTORY_MACHINE_H

#include "results/history/history.h"

/* A probe that is slower by less than this factor's logarithm shows nothing. */
#define TL_PROBE_TOLERANCE 0.05

/* Marks as disturbed the readings that a short spell of slowness raised. It returns false if memory
 * ran out. */
bool tl_mark_short_spells(tl_series *series);

/* Marks the readings of each level that the machine alone brought and took away again, going by
 * the series' changes. It returns whether there was one. */
bool tl_mark_long_spells(tl_series *series);

/* Returns the probe's median after a change over its median before, or NaN. The two levels begin
 * at the reading `begin` and end before the reading `end`. */
double tl_probe_ratio(const tl_series *series, size_t begin, const tl_change_point *change,
                      size_t end);

/* Says whether a change of the probe is enough to explain a change of a time. */
bool tl_probe_explains(double probe_ratio, double ratio);

#endif
