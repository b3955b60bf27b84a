/* Which plots a run gets: those of its workloads' sections, and those that follow from its results'
 * `params`, `axis` and `items`. */
#ifndef TL_REPORTS_PANELS_PANELS_H
#define TL_REPORTS_PANELS_PANELS_H

#include "reports/sections/section.h"

typedef enum tl_topic {
    TL_TOPIC_SECTION,
    TL_TOPIC_SPEED,
    TL_TOPIC_ACCURACY,
    TL_TOPIC_INSIGHT
} tl_topic;

/* A panel holds plots that share a heading. */
typedef struct tl_panel {
    char *title;    /* The workload, and what sets this panel apart from its others. */
    char *subtitle; /* What all the workload's cases have in common. */
    tl_topic topic;
    size_t first_plot, plot_count;
    const tl_result *first; /* Of a section. */
} tl_panel;

/* A variant is a further series of a back end. Their numbers follow those of the run's back ends.
 */
typedef struct tl_variant {
    const char *name;
    size_t backend, number; /* The number is from 1. */
} tl_variant;

typedef struct tl_panels {
    tl_panel *at;
    size_t panel_count;
    tl_plot *plots;
    size_t plot_count;
    size_t panels_left_out; /* To keep the page light. */
    tl_variant *variants;
    size_t variant_count;
    json_object *texts;
} tl_panels;

/* Chooses a run's plots. The caller frees the panels even after a failure. */
bool tl_panels_make(const tl_cases *cases, tl_panels *panels, tl_error *err);
bool tl_add_insights(const tl_cases *cases, tl_panels *panels); /* False if memory ran out. */
void tl_panels_free(tl_panels *panels);

#endif
