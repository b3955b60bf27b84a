/* A plot's layout and data, as gnuplot commands. */
#include "reports/plots/names.h"

#include "results/base/array.h"
#include "results/base/json.h"
#include <assert.h>

enum { WIDTH = 380, CURVES_HEIGHT = 250, EDGE = 22, LEFT = 60, LINE = TL_LINE_HEIGHT };
enum { LONGEST_SIDE_LABEL = 16, GAP = 8, AXIS_HEIGHT = 44, LOWEST_ROW = 20, HIGHEST_ROW = 44 };

static const double POINTS_IN_AN_INCH = 72;
/* A timeline has room before and after its points, as shares of its length. */
static const double BEFORE_TIMELINE = 0.03, AFTER_TIMELINE = 0.06;
static const double NUDGED_SHARE = 0.36; /* Of a row's height, over which its series are spread. */

typedef struct canvas {
    tl_plot *plot;
    const tl_series_look *looks;
    const tl_plot_file *file;
    FILE *script;
    tl_range values;
    tl_area area;
    double last_tick_end; /* Where the latest name along the bottom ends. */
    size_t series_count;
    double axis_label_height; /* As a fraction of the whole. */
    bool out_of_memory;
} canvas;

/* gnuplot looks for commands, macros and the string's end before it reads octal escapes. An escape
 * that begins with 0 takes four digits. Its svg terminal copies "&#x...;" and ">" as they are, so
 * there these go as references. A tick's text is a format. */
static void put_character(const canvas *c, FILE *out, const char *start, size_t size, uint32_t code,
                          bool is_format) {
    const bool is_svg = c->file && strcmp(c->file->format, "svg") == 0;
    if (code == TL_REPLACEMENT || tl_is_outside_xml(code) || tl_is_control(code))
        fputc('?', out);
    else if (is_svg && strchr("&>", *start))
        fprintf(out, "&\\0043x%x\\0073", code);
    else if (strchr("\"'`\\@#;$", *start))
        fprintf(out, "\\%04o", code);
    else if (is_format && code == '%')
        fputs("%%", out);
    else
        fwrite(start, 1, size, out);
}

static void put_string(const canvas *c, FILE *out, const char *text, bool is_format) {
    fputc('"', out);
    for (size_t count = 0; *text && count < TL_LONGEST_LABEL; count++) {
        const char *start = text;
        const uint32_t code = tl_utf8_next(&text);
        put_character(c, out, start, (size_t)(text - start), code, is_format);
    }
    fputs(*text ? "...\"" : "\"", out);
}

static void put_label(canvas *c, tl_label label, bool is_tick) {
    if (c->file) {
        put_string(c, c->script, label.text ? label.text : label.phrase.text, is_tick);
        return;
    }
    tl_label *slot = tl_append(&c->plot->labels, &c->plot->label_count, sizeof *slot);
    if (slot) *slot = label;
    c->out_of_memory |= !slot;
    fprintf(c->script, "'@%zu@'", c->plot->label_count - 1);
}

static void put_tick(canvas *c, char axis, double at, tl_label label) {
    fprintf(c->script, "set %ctics add (", axis);
    put_label(c, label, true);
    fprintf(c->script, " %.9g)\n", at);
}

/* Ticks come from left to right. One whose name would touch the one before keeps only its line. */
static void put_level_tick(canvas *c, double at, tl_phrase name, bool linear) {
    const tl_range range = c->area.places;
    const double share = linear ? (at - range.low) / (range.high - range.low)
                                : log(at / range.low) / log(range.high / range.low);
    const double middle = share * c->area.width;
    const double half = TL_CHARACTER_WIDTH * ((double)strlen(name.text) + 0.5) / 2;
    const bool fits = middle - half >= c->last_tick_end;
    if (fits) c->last_tick_end = middle + half;
    put_tick(c, 'x', at, (tl_label){.phrase = name, .text = fits ? NULL : ""});
}

