/* Plots, and drawing them with gnuplot. gnuplot is given only numbers: each label goes to it as a
 * numbered token, and comes back into the SVG as escaped text. */
#ifndef TL_REPORTS_PLOT_H
#define TL_REPORTS_PLOT_H

#include "reports/format.h"
#include <stdio.h>

/* A back end's look. style.css has a class for each colour and for each shape. */
enum { TL_COLOURS = 7, TL_SHAPES = 5 };

typedef enum tl_quantity { TL_TIME, TL_SPEEDUP, TL_FRACTION, TL_ERROR } tl_quantity;

typedef struct tl_point {
    size_t series; /* The back end's place in the run. */
    double at;     /* A positive place on the axis, or the number of a row. */
    tl_interval value;
    const tl_result *result;
} tl_point;

/* Curves along a logarithmic axis or, if it has rows, dots on each. Values are logarithmic too, so
 * a zero sits at the lower edge and NaN at the upper. */
typedef struct tl_plot {
    tl_quantity quantity;
    char *title;
    const char *axis;
    const char **rows;
    size_t row_count;
    tl_point *points;
    size_t point_count;
    double reference; /* Where the dashed line is; NaN for none. */

    /* Filled by drawing. */
    struct tl_label *labels;
    size_t label_count;
    char *svg;
} tl_plot;

typedef struct tl_label {
    tl_phrase phrase;
    const char *text; /* Used instead of the phrase unless NULL. */
} tl_label;

enum { TL_LONGEST_LABEL = 54 };
enum { TL_ELEMENTS_PER_SERIES = 3 }; /* In the plot command: line, intervals and points. */

/* Sorts the points by series and fills the labels. `looks` has a number for each series. */
bool tl_plot_write_script(tl_plot *plot, const size_t *looks, FILE *script, tl_error *err);

/* Draws them all with one gnuplot process. */
bool tl_plots_draw(tl_plot *plots, size_t count, const size_t *looks, tl_error *err);

/* Writes a drawn plot as part of a page, with ids that begin with `id`. */
void tl_plot_write_svg(const tl_plot *plot, const size_t *looks, size_t id, FILE *out);

void tl_plot_free(tl_plot *plot);

#endif
