/* A comparison as `gate` and `compare` show it. */
#ifndef TL_REPORTS_COMPARISON_COMPARISON_H
#define TL_REPORTS_COMPARISON_COMPARISON_H

#include "results/records/comparison.h"

void tl_report_comparison(const tl_comparison *comparison, FILE *out);
void tl_report_comparison_junit(const tl_comparison *comparison, FILE *out);
void tl_report_comparison_markdown(const tl_comparison *comparison, FILE *out);

/* These show only the changes' profiles: for a terminal, and for flame graph tools. */
void tl_report_profiles(const tl_comparison *profiles, FILE *out);
void tl_report_folded_stacks(const tl_comparison *comparison, FILE *out);

#endif
