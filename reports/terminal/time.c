#include "reports/terminal/time.h"
#include "reports/text/console.h"
#include "results/records/timed_runs.h"

typedef tl_row row_maker(const tl_result *result, const tl_change *change);

static tl_row time_row(const tl_result *result, const tl_change *change) {
    enum { COMMAND, TIME, BOUNDS, RATIO, RATIO_BOUNDS, VERDICT };
    tl_row row = {.cells[COMMAND].text = result->case_name};
    tl_cell *cells = row.cells;
    if (result->status != TL_STATUS_OK) {
        cells[TIME] = (tl_cell){.text = tl_format_status(result), .style = TL_BAD};
        return row;
    }
    cells[TIME].phrase = tl_format_time(result->seconds.median);
    cells[BOUNDS] = (tl_cell){.phrase = tl_format_time_bounds(result->seconds), .style = TL_DIM};
    if (!change || isnan(change->ratio.median)) return row;
    cells[RATIO].phrase = tl_format_ratio(change->ratio.median);
    cells[RATIO_BOUNDS] =
        (tl_cell){.phrase = tl_format_ratio_bounds(change->ratio), .style = TL_DIM};
    if (change->pairs) cells[VERDICT].text = tl_finding_name(change->verdict);
    return row;
}

static tl_row usage_row(const tl_result *result, const tl_change *change) {
    (void)change;
    const tl_timed_runs runs = tl_timed_runs_of(result);
    if (!runs.count) return (tl_row){0};
    const double mebibytes = tl_result_metric(result, TL_METRIC_PEAK_BYTES) / 0x1p20;
    return (tl_row){.cells = {{.text = result->case_name},
                              {.phrase = tl_phrase_of("%s to %s", tl_format_time(runs.least).text,
                                                      tl_format_time(runs.most).text)},
                              {.phrase = tl_format_time(runs.user)},
                              {.phrase = tl_format_time(runs.system)},
                              {.phrase = tl_phrase_of("%.1f MiB", mebibytes)}}};
}

static bool put_table(tl_console *console, const tl_run *run, const tl_comparison *comparison,
                      const char *alignment, const char *const *headings, row_maker *make_row,
                      tl_error *err) {
    tl_table table;
    if (!tl_table_begin(&table, alignment, headings, run->result_count, err)) return false;
    for (size_t i = 0; i < run->result_count; i++) {
        const tl_row row = make_row(&run->results[i], i ? &comparison->changes[i - 1] : NULL);
        if (row.cells[0].text) tl_table_add(&table, row);
    }
    if (table.count) {
        const tl_layout layout = tl_console_measure(console, &table, 0);
        tl_console_put_row(console, &layout, &table.headings);
        for (size_t i = 0; i < table.count; i++)
            tl_console_put_row(console, &layout, &table.rows[i]);
        tl_console_end_line(console);
    }
    tl_table_free(&table);
    return true;
}

static void put_failures(tl_console *console, const tl_result *result) {
    const size_t ignored = tl_timed_runs_of(result).failures;
    if (result->status == TL_STATUS_OK && !ignored) return;
    tl_console_put(console, TL_PLAIN, result->case_name);
    tl_console_put(console, TL_PLAIN, ": ");
    if (ignored)
        tl_console_wrap(
            console, TL_WARNING, 2,
            tl_phrase_of("it failed in %s, which was ignored", tl_format_count(ignored, "run").text)
                .text);
    else
        tl_console_wrap(console, TL_BAD, 2, result->reason);
    tl_console_end_line(console);
}

static void put_legend(tl_console *console, const tl_run *run, bool took_turns) {
    size_t rounds = 0;
    for (size_t i = 0; i < run->result_count; i++) {
        const size_t count = tl_timed_runs_of(&run->results[i]).count;
        if (count > rounds) rounds = count;
    }
    if (!rounds) return;
    tl_console_wrap(console, TL_DIM, 0,
                    tl_phrase_of("Medians of %s", tl_format_count(rounds, "round").text).text);
    if (run->result_count == 1)
        tl_console_wrap(console, TL_DIM, 0, ".");
    else if (took_turns)
        tl_console_wrap(console, TL_DIM, 0,
                        " in random order. Ratios leave out waiting for a CPU.");
    else
        tl_console_wrap(console, TL_DIM, 0,
                        ". For --setup or --cleanup the commands ran one after another, so a ratio "
                        "includes any drift of the machine, and has no verdict.");
    tl_console_wrap(console, TL_DIM, 0, " User and system times are means.");
    tl_console_end_line(console);
}

bool tl_report_time(const tl_run *run, const tl_comparison *comparison, FILE *out, tl_error *err) {
    static const char *const of_time[] = {"command",      "time", "95% interval",
                                          "to the first", "",     ""};
    static const char *const of_usage[] = {"command", "range", "user", "system", "peak memory"};
    tl_console console = tl_console_open(out);
    const bool ok = put_table(&console, run, comparison, "lr+r+l", of_time, time_row, err) &&
                    put_table(&console, run, comparison, "lrrrr", of_usage, usage_row, err);
    for (size_t i = 0; i < run->result_count; i++) put_failures(&console, &run->results[i]);
    put_legend(&console, run, comparison->interleaved);
    tl_console_close(&console);
    return ok;
}
