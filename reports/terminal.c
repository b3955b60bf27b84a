#include "reports/terminal.h"

#include "reports/console.h"
#include "reports/findings.h"
#include <inttypes.h>
#include <string.h>

enum { MOST_UNTIMED_ROWS = 40, CASES_NAMED_IN_PASSING = 3 };

static void put_line(tl_console *console, tl_style style, const char *text) {
    tl_console_wrap(console, style, 0, text);
    tl_console_end_line(console);
}

static void put_heading(tl_console *console, const tl_run *run) {
    tl_console_put(console, TL_BOLD, tl_phrase_of("Run %" PRId64, run->id).text);
    if (*run->label) {
        tl_console_put(console, TL_PLAIN, " (");
        tl_console_put(console, TL_BOLD, run->label);
        tl_console_put(console, TL_PLAIN, ")");
    }
    if (*run->machine) tl_console_put(console, TL_PLAIN, " on ");
    tl_console_wrap(console, TL_PLAIN, 2, run->machine);
    if (*run->commit)
        tl_console_wrap(
            console, TL_PLAIN, 2,
            tl_phrase_of(", commit %.10s%s", run->commit, run->dirty ? " with changes" : "").text);
    tl_console_end_line(console);
}

enum { BACKEND, TIME, TIME_BOUNDS, PER_ITEM, SPEEDUP, SPEEDUP_BOUNDS, LIMIT, ERROR, KERNEL };

static tl_style status_style(const tl_result *result) {
    if (result->status == TL_STATUS_OK) return TL_PLAIN;
    return result->status == TL_STATUS_WRONG && *result->known_wrong ? TL_WARNING : TL_BAD;
}

static tl_row result_row(const tl_cases *cases, const tl_entry *entry) {
    const tl_result *result = entry->result;
    tl_row row = {{
        [BACKEND] = {.text = result->backend},
        [TIME] = {.phrase = tl_format_time(result->seconds.median),
                  .style = entry->fastest ? TL_GOOD : TL_PLAIN},
        [TIME_BOUNDS] = {.phrase = tl_format_time_bounds(result->seconds), .style = TL_DIM},
        [PER_ITEM] = {.phrase = tl_format_time_per_item(result)},
        [LIMIT] = {.phrase = tl_format_percent(result->limit_fraction)},
        [ERROR] = {.phrase = tl_format_error(tl_worst_figure(result)),
                   .style = status_style(result)},
        [KERNEL] = {.text = result->kernel, .style = TL_DIM},
    }};
    if (!*row.cells[TIME].phrase.text)
        row.cells[TIME] =
            (tl_cell){.text = tl_format_status(result), .style = status_style(result)};
    if (result->emulated) {
        row.cells[SPEEDUP] = (tl_cell){.text = "emulated", .style = TL_WARNING};
    } else if (&cases->run->backends[entry->backend] != cases->baseline) {
        row.cells[SPEEDUP] =
            (tl_cell){.phrase = tl_format_ratio(entry->speedup.median), .style = TL_BOLD};
        row.cells[SPEEDUP_BOUNDS] =
            (tl_cell){.phrase = tl_format_ratio_bounds(entry->speedup), .style = TL_DIM};
    }
    return row;
}

static tl_row cold_row(const tl_result *result) {
    return (tl_row){{
        [BACKEND] = {.text = "  cold", .style = TL_DIM},
        [TIME] = {.phrase = tl_format_time(result->cold_seconds.median)},
        [TIME_BOUNDS] = {.phrase = tl_format_time_bounds(result->cold_seconds), .style = TL_DIM},
    }};
}

/* Returns how many rows the entry has. */
static size_t entry_rows(const tl_cases *cases, const tl_entry *entry, tl_row rows[static 2]) {
    if (entry->result->status == TL_STATUS_SKIPPED) return 0;
    rows[0] = result_row(cases, entry);
    rows[1] = cold_row(entry->result);
    return isnan(entry->result->cold_seconds.median) ? 1 : 2;
}

static void put_case_name(tl_console *console, tl_style style, int indent, const tl_cases *cases,
                          const tl_result *result) {
    if (!console->column) console->owed = indent;
    if (cases->several_suites) {
        tl_console_put(console, TL_DIM, result->suite);
        tl_console_put(console, TL_DIM, ": ");
    }
    tl_console_put(console, style, result->case_name);
}