static void put_scale(canvas *c, char axis, const tl_scale *scale, tl_quantity quantity,
                      bool linear) {
    fprintf(c->script, "set grid %ctics\nset %crange [%.9g:%.9g]\n", axis, axis,
            scale->with_margins.low, scale->with_margins.high);
    if (axis == 'x')
        c->area.places = scale->with_margins;
    else
        c->area.values = scale->with_margins;
    for (int i = 0; i < scale->tick_count; i++) {
        const tl_phrase name = tl_tick_text(quantity, scale->ticks[i]);
        if (axis == 'x')
            put_level_tick(c, scale->ticks[i], name, linear);
        else
            put_tick(c, axis, scale->ticks[i], (tl_label){.phrase = name});
    }
}

static tl_scale scale_for(tl_range seen, bool linear, int most_ticks) {
    return linear ? tl_linear_scale(seen, most_ticks) : tl_logarithmic_scale(seen, most_ticks);
}

static void put_value_axis(canvas *c) {
    const tl_plot *plot = c->plot;
    const char axis = plot->rows ? 'x' : 'y';
    const tl_scale scale = scale_for(tl_plot_value_range(plot), plot->linear,
                                     plot->rows ? TL_TICKS_UNDER_ROWS : TL_UPRIGHT_TICKS);
    c->values = scale.range;
    if (!plot->linear) fprintf(c->script, "set logscale %c\n", axis);
    put_scale(c, axis, &scale, plot->quantity, plot->linear);
}

static void put_file_terminal(const canvas *c, int height) {
    const char *format = c->file->format;
    fprintf(c->script, "# Run in this folder: gnuplot %s.gp\nreset\nset encoding utf8\n",
            c->file->stem);
    if (strcmp(format, "png") == 0)
        fprintf(c->script,
                "set terminal pngcairo size %d,%d linewidth 2 pointscale 2 font 'sans,17'",
                2 * WIDTH, 2 * height);
    else if (strcmp(format, "pdf") == 0)
        fprintf(c->script, "set terminal pdfcairo size %.2f,%.2f font 'sans,14'",
                WIDTH / POINTS_IN_AN_INCH, height / POINTS_IN_AN_INCH);
    else
        fprintf(c->script,
                "set terminal svg size %d,%d dynamic background 'white' font 'sans-serif,12'",
                WIDTH, height);
    fprintf(c->script, " noenhanced\nset output '%s.%s'\n", c->file->stem, format);
    const char *const lines[] = {c->file->heading, c->plot->title};
    for (int i = 0; i < 2; i++) {
        fputs("set label ", c->script);
        put_string(c, c->script, lines[i], false);
        fprintf(c->script, " at screen 0.02, screen %.4f left\n", 1 - (i + 0.8) * LINE / height);
    }
    fputs("set key at screen 0.02, screen 0.01 left bottom Left reverse samplen 1\n", c->script);
}

