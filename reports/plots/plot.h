/* Plots, and drawing them with gnuplot. For the page gnuplot is given only numbers: each label goes
 * to it as a numbered token, and comes back into the SVG as escaped text. */
#ifndef TL_REPORTS_PLOTS_PLOT_H
#define TL_REPORTS_PLOTS_PLOT_H

#include "reports/text/format.h"
#include <stdio.h>

/* style.css has a class for each colour and for each shape. */
enum { TL_COLOURS = 7, TL_SHAPES = 10 };

typedef enum tl_quantity {
    TL_TIME,
    TL_SPEEDUP,
    TL_FRACTION,
    TL_ERROR,
    TL_NUMBER,
    TL_BYTES
} tl_quantity;

typedef enum tl_form {
    TL_CURVES,   /* Along a logarithmic axis or, if the plot has rows, dots on each. */
    TL_SCATTER,  /* Dots, with an axis of round numbers. */
    TL_STRIPS,   /* Many small dots on each row. */
    TL_TIMELINE, /* Series 0 is a line through places 0, 1, 2, ..., and any other is dots. */
} tl_form;

typedef struct tl_point {
    size_t series; /* The back end's place in the run. */
    double at;     /* A place on the axis, or the number of a row. */
    tl_interval value;
    const tl_result *result; /* For its tooltip; NULL in strips and timelines. */
} tl_point;

/* A guide is a straight line under the points. */
typedef struct tl_guide {
    double from_at, from_value, to_at, to_value;
} tl_guide;

typedef struct tl_mark {
    double at;
    tl_phrase name;
    double value; /* Of a scatter's dot. */
} tl_mark;

/* Values off the scale sit at its edges: on a logarithmic one, zero at the lower and NaN at the
 * upper. */
typedef struct tl_plot {
    tl_form form;
    tl_quantity quantity;
    bool linear, linear_places; /* Of the values, and of a scatter's axis. */
    double least, most;         /* What the scale must show, unless `most` is 0: then the points. */
    char *title;
    const char *detail; /* What sets it apart from others of that title, or NULL. */
    const char *axis;
    const char **rows;
    size_t row_count;
    tl_point *points;
    size_t point_count;
    double reference; /* Where the dashed line is; NaN for none. */
    tl_guide *guides;
    size_t guide_count;
    tl_mark *marks; /* A timeline's named places, the most wanted first; a scatter's named dots. */
    size_t mark_count;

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

/* In the plot command each series has a line, intervals and points, or just one of them. */
static inline size_t tl_elements_per_series(const tl_plot *plot) {
    return plot->form == TL_CURVES ? 3 : 1;
}

/* This says what a series is called, and the numbers of its colour and its shape. */
typedef struct tl_series_look {
    const char *name;
    size_t colour, shape;
    size_t dashes; /* 0: a solid line. */
} tl_series_look;

/* Such a plot stands alone in the files STEM.gp, STEM.dat and STEM.FORMAT. */
typedef struct tl_plot_file {
    const char *stem, *format, *heading;
    FILE *data;
} tl_plot_file;

/* Sorts the points by series. With no `file`, the script is for the page and fills the labels. */
bool tl_plot_write_script(tl_plot *plot, const tl_series_look *looks, const tl_plot_file *file,
                          FILE *script, tl_error *err);

/* Draws them all for the page, with one gnuplot process. */
bool tl_plots_draw(tl_plot *plots, size_t count, const tl_series_look *looks, tl_error *err);

/* Writes a drawn plot as part of a page, with ids that begin with `id`. */
void tl_plot_write_svg(const tl_plot *plot, const tl_series_look *looks, size_t id, FILE *out);

/* Plots as files in a folder, which one gnuplot process draws at the end. */
typedef struct tl_plot_folder {
    const char *path, *format;
    char **scripts;
    size_t count;
} tl_plot_folder;

bool tl_plot_folder_add(tl_plot_folder *folder, tl_plot *plot, const tl_series_look *looks,
                        const char *heading, tl_error *err);
bool tl_plot_folder_draw(const tl_plot_folder *folder, tl_error *err);
void tl_plot_folder_free(tl_plot_folder *folder);

bool tl_gnuplot_run_scripts(const char *folder, char *const *scripts, size_t count, tl_error *err);

void tl_plot_free(tl_plot *plot);

#endif
