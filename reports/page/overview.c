/* The top of the page: what is wrong, what regressed and what is fastest. */
#include "reports/comparison/changes.h"
#include "reports/history/history.h"
#include "reports/page/page.h"
#include "results/base/json.h"
#include <string.h>

enum { MOST_LINES = 5 };

typedef struct census {
    size_t right, wrong, failed, known, listed;
    struct {
        size_t place;
        const tl_result *result;
    } problems[MOST_LINES];
} census;

static void count_result(census *c, size_t place, const tl_result *result) {
    const bool known = result->status == TL_STATUS_WRONG && *result->known_wrong;
    ++*(result->status == TL_STATUS_OK      ? &c->right
        : known                             ? &c->known
        : result->status == TL_STATUS_WRONG ? &c->wrong
                                            : &c->failed);
    if (result->status == TL_STATUS_OK || known || c->listed == MOST_LINES) return;
    c->problems[c->listed].place = place;
    c->problems[c->listed++].result = result;
}

/* Only the newest result of each case on each machine and back end counts. */
static bool take_census(const tl_page *page, census *c) {
    json_object *seen = json_object_new_object();
    for (size_t place = 0; seen && place < page->report->run_count; place++) {
        const tl_run *run = page->renamed.runs[place];
        if (strcmp(run->kind, "gate-base") == 0) continue;
        for (const tl_result *r = run->results; r < run->results + run->result_count; r++)
            if (r->status != TL_STATUS_SKIPPED &&
                tl_first_sight(
                    seen, (const char *[]){run->machine, r->backend, r->suite, r->case_name, NULL}))
                count_result(c, place, r);
    }
    const bool ok = seen;
    json_object_put(seen);
    return ok;
}

static bool has_several_machines(const tl_page *page) {
    const char *first = page->report->run_count ? page->runs[0]->machine : "";
    bool several = false;
    for (size_t i = 0; i < page->report->run_count; i++)
        several |= strcmp(page->runs[i]->machine, first) != 0;
    for (size_t i = 0; i < page->series_count; i++)
        several |= strcmp(page->series[i]->machine, first) != 0;
    return several;
}

static void put_machine(const tl_page *page, const char *machine) {
    if (*machine && has_several_machines(page))
        tl_html(page->out, " <span class=\"dim\">(%s)</span>", machine);
}

static void put_wrong(tl_page *page, const census *c) {
    FILE *out = page->out;
    const size_t bad = c->wrong + c->failed;
    tl_html(out, "<section class=\"%s\"><h2>What is wrong</h2><p>",
            bad        ? "bad"
            : c->right ? "good"
                       : "warning");
    if (bad)
        tl_html(out, "<b>%s</b> of %s.",
                (c->wrong && c->failed
                     ? tl_phrase_of("%zu wrong and %zu failed", c->wrong, c->failed)
                     : tl_phrase_of("%zu %s", bad, c->wrong ? "wrong" : "failed"))
                    .text,
                tl_format_count(bad + c->right + c->known, "current result").text);
    else if (c->right)
        tl_html(out, "<b>Nothing</b>, in %s.", tl_format_count(c->right, "current result").text);
    else
        fputs("<b>Nothing passed.</b>", out);
    if (c->known)
        tl_html(out, " A known fault shows in %s.",
                tl_format_count(c->known, "further result").text);
    fputs("</p><ul>", out);
    for (size_t i = 0; i < c->listed; i++) {
        const tl_result *result = c->problems[i].result;
        tl_html(out, "<li><code>%s</code> %s", result->case_name,
                result->status == TL_STATUS_WRONG ? "is wrong" : "failed");
        if (strcmp(result->backend, TL_NO_BACKEND) != 0) tl_html(out, " on %s", result->backend);
        put_machine(page, page->runs[c->problems[i].place]->machine);
        fputs(", in ", out);
        tl_page_put_run_link(page, c->problems[i].place);
        fputs("</li>", out);
    }
    fputs("</ul></section>\n", out);
}

static size_t newest_gate(const tl_page *page, const tl_comparison **gate) {
    for (size_t place = 0; place < page->report->run_count; place++)
        if ((*gate = tl_page_gate_of(page, page->runs[place]))) return place;
    return 0;
}

static void put_gate(tl_page *page, const tl_comparison *gate, size_t place) {
    FILE *out = page->out;
    fputs("<p>The newest gate, in ", out);
    tl_page_put_run_link(page, place);
    tl_html(out, ". <b>%s.</b></p><ul>", tl_comparison_headline(gate).text);
    const tl_change *change = NULL;
    for (size_t i = 0; i < MOST_LINES && (change = tl_next_change(gate, change)) &&
                       tl_change_weight(change) == TL_WEIGHT_REGRESSION;
         i++) {
        const tl_row row = tl_change_row(change);
        const char *backend = tl_cell_text(&row.cells[TL_CHANGE_BACKEND]);
        tl_html(out, "<li><code>%s</code>%s%s: %s %s</li>", change->case_name,
                *backend ? " on " : "", backend, tl_cell_text(&row.cells[TL_CHANGE_VERDICT]),
                tl_cell_text(&row.cells[TL_CHANGE_SIZE]));
    }
    fputs("</ul>", out);
}

