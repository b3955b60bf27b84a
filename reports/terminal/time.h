/* The table that `time` prints. */
#ifndef TL_REPORTS_TERMINAL_TIME_H
#define TL_REPORTS_TERMINAL_TIME_H

#include "results/records/comparison.h"

/* Prints the tables of `time`. `comparison` has a change for each of the run's results after the
 * first. */
bool tl_report_time(const tl_run *run, const tl_comparison *comparison, FILE *out, tl_error *err);

#endif
