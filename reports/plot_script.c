/* A plot's scales and layout, as gnuplot commands. */
#include "reports/plot.h"

#include "results/array.h"

enum { WIDTH = 380, CURVES_HEIGHT = 250, EDGE = 22, CHARACTER_WIDTH = 7, LONGEST_SIDE_LABEL = 16 };

typedef struct range {
    double low, high;
} range;

typedef struct canvas {
    tl_plot *plot;
    FILE *script;
    range values;
    char value_axis;
    bool out_of_memory;
} canvas;

static void put_label(canvas *c, tl_label label) {
    tl_label *slot = tl_append(&c->plot->labels, &c->plot->label_count, sizeof *slot);
    if (slot) *slot = label;
    c->out_of_memory |= !slot;
    fprintf(c->script, "'@%zu@'", c->plot->label_count - 1);
}

static void put_tick(canvas *c, char axis, double at, tl_label label) {
    fprintf(c->script, "set %ctics add (", axis);
    put_label(c, label);
    fprintf(c->script, " %.9g)\n", at);
}

static double clamp(double value, range within) {
    return isnan(value) ? within.high : fmax(within.low, fmin(within.high, value));
}

/* What is worth showing: a wild interval or error must not squeeze all else into a line. */
static range data_range(const tl_plot *plot) {
    const bool is_error = plot->quantity == TL_ERROR;
    const range shown =
        is_error ? (range){plot->reference / 1e4, plot->reference * 100} : (range){1e-30, 1e30};
    range seen = {plot->reference, plot->reference};
    for (size_t i = 0; i < plot->point_count; i++) {
        const tl_interval value = plot->points[i].value;
        const double median = clamp(value.median, shown);
        const range near = {median / 30, median * 30};
        seen.low = fmin(seen.low, value.low < median ? clamp(value.low, near) : median);
        seen.high = fmax(seen.high, value.high > median ? clamp(value.high, near) : median);
    }
    return seen;
}

/* ... 0.5, 1, 2, 5, 10 ..., with 1 at step 0. */
static double round_number(int step) {
    static const double leading[] = {1, 2, 5};
    const int decade = (int)floor(step / 3.0);
    return leading[step - 3 * decade] * pow(10, decade);
}

static tl_phrase tick_text(tl_quantity quantity, double value) {
    switch (quantity) {
    case TL_TIME: return tl_format_round_time(value);
    case TL_SPEEDUP: return tl_phrase_of("%gx", value);
    case TL_FRACTION: return tl_phrase_of("%g%%", 100 * value);
    default: return tl_phrase_of("%g", value);
    }
}

static void put_value_axis(canvas *c) {
    const range seen = data_range(c->plot);
    const int most_ticks = c->plot->rows ? 5 : 7;
    int first = 3 * (int)floor(log10(seen.low)), last = 3 * (int)ceil(log10(seen.high));
    while (round_number(first + 1) <= seen.low * 1.000001) first++;
    while (round_number(last - 1) >= seen.high / 1.000001) last--;
    if (first >= last) first = last - 1, last++;
    int stride = last - first < most_ticks ? 1 : 3;
    while ((last - first) / stride >= most_ticks) stride += 3;
    c->values = (range){round_number(first), round_number(last)};
    const double margin = pow(c->values.high / c->values.low, 0.04);
    fprintf(c->script, "set logscale %c\nset grid %ctics\nset %crange [%.9g:%.9g]\n", c->value_axis,
            c->value_axis, c->value_axis, c->values.low / margin, c->values.high * margin);
    for (int step = first; step <= last; step++)
        if (step % stride == 0)
            put_tick(c, c->value_axis, round_number(step),
                     (tl_label){.phrase = tick_text(c->plot->quantity, round_number(step))});
}

static void put_frame(canvas *c, int height, int left, int top, int bottom) {
    fprintf(
        c->script,
        "unset output\nset terminal svg size %d,%d dynamic noenhanced font 'sans-serif,12'\n"
        "reset\nunset key\nset border 0\nset tics scale 0 nomirror\nset xtics ()\nset ytics ()\n"
        "set lmargin at screen %.4f\nset rmargin at screen %.4f\n"
        "set tmargin at screen %.4f\nset bmargin at screen %.4f\n",
        WIDTH, height, (double)left / WIDTH, 1 - (double)EDGE / WIDTH, 1 - (double)top / height,
        (double)bottom / height);
}

static tl_phrase place_text(double at) {
    if (at >= 0x1p20 && fmod(at, 0x1p20) == 0) return tl_phrase_of("%gMi", at / 0x1p20);
    return tl_phrase_of(at < 1e6 ? "%g" : "%.3g", at);
}

/* The smallest place above `floor`, or infinity. */
static double next_place(const tl_plot *plot, double floor) {
    double next = INFINITY;
    for (size_t i = 0; i < plot->point_count; i++)
        if (plot->points[i].at > floor) next = fmin(next, plot->points[i].at);
    return next;
}

