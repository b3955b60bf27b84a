/* The top of the page: what is wrong, what regressed and what is fastest. */
#include "reports/comparison/changes.h"
#include "reports/history/history.h"
#include "reports/page/page.h"
#include "results/base/json.h"
#include "results/devices/typical.h"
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
    c->right += result->status == TL_STATUS_OK;
    c->known += known;
    c->wrong += result->status == TL_STATUS_WRONG && !known;
    c->failed += result->status == TL_STATUS_FAILED;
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

static tl_style census_style(const census *c) {
    if (c->wrong || c->failed) return TL_BAD;
    return c->right ? TL_GOOD : TL_WARNING;
}

static tl_phrase count_faults(const census *c) {
    if (!c->failed) return tl_phrase_of("%zu wrong", c->wrong);
    if (!c->wrong) return tl_phrase_of("%zu failed", c->failed);
    return tl_phrase_of("%zu wrong and %zu failed", c->wrong, c->failed);
}

static const tl_comparison *newest_gate(const tl_page *page, size_t *place) {
    for (*place = 0; *place < page->report->run_count; ++*place) {
        const tl_comparison *gate = tl_page_gate_of(page, page->runs[*place]);
        if (gate) return gate;
    }
    return NULL;
}

static void put_wrong(tl_page *page, const census *c) {
    FILE *out = page->out;
    const size_t bad = c->wrong + c->failed;
    size_t place;
    const tl_comparison *gate = newest_gate(page, &place);
    const bool gate_failed = gate && strcmp(tl_comparison_verdict(gate), "fail") == 0;
    tl_html(out, "<section class=\"%s\"><h2>What is wrong</h2><p>",
            tl_style_class(gate_failed ? TL_BAD : census_style(c)));
    if (bad)
        tl_html(out, "<b>%s</b> of %s.", count_faults(c).text,
                tl_format_count(bad + c->right + c->known, "current result").text);
    else if (gate_failed)
        fputs("<b>The newest gate failed.</b>", out);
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

static void put_gate(tl_page *page, const tl_comparison *gate, size_t place) {
    FILE *out = page->out;
    fputs("<p>The newest gate, in ", out);
    tl_page_put_run_link(page, place);
    tl_html(out, ". <b>%s.</b></p><ul>", tl_comparison_headline(gate).text);
    const tl_change *change = NULL;
    for (size_t i = 0; i < MOST_LINES; i++) {
        change = tl_next_change(gate, change);
        if (!change || tl_change_weight(change) != TL_WEIGHT_REGRESSION) break;
        const tl_row row = tl_change_row(change);
        const char *backend = tl_cell_text(&row.cells[TL_CHANGE_BACKEND]);
        tl_html(out, "<li><code>%s</code>%s%s: %s %s</li>", change->case_name,
                *backend ? " on " : "", backend, tl_cell_text(&row.cells[TL_CHANGE_VERDICT]),
                tl_cell_text(&row.cells[TL_CHANGE_SIZE]));
    }
    fputs("</ul>", out);
}

static const char *preposition_for(const tl_change_point *change) {
    if (change->shift.first != change->shift.last) return "gradually from";
    return change->shift.first > change->previous + 2 ? "somewhere from" : "at";
}

static void put_regression(tl_page *page, size_t index, const tl_change_point *change) {
    const tl_series *series = page->series[index];
    const char *subject = tl_change_point_subject(series, change);
    fputs("<li>", page->out);
    tl_page_put_series_name(page, series);
    put_machine(page, series->machine);
    tl_html(page->out, " became <a href=\"#series-%zu\">%s</a> %s <code>%s</code>", index,
            tl_format_change_point(series, change).text, preposition_for(change),
            tl_format_whereabouts(series, change).text);
    if (*subject) tl_html(page->out, " <span class=\"dim\">(%s)</span>", subject);
    if (change->environment) fputs(", as its environment changed", page->out);
    fputs(change->confirmed ? "</li>" : ", unconfirmed</li>", page->out);
}

static void put_regressions(tl_page *page) {
    size_t lines = 0;
    fputs("<ul>", page->out);
    for (size_t i = 0; i < page->series_count && i < TL_SERIES_IN_VIEW; i++) {
        const tl_change_point *const changes[] = {tl_worst_change_point(page->series[i]),
                                                  tl_unconfirmed_regression(page->series[i])};
        for (size_t k = 0; k < TL_COUNT(changes) && lines < MOST_LINES; k++) {
            if (!changes[k]) continue;
            put_regression(page, i, changes[k]);
            lines++;
        }
    }
    fputs("</ul>", page->out);
}

static tl_style regression_style(const tl_history_totals *totals, const tl_comparison *gate) {
    const char *verdict = gate ? tl_comparison_verdict(gate) : "";
    if (totals->worse || strcmp(verdict, "fail") == 0) return TL_BAD;
    if (totals->unconfirmed_worse || (gate && strcmp(verdict, "pass") != 0)) return TL_WARNING;
    return totals->judged || gate ? TL_GOOD : TL_PLAIN;
}

static void put_regressed(tl_page *page) {
    FILE *out = page->out;
    const tl_history_totals totals = tl_history_total(page->report->history);
    size_t place;
    const tl_comparison *gate = newest_gate(page, &place);
    tl_html(out, "<section class=\"%s\"><h2>What regressed</h2>",
            tl_style_class(regression_style(&totals, gate)));
    if (gate) put_gate(page, gate, place);
    if (totals.worse)
        tl_html(out, "<p><b>%zu of %zu series</b> ended worse than they once were.</p>",
                totals.worse, totals.judged);
    else if (totals.unconfirmed_worse)
        tl_html(out, "<p><b>Perhaps %zu series</b>, at the newest commits.</p>",
                totals.unconfirmed_worse);
    else if (totals.judged)
        tl_html(out, "<p><b>Nothing</b>, in the history of %zu series.</p>", totals.judged);
    else if (!gate)
        tl_html(out, "<p>Not known yet. That takes a gate, or results of %zu commits.</p>",
                (size_t)TL_FEWEST_JUDGED);
    put_regressions(page);
    fputs("</section>\n", out);
}

static void put_fastest_backend(FILE *out, const tl_ranking *s) {
    const tl_tally *tallies = s->cases.tallies;
    size_t best = 0;
    for (size_t i = 0; i < s->merged.backend_count; i++)
        if (tallies[i].fastest > tallies[best].fastest) best = i;
    if (!tallies[best].fastest) {
        fputs("none is clearly the fastest in any case.", out);
        return;
    }
    tl_html(out, "<b>%s</b> is clearly the fastest in %zu of %s", s->merged.backends[best].name,
            tallies[best].fastest, tl_format_count(s->shared_cases, "shared case").text);
    tl_typical_speed typical;
    if (&s->merged.backends[best] != s->cases.baseline &&
        tl_typical_speed_of(&s->cases, best, &typical) && typical.case_count) {
        const tl_phrase cautions = tl_format_cautions(typical.cautions, typical.baseline_cautions);
        tl_html(out, ", and typically %s as fast as %s", tl_format_ratio(typical.speed.median).text,
                s->cases.baseline->name);
        if (*cautions.text) tl_html(out, " <span class=\"caution\">(%s)</span>", cautions.text);
    }
    fputs(".", out);
}

static void put_fastest(tl_page *page) {
    FILE *out = page->out;
    bool has_backends = false;
    for (size_t i = 0; i < page->report->run_count; i++)
        has_backends |= !tl_run_has_only_programs(page->runs[i]);
    if (!has_backends && !page->ranking_count) return;
    fputs("<section><h2>What is fastest</h2>", out);
    if (!page->ranking_count) fputs("<p>No suite was timed on two back ends or machines.</p>", out);
    for (size_t i = 0; i < page->ranking_count && i < MOST_LINES; i++) {
        const tl_ranking *s = &page->rankings[i];
        const tl_standings *standings = &page->standings[i];
        tl_html(out, "<p>In <a href=\"#standings-%zu\">%s</a>, ", i, s->suite);
        if (standings->devices.count > 1)
            tl_page_put_overall(page, standings);
        else
            put_fastest_backend(out, s);
        fputs("</p>", out);
    }
    fputs("</section>\n", out);
}

bool tl_page_put_overview(tl_page *page, tl_error *err) {
    census c = {0};
    if (!take_census(page, &c)) return tl_fail_memory(err);
    fputs("<div class=\"overview\">\n", page->out);
    put_wrong(page, &c);
    if (!page->opening) put_regressed(page);
    if (!page->opening || page->opening->devices.count < 2 || page->ranking_count > 1)
        put_fastest(page);
    fputs("</div>\n", page->out);
    return true;
}