static void put_results(tl_console *console, const tl_cases *cases) {
    const tl_phrase per_item = tl_phrase_of("per %.16s", tl_common_item(cases->run));
    tl_table table = {.headings = {"back end", cases->timed ? "time" : "status", "95% interval",
                                   per_item.text, cases->timed ? "speed-up" : "", "95% interval",
                                   "of limit", "error", "kernel"},
                      .alignment = "lr+rr+rrl",
                      .indent = 2};
    const tl_entry *end = cases->entries + cases->count;
    tl_row rows[2];
    for (const tl_entry *entry = cases->entries; entry < end; entry++)
        for (size_t i = 0, count = entry_rows(cases, entry, rows); i < count; i++)
            tl_table_measure(console, &table, &rows[i]);
    tl_console_end_line(console);
    tl_table_put_headings(console, &table);
    const tl_result *named = NULL;
    for (const tl_entry *entry = cases->entries; entry < end; entry++) {
        const size_t count = entry_rows(cases, entry, rows);
        if (count && named != entry->first) {
            put_case_name(console, TL_BOLD, 0, cases, named = entry->first);
            tl_console_end_line(console);
        }
        for (size_t i = 0; i < count; i++) tl_table_put_row(console, &table, &rows[i]);
    }
}

static void put_legend(tl_console *console, const tl_cases *cases) {
    const tl_phrase rounds = tl_format_rounds(cases->run);
    if (!*rounds.text) return;
    tl_console_end_line(console);
    tl_console_wrap(console, TL_DIM, 0,
                    tl_phrase_of("Times are for one call: the median of %s", rounds.text).text);
    tl_console_wrap(console, TL_DIM, 0,
                    strcmp(rounds.text, "1 round") ? ", each a fresh process."
                                                   : ", so there is no interval.");
    if (cases->baseline && cases->total.speedup.count) {
        tl_console_wrap(console, TL_DIM, 0, " Speed-ups are over ");
        tl_console_put(console, TL_DIM, cases->baseline->name);
        tl_console_put(console, TL_DIM, ".");
    }
    tl_console_end_line(console);
}

static tl_cell count_cell(size_t count, tl_style style) {
    return (tl_cell){
        .phrase = tl_phrase_of("%zu", count), .text = count ? NULL : "", .style = style};
}

static tl_row tally_row(const tl_cases *cases, size_t index) {
    const tl_run_backend *backend = &cases->run->backends[index];
    const tl_tally *tally = &cases->tallies[index];
    tl_cell speedup = {0};
    if (backend->emulated)
        speedup = (tl_cell){.text = "emulated, not ranked", .style = TL_WARNING};
    else if (backend == cases->baseline && cases->timed)
        speedup = (tl_cell){.text = "baseline", .style = TL_DIM};
    else
        speedup = (tl_cell){.phrase = tl_format_speedups(&tally->speedup), .style = TL_BOLD};
    return (tl_row){{{.text = backend->name},
                     {.phrase = tl_phrase_of("%zu", tally->ok)},
                     count_cell(tally->wrong, TL_BAD),
                     count_cell(tally->failed, TL_BAD),
                     count_cell(tally->known, TL_WARNING),
                     count_cell(tally->skipped, TL_PLAIN),
                     speedup,
                     {.phrase = tl_format_figure(tally->worst)}}};
}

static void put_tallies(tl_console *console, const tl_cases *cases) {
    const tl_run *run = cases->run;
    tl_table table = {.headings = {"back end", "ok", "wrong", "failed", "known", "skipped",
                                   cases->timed ? "speed-up (geometric mean)" : "",
                                   "largest error that passed"},
                      .alignment = "lrrrrrll"};
    for (size_t i = 0; i < run->backend_count; i++) {
        const tl_row row = tally_row(cases, i);
        if (!*run->backends[i].absent) tl_table_measure(console, &table, &row);
    }
    tl_console_end_line(console);
    tl_table_put_headings(console, &table);
    for (size_t i = 0; i < run->backend_count; i++) {
        const tl_row row = tally_row(cases, i);
        if (!*run->backends[i].absent) tl_table_put_row(console, &table, &row);
    }
}

