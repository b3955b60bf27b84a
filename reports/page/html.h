/* The HTML report: one self-contained page. */
#ifndef TL_REPORTS_PAGE_HTML_H
#define TL_REPORTS_PAGE_HTML_H

#include "results/compare/ranking.h"
#include "results/history/history.h"
#include "results/records/assessment.h"

enum { TL_RUNS_IN_FULL = 10 };

typedef struct tl_report {
    tl_run *const *runs; /* In any order; the page shows the newest first. */
    size_t run_count;
    size_t runs_left_out;        /* Older ones, which only the history covers. */
    tl_comparison *const *gates; /* Each is shown with its head's run. */
    size_t gate_count;
    const tl_history *history; /* Or NULL. */
    tl_ranking_rules ranking;
    const char *plot_format;         /* "svg", "png" or "pdf" for files in DIR/plots; or NULL. */
    tl_run *const *base_runs;        /* NULL, or base's run for each gate. */
    const tl_comparison *profiles;   /* Unless NULL, the page has only these. */
    const tl_assessment *assessment; /* Likewise. */
} tl_report;

/* Creates `dir` if need be and replaces its index.html atomically. If gnuplot is missing or fails,
 * the page is still written with its tables, and the call fails with TL_E_ABSENT or TL_E_DEVICE to
 * say why it has no plots. */
bool tl_report_html(const tl_report *report, const char *dir, tl_error *err);

#endif
