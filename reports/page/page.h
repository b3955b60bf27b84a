/* The parts of the HTML page. */
#ifndef TL_REPORTS_PAGE_PAGE_H
#define TL_REPORTS_PAGE_PAGE_H

#include "reports/page/html.h"
#include "reports/panels/panels.h"
#include "reports/text/findings.h"
#include "reports/text/markup.h"
#include "results/devices/nodes.h"
#include "results/devices/standings.h"
#include "results/records/renames.h"

typedef struct tl_page {
    FILE *out;
    const tl_report *report;
    tl_run **runs;           /* Newest first. */
    tl_renamed_runs renamed; /* The same, for setting old results beside new ones. */
    tl_ranking *rankings;
    tl_standings *standings; /* One for each ranking. */
    size_t ranking_count;
    tl_node_group *node_groups; /* Of each, only the typical node is in the rankings. */
    size_t node_group_count;
    const tl_standings *opening; /* Those with which the page begins, or NULL. */
    const tl_series **series;    /* By interest. */
    size_t series_count;

    json_object *shapes;  /* Each back end's name, to the number of its shape. */
    json_object *colours; /* Each machine's, to its colour's; empty if none are compared. */
    size_t plot_count;
    tl_plot_folder folder;
    tl_error no_plots; /* Why gnuplot drew nothing, if it did not. */
} tl_page;

/* Past this size, further plots and older runs' tables give way to a note. */
enum { TL_FULL_PAGE_BYTES = 6 << 20 };
static inline bool tl_page_is_full(const tl_page *page) {
    return ftell(page->out) > TL_FULL_PAGE_BYTES;
}

/* Where machines are compared, a colour is a machine and a shape is a back end. Otherwise a back
 * end has both. Either way they are the same throughout the page. */
bool tl_page_choose_colours(tl_page *page); /* False if memory ran out. */
size_t tl_page_colour(const tl_page *page, const tl_run *run);

/* These take a back end by its place in a run, which may be the merged run of a ranking. */
tl_series_look tl_page_look(tl_page *page, const tl_run *run, size_t backend);
tl_series_look tl_page_variant_look(tl_page *page, const tl_run *run, const tl_variant *variant);
void tl_page_put_backend(tl_page *page, const tl_run *run, size_t backend);

/* Returns the name of a ranking's back end without that of its machine. */
tl_phrase tl_own_backend_name(const tl_ranking *ranking, size_t backend);

/* These write a marker and a name. */
void tl_page_put_series(tl_page *page, const tl_series_look *series);
void tl_page_put_machine(tl_page *page, const tl_run *run, const char *name);
void tl_page_put_case(tl_page *page, const tl_cases *cases, const tl_result *result);
void tl_page_put_run_link(tl_page *page, size_t place);
const char *tl_style_class(tl_style style);

/* These write the parts that concern the whole report. */
bool tl_page_put_overview(tl_page *page, tl_error *err);
void tl_page_put_standings(tl_page *page, const tl_standings *standings);
void tl_page_put_overall(tl_page *page, const tl_standings *standings); /* It is one sentence. */
bool tl_page_put_nodes(tl_page *page, tl_error *err);
bool tl_page_put_ranking(tl_page *page, size_t index, tl_error *err);
bool tl_page_put_history(tl_page *page, tl_error *err);
void tl_page_put_series_name(tl_page *page, const tl_series *series);
enum { TL_SERIES_IN_VIEW = 200 };

/* These write the parts of one run. */
bool tl_page_put_findings(tl_page *page, const tl_cases *cases, tl_error *err);
bool tl_page_put_summary(tl_page *page, const tl_cases *cases, tl_error *err);
bool tl_page_put_devices_of_run(tl_page *page, const tl_cases *cases, tl_error *err);
bool tl_page_put_agreement(tl_page *page, const tl_run *run, tl_error *err);
bool tl_page_put_plots(tl_page *page, const tl_cases *cases, bool speed_only, tl_error *err);
bool tl_page_put_table(tl_page *page, const tl_cases *cases, tl_table_maker *make, tl_error *err);
/* Writes the table of the results that have the same suite and workload as `first`. */
bool tl_page_put_section_table(tl_page *page, const tl_cases *cases, const tl_result *first,
                               tl_error *err);
void tl_page_put_flight_records(tl_page *page, const tl_cases *cases);
void tl_page_put_record(tl_page *page, const tl_run *run);

/* Returns the gate that the run belongs to, or NULL. */
const tl_comparison *tl_page_gate_of(const tl_page *page, const tl_run *run);

bool tl_page_put_assessment(tl_page *page, const tl_assessment *assessment, tl_error *err);

void tl_page_put_gate(tl_page *page, const tl_comparison *gate);

/* The first writes the heading only if a change has a profile. The second plots base's samples with
 * head's, for the cases that matter most. */
void tl_page_put_profiles(tl_page *page, const tl_comparison *comparison, const char *heading);
bool tl_page_put_both_samples(tl_page *page, const tl_comparison *gate, const tl_run *head,
                              tl_error *err);
void tl_page_put_flame_graph(FILE *out, const json_object *stacks);

/* Returns the id of a case of a run, which is the same whenever the page is made. */
tl_phrase tl_case_anchor(const tl_run *run, const tl_result *result);

/* Writes a case's name, which opens to its link, its command and its results' other figures. */
void tl_page_put_case_details(tl_page *page, const tl_cases *cases, const tl_entry *first);

/* A table is its head, rows and end. `first_heading` is NULL, or that of a column that the caller
 * writes before each row's cells. */
void tl_page_begin_table(FILE *out, const tl_table *table, const char *first_heading);
void tl_page_put_cells(FILE *out, const tl_table *table, const tl_row *row);
void tl_page_end_table(FILE *out);
void tl_page_put_rows(FILE *out,
                      const tl_table *table); /* It writes all three, if there are rows. */

/* Draws plots, or else says on the page why there are none. */
bool tl_page_draw(tl_page *page, tl_plot *plots, size_t count, const tl_series_look *looks);
bool tl_page_put_figure(tl_page *page, tl_plot *plot, const tl_series_look *looks,
                        const char *heading, tl_error *err);

#endif
