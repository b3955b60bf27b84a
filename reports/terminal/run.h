/* The table that `run` and `verify` print. */
#ifndef TL_REPORTS_TERMINAL_RUN_H
#define TL_REPORTS_TERMINAL_RUN_H

#include "results/records/records.h"
#include <stdio.h>

/* Prints the table of a run that was loaded from a store. Colour is used only if `out` is a
 * terminal and NO_COLOR is not set. The first gives a long run one line for each case. */
void tl_report_run(const tl_run *run, FILE *out);
void tl_report_run_in_full(const tl_run *run, FILE *out);

#endif
