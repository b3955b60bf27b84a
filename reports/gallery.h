/* Which plots a run gets, decided from its results' `params`, `axis` and `items` alone. */
#ifndef TL_REPORTS_GALLERY_H
#define TL_REPORTS_GALLERY_H

#include "reports/plot.h"

typedef enum tl_topic { TL_TOPIC_SPEED, TL_TOPIC_ACCURACY, TL_TOPIC_INSIGHT } tl_topic;

/* Plots that share a heading. */
typedef struct tl_panel {
    char *title;    /* The workload, and what sets this panel apart from its others. */
    char *subtitle; /* What all the workload's cases have in common. */
    tl_topic topic;
    size_t first_plot, plot_count;
} tl_panel;

typedef struct tl_gallery {
    tl_panel *panels;
    size_t panel_count;
    tl_plot *plots;
    size_t plot_count;
    size_t panels_left_out; /* To keep the page light. */
} tl_gallery;

/* Free the gallery even after a failure. */
bool tl_gallery_make(const tl_cases *cases, tl_gallery *gallery, tl_error *err);
bool tl_add_insights(const tl_cases *cases, tl_gallery *gallery); /* False if memory ran out. */
void tl_gallery_free(tl_gallery *gallery);

#endif
