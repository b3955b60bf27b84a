#include "reports/terminal/time.h"
#include "reports/text/console.h"
#include <stdlib.h>

enum { COMMAND, TIME, BOUNDS, CPU, MEMORY, RATIO, RATIO_BOUNDS, VERDICT };

static void fill_row(tl_row *row, const tl_result *result, const tl_change *change) {
    tl_cell *cells = row->cells;
    cells[COMMAND].text = result->case_name;
    if (result->status != TL_STATUS_OK) {
        cells[TIME] = (tl_cell){.text = tl_format_status(result), .style = TL_BAD};
        return;
    }
    cells[TIME].phrase = tl_format_time(result->seconds.median);
    cells[BOUNDS] = (tl_cell){.phrase = tl_format_time_bounds(result->seconds), .style = TL_DIM};
    cells[CPU].phrase = tl_format_time(tl_result_metric(result, TL_METRIC_CPU_SECONDS));
    cells[MEMORY].phrase =
        tl_phrase_of("%.1f MiB", tl_result_metric(result, TL_METRIC_PEAK_BYTES) / 0x1p20);
    if (!change || isnan(change->ratio.median)) return;
    cells[RATIO].phrase = tl_format_ratio(change->ratio.median);
    cells[RATIO_BOUNDS] =
        (tl_cell){.phrase = tl_format_ratio_bounds(change->ratio), .style = TL_DIM};
    cells[VERDICT].text = tl_finding_name(change->verdict);
}

static void put_table(tl_console *console, tl_table *table) {
    static const char *const headings[] = {
        "command", "time", "95% interval", "CPU", "peak memory", "to the first", "", ""};
    for (size_t column = 0; column < TL_COUNT(headings); column++) {
        table->headings.cells[column] = (tl_cell){.text = headings[column], .style = TL_BOLD};
        for (size_t i = 0; i < table->count; i++)
            table->used[column] |= tl_cell_text(&table->rows[i].cells[column])[0] != '\0';
    }
    const tl_layout layout = tl_console_measure(console, table, 0);
    tl_console_put_row(console, &layout, &table->headings);
    for (size_t i = 0; i < table->count; i++) tl_console_put_row(console, &layout, &table->rows[i]);
}

static void put_remarks(tl_console *console, const tl_run *run) {
    size_t rounds = 0;
    tl_console_end_line(console);
    for (const tl_result *result = run->results; result < run->results + run->result_count;
         result++) {
        if (result->round_count > rounds + 1) rounds = result->round_count - 1;
        if (result->status == TL_STATUS_OK) continue;
        tl_console_wrap(console, TL_BAD, 2, result->reason);
        tl_console_end_line(console);
    }
    if (!rounds) return;
    tl_console_put(console, TL_DIM,
                   tl_phrase_of("Medians of %s in random order.%s",
                                tl_format_count(rounds, "round").text,
                                run->result_count > 1 ? " Ratios leave out waiting for a CPU." : "")
                       .text);
    tl_console_end_line(console);
}

bool tl_report_time(const tl_run *run, const tl_comparison *comparison, FILE *out, tl_error *err) {
    tl_table table = {.alignment = "lr+rrr+l",
                      .rows = calloc(run->result_count + 1, sizeof *table.rows),
                      .count = run->result_count};
    if (!table.rows) return tl_fail_memory(err);
    for (size_t i = 0; i < table.count; i++)
        fill_row(&table.rows[i], &run->results[i], i ? &comparison->changes[i - 1] : NULL);
    tl_console console = tl_console_open(out);
    put_table(&console, &table);
    put_remarks(&console, run);
    tl_console_close(&console);
    tl_table_free(&table);
    return true;
}
