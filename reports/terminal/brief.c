#include "reports/terminal/brief.h"

#include "results/devices/typical.h"
#include <string.h>

enum { MOST_FULL_LINES = 45 };

/* The case's name comes before the back ends' times, and these after them. */
enum { TIME_BOUNDS, SPEEDUP, SPEEDUP_BOUNDS, LIMIT, CAUTIONS, LAST_COLUMNS };

static bool has_column(const tl_cases *cases, size_t backend) {
    const tl_tally *tally = &cases->tallies[backend];
    return tally->ok || tally->wrong || tally->known || tally->failed;
}

static size_t columns_before(const tl_cases *cases, size_t backend) {
    size_t count = 1;
    for (size_t i = 0; i < backend; i++) count += has_column(cases, i);
    return count;
}

static size_t end_of_times(const tl_cases *cases) {
    return columns_before(cases, cases->run->backend_count);
}

bool tl_is_worth_shortening(const tl_cases *cases) {
    const size_t full_lines = cases->case_count + cases->count - cases->total.skipped;
    return cases->timed && full_lines > MOST_FULL_LINES && !tl_run_has_only_programs(cases->run) &&
           end_of_times(cases) + LAST_COLUMNS <= TL_MOST_COLUMNS;
}

static bool is_baseline(const tl_cases *cases, const tl_entry *entry) {
    return &cases->run->backends[entry->backend] == cases->baseline;
}

/* The last columns speak of the fastest result besides the baseline's, if there is one. */
static bool leads(const tl_cases *cases, const tl_entry *entry, const tl_entry *leader) {
    if (!tl_result_is_ranked(entry->result)) return false;
    if (!leader || is_baseline(cases, leader)) return true;
    return !is_baseline(cases, entry) && tl_result_with_launches(entry->result).median <
                                             tl_result_with_launches(leader->result).median;
}

static void add_row(const tl_cases *cases, const tl_entry *entries, size_t count, tl_table *table) {
    tl_row row = {.cells = {{.text = entries->first->case_name}}, .begins_case = entries->first};
    const tl_entry *leader = NULL;
    size_t shown = 0;
    for (const tl_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->result->status == TL_STATUS_SKIPPED) continue;
        row.cells[columns_before(cases, entry->backend)] =
            tl_time_cell(entry, tl_result_with_launches(entry->result).median);
        if (leads(cases, entry, leader)) leader = entry;
        shown++;
    }
    tl_cell *last = row.cells + end_of_times(cases);
    if (leader) {
        tl_entry launched = *leader;
        launched.speedup = tl_speedup_with_launches(leader->result, tl_baseline_of(cases, leader));
        tl_fill_speedup_cells(cases, &launched, last + SPEEDUP);
        last[CAUTIONS] = tl_caution_cell(cases, leader);
        last[LIMIT].phrase = tl_format_percent(leader->result->limit_fraction);
    }
    if (leader && end_of_times(cases) == 2)
        last[TIME_BOUNDS] =
            (tl_cell){.phrase = tl_format_time_bounds(tl_result_with_launches(leader->result)),
                      .style = TL_DIM};
    if (shown) tl_table_add(table, row);
}

static void put_rows(tl_console *console, const tl_cases *cases, const tl_table *table) {
    const tl_layout layout = tl_console_measure(console, table, 0);
    const char *suite = "";
    tl_console_end_line(console);
    tl_console_put_row(console, &layout, &table->headings);
    for (const tl_row *row = table->rows; row < table->rows + table->count; row++) {
        if (cases->several_suites && strcmp(suite, row->begins_case->suite) != 0) {
            suite = row->begins_case->suite;
            tl_console_put(console, TL_BOLD, suite);
            tl_console_put(console, TL_BOLD, ":");
            tl_console_end_line(console);
        }
        tl_console_put_row(console, &layout, row);
    }
}

bool tl_put_brief_table(tl_console *console, const tl_cases *cases) {
    static const char *const last_headings[LAST_COLUMNS] = {"95% interval", "speed-up",
                                                            "95% interval", "of limit", ""};
    const size_t end = end_of_times(cases);
    const char *headings[TL_MOST_COLUMNS] = {"case"};
    char alignment[TL_MOST_COLUMNS + 1] = "L";
    for (size_t i = 0; i < cases->run->backend_count; i++)
        if (has_column(cases, i))
            headings[columns_before(cases, i)] = tl_format_backend(cases->run->backends[i].name);
    memcpy(headings + end, last_headings, sizeof last_headings);
    memset(alignment + 1, 'r', end - 1);
    memcpy(alignment + end, "+r+rl", LAST_COLUMNS + 1);
    tl_table table;
    tl_error err;
    if (!tl_table_begin(&table, alignment, headings, cases->case_count, &err)) return false;
    for (size_t start = 0, size; start < cases->count; start += size) {
        size = tl_case_size(cases, start);
        add_row(cases, cases->entries + start, size, &table);
    }
    put_rows(console, cases, &table);
    tl_table_free(&table);
    return true;
}