static void put_regression(tl_page *page, size_t index) {
    const tl_series *series = page->series[index];
    const tl_change_point *change = tl_worst_change_point(series);
    fputs("<li>", page->out);
    tl_page_put_series_name(page, series);
    put_machine(page, series->machine);
    tl_html(page->out, " became <a href=\"#series-%zu\">%s</a> %s <code>%s</code>%s</li>", index,
            tl_format_change_point(series, change).text,
            change->shift.first == change->shift.last ? "at" : "gradually from",
            tl_format_source(series->readings[change->shift.first].source).text,
            change->environment ? ", as its environment changed" : "");
}

static void put_regressed(tl_page *page) {
    FILE *out = page->out;
    size_t worse = 0, judged = 0;
    for (size_t i = 0; i < page->series_count; i++) {
        worse += tl_worst_change_point(page->series[i]) != NULL;
        judged += page->series[i]->count >= 2 * (size_t)TL_SHORTEST_LEVEL;
    }
    const tl_comparison *gate = NULL;
    const size_t place = newest_gate(page, &gate);
    const char *verdict = gate ? tl_comparison_verdict(gate) : "";
    tl_html(out, "<section class=\"%s\"><h2>What regressed</h2>",
            worse || !strcmp(verdict, "fail")  ? "bad"
            : !strcmp(verdict, "inconclusive") ? "warning"
            : judged || gate                   ? "good"
                                               : "");
    if (gate) put_gate(page, gate, place);
    if (worse)
        tl_html(out, "<p><b>%zu of %zu series</b> ended worse than they once were.</p>", worse,
                judged);
    else if (judged)
        tl_html(out, "<p><b>Nothing</b>, in the history of %zu series.</p>", judged);
    else if (!gate)
        tl_html(out, "<p>Not known yet. That takes a gate, or results of %zu commits.</p>",
                2 * (size_t)TL_SHORTEST_LEVEL);
    fputs("<ul>", out);
    for (size_t i = 0; i < worse && i < MOST_LINES; i++) put_regression(page, i);
    fputs("</ul></section>\n", out);
}

static void put_fastest_device(FILE *out, const tl_ranking *s) {
    const tl_ranked_device *first = &s->devices[0], *second = &s->devices[1];
    const tl_interval lead = tl_ratio(first->speed, second->speed);
    tl_html(out, "<b>%s</b> is %s as fast as %s, each at its best, over %s.",
            s->merged.backends[first->mostly].name, tl_format_ratio(lead.median).text,
            s->merged.backends[second->mostly].name,
            tl_format_count(s->common_cases, "common case").text);
    if (!(lead.low > 1)) fputs(" That may be noise.", out);
    if (first->portable_only || second->portable_only)
        tl_html(out, " Only untuned portable kernels ran on %s.",
                (second->portable_only ? second : first)->device);
}

static void put_fastest_contender(FILE *out, const tl_ranking *s) {
    const tl_tally *tallies = s->cases.tallies;
    size_t best = 0, cases;
    for (size_t i = 0; i < s->merged.backend_count; i++)
        if (tallies[i].fastest > tallies[best].fastest) best = i;
    if (!tallies[best].fastest) {
        fputs("none is clearly the fastest in any case.", out);
        return;
    }
    tl_html(out, "<b>%s</b> is clearly the fastest in %zu of %s", s->merged.backends[best].name,
            tallies[best].fastest, tl_format_count(s->shared_cases, "shared case").text);
    const tl_interval speed = tl_ranking_speed(s, best, &cases);
    if (cases && &s->merged.backends[best] != s->cases.baseline)
        tl_html(out, ", and typically %s as fast as %s", tl_format_ratio(speed.median).text,
                s->cases.baseline->name);
    fputs(".", out);
}

static void put_fastest(tl_page *page) {
    FILE *out = page->out;
    fputs("<section><h2>What is fastest</h2>", out);
    if (!page->ranking_count) fputs("<p>No suite was timed on two back ends or machines.</p>", out);
    for (size_t i = 0; i < page->ranking_count && i < MOST_LINES; i++) {
        const tl_ranking *s = &page->rankings[i];
        tl_html(out, "<p>In <a href=\"#standings-%zu\">%s</a>, ", i, s->suite);
        (s->device_count > 1 && s->common_cases ? put_fastest_device : put_fastest_contender)(out,
                                                                                              s);
        fputs("</p>", out);
    }
    fputs("</section>\n", out);
}

bool tl_page_put_overview(tl_page *page, tl_error *err) {
    census c = {0};
    if (!take_census(page, &c)) return tl_fail_memory(err);
    fputs("<div class=\"overview\">\n", page->out);
    put_wrong(page, &c);
    put_regressed(page);
    put_fastest(page);
    fputs("</div>\n", page->out);
    return true;
}
