/* A history's changes, in the order and the words that the terminal and the page share. */
#ifndef TL_REPORTS_HISTORY_HISTORY_H
#define TL_REPORTS_HISTORY_HISTORY_H

#include "reports/text/tables.h"
#include "results/history/history.h"

/* Names a source by its commit, as "0123456789", or else by its run, as "run 4". */
tl_phrase tl_format_source(const tl_source *source);

/* Gives the size and the direction of a change, as "12.0% slower". */
tl_phrase tl_format_change_point(const tl_series *series, const tl_change_point *change);

/* Says at which commit a change came, or between which. */
tl_phrase tl_format_whereabouts(const tl_series *series, const tl_change_point *change);

/* Returns the subject of the one commit at which a change came, or "" if there is no such one. */
const char *tl_change_point_subject(const tl_series *series, const tl_change_point *change);

enum {
    TL_CHANGE_POINT_SIZE,
    TL_CHANGE_POINT_WHERE,
    TL_CHANGE_POINT_DATE,
    TL_CHANGE_POINT_BEFORE,
    TL_CHANGE_POINT_AFTER,
    TL_CHANGE_POINT_CAUSE,
    TL_CHANGE_POINT_SUBJECT
};

/* Makes a table with a row for each of a series' changes. */
bool tl_table_of_change_points(const tl_series *series, tl_table *table, tl_error *err);

/* Returns the lines that belong under a change's row, which may be "", for the caller to free. It
 * returns NULL if memory ran out. */
char *tl_change_point_notes(const tl_series *series, const tl_change_point *change);

/* Returns the largest change for the worse that still stands, or NULL. */
const tl_change_point *tl_worst_change_point(const tl_series *series);

/* Returns the series' unconfirmed change if it is for the worse, or else NULL. */
const tl_change_point *tl_unconfirmed_regression(const tl_series *series);

/* Lists the series that may have ended worse, the largest change first; then the others that
 * changed; then the rest. The caller frees the list. It is NULL if memory ran out. */
const tl_series **tl_series_by_interest(const tl_history *history);

/* These count the series of a history, except for `disturbed`, which counts readings. */
typedef struct tl_history_totals {
    size_t judged, changed, worse, unconfirmed, unconfirmed_worse, disturbed;
} tl_history_totals;

tl_history_totals tl_history_total(const tl_history *history);

/* Returns the sentence that says which order the commits are in. */
const char *tl_history_order_words(const tl_history *history);

/* Prints the series that changed, or all of them, and flushes `out`. */
bool tl_report_history(const tl_history *history, bool all, FILE *out, tl_error *err);

#endif
