/* Fitting gnuplot's SVG into a page: unique ids, a class for each colour, the labels' real text,
 * and a tooltip on each point. */
#include "reports/plots/plot.h"
#include "reports/text/markup.h"

#include <stdlib.h>
#include <string.h>

typedef struct rewriter {
    const tl_plot *plot;
    const tl_series_look *looks;
    size_t id;
    FILE *out;
    const tl_point *next_point; /* Of the series being drawn; gnuplot keeps their order. */
} rewriter;

static bool starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *after(const char *text, const char *part) {
    const char *found = strstr(text, part);
    return found ? found + strlen(part) : text + strlen(text);
}

static const char *skip_space(const char *text) { return text + strspn(text, " \t\r\n"); }

/* Returns 0 unless an id follows the text at `at`. A quote of either kind precedes the first two.
 */
static size_t length_before_id(const char *at) {
    if (starts(at, " id=")) return strlen(" id='");
    if (starts(at, "href=")) return strlen("href='#");
    return starts(at, "url(#") ? strlen("url(#") : 0;
}

/* Copies a tag's text, making the ids that it defines or mentions unique. */
static void copy_attributes(const rewriter *r, const char *at, const char *end) {
    while (at < end) {
        const size_t size = length_before_id(at);
        if (size && at + size < end) {
            fprintf(r->out, "%.*sp%zu-", (int)size, at, r->id);
            at += size;
        } else {
            fputc(*at++, r->out);
        }
    }
}

static void put_tooltip(const rewriter *r, const tl_point *point) {
    const tl_interval value = point->value;
    tl_phrase figure, bounds = {0};
    switch (r->plot->quantity) {
    case TL_TIME:
        figure = tl_format_time(value.median);
        bounds = tl_format_time_bounds(value);
        break;
    case TL_SPEEDUP:
        figure = tl_format_ratio(value.median);
        bounds = tl_format_ratio_bounds(value);
        break;
    case TL_FRACTION: figure = tl_format_percent(value.median); break;
    case TL_BYTES: figure = tl_format_bytes(value.median); break;
    case TL_NUMBER: figure = tl_format_number(value.median); break;
    default: figure = tl_format_figure(tl_worst_figure(point->result));
    }
    fputs("<title>", r->out);
    if (!tl_is_program_backend(point->result->backend))
        tl_html(r->out, "%s: ", point->result->backend);
    tl_html(r->out, "%s %s\n%s</title>", figure.text, bounds.text, point->result->case_name);
}

/* `element` counts the parts of the plot command from 1. */
static void begin_element(rewriter *r, size_t element) {
    const tl_point *first = r->plot->points, *end = first + r->plot->point_count;
    size_t earlier_series = (element - 1) / tl_elements_per_series(r->plot);
    for (const tl_point *point = first; point < end && earlier_series; point++) {
        if (point->series == first->series) continue;
        first = point;
        earlier_series--;
    }
    r->next_point = first;
    tl_html(r->out, "<g class=\"series colour%zu\">", r->looks[first->series].colour % TL_COLOURS);
}

static const char *put_tag(rewriter *r, const char *at) {
    static const char element[] = "<g id=\"gnuplot_plot_";
    const char *end = after(at, ">");
    if (starts(at, "<title")) return after(at, "</title>");
    if (starts(at, "<desc")) return after(at, "</desc>");
    if (starts(at, "<filter")) return after(at, "</filter>");
    if (starts(at, element)) {
        begin_element(r, strtoul(at + strlen(element), NULL, 10));
        return end;
    }
    if (starts(at, "<g ") && starts(skip_space(end), "</g>")) return after(end, "</g>");
    /* gnuplot 6 draws an interval of no length as a dot, which is not one of our points. */
    if (memmem(at, (size_t)(end - at), "#gpDot", strlen("#gpDot"))) return end;
    const bool points_left =
        r->next_point && r->next_point < r->plot->points + r->plot->point_count;
    const bool is_point =
        points_left && r->next_point->result && starts(at, "<use") && end[-2] == '/';
    copy_attributes(r, at, is_point ? end - 2 : end);
    if (is_point) {
        fputc('>', r->out);
        put_tooltip(r, r->next_point++);
        fputs("</use>", r->out);
    }
    return end;
}

static const char *put_label(const rewriter *r, const char *at) {
    char *end;
    const size_t index = strtoul(at + 1, &end, 10);
    if (*end != '@' || index >= r->plot->label_count) return at + 1;
    const tl_label *label = &r->plot->labels[index];
    tl_html_short_text(r->out, label->text ? label->text : label->phrase.text, TL_LONGEST_LABEL);
    return end + 1;
}

void tl_plot_write_svg(const tl_plot *plot, const tl_series_look *looks, size_t id, FILE *out) {
    rewriter r = {plot, looks, id, out, NULL};
    tl_html(out, "<svg role=\"img\" aria-label=\"%s\"", plot->title);
    const char *at = put_tag(&r, plot->svg + strlen("<svg"));
    for (at = skip_space(at); *at; at = skip_space(at)) {
        if (*at == '<')
            at = put_tag(&r, at);
        else if (*at == '@')
            at = put_label(&r, at);
        else
            fputc(*at++, out);
    }
}