static void put_curves_frame(canvas *c) {
    enum { LEFT = 60 };
    range places = {next_place(c->plot, 0), 0};
    for (size_t i = 0; i < c->plot->point_count; i++)
        places.high = fmax(places.high, c->plot->points[i].at);
    const double span = fmax(places.high / places.low, 1.01), margin = pow(span, 0.04);
    put_frame(c, CURVES_HEIGHT, LEFT, 8, 44);
    fprintf(c->script, "set logscale x\nset xrange [%.9g:%.9g]\nset label ", places.low / margin,
            places.high * margin);
    put_label(c, (tl_label){.text = c->plot->axis});
    fputs(" at graph 0.5, screen 0.03 center\n", c->script);
    double at = places.low;
    while (isfinite(at)) { /* Ticks at the measured places, as many as fit. */
        const tl_phrase text = place_text(at);
        const double room = CHARACTER_WIDTH * ((double)strlen(text.text) + 1.5);
        put_tick(c, 'x', at, (tl_label){.phrase = text});
        at = next_place(c->plot, at * pow(span, room / (WIDTH - LEFT - EDGE)));
    }
}

/* Short names stand beside their rows, and long ones above them. */
static void put_rows_frame(canvas *c) {
    enum { TOP = 8, BOTTOM = 28 };
    const tl_plot *plot = c->plot;
    size_t longest = 0;
    for (size_t i = 0; i < plot->row_count; i++)
        if (strlen(plot->rows[i]) > longest) longest = strlen(plot->rows[i]);
    const bool beside = longest <= LONGEST_SIDE_LABEL;
    const int left = beside ? (int)fmax(60, 14 + CHARACTER_WIDTH * (double)longest) : EDGE;
    const double count = (double)plot->row_count;
    const double row_height =
        beside ? fmax(20, fmin(44, (CURVES_HEIGHT - TOP - BOTTOM) / count)) : 44;
    put_frame(c, TOP + BOTTOM + (int)(row_height * count), left, TOP, BOTTOM);
    fprintf(c->script, "set yrange [%g:%g]\nset grid ytics\n", count - (beside ? 0.5 : 0.7),
            beside ? -0.5 : -0.7);
    for (size_t i = 0; i < plot->row_count; i++) {
        put_tick(c, 'y', (double)i, (tl_label){.text = beside ? plot->rows[i] : ""});
        if (beside) continue;
        fputs("set label ", c->script);
        put_label(c, (tl_label){.text = plot->rows[i]});
        fprintf(c->script, " at graph 0, first %g left front\n", (double)i - 0.42);
    }
}

static void put_reference(canvas *c) {
    const double at = c->plot->reference;
    if (isnan(at)) return;
    fprintf(c->script,
            c->plot->rows ? "set arrow from first %.9g, graph 0 to first %.9g, graph 1"
                          : "set arrow from graph 0, first %.9g to graph 1, first %.9g",
            at, at);
    fputs(" nohead dashtype 2\n", c->script);
}

/* Columns: the point, then where its interval starts and how far it reaches. */
static void put_point(const canvas *c, const tl_point *point, double shift) {
    const double value = clamp(point->value.median, c->values);
    const double low = isnan(point->value.low) ? value : clamp(point->value.low, c->values);
    const double high = isnan(point->value.high) ? value : clamp(point->value.high, c->values);
    const double at = point->at + shift;
    if (c->plot->rows)
        fprintf(c->script, "%.9g %.9g %.9g %.9g %.9g 0\n", value, at, low, at, high - low);
    else
        fprintf(c->script, "%.9g %.9g %.9g %.9g 0 %.9g\n", at, value, at, low, high - low);
}

static bool begins_series(const tl_plot *plot, size_t i) {
    return i == 0 || plot->points[i].series != plot->points[i - 1].series;
}

static void put_data(const canvas *c) {
    const tl_plot *plot = c->plot;
    double count = 0, seen = 0;
    for (size_t i = 0; i < plot->point_count; i++) count += begins_series(plot, i);
    for (size_t i = 0; i < plot->point_count; i++) {
        if (begins_series(plot, i)) {
            fprintf(c->script, "%s$s%zu << END\n", i ? "END\n" : "", plot->points[i].series);
            seen++;
        }
        /* On a row, series are nudged apart so that equal values do not hide each other. */
        put_point(c, &plot->points[i], plot->rows ? 0.36 * ((seen - 0.5) / count - 0.5) : 0);
    }
    fputs("END\n", c->script);
}

static void put_elements(const canvas *c, const size_t *looks) {
    static const int point_types[TL_SHAPES] = {7, 5, 9, 13, 11};
    for (size_t i = 0; i < c->plot->point_count; i++) {
        const size_t series = c->plot->points[i].series;
        if (!begins_series(c->plot, i)) continue;
        fprintf(c->script,
                "%s $s%zu using %s, $s%zu using 3:4:5:6 with vectors nohead linewidth 1.5, "
                "$s%zu using 1:2 with points pointtype %d pointsize 0.8",
                i ? "," : "plot", series,
                c->plot->rows ? "1:2:(0):(0) with vectors nohead" : "1:2 with lines linewidth 2",
                series, series, point_types[looks[series] % TL_SHAPES]);
    }
    fputc('\n', c->script);
}

static int by_series(const void *left, const void *right) {
    const tl_point *a = left, *b = right;
    if (a->series != b->series) return a->series < b->series ? -1 : 1;
    return (a->at > b->at) - (a->at < b->at);
}

bool tl_plot_write_script(tl_plot *plot, const size_t *looks, FILE *script, tl_error *err) {
    canvas c = {.plot = plot, .script = script, .value_axis = plot->rows ? 'x' : 'y'};
    qsort(plot->points, plot->point_count, sizeof *plot->points, by_series);
    if (plot->rows)
        put_rows_frame(&c);
    else
        put_curves_frame(&c);
    put_value_axis(&c);
    put_reference(&c);
    put_data(&c);
    put_elements(&c, looks);
    return !c.out_of_memory || tl_fail_memory(err);
}
