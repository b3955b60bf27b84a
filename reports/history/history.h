/* A history's changes in the order and the words that the terminal and the page share. */
#ifndef TL_REPORTS_HISTORY_HISTORY_H
#define TL_REPORTS_HISTORY_HISTORY_H

#include "reports/text/tables.h"
#include "results/history/history.h"

tl_phrase tl_format_value(const tl_series *series, double value);
tl_phrase tl_format_source(const tl_source *source); /* "0123456789", or "run 4" without a commit */
tl_phrase tl_format_turn(const tl_series *series, const tl_turn *turn); /* "12.0% slower" */
const char *tl_turn_cause(const tl_turn *turn);

enum { TL_TURN_SIZE, TL_TURN_WHERE, TL_TURN_DATE, TL_TURN_BEFORE, TL_TURN_AFTER, TL_TURN_CAUSE };

/* A row for each of a series' turns. */
bool tl_table_of_turns(const tl_series *series, tl_table *table, tl_error *err);

/* The largest turn for the worse that still stands, or NULL. */
const tl_turn *tl_worst_turn(const tl_series *series);

/* The series, for the caller to free: those that ended worse, the largest first; then the others
 * that changed; then the rest. NULL if memory ran out. */
const tl_series **tl_series_by_interest(const tl_history *history);

bool tl_report_history(const tl_history *history, bool all, FILE *out, tl_error *err);

#endif
