/* The page of `assess`. */
#ifndef TL_REPORTS_PAGE_ASSESSMENT_H
#define TL_REPORTS_PAGE_ASSESSMENT_H

#include "results/records/assessment.h"
#include <trueline/error.h>

/* Writes it as tl_report_html writes a report. */
bool tl_assessment_html(const tl_assessment *assessment, const char *dir, tl_error *err);

#endif
