/* The HTML report: one self-contained page. */
#ifndef TL_REPORTS_HTML_H
#define TL_REPORTS_HTML_H

#include "results/records.h"
#include <trueline/error.h>

/* Creates `dir` if need be and replaces its index.html atomically. The loaded runs may come in any
 * order; the page shows the newest first. If gnuplot is missing or fails, the page is still written
 * with its tables, and the call fails with TL_E_ABSENT or TL_E_DEVICE to say why it has no plots.
 */
bool tl_report_html(tl_run *const *runs, size_t count, const char *dir, tl_error *err);

#endif
