/* The parts of the HTML page. */
#ifndef TL_REPORTS_PAGE_H
#define TL_REPORTS_PAGE_H

#include "reports/findings.h"
#include "reports/markup.h"

typedef struct tl_page {
    FILE *out;
    json_object *looks; /* Each back end's name, to the number of its colour and shape. */
    size_t plot_count;
    tl_error no_plots; /* Why gnuplot drew nothing, if it did not. */
} tl_page;

/* The same for a name throughout the page. */
size_t tl_page_look(tl_page *page, const char *backend);
void tl_page_put_backend(tl_page *page, const char *backend); /* Its marker and name. */
void tl_page_put_case(tl_page *page, const tl_cases *cases, const tl_result *result);
const char *tl_style_class(tl_style style);

bool tl_page_put_findings(tl_page *page, const tl_cases *cases, tl_error *err);
bool tl_page_put_summary(tl_page *page, const tl_cases *cases, tl_error *err);
bool tl_page_put_plots(tl_page *page, const tl_cases *cases, tl_error *err);
bool tl_page_put_table(tl_page *page, const tl_cases *cases, tl_table_maker *make, tl_error *err);
void tl_page_put_record(tl_page *page, const tl_run *run);

#endif
