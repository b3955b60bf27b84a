#include "reports/plots/names.h"

#include <string.h>

enum { DOT_REACH = 6, MOST_LINES_AWAY = 2 };

/* A box is given by its middle and half of its size, in the units of a plot's width. */
typedef struct box {
    double x, y, half_width, half_height;
} box;

static box dot_at(tl_area area, double at, double value) {
    return (box){area.width * (at - area.places.low) / (area.places.high - area.places.low),
                 area.height * (value - area.values.low) / (area.values.high - area.values.low),
                 DOT_REACH, DOT_REACH};
}

static box name_at(tl_area area, const tl_mark *mark, tl_spot spot) {
    return (box){spot.x * area.width, spot.y * area.height,
                 TL_CHARACTER_WIDTH * (double)strlen(mark->name.text) / 2, TL_LINE_HEIGHT / 2.0};
}

static bool overlap(box a, box b) {
    return fabs(a.x - b.x) < a.half_width + b.half_width &&
           fabs(a.y - b.y) < a.half_height + b.half_height;
}

static bool has_room(const tl_plot *plot, tl_area area, const tl_spot *spots, size_t index) {
    const box name = name_at(area, &plot->marks[index], spots[index]);
    if (name.x < name.half_width || name.x + name.half_width > area.width || name.y < 0 ||
        name.y > area.height)
        return false;
    for (const tl_point *point = plot->points; point < plot->points + plot->point_count; point++)
        if (overlap(name, dot_at(area, point->at, point->value.median))) return false;
    for (size_t i = 0; i < index; i++)
        if (overlap(name, name_at(area, &plot->marks[i], spots[i]))) return false;
    return true;
}

/* Tries the left and the right of the dot, and then the same a little higher and lower. */
static void place_name(const tl_plot *plot, tl_area area, tl_spot *spots, size_t index) {
    const tl_mark *mark = &plot->marks[index];
    const box dot = dot_at(area, mark->at, mark->value);
    const double reach = name_at(area, mark, (tl_spot){0}).half_width + DOT_REACH + 1;
    for (int step = 0; step <= 4 * MOST_LINES_AWAY; step++) {
        const int half_lines = step % 2 ? (step + 1) / 2 : -step / 2;
        for (int side = -1; side <= 1; side += 2) {
            spots[index] = (tl_spot){(dot.x + side * reach) / area.width,
                                     (dot.y + half_lines * TL_LINE_HEIGHT / 2.0) / area.height};
            if (has_room(plot, area, spots, index)) return;
        }
    }
    spots[index] = (tl_spot){NAN, NAN};
}

void tl_place_names(const tl_plot *plot, tl_area area, tl_spot *spots) {
    for (size_t i = 0; i < plot->mark_count; i++) place_name(plot, area, spots, i);
}