static void put_worst_cases(tl_console *console, const tl_cases *cases) {
    if (!cases->total.worst_result) return;
    tl_console_end_line(console);
    for (size_t i = 0; i < cases->run->backend_count; i++) {
        const tl_result *worst = cases->tallies[i].worst_result;
        if (!worst) continue;
        tl_console_put(console, TL_DIM, "Largest error on ");
        tl_console_put(console, TL_DIM, worst->backend);
        tl_console_put(console, TL_DIM, ": ");
        put_case_name(console, TL_PLAIN, 0, cases, worst);
        tl_console_end_line(console);
    }
}

static void put_finding(tl_console *console, const tl_cases *cases, const tl_mention *mentions,
                        size_t count) {
    static const tl_style styles[] = {TL_BAD,  TL_BAD,  TL_WARNING, TL_GOOD,
                                      TL_BOLD, TL_BOLD, TL_BOLD};
    const tl_finding_kind kind = mentions->kind;
    tl_console_put(console, styles[kind], tl_finding_title(kind));
    tl_console_put(console, TL_PLAIN, kind == TL_FINDING_ABSENT ? " back end " : " on ");
    tl_console_put(console, TL_PLAIN, cases->run->backends[mentions->backend].name);
    if (count > 1) tl_console_put(console, TL_PLAIN, tl_phrase_of(", %zu cases", count).text);
    if (*mentions->text) tl_console_wrap(console, TL_PLAIN, 4, ": ");
    tl_console_wrap(console, TL_PLAIN, 4, mentions->text);
    tl_console_end_line(console);
    if (kind == TL_FINDING_ABSENT) return;
    const bool in_passing = kind > TL_FINDING_ABSENT && count > CASES_NAMED_IN_PASSING;
    for (size_t i = 0; i < (in_passing ? 1 : count); i++) {
        put_case_name(console, TL_PLAIN, 2, cases, mentions[i].result);
        if (in_passing)
            tl_console_wrap(console, TL_DIM, 4, tl_phrase_of(" and %zu more", count - 1).text);
        if (kind == TL_FINDING_KNOWN) {
            tl_console_wrap(console, TL_DIM, 4, ": ");
            tl_console_wrap(console, TL_DIM, 4, mentions[i].result->reason);
        }
        tl_console_end_line(console);
    }
}

static void put_totals(tl_console *console, const tl_cases *cases) {
    const tl_tally *total = &cases->total;
    tl_console_end_line(console);
    tl_console_put(console, TL_PLAIN,
                   tl_phrase_of("%s, %s: ", tl_format_count(cases->case_count, "case").text,
                                tl_format_count(cases->count, "result").text)
                       .text);
    tl_console_put(console, total->wrong || total->failed || !total->ok ? TL_BAD : TL_GOOD,
                   tl_format_tally(total).text);
    put_line(console, TL_PLAIN, cases->count == total->skipped ? ". Nothing ran." : ".");
    if (!cases->run->complete)
        put_line(console, TL_WARNING,
                 "This run is incomplete: it was interrupted or is still going, so cases and "
                 "rounds may be missing.");
}

static void put_run(tl_console *console, const tl_cases *cases, const tl_findings *findings) {
    const size_t attempted = cases->count - cases->total.skipped;
    const bool listed = cases->timed || attempted <= MOST_UNTIMED_ROWS;
    put_heading(console, cases->run);
    if (attempted) {
        if (listed) put_results(console, cases);
        put_legend(console, cases);
        put_tallies(console, cases);
        if (!listed) put_worst_cases(console, cases);
    }
    if (findings->count) tl_console_end_line(console);
    for (size_t at = 0, size; at < findings->count; at += size) {
        size = tl_finding_size(findings, at);
        put_finding(console, cases, findings->mentions + at, size);
    }
    put_totals(console, cases);
}

void tl_report_terminal(const tl_run *run, FILE *out) {
    tl_console console = tl_console_open(out);
    tl_cases cases;
    tl_findings findings = {0};
    tl_error err;
    if (tl_cases_make(run, &cases, &err) && tl_findings_make(&cases, &findings, &err))
        put_run(&console, &cases, &findings);
    else
        put_line(&console, TL_BAD, "There is not enough memory to show this run.");
    tl_findings_free(&findings);
    tl_cases_free(&cases);
    tl_console_close(&console);
}
