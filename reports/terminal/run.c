#include "reports/terminal/run.h"

#include "reports/terminal/brief.h"
#include "reports/terminal/devices.h"
#include "reports/text/findings.h"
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

static void put_case_name(tl_console *console, tl_style style, int indent, const tl_cases *cases,
                          const tl_result *result) {
    if (!console->column) console->owed = indent;
    if (cases->several_suites) {
        tl_console_put(console, TL_DIM, result->suite);
        tl_console_put(console, TL_DIM, ": ");
    }
    tl_console_put(console, style, result->case_name);
}

/* Programs have no back end, so the first column is free for their names. */
static void move_names_into_rows(tl_table *table) {
    table->headings.cells[0].text = "case";
    table->used[0] = true;
    for (tl_row *row = table->rows; row < table->rows + table->count; row++) {
        if (!row->begins_case) continue;
        row->cells[0] = (tl_cell){.text = row->begins_case->case_name, .style = TL_BOLD};
        row->begins_case = NULL;
    }
}

static bool put_table(tl_console *console, const tl_cases *cases, tl_table_maker *make,
                      int indent) {
    tl_table table;
    tl_error err;
    if (!make(cases, &table, &err)) return false;
    if (tl_run_has_only_programs(cases->run) && !cases->several_suites) {
        move_names_into_rows(&table);
        indent = 0;
    }
    const tl_layout layout = tl_console_measure(console, &table, indent);
    tl_console_end_line(console);
    tl_console_put_row(console, &layout, &table.headings);
    for (const tl_row *row = table.rows; row < table.rows + table.count; row++) {
        if (row->begins_case) {
            put_case_name(console, TL_BOLD, 0, cases, row->begins_case);
            tl_console_end_line(console);
        }
        tl_console_put_row(console, &layout, row);
    }
    tl_table_free(&table);
    return true;
}

static bool has_held_times(const tl_run *run) {
    for (size_t i = 0; i < run->result_count; i++)
        if (run->results[i].held && tl_result_is_ranked(&run->results[i])) return true;
    return false;
}

static void put_legend(tl_console *console, const tl_cases *cases, bool brief) {
    const tl_phrase rounds = tl_format_rounds(cases->run);
    if (!cases->timed || !*rounds.text) return;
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
    if (has_held_times(cases->run))
        put_line(console, TL_DIM,
                 brief ? "Every time includes its launches."
                       : "A time above a line marked (launched) leaves its launches out, and is "
                         "compared only with its like.");
    if (brief)
        put_line(
            console, TL_DIM,
            "The last columns are those of the fastest besides the baseline. 'trueline report' "
            "and --long show more.");
}

static void put_worst_cases(tl_console *console, const tl_cases *cases) {
    if (!cases->total.worst_result) return;
    tl_console_end_line(console);
    for (size_t i = 0; i < cases->run->backend_count; i++) {
        const tl_result *worst = cases->tallies[i].worst_result;
        if (!worst) continue;
        tl_console_put(console, TL_DIM, "Largest error on ");
        tl_console_put(console, TL_DIM, tl_format_backend(worst->backend));
        tl_console_put(console, TL_DIM, ": ");
        put_case_name(console, TL_PLAIN, 0, cases, worst);
        tl_console_end_line(console);
    }
}

static void put_finding(tl_console *console, const tl_cases *cases, const tl_mention *mentions,
                        size_t count) {
    const tl_finding_kind kind = mentions->kind;
    tl_console_put(console, tl_finding_style(kind), tl_finding_title(kind));
    const char *backend = cases->run->backends[mentions->backend].name;
    if (!tl_is_program_backend(backend)) {
        tl_console_put(console, TL_PLAIN, kind == TL_MENTION_ABSENT ? " " : " on ");
        tl_console_put(console, TL_PLAIN, backend);
    }
    if (count > 1) tl_console_put(console, TL_PLAIN, tl_phrase_of(", %zu cases", count).text);
    if (*mentions->text) tl_console_wrap(console, TL_PLAIN, 4, ": ");
    if (kind == TL_MENTION_ABSENT && !strchr(mentions->text, '\n'))
        tl_console_put(console, TL_PLAIN, mentions->text); /* One line each, however long. */
    else
        tl_console_wrap(console, TL_PLAIN, 4, mentions->text);
    tl_console_end_line(console);
    if (kind == TL_MENTION_ABSENT) return;
    const bool in_passing = kind > TL_MENTION_ABSENT && count > CASES_NAMED_IN_PASSING;
    for (size_t i = 0; i < (in_passing ? 1 : count); i++) {
        put_case_name(console, TL_PLAIN, 2, cases, mentions[i].result);
        if (in_passing)
            tl_console_wrap(console, TL_DIM, 4, tl_phrase_of(" and %zu more", count - 1).text);
        if (kind == TL_MENTION_KNOWN) {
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

static bool put_run(tl_console *console, const tl_cases *cases, const tl_findings *findings,
                    bool brief) {
    const size_t attempted = cases->count - cases->total.skipped;
    const bool listed = cases->timed || attempted <= MOST_UNTIMED_ROWS;
    put_heading(console, cases->run);
    if (attempted) {
        if (brief && !tl_put_brief_table(console, cases)) return false;
        if (!brief && listed && !put_table(console, cases, tl_table_of_results, 2)) return false;
        put_legend(console, cases, brief);
        if (!tl_run_has_only_programs(cases->run) &&
            !put_table(console, cases, tl_table_of_backends, 0))
            return false;
        if (!listed) put_worst_cases(console, cases);
        if (!tl_put_devices(console, cases)) return false;
    }
    if (findings->count) tl_console_end_line(console);
    for (size_t at = 0, size; at < findings->count; at += size) {
        size = tl_finding_size(findings, at);
        put_finding(console, cases, findings->mentions + at, size);
    }
    put_totals(console, cases);
    return true;
}

static void report(const tl_run *run, bool may_shorten, FILE *out) {
    tl_console console = tl_console_open(out);
    tl_cases cases;
    tl_findings findings = {0};
    tl_error err;
    if (!tl_cases_to_show(run, &cases, &err) || !tl_findings_make(&cases, &findings, &err) ||
        !put_run(&console, &cases, &findings, may_shorten && tl_is_worth_shortening(&cases)))
        put_line(&console, TL_BAD, "There is not enough memory to show this run.");
    tl_findings_free(&findings);
    tl_cases_free(&cases);
    tl_console_close(&console);
}

void tl_report_run(const tl_run *run, FILE *out) { report(run, true, out); }

void tl_report_run_in_full(const tl_run *run, FILE *out) { report(run, false, out); }
