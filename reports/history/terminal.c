#include "reports/history/history.h"
#include "reports/text/console.h"
#include "results/base/json.h"
#include <stdlib.h>
#include <string.h>

static void put_name(tl_console *console, const tl_series *series) {
    tl_console_put(console, TL_DIM, series->suite);
    tl_console_put(console, TL_DIM, ": ");
    tl_console_put(console, TL_BOLD, series->case_name);
    if (strcmp(series->backend, TL_NO_BACKEND) != 0) {
        tl_console_put(console, TL_PLAIN, " on ");
        tl_console_put(console, TL_PLAIN, series->backend);
    }
    tl_console_put(console, TL_DIM, " (");
    tl_console_put(console, TL_DIM, series->machine);
    tl_console_put(console, TL_DIM,
                   tl_phrase_of("%s%s)", *series->machine ? "; " : "",
                                tl_format_count(series->count, "point").text)
                       .text);
    tl_console_end_line(console);
}

static bool put_changes(tl_console *console, const tl_series *series, tl_error *err) {
    tl_table table;
    if (!tl_table_of_change_points(series, &table, err)) return false;
    const tl_layout layout = tl_console_measure(console, &table, 2);
    tl_console_put_row(console, &layout, &table.headings);
    for (size_t i = 0; i < table.count; i++) {
        tl_console_put_row(console, &layout, &table.rows[i]);
        if (!series->changes[i].environment) continue;
        tl_console_wrap(console, TL_DIM, 4, series->changes[i].environment);
        tl_console_end_line(console);
    }
    tl_console_end_line(console);
    tl_table_free(&table);
    return true;
}

static void put_totals(tl_console *console, const tl_history *history) {
    size_t changed = 0, worse = 0, too_short = 0;
    for (const tl_series *s = history->series; s < history->series + history->series_count; s++) {
        changed += s->change_count > 0;
        worse += tl_worst_change_point(s) != NULL;
        too_short += s->count < 2 * (size_t)TL_SHORTEST_LEVEL;
    }
    tl_console_wrap(console, TL_PLAIN, 0,
                    tl_phrase_of("%zu of %zu series changed, and %zu ended worse.", changed,
                                 history->series_count, worse)
                        .text);
    if (too_short)
        tl_console_wrap(console, TL_WARNING, 0,
                        tl_phrase_of(" %zu cannot be judged, with fewer than %d commits measured.",
                                     too_short, 2 * TL_SHORTEST_LEVEL)
                            .text);
    tl_console_wrap(console, TL_DIM, 0,
                    history->ordered_by_git
                        ? " Commits are in this repository's order."
                        : " Commits are in the order in which they were first measured.");
    tl_console_end_line(console);
}

bool tl_report_history(const tl_history *history, bool all, FILE *out, tl_error *err) {
    const tl_series **sorted = tl_series_by_interest(history);
    if (!sorted) return tl_fail_memory(err);
    tl_console console = tl_console_open(out);
    bool ok = true;
    for (size_t i = 0; ok && i < history->series_count && (all || sorted[i]->change_count); i++) {
        put_name(&console, sorted[i]);
        ok = !sorted[i]->change_count || put_changes(&console, sorted[i], err);
    }
    if (ok) put_totals(&console, history);
    tl_console_close(&console);
    free(sorted);
    return ok && tl_flush(out, err);
}
