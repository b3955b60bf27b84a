/* The history section: a table of the changes, and a plot of the series that matter most. */
#include "reports/history/history.h"
#include "reports/page/page.h"
#include "reports/panels/family.h"
#include "reports/plots/scale.h"
#include "results/base/array.h"

enum { MOST_PLOTS = 24, MOST_BUCKETS = 250, MOST_CHANGES_OF_ONE = 12, SHOWN_OF_A_COMMIT = 8 };
enum { FEWEST_CLIPPED = 20 };      /* A shorter series shows its outliers where they are. */
enum { JUDGED, DISTURBED, LOOKS }; /* The series of a plot. */

void tl_page_put_series_name(tl_page *page, const tl_series *series) {
    tl_html(page->out, "<code>%s</code>", series->case_name);
    if (strcmp(series->backend, TL_NO_BACKEND) != 0) tl_html(page->out, " on %s", series->backend);
}

/* The levels with room for their noise, so that outliers sit at the edge. */
static tl_range range_of(const tl_series *series) {
    if (series->count - series->disturbed_count < FEWEST_CLIPPED)
        return (tl_range){-INFINITY, INFINITY};
    tl_range shown = {INFINITY, -INFINITY};
    double latest[TL_SHORTEST_LEVEL];
    for (size_t i = 0, seen = 0; i < series->count; i++) {
        if (series->readings[i].disturbed) continue;
        latest[seen++ % TL_SHORTEST_LEVEL] = series->readings[i].value;
        double median;
        if (seen >= TL_SHORTEST_LEVEL && tl_median_of_copy(latest, TL_SHORTEST_LEVEL, &median))
            tl_widen(&shown, median);
    }
    const tl_change_point *jump = tl_series_unconfirmed(series);
    if (jump) tl_widen(&shown, jump->shift.after);
    const double room = fmax(shown.high - shown.low, fabs(shown.high) / 10) / 2;
    return (tl_range){shown.low - room, shown.high + room};
}

static bool add_reading(tl_plot *plot, const tl_series *series, const tl_reading *reading,
                        tl_range shown) {
    const tl_entry entry = {.backend = reading->disturbed ? DISTURBED : JUDGED};
    return tl_add_point(plot, &entry, (double)(reading - series->readings),
                        (tl_interval){tl_clamp(reading->value, shown), NAN, NAN});
}

/* Of the readings from `begin` to `end`, a plot keeps the least, the most and a disturbed one. */
static bool add_bucket(tl_plot *plot, const tl_series *series, size_t begin, size_t end,
                       tl_range shown) {
    const tl_reading *least = NULL, *most = NULL, *disturbed = NULL;
    for (const tl_reading *r = series->readings + begin; r < series->readings + end; r++) {
        if (r->disturbed) {
            disturbed = r;
            continue;
        }
        if (!least || r->value < least->value) least = r;
        if (!most || r->value > most->value) most = r;
    }
    if (disturbed && !add_reading(plot, series, disturbed, shown)) return false;
    if (least && !add_reading(plot, series, least, shown)) return false;
    return most == least || add_reading(plot, series, most, shown);
}

static bool add_line(tl_plot *plot, const tl_series *series) {
    const tl_range shown = range_of(series);
    const size_t width = (series->count + MOST_BUCKETS - 1) / MOST_BUCKETS;
    for (size_t begin = 0; begin < series->count; begin += width) {
        const size_t end = begin + width < series->count ? begin + width : series->count;
        if (!add_bucket(plot, series, begin, end, shown)) return false;
    }
    return true;
}

static bool add_mark(tl_plot *plot, const tl_series *series, size_t index) {
    const tl_source *source = series->readings[index].source;
    const tl_phrase name = tl_format_source(source);
    tl_mark *mark = tl_append(&plot->marks, &plot->mark_count, sizeof *mark);
    if (!mark) return false;
    *mark =
        (tl_mark){.at = (double)index,
                  .name = *source->commit ? tl_phrase_start(name.text, SHOWN_OF_A_COMMIT) : name};
    return true;
}

/* Only confirmed changes have levels. */
static bool add_levels(tl_plot *plot, const tl_series *series) {
    const size_t count = tl_series_count_confirmed(series);
    const tl_change_point *jump = tl_series_unconfirmed(series);
    double from = 0;
    for (size_t i = 0; i < count; i++) {
        const tl_shift *shift = &series->changes[i].shift;
        const double begin = (double)series->changes[i].previous + 0.5,
                     end = (double)shift->last - 0.5;
        if (!tl_add_guide(plot, (tl_guide){from, shift->before, begin, shift->before}) ||
            !tl_add_guide(plot, (tl_guide){begin, shift->before, end, shift->after}))
            return false;
        from = end;
    }
    if (!count) return true;
    const double level = series->changes[count - 1].shift.after;
    const size_t last = jump ? jump->previous : series->count - 1;
    return tl_add_guide(plot, (tl_guide){from, level, (double)last, level});
}

