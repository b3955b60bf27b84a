#include "reports/comparison/changes.h"
#include "reports/comparison/comparison.h"
#include "reports/comparison/profile.h"
#include <stdlib.h>

enum { MOST_PLAIN_ROWS = 40, INDENT = 4 };

static void put_side(tl_console *console, const char *role, const tl_side *side) {
    tl_console_put(console, TL_PLAIN, role);
    tl_console_put(console, TL_BOLD, side->name);
    const tl_phrase details = tl_format_side(side);
    if (*details.text) tl_console_put(console, TL_DIM, tl_phrase_of(" (%s)", details.text).text);
    json_object_object_foreach(side->variables, name, value) {
        const char *const parts[] = {" ", name, "=", value ? json_object_get_string(value) : ""};
        for (size_t i = 0; i < TL_COUNT(parts); i++) tl_console_put(console, TL_PLAIN, parts[i]);
    }
    tl_console_end_line(console);
}

static tl_layout measure(const tl_console *console, const tl_comparison *comparison,
                         tl_table *columns) {
    tl_layout layout = tl_console_measure(console, columns, 0);
    for (size_t c = 0; c < comparison->change_count; c++) {
        tl_row row = tl_change_row(&comparison->changes[c]);
        tl_table alone = *columns;
        alone.rows = &row;
        alone.count = 1;
        const tl_layout own = tl_console_measure(console, &alone, 0);
        for (size_t i = 0; i < TL_MOST_COLUMNS; i++)
            if (own.widths[i] > layout.widths[i]) layout.widths[i] = own.widths[i];
    }
    return layout;
}

static void put_change(tl_console *console, const tl_layout *layout, const tl_change *change,
                       bool with_suite) {
    tl_row row = tl_change_row(change);
    char *name = NULL;
    if (with_suite && asprintf(&name, "%s: %s", change->suite, change->case_name) >= 0)
        row.cells[TL_CHANGE_CASE].text = name;
    else
        name = NULL;
    tl_console_put_row(console, layout, &row);
    free(name);
    const tl_remarks remarks = tl_change_remarks(change);
    for (size_t i = 0; i < TL_REMARKS; i++) {
        if (!*tl_cell_text(&remarks.at[i])) continue;
        if (i == TL_REMARK_NEXT_STEP) { /* A command must stay on one line. */
            console->owed = INDENT;
            tl_console_put(console, TL_PLAIN, tl_cell_text(&remarks.at[i]));
        } else {
            tl_console_wrap(console, TL_PLAIN, INDENT, tl_cell_text(&remarks.at[i]));
        }
        tl_console_end_line(console);
    }
}

static void put_table(tl_console *console, const tl_comparison *comparison) {
    tl_table columns = tl_change_columns(comparison);
    const tl_layout layout = measure(console, comparison, &columns);
    const bool with_suite = tl_has_several_suites(comparison);
    const size_t plain = tl_count_changes(comparison, TL_WEIGHT_NONE);
    tl_console_put_row(console, &layout, &columns.headings);
    for (const tl_change *change = NULL; (change = tl_next_change(comparison, change));) {
        if (plain > MOST_PLAIN_ROWS && tl_change_weight(change) == TL_WEIGHT_NONE) {
            tl_console_put(console, TL_DIM,
                           tl_phrase_of("%zu cases are the same; --json lists them", plain).text);
            tl_console_end_line(console);
            break;
        }
        put_change(console, &layout, change, with_suite);
    }
}

static tl_style style_of(const tl_comparison *comparison) {
    switch (tl_comparison_exit_status(comparison)) {
    case TL_EXIT_GOOD: return TL_GOOD;
    case TL_EXIT_INCONCLUSIVE: return TL_WARNING;
    default: return TL_BAD;
    }
}

void tl_report_comparison(const tl_comparison *comparison, FILE *out) {
    tl_console console = tl_console_open(out);
    put_side(&console, "Base: ", &comparison->base);
    put_side(&console, "Head: ", &comparison->head);
    tl_console_end_line(&console);
    put_table(&console, comparison);
    tl_console_end_line(&console);
    tl_console_put_profiles(&console, comparison);
    tl_console_wrap(&console, TL_DIM, 0, tl_comparison_legend(comparison).text);
    tl_console_end_line(&console);
    for (size_t i = 0; i < comparison->warning_count; i++) {
        tl_console_put(&console, TL_WARNING, "Warning: ");
        tl_console_wrap(&console, TL_PLAIN, INDENT, comparison->warnings[i]);
        tl_console_end_line(&console);
    }
    tl_console_put(&console, style_of(comparison), tl_comparison_headline(comparison).text);
    tl_console_end_line(&console);
    for (size_t i = 0; tl_headline_remark(comparison, i); i++) {
        tl_console_wrap(&console, TL_PLAIN, 0, tl_headline_remark(comparison, i));
        tl_console_end_line(&console);
    }
    tl_console_close(&console);
}
