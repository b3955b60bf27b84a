/* The history section: a table of the changes, and a plot of the series that matter most. */
#include "reports/history/history.h"
#include "reports/page/page.h"
#include "reports/panels/family.h"
#include "reports/plots/scale.h"
#include "results/base/array.h"

enum { MOST_PLOTS = 24, MOST_BUCKETS = 250, MOST_CHANGES_OF_ONE = 12 };

void tl_page_put_series_name(tl_page *page, const tl_series *series) {
    tl_html(page->out, "<code>%s</code>", series->case_name);
    if (strcmp(series->backend, TL_NO_BACKEND) != 0) tl_html(page->out, " on %s", series->backend);
}

/* The levels with room for their noise, so that outliers sit at the edge. */
static tl_range range_of(const tl_series *series) {
    tl_range shown = {INFINITY, -INFINITY};
    const tl_reading *r = series->readings;
    for (size_t i = 0; i + 2 < series->count; i++) {
        double three[] = {r[i].value, r[i + 1].value, r[i + 2].value};
        tl_widen(&shown, tl_median(three, 3));
    }
    const double room = fmax(shown.high - shown.low, fabs(shown.high) / 10) / 2;
    return series->count < 20 ? (tl_range){-INFINITY, INFINITY}
                              : (tl_range){shown.low - room, shown.high + room};
}

/* A long series keeps the least and the most of each stretch. */
static bool add_line(tl_plot *plot, const tl_series *series) {
    const tl_range shown = range_of(series);
    const size_t width = (series->count + MOST_BUCKETS - 1) / MOST_BUCKETS;
    for (size_t start = 0; start < series->count; start += width) {
        size_t ends[] = {start, start};
        for (size_t i = start; i < start + width && i < series->count; i++) {
            if (series->readings[i].value < series->readings[ends[0]].value) ends[0] = i;
            if (series->readings[i].value > series->readings[ends[1]].value) ends[1] = i;
        }
        for (size_t k = ends[0] == ends[1]; k < 2; k++)
            if (!tl_add_point(
                    plot, &(tl_entry){0}, (double)ends[k],
                    (tl_interval){tl_clamp(series->readings[ends[k]].value, shown), NAN, NAN}))
                return false;
    }
    return true;
}

static bool add_mark(tl_plot *plot, const tl_series *series, size_t index) {
    tl_mark *mark = tl_append(&plot->marks, &plot->mark_count, sizeof *mark);
    if (mark)
        *mark = (tl_mark){
            .at = (double)index,
            .name = tl_phrase_of("%.8s", tl_format_source(series->readings[index].source).text)};
    if (mark && !*series->readings[index].source->commit)
        mark->name = tl_format_source(series->readings[index].source);
    return mark;
}

static bool add_levels(tl_plot *plot, const tl_series *series) {
    double from = 0;
    for (size_t i = 0; i < series->change_count; i++) {
        const tl_shift *shift = &series->changes[i].shift;
        const double begin = (double)shift->first - 0.5, end = (double)shift->last - 0.5;
        if (!tl_add_guide(plot, (tl_guide){from, shift->before, begin, shift->before}) ||
            !tl_add_guide(plot, (tl_guide){begin, shift->before, end, shift->after}) ||
            !add_mark(plot, series, shift->first) ||
            (i + 1 == series->change_count &&
             !tl_add_guide(plot,
                           (tl_guide){end, shift->after, (double)series->count - 1, shift->after})))
            return false;
        from = end;
    }
    return add_mark(plot, series, series->count - 1) && add_mark(plot, series, 0);
}

static bool make_plot(tl_plot *plot, const tl_series *series) {
    *plot = (tl_plot){.form = TL_TIMELINE,
                      .quantity = series->unit ? TL_NUMBER : TL_TIME,
                      .linear = true,
                      .axis = "commit",
                      .reference = NAN};
    const bool is_program = strcmp(series->backend, TL_NO_BACKEND) == 0,
               has_unit = series->unit && *series->unit;
    if (asprintf(&plot->title, "%s%s%s%s%s", series->case_name, is_program ? "" : " on ",
                 is_program ? "" : series->backend, has_unit ? ", in " : "",
                 has_unit ? series->unit : "") < 0)
        plot->title = NULL;
    return plot->title && add_line(plot, series) && add_levels(plot, series);
}

