/* Finding room for the names of a scatter's dots. */
#ifndef TL_REPORTS_PLOTS_NAMES_H
#define TL_REPORTS_PLOTS_NAMES_H

#include "reports/plots/scale.h"

/* These are a little more than a character and a line take, in the units of a plot's width. */
enum { TL_CHARACTER_WIDTH = 8, TL_LINE_HEIGHT = 16 };

/* This is the part of a plot that lies within its linear axes. */
typedef struct tl_area {
    tl_range places, values;
    double width, height;
} tl_area;

/* A spot is where the middle of a name goes, as shares of the area. It is NaN if there is no room.
 */
typedef struct tl_spot {
    double x, y;
} tl_spot;

/* Fills a spot for each of the plot's marks, near its dot and clear of all dots and other names. */
void tl_place_names(const tl_plot *plot, tl_area area, tl_spot *spots);

#endif
