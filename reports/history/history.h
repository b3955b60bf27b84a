/* A history's changes in the order and the words that the terminal and the page share. */
#ifndef TL_REPORTS_HISTORY_HISTORY_H
#define TL_REPORTS_HISTORY_HISTORY_H

#include "reports/text/tables.h"
#include "results/history/history.h"

tl_phrase tl_format_value(const tl_series *series, double value);
tl_phrase tl_format_source(const tl_source *source); /* "0123456789", or "run 4" without a commit */
tl_phrase tl_format_change_point(const tl_series *series,
                                 const tl_change_point *change); /* "12.0% slower" */
const char *tl_change_point_cause(const tl_change_point *change);

enum {
    TL_CHANGE_POINT_SIZE,
    TL_CHANGE_POINT_WHERE,
    TL_CHANGE_POINT_DATE,
    TL_CHANGE_POINT_BEFORE,
    TL_CHANGE_POINT_AFTER,
    TL_CHANGE_POINT_CAUSE
};

/* A row for each of a series' changes. */
bool tl_table_of_change_points(const tl_series *series, tl_table *table, tl_error *err);

/* The largest change for the worse that still stands, or NULL. */
const tl_change_point *tl_worst_change_point(const tl_series *series);

/* The series, for the caller to free: those that ended worse, the largest first; then the others
 * that changed; then the rest. NULL if memory ran out. */
const tl_series **tl_series_by_interest(const tl_history *history);

bool tl_report_history(const tl_history *history, bool all, FILE *out, tl_error *err);

#endif
