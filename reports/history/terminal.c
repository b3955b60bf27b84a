/* What `history` prints. */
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

static bool put_notes(tl_console *console, const tl_series *series, const tl_change_point *change) {
    char *notes = tl_change_point_notes(series, change);
    if (!notes) return false;
    if (*notes) {
        tl_console_wrap(console, TL_DIM, 4, notes);
        tl_console_end_line(console);
    }
    free(notes);
    return true;
}

static bool put_changes(tl_console *console, const tl_series *series, tl_error *err) {
    tl_table table;
    if (!tl_table_of_change_points(series, &table, err)) return false;
    const tl_layout layout = tl_console_measure(console, &table, 2);
    tl_console_put_row(console, &layout, &table.headings);
    bool ok = true;
    for (size_t i = 0; ok && i < table.count; i++) {
        tl_console_put_row(console, &layout, &table.rows[i]);
        ok = put_notes(console, series, &series->changes[i]);
    }
    tl_console_end_line(console);
    tl_table_free(&table);
    return ok || tl_fail_memory(err);
}

static void put_sentence(tl_console *console, tl_style style, const char *text) {
    if (console->column) console->owed = 1;
    tl_console_wrap(console, style, 0, text);
}

static void put_totals(tl_console *console, const tl_history *history) {
    const tl_history_totals totals = tl_history_total(history);
    const size_t too_short = history->series_count - totals.judged;
    put_sentence(console, TL_PLAIN,
                 tl_phrase_of("%zu of %zu series changed, and %zu ended worse.", totals.changed,
                              history->series_count, totals.worse)
                     .text);
    if (totals.unconfirmed)
        put_sentence(
            console, TL_WARNING,
            tl_phrase_of("%zu jumped at the newest commits, which later ones must confirm.",
                         totals.unconfirmed)
                .text);
    if (too_short)
        put_sentence(console, TL_WARNING,
                     tl_phrase_of("%zu cannot be judged, with fewer than %d commits measured.",
                                  too_short, TL_FEWEST_JUDGED)
                         .text);
    if (totals.disturbed) {
        put_sentence(console, TL_WARNING,
                     tl_phrase_of("The machine was slow for %s, left out here;",
                                  tl_format_count(totals.disturbed, "point").text)
                         .text);
        put_sentence(console, TL_WARNING,
                     "'trueline run SUITE --commits COMMIT' measures a commit again.");
    }
    put_sentence(console, TL_DIM, tl_history_order_words(history));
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