/* A file has room for its titles above and its key below. */
static void put_frame(canvas *c, int height, int left, int top, int bottom) {
    const int above = c->file ? 2 * LINE + GAP : 0,
              below = c->file ? (LINE + 2) * (int)c->series_count + GAP : 0;
    c->area.width = WIDTH - left - EDGE;
    c->area.height = height - top - bottom;
    height += above + below;
    if (c->file)
        put_file_terminal(c, height);
    else
        fprintf(
            c->script,
            "unset output\nset terminal svg size %d,%d dynamic noenhanced font 'sans-serif,12'\n"
            "reset\nunset key\n",
            WIDTH, height);
    fprintf(c->script,
            "set border 0\nset tics scale 0 nomirror\nset xtics ()\nset ytics ()\n"
            "set lmargin at screen %.4f\nset rmargin at screen %.4f\n"
            "set tmargin at screen %.4f\nset bmargin at screen %.4f\n",
            (double)left / WIDTH, 1 - (double)EDGE / WIDTH, 1 - (double)(top + above) / height,
            (double)(bottom + below) / height);
    c->axis_label_height = (double)(below + GAP) / height;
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

/* Ticks at the measured places, as many as fit. */
static void put_measured_places(canvas *c, tl_range places) {
    const double span = fmax(places.high / places.low, 1.01), margin = pow(span, 0.04);
    c->area.places = (tl_range){places.low / margin, places.high * margin};
    fprintf(c->script, "set xrange [%.9g:%.9g]\n", c->area.places.low, c->area.places.high);
    double at = places.low;
    while (isfinite(at)) {
        put_level_tick(c, at, place_text(at), false);
        at = next_place(c->plot, at * pow(span, TL_CHARACTER_WIDTH / c->area.width));
    }
}

/* Every mark has a line, and a name if the more wanted ones leave room. */
static void put_marks(canvas *c, double last) {
    const tl_plot *plot = c->plot;
    bool taken[WIDTH + 1] = {0};
    fprintf(c->script, "set grid xtics\nset xrange [%g:%g]\n", -BEFORE_TIMELINE * last - 0.1,
            (1 + AFTER_TIMELINE) * last + 0.1);
    for (const tl_mark *mark = plot->marks; mark < plot->marks + plot->mark_count; mark++) {
        const double share =
            (mark->at / fmax(last, 1) + BEFORE_TIMELINE) / (1 + BEFORE_TIMELINE + AFTER_TIMELINE);
        const double centre = LEFT + fmin(share, 1) * (WIDTH - LEFT - EDGE);
        const double half = TL_CHARACTER_WIDTH * ((double)strlen(mark->name.text) + 1) / 2;
        const size_t from = (size_t)fmax(0, centre - half);
        const size_t size = (size_t)fmin(WIDTH, centre + half) - from;
        const bool fits = !memchr(taken + from, true, size);
        if (fits) memset(taken + from, true, size);
        put_tick(c, 'x', mark->at, (tl_label){.phrase = mark->name, .text = fits ? NULL : ""});
    }
}

static void put_dot_names(canvas *c) {
    const tl_plot *plot = c->plot;
    tl_spot *spots = calloc(plot->mark_count + 1, sizeof *spots);
    c->out_of_memory |= !spots;
    if (spots) tl_place_names(plot, c->area, spots);
    for (size_t i = 0; spots && i < plot->mark_count; i++) {
        if (isnan(spots[i].x)) continue;
        fputs("set label ", c->script);
        put_label(c, (tl_label){.phrase = plot->marks[i].name}, false);
        fprintf(c->script, " at graph %.4f, graph %.4f center front\n", spots[i].x, spots[i].y);
    }
    free(spots);
}

static void put_axis_frame(canvas *c) {
    const tl_plot *plot = c->plot;
    tl_range places = {next_place(plot, 0), 0};
    for (size_t i = 0; i < plot->point_count; i++)
        places.high = fmax(places.high, plot->points[i].at);
    put_frame(c, CURVES_HEIGHT, LEFT, GAP, AXIS_HEIGHT);
    fputs("set label ", c->script);
    put_label(c, (tl_label){.text = plot->axis}, false);
    fprintf(c->script, " at graph 0.5, screen %.4f center\n%s", c->axis_label_height,
            plot->form == TL_TIMELINE || plot->linear_places ? "" : "set logscale x\n");
    if (plot->form == TL_TIMELINE) {
        put_marks(c, places.high);
    } else if (plot->form == TL_SCATTER) {
        const tl_scale scale = scale_for(places, plot->linear_places, TL_LEVEL_TICKS);
        put_scale(c, 'x', &scale, TL_NUMBER, plot->linear_places);
    } else {
        put_measured_places(c, places);
    }
}

/* Short names stand beside their rows, and long ones above them. */
static void put_rows_frame(canvas *c) {
    enum { TOP = 8, BOTTOM = 28, ROOM_FOR_A_SERIES = 10 };
    const tl_plot *plot = c->plot;
    size_t longest = 0;
    for (size_t i = 0; i < plot->row_count; i++)
        if (strlen(plot->rows[i]) > longest) longest = strlen(plot->rows[i]);
    const bool beside = longest <= LONGEST_SIDE_LABEL;
    const int left = beside ? (int)fmax(LEFT, 16 + TL_CHARACTER_WIDTH * (double)longest) : EDGE;
    const double count = (double)plot->row_count;
    const double roomy =
        fmax(LOWEST_ROW, fmin(HIGHEST_ROW, (CURVES_HEIGHT - TOP - BOTTOM) / count));
    const double for_series = fmin(2 * HIGHEST_ROW, ROOM_FOR_A_SERIES * (double)c->series_count);
    const double row_height = fmax(for_series, beside ? roomy : HIGHEST_ROW + GAP);
    put_frame(c, TOP + BOTTOM + (int)(row_height * count), left, TOP, BOTTOM);
    fprintf(c->script, "set yrange [%g:%g]\nset grid ytics\n", count - (beside ? 0.5 : 0.7),
            beside ? -0.5 : -0.7);
    for (size_t i = 0; i < plot->row_count; i++) {
        put_tick(c, 'y', (double)i, (tl_label){.text = beside ? plot->rows[i] : ""});
        if (beside) continue;
        fputs("set label ", c->script);
        put_label(c, (tl_label){.text = plot->rows[i]}, false);
        fprintf(c->script, " at graph 0, first %g left front\n", (double)i - 0.42);
    }
}

static void put_guides(const canvas *c) {
    const tl_plot *plot = c->plot;
    for (const tl_guide *g = plot->guides; g < plot->guides + plot->guide_count; g++)
        fprintf(c->script,
                "set arrow from first %.9g, first %.9g to first %.9g, first %.9g nohead front "
                "linewidth 2\n",
                g->from_at, g->from_value, g->to_at, g->to_value);
    if (isnan(plot->reference)) return;
    fprintf(c->script,
            plot->rows ? "set arrow from first %.9g, graph 0 to first %.9g, graph 1"
                       : "set arrow from graph 0, first %.9g to graph 1, first %.9g",
            plot->reference, plot->reference);
    fputs(" nohead dashtype 2\n", c->script);
}

static void put_comment(FILE *out, const char *text) {
    for (; *text; text++) fputc((unsigned char)*text < ' ' ? '?' : *text, out);
}

/* Columns: the point, where its interval starts and how far it reaches, then the value itself. */
static void put_point(const canvas *c, const tl_point *point, double shift, FILE *out) {
    const double value = tl_clamp(point->value.median, c->values);
    const double low = isnan(point->value.low) ? value : tl_clamp(point->value.low, c->values);
    const double high = isnan(point->value.high) ? value : tl_clamp(point->value.high, c->values);
    const double at = point->at + shift;
    if (c->plot->rows)
        fprintf(out, "%.9g %.9g %.9g %.9g %.9g 0", value, at, low, at, high - low);
    else
        fprintf(out, "%.9g %.9g %.9g %.9g 0 %.9g", at, value, at, low, high - low);
    fprintf(out, " %.9g", point->value.median);
    if (c->file && point->result) {
        fputs(" # ", out);
        put_comment(out, point->result->case_name);
    }
    fputc('\n', out);
}

static bool begins_series(const tl_plot *plot, size_t i) {
    return i == 0 || plot->points[i].series != plot->points[i - 1].series;
}

static void put_data(const canvas *c) {
    const tl_plot *plot = c->plot;
    FILE *out = c->file ? c->file->data : c->script;
    fputs(c->file ? "# x, y, the interval's first x and y, its width and height, the value even if "
                    "off the scale\n"
                  : "$data << END\n",
          out);
    double seen = 0;
    for (size_t i = 0; i < plot->point_count; i++) {
        if (begins_series(plot, i)) {
            fputs(i ? "\n\n# " : "# ", out);
            fputc('"', out);
            if (c->file) put_comment(out, tl_format_backend(c->looks[plot->points[i].series].name));
            fputs("\"\n", out);
            seen++;
        }
        /* On a row, series are nudged apart so that equal values do not hide each other. */
        put_point(c, &plot->points[i],
                  plot->rows ? NUDGED_SHARE * ((seen - 0.5) / (double)c->series_count - 0.5) : 0,
                  out);
    }
    if (!c->file) fputs("END\n", out);
}

static void put_element(const canvas *c, size_t block, const tl_series_look *series, bool in_key,
                        const char *style) {
    static const char *const colours[TL_COLOURS] = {"0072b2", "e08a00", "c2669b", "444b54",
                                                    "56b4e9", "8a5a2b", "6f42c1"};
    fprintf(c->script, c->file ? "'%s.dat'" : "%s", c->file ? c->file->stem : "$data");
    fprintf(c->script, " index %zu using %s", block, style);
    if (!c->file) return;
    fprintf(c->script, " linecolor '#%s' title ", colours[series->colour % TL_COLOURS]);
    put_string(c, c->script, in_key ? tl_format_backend(series->name) : "", false);
}

static void put_elements(const canvas *c) {
    static const int point_types[TL_SHAPES] = {7, 5, 9, 13, 11, 6, 4, 8, 12, 10};
    const tl_plot *plot = c->plot;
    for (size_t i = 0, block = 0; i < plot->point_count; i++) {
        if (!begins_series(plot, i)) continue;
        const tl_series_look *series = &c->looks[plot->points[i].series];
        fputs(i ? ", \\\n     " : "plot ", c->script);
        const tl_phrase line =
            tl_phrase_of("1:2 with lines linewidth 2 dashtype %zu", 1 + series->dashes);
        const char *const under[] = {plot->rows ? "1:2:(0):(0) with vectors nohead" : line.text,
                                     "3:4:5:6 with vectors nohead linewidth 1.5"};
        for (size_t k = 0; k + 1 < tl_elements_per_series(plot); k++) {
            put_element(c, block, series, false, under[k]);
            fputs(", \\\n     ", c->script);
        }
        const tl_phrase points = tl_phrase_of("1:2 with points pointtype %d pointsize %g",
                                              point_types[series->shape % TL_SHAPES],
                                              plot->form == TL_STRIPS ? 0.35 : 0.8);
        const bool is_line = plot->form == TL_TIMELINE && plot->points[i].series == 0;
        put_element(c, block++, series, true, is_line ? "1:2 with lines" : points.text);
    }
    fputs(c->file ? "\nunset output\n" : "\n", c->script);
}

static int by_series(const void *left, const void *right) {
    const tl_point *a = left, *b = right;
    return a->series != b->series ? TL_ORDER(a->series, b->series) : TL_ORDER(a->at, b->at);
}

bool tl_plot_write_script(tl_plot *plot, const tl_series_look *looks, const tl_plot_file *file,
                          FILE *script, tl_error *err) {
    canvas c = {
        .plot = plot, .looks = looks, .file = file, .script = script, .last_tick_end = -INFINITY};
    assert(plot->point_count > 0);
    if (!plot->svg) qsort(plot->points, plot->point_count, sizeof *plot->points, by_series);
    for (size_t i = 0; i < plot->point_count; i++) c.series_count += begins_series(plot, i);
    if (plot->rows)
        put_rows_frame(&c);
    else
        put_axis_frame(&c);
    put_value_axis(&c);
    if (plot->form == TL_SCATTER) put_dot_names(&c);
    put_guides(&c);
    put_data(&c);
    put_elements(&c);
    return !c.out_of_memory || tl_fail_memory(err);
}
