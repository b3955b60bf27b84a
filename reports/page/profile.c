/* Why a gate's cases are slower: their profiles, and both sides' samples. */
#include "reports/comparison/profile.h"
#include "reports/page/page.h"
#include "reports/plots/scale.h"
#include "results/base/array.h"
#include "results/records/metrics.h"

enum { MOST_PLOTS = 6, SAMPLES_IN_A_STRIP = 300, BASE = 0, HEAD = 1 };

static const double WIDE_RANGE = 4; /* Times that differ by more get a logarithmic scale. */

static void put_functions(FILE *out, const tl_change *change) {
    const size_t count = tl_count_functions(change, SIZE_MAX);
    if (!count) return;
    tl_table columns = tl_function_columns(change);
    columns.alignment = "r+rrw";
    tl_page_begin_table(out, &columns, NULL);
    for (size_t i = 0; i < count; i++) {
        const tl_function_words words = tl_function_words_of(change, i);
        const bool is_touched = tl_json_bool(tl_json_item(change->profile, i), "touched");
        fputs("<tr>", out);
        for (size_t k = 0; k < TL_FUNCTION; k++)
            if (columns.used[k])
                tl_html(
                    out, "<td class=\"%s %s\">%s</td>", k == TL_GROWTH_BOUNDS ? "close" : "right",
                    tl_style_class(words.row.cells[k].style), tl_cell_text(&words.row.cells[k]));
        tl_html(
            out, "<td class=\"wrap function\"><code><b>%s</b></code> <span class=\"%s\">%s</span>",
            words.row.cells[TL_FUNCTION].text, is_touched ? "label warning" : "dim", words.where);
        if (*words.callers)
            tl_html(out, "<br><span class=\"dim\">called from %s</span>", words.callers);
        fputs("</td></tr>\n", out);
    }
    tl_page_end_table(out);
}

static void put_profile(FILE *out, const tl_change *change) {
    const bool is_program = strcmp(change->backend, TL_NO_BACKEND) == 0;
    tl_html(out, "<div class=\"panel profile\"><h4>%s <small>%s</small></h4>\n", change->case_name,
            is_program ? "" : change->backend);
    if (*change->profile_note) tl_html(out, "<p>%s</p>\n", change->profile_note);
    put_functions(out, change);
    tl_page_put_flame_graph(out, change->stacks);
    fputs("</div>\n", out);
}

void tl_page_put_profiles(tl_page *page, const tl_comparison *comparison, const char *heading) {
    for (const tl_change *c = tl_next_change(comparison, NULL); c;
         c = tl_next_change(comparison, c)) {
        if (!tl_is_profiled(c) || tl_page_is_full(page)) continue;
        if (heading) tl_html(page->out, "<h3>%s</h3>\n", heading);
        heading = NULL;
        put_profile(page->out, c);
    }
}

static const tl_result *result_of(const tl_run *run, const tl_change *change) {
    for (const tl_result *r = run->results; r < run->results + run->result_count; r++)
        if (strcmp(r->case_name, change->case_name) == 0 && strcmp(r->suite, change->suite) == 0 &&
            strcmp(r->backend, change->backend) == 0)
            return r->status == TL_STATUS_OK && r->round_count ? r : NULL;
    return NULL;
}

/* The gate takes the wait for a CPU off the time of a whole process. */
static double time_of(const tl_round *round, size_t index) {
    const bool is_whole = round->hot[index] == tl_json_real(round->metrics, TL_METRIC_WALL_SECONDS);
    const double queued = is_whole ? tl_json_real(round->metrics, TL_METRIC_QUEUED_SECONDS) : 0;
    return round->hot[index] - fmax(queued, 0);
}

/* Of many samples, evenly spaced ones are shown. */
static bool add_strip(tl_plot *plot, size_t side, const tl_result *result) {
    size_t count = 0, seen = 0;
    for (size_t r = 0; r < result->round_count; r++) count += result->rounds[r].hot_count;
    const size_t stride = count / SAMPLES_IN_A_STRIP + 1;
    for (const tl_round *round = result->rounds; round < result->rounds + result->round_count;
         round++) {
        for (size_t i = 0; i < round->hot_count; i++, seen++) {
            if (seen % stride) continue;
            tl_point *point = tl_append(&plot->points, &plot->point_count, sizeof *point);
            if (!point) return false;
            *point = (tl_point){side, (double)side, {time_of(round, i), NAN, NAN}, NULL};
        }
    }
    return true;
}

static bool make_plot(tl_plot *plot, const tl_change *change, const tl_result *base,
                      const tl_result *head) {
    const bool is_program = strcmp(change->backend, TL_NO_BACKEND) == 0;
    *plot = (tl_plot){.form = TL_STRIPS,
                      .quantity = TL_TIME,
                      .title = strdup(change->case_name),
                      .detail = is_program ? NULL : change->backend,
                      .rows = calloc(2, sizeof *plot->rows),
                      .row_count = 2,
                      .reference = change->base_seconds};
    if (!plot->title || !plot->rows) return false;
    plot->rows[BASE] = "base";
    plot->rows[HEAD] = "head";
    if (!add_strip(plot, BASE, base) || !add_strip(plot, HEAD, head)) return false;
    const tl_range seen = tl_plot_value_range(plot);
    plot->linear = seen.high < WIDE_RANGE * seen.low;
    return true;
}

static bool put_plots(tl_page *page, tl_plot *plots, size_t count, tl_error *err) {
    static const tl_series_look looks[] = {{.name = "base"}, {"head", .colour = 1, .shape = 1}};
    if (!tl_page_draw(page, plots, count, looks)) return true;
    fputs("<h3>Base's and head's samples</h3>\n<p class=\"dim\">Each dot is one timed sample. The "
          "dashed line is base's time.</p>\n<div class=\"panel\"><div class=\"plots\">\n",
          page->out);
    for (size_t i = 0; i < count; i++)
        if (!tl_page_put_figure(page, &plots[i], looks, "Base and head", err)) return false;
    fputs("</div></div>\n", page->out);
    return true;
}

bool tl_page_put_both_samples(tl_page *page, const tl_comparison *gate, const tl_run *head,
                              tl_error *err) {
    const tl_run *base = NULL;
    for (size_t i = 0; page->report->base_runs && i < page->report->gate_count; i++)
        if (page->report->gates[i] == gate) base = page->report->base_runs[i];
    if (!base || tl_page_is_full(page)) return true;
    tl_plot plots[MOST_PLOTS];
    size_t count = 0;
    bool ok = true;
    for (const tl_change *c = tl_next_change(gate, NULL); c && ok && count < MOST_PLOTS;
         c = tl_next_change(gate, c)) {
        const tl_result *before = result_of(base, c), *after = result_of(head, c);
        if (before && after && c->base_seconds > 0)
            ok = make_plot(&plots[count++], c, before, after) || tl_fail_memory(err);
    }
    ok = ok && put_plots(page, plots, count, err);
    for (size_t i = 0; i < count; i++) tl_plot_free(&plots[i]);
    return ok;
}