static bool add_marks(tl_plot *plot, const tl_series *series) {
    for (size_t i = 0; i < series->change_count; i++)
        if (!add_mark(plot, series, series->changes[i].shift.first)) return false;
    const tl_change_point *jump = tl_series_unconfirmed(series);
    const bool last_is_marked = jump && jump->shift.first == series->count - 1;
    return (last_is_marked || add_mark(plot, series, series->count - 1)) &&
           add_mark(plot, series, 0);
}

static bool make_plot(tl_plot *plot, const tl_series *series) {
    const bool is_program = strcmp(series->backend, TL_NO_BACKEND) == 0;
    const bool has_unit = series->unit && *series->unit;
    *plot = (tl_plot){.form = TL_TIMELINE,
                      .quantity = series->unit ? TL_NUMBER : TL_TIME,
                      .linear = true,
                      .axis = "commit",
                      .reference = NAN};
    plot->title = tl_text_of("%s%s%s%s%s", series->case_name, is_program ? "" : " on ",
                             is_program ? "" : series->backend, has_unit ? ", in " : "",
                             has_unit ? series->unit : "");
    return plot->title && add_line(plot, series) && add_levels(plot, series) &&
           add_marks(plot, series);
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
    tl_series_look looks[LOOKS] = {
        [JUDGED] = {.name = ""},
        [DISTURBED] = {.name = "on a slow machine", .colour = 1, .shape = 1}};
    if (ok && tl_page_draw(page, plots, count, looks)) {
        fputs("<div class=\"panel\"><div class=\"plots\">\n", page->out);
        for (size_t i = 0; ok && i < count; i++) {
            looks[JUDGED].name = of[i]->machine;
            ok = tl_page_put_figure(page, &plots[i], looks, "History", err);
        }
        fputs("</div></div>\n", page->out);
    }
    for (size_t i = 0; i < count; i++) tl_plot_free(&plots[i]);
    return ok;
}

static bool put_notes(FILE *out, const tl_series *series, const tl_change_point *change) {
    char *notes = tl_change_point_notes(series, change);
    if (!notes) return false;
    if (*notes)
        tl_html(out,
                "<tr class=\"follows\"><td></td><td colspan=\"7\" class=\"wrap lines "
                "dim\">%s</td></tr>\n",
                notes);
    free(notes);
    return true;
}

static bool knows_subjects(const tl_history *history) {
    for (size_t i = 0; i < history->source_count; i++)
        if (*history->sources[i]->subject) return true;
    return false;
}

static bool put_changes(tl_page *page, size_t index, bool with_subjects, tl_error *err) {
    const tl_series *series = page->series[index];
    tl_table table;
    if (!tl_table_of_change_points(series, &table, err)) return false;
    table.used[TL_CHANGE_POINT_SUBJECT] = with_subjects; /* All series share one table. */
    if (index == 0) tl_page_begin_table(page->out, &table, "series");
    const size_t first = table.count > MOST_CHANGES_OF_ONE ? table.count - MOST_CHANGES_OF_ONE : 0;
    bool ok = true;
    for (size_t i = first; ok && i < table.count; i++) {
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
        ok = put_notes(page->out, series, &series->changes[i]);
    }
    tl_table_free(&table);
    return ok || tl_fail_memory(err);
}

static void put_introduction(FILE *out, const tl_history *history) {
    const tl_history_totals totals = tl_history_total(history);
    tl_html(out, "<p class=\"dim\">%zu of %zu series changed.", totals.changed,
            history->series_count);
    if (totals.unconfirmed)
        tl_html(out, " %zu jumped at the newest commits, which later ones must confirm.",
                totals.unconfirmed);
    tl_html(out,
            " Those that ended worst come first; up to %zu are listed and %zu drawn, and "
            "<code>trueline history</code> has all. %s Straight lines are the levels found, and "
            "far outliers sit at the edge.",
            (size_t)TL_SERIES_IN_VIEW, (size_t)MOST_PLOTS, tl_history_order_words(history));
    if (totals.disturbed)
        fputs(" Loose dots were measured on a slow machine, and are not judged.", out);
    fputs("</p>\n", out);
}

bool tl_page_put_history(tl_page *page, tl_error *err) {
    size_t changed = 0, long_enough = 0;
    for (size_t i = 0; i < page->series_count; i++) {
        changed += page->series[i]->change_count > 0;
        long_enough += page->series[i]->count >= TL_SHORTEST_LEVEL;
    }
    if (!long_enough) return true;
    fputs(
        "<details class=\"part\" open><summary><h2>History</h2></summary>\n<div id=\"history\">\n",
        page->out);
    put_introduction(page->out, page->report->history);
    const bool with_subjects = knows_subjects(page->report->history);
    for (size_t i = 0; i < changed && i < TL_SERIES_IN_VIEW; i++)
        if (!put_changes(page, i, with_subjects, err)) return false;
    if (changed) tl_page_end_table(page->out);
    if (!put_plots(page, err)) return false;
    fputs("</div></details>\n", page->out);
    return true;
}