static bool put_plots(tl_page *page, tl_error *err) {
    tl_plot plots[MOST_PLOTS] = {0};
    const tl_series *of[MOST_PLOTS];
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < page->series_count && count < MOST_PLOTS; i++) {
        if (page->series[i]->count < TL_SHORTEST_LEVEL) continue;
        of[count] = page->series[i];
        ok = make_plot(&plots[count++], page->series[i]) || tl_fail_memory(err);
    }
    tl_series_look look = {.name = ""};
    if (ok && tl_page_draw(page, plots, count, &look)) {
        fputs("<div class=\"panel\"><div class=\"plots\">\n", page->out);
        for (size_t i = 0; ok && i < count; i++) {
            look.name = of[i]->machine;
            ok = tl_page_put_figure(page, &plots[i], &look, "History", err);
        }
        fputs("</div></div>\n", page->out);
    }
    for (size_t i = 0; i < count; i++) tl_plot_free(&plots[i]);
    return ok;
}

static bool put_changes(tl_page *page, size_t index, tl_error *err) {
    const tl_series *series = page->series[index];
    tl_table table;
    if (!tl_table_of_change_points(series, &table, err)) return false;
    if (index == 0) tl_page_begin_table(page->out, &table, "series");
    const size_t first = table.count > MOST_CHANGES_OF_ONE ? table.count - MOST_CHANGES_OF_ONE : 0;
    for (size_t i = first; i < table.count; i++) {
        tl_html(page->out,
                i == first ? "<tr class=\"case\" id=\"series-%zu\"><th scope=\"row\">"
                           : "<tr class=\"again\"><th scope=\"row\">",
                index);
        tl_page_put_series_name(page, series);
        tl_html(page->out, " <small>%s</small>", series->machine);
        if (i == first && first)
            tl_html(page->out, " <small>(%zu earlier changes not shown)</small>", first);
        fputs("</th>", page->out);
        tl_page_put_cells(page->out, &table, &table.rows[i]);
        if (series->changes[i].environment)
            tl_html(page->out,
                    "<tr class=\"follows\"><td></td><td colspan=\"6\" class=\"wrap "
                    "dim\">%s</td></tr>\n",
                    series->changes[i].environment);
    }
    tl_table_free(&table);
    return true;
}

bool tl_page_put_history(tl_page *page, tl_error *err) {
    size_t changed = 0, long_enough = 0;
    for (size_t i = 0; i < page->series_count; i++) {
        changed += page->series[i]->change_count > 0;
        long_enough += page->series[i]->count >= TL_SHORTEST_LEVEL;
    }
    if (!long_enough) return true;
    tl_html(
        page->out,
        "<details class=\"part\" open><summary><h2>History</h2></summary>\n<div id=\"history\">\n"
        "<p class=\"dim\">%zu of %zu series changed. Those that ended worst come first; up to %zu "
        "are "
        "listed and %zu drawn, and <code>trueline history</code> has all. Commits are in %s. "
        "Straight "
        "lines are the levels found, and far outliers sit at the edge.</p>\n",
        changed, page->series_count, (size_t)TL_SERIES_IN_VIEW, (size_t)MOST_PLOTS,
        page->report->history->ordered_by_git ? "the repository's order"
                                              : "the order in which they were first measured");
    for (size_t i = 0; i < changed && i < TL_SERIES_IN_VIEW; i++)
        if (!put_changes(page, i, err)) return false;
    if (changed) tl_page_end_table(page->out);
    if (!put_plots(page, err)) return false;
    fputs("</div></details>\n", page->out);
    return true;
}
