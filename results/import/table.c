/* A plain CSV: a row for each run, and a column for each series. */
#include "results/import/table.h"
#include "results/base/text.h"
#include "results/import/benchmarks.h"
#include "results/import/meaning.h"
#include "results/import/sheet/spellings.h"
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

typedef struct table {
    const tl_sheet *sheet;
    const tl_import *import;
    size_t commit, time, clock, machine; /* Columns, or the sheet's width. */
    bool *numeric;                       /* For each column: whether it is a series. */
    double *per_second;                  /* For each series. */
    double *values;                      /* For each row and series. */
    int64_t *dates;
    tl_benchmarks all;
} table;

static bool wants_higher(const tl_import *import, const char *heading) {
    for (const char *const *glob = import->table.higher; glob && *glob; glob++)
        if (strcmp(*glob, heading) == 0 || fnmatch(*glob, heading, 0) == 0) return true;
    return false;
}

/* A few numbers among much text are chance. Any more, and the text is a fault. */
static bool holds_numbers(const table *t, size_t column, const tl_unit *unit) {
    size_t numbers = 0, texts = 0;
    for (size_t row = 1; row < t->sheet->row_count && 10 * numbers < t->sheet->row_count; row++) {
        char plain[TL_NUMBER_ROOM];
        const char *cell = tl_sheet_cell(t->sheet, row, column);
        if (tl_plain_number(cell, '.', plain) || tl_plain_number(cell, ',', plain))
            numbers++;
        else
            texts += !tl_is_blank(cell);
    }
    const char *heading = tl_sheet_cell(t->sheet, 0, column);
    if (!*heading && numbers + texts)
        tl_import_note(t->import, "column %zu has no heading, and was left out", column + 1);
    if (!*heading || !(numbers + texts)) return false;
    if (10 * numbers >= texts || unit->per_second || unit->is_rate) return true;
    tl_import_note(t->import, "column '%.100s' holds text, and was left out", heading);
    return false;
}

static bool add_series(table *t, size_t column, tl_error *err) {
    const char *heading = tl_sheet_cell(t->sheet, 0, column);
    const tl_unit unit = tl_unit_of(heading);
    if (!(t->numeric[column] = holds_numbers(t, column, &unit))) return true;
    if (tl_json_member(t->all.first_names, heading))
        return tl_fail(err, TL_E_INPUT, "give each column a heading of its own",
                       "line %u has the heading '%.100s' twice", t->sheet->rows->line, heading);
    tl_benchmark *series = tl_benchmarks_add(&t->all, heading, heading, err);
    if (!series || !tl_benchmark_add_sample(series, NAN, err)) return false;
    const bool higher =
        tl_meaning_of(heading, NULL).better == TL_BETTER_HIGHER || wants_higher(t->import, heading);
    series->metric = higher || !unit.per_second;
    t->per_second[t->all.count - 1] = series->metric ? 1 : unit.per_second;
    if (!series->metric) return true;
    tl_json_put_text(&series->params, "better", higher ? "higher" : "lower");
    return (series->params &&
            !json_object_object_add(series->params, "unit", json_object_new_string(unit.text))) ||
           tl_fail_memory(err);
}

static bool has_values(const tl_sheet *sheet, size_t column) {
    size_t row = 1;
    while (row < sheet->row_count && tl_is_blank(tl_sheet_cell(sheet, row, column))) row++;
    return row < sheet->row_count;
}

static bool read_clock(const char *cell, int64_t *seconds) {
    char text[64];
    snprintf(text, sizeof text, "1970-01-01 %s", cell);
    return strchr(cell, ':') && tl_read_date(text, true, seconds);
}

/* Beside a `date`, `time` may be the time of day. */
static void find_dates(table *t) {
    static const char *const headings[] = {"time", "timestamp", "date"};
    const tl_sheet *sheet = t->sheet;
    const size_t time = tl_sheet_column(sheet, "time");
    const bool has_clock = has_values(sheet, tl_sheet_column(sheet, "date")) &&
                           read_clock(tl_sheet_cell(sheet, 1, time), &(int64_t){0});
    t->clock = has_clock ? time : sheet->width;
    t->time = sheet->width;
    for (size_t i = 0; t->time == sheet->width && i < TL_COUNT(headings); i++) {
        const size_t column = tl_sheet_column(sheet, headings[i]);
        if (column != t->clock && has_values(sheet, column)) t->time = column;
    }
}

static bool read_dates(const table *t, tl_error *err) {
    const tl_sheet *sheet = t->sheet;
    if (t->time == sheet->width) return true;
    if (!tl_sheet_dates(sheet, t->time, t->dates, err)) return false;
    for (size_t row = 1; t->clock < sheet->width && row < sheet->row_count; row++) {
        const char *cell = tl_sheet_cell(sheet, row, t->clock);
        int64_t seconds;
        if (!read_clock(cell, &seconds)) {
            tl_error_set(err, TL_E_INPUT, "write it as 13:00", "'%.60s' is not a time of day",
                         cell);
            return tl_sheet_blame(sheet, row, t->clock, err);
        }
        t->dates[row] += seconds;
    }
    return true;
}

/* Read by columns, a table with a row for each benchmark would blend them into one series. */
static bool check_names(const table *t, size_t column, tl_error *err) {
    const tl_sheet *sheet = t->sheet;
    if (fnmatch("@(name|@(bench?(mark)|case|test|series|metric|kernel|function)?(?([ _])name))",
                tl_sheet_cell(sheet, 0, column), FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return true;
    json_object *names = NULL; /* By commit. */
    size_t row = 1;
    for (; row < sheet->row_count; row++) {
        const char *commit = tl_sheet_cell(sheet, row, t->commit);
        const char *name = tl_sheet_cell(sheet, row, column),
                   *earlier = tl_json_string(names, commit);
        if (*name && *earlier && strcmp(name, earlier) != 0) break;
        tl_json_put_text(&names, commit, name);
    }
    json_object_put(names);
    if (row == sheet->row_count) return true;
    tl_error_set(err, TL_E_INPUT, "give each benchmark a column, and each commit a row",
                 "this CSV has a row for each benchmark");
    return tl_sheet_blame(sheet, row, column, err);
}

static bool find_series(table *t, tl_error *err) {
    const tl_sheet *sheet = t->sheet;
    t->commit = tl_sheet_commit_column(sheet);
    t->machine = tl_sheet_column(sheet, "machine");
    find_dates(t);
    for (size_t column = 0; column < sheet->width; column++)
        if (column != t->commit && column != t->time && column != t->clock &&
            column != t->machine && !(check_names(t, column, err) && add_series(t, column, err)))
            return false;
    for (const char *const *glob = t->import->table.higher; glob && *glob; glob++) {
        const tl_import alone = {.table.higher = (const char *const[]){*glob, NULL}};
        size_t i = 0;
        while (i < t->all.count && !wants_higher(&alone, t->all.at[i].name)) i++;
        if (i == t->all.count)
            return tl_fail(err, TL_E_INPUT, "give --higher a whole heading, or a glob",
                           "no column of numbers matches '%.100s'", *glob);
    }
    return t->all.count ||
           tl_fail(err, TL_E_INPUT,
                   "add a column of bare numbers for each series, with the unit in its heading, as "
                   "in 'parse (ms)'; a plain 'time' is the date",
                   "no column under the heading in line %u holds results", sheet->rows->line);
}

static bool check_commit(const table *t, size_t row, tl_error *err) {
    const char *commit = tl_sheet_cell(t->sheet, row, t->commit);
    if (fnmatch("[0-9]?([.,]+([0-9]))E+*", commit, FNM_EXTMATCH) == 0)
        tl_error_set(err, TL_E_INPUT, "format the column as text, and enter it again",
                     "a spreadsheet has turned the commit into the number %.60s", commit);
    else if (fnmatch("@(?(grand )total?(s)|sum|average|mean|median)", commit,
                     FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        tl_error_set(err, TL_E_INPUT, "remove the row", "'%s' sums up other rows", commit);
    else if (!*commit && !t->import->commit && !t->import->commit_optional)
        tl_error_set(err, TL_E_INPUT, "fill it in, or give --commit", "the cell is empty");
    else
        return true;
    return tl_sheet_blame(t->sheet, row, t->commit, err);
}

static bool read_values(table *t, tl_error *err) {
    const tl_sheet *sheet = t->sheet;
    char decimal = t->import->table.decimal;
    if (!tl_sheet_find_decimal(sheet, t->numeric, &decimal, err)) return false;
    double *next = t->values = calloc(sheet->row_count * t->all.count + 1, sizeof *t->values);
    if (!next) return tl_fail_memory(err);
    for (size_t row = 1; row < sheet->row_count; row++) {
        if (!check_commit(t, row, err)) return false;
        for (size_t column = 0; column < sheet->width; column++)
            if (t->numeric[column] && !tl_sheet_number(sheet, row, column, decimal, next++, err))
                return false;
    }
    return read_dates(t, err);
}

static bool deliver_row(table *t, size_t row, json_object *seen, tl_error *err) {
    tl_benchmarks all = t->all;
    const char *commit = tl_sheet_cell(t->sheet, row, t->commit);
    all.commit = *commit ? commit : NULL;
    all.machine = tl_sheet_cell(t->sheet, row, t->machine);
    if (t->time < t->sheet->width) tl_write_date(t->dates[row], all.started);
    for (size_t i = 0; i < all.count; i++) {
        all.at[i].samples[0] = t->values[(row - 1) * all.count + i] / t->per_second[i];
        all.at[i].count = !isnan(all.at[i].samples[0]);
    }
    return tl_benchmarks_deliver(&all, t->import, seen, err);
}

bool tl_read_table(const tl_sheet *sheet, const tl_import *import, tl_error *err) {
    table t = {sheet,
               import,
               .numeric = calloc(sheet->width, sizeof *t.numeric),
               .per_second = calloc(sheet->width, sizeof *t.per_second),
               .dates = calloc(sheet->row_count, sizeof *t.dates),
               .all.workload = TL_CSV_WORKLOAD};
    json_object *seen = json_object_new_object();
    size_t least = sheet->width;
    while (least > 1 && !*tl_sheet_cell(sheet, 0, least - 1)) least--;
    bool ok = ((t.numeric && t.per_second && t.dates && seen) || tl_fail_memory(err)) &&
              tl_sheet_check_widths(sheet, least, err) && find_series(&t, err) &&
              read_values(&t, err);
    for (size_t row = 1; ok && row < sheet->row_count; row++) ok = deliver_row(&t, row, seen, err);
    json_object_put(seen);
    tl_benchmarks_free(&t.all);
    free(t.numeric);
    free(t.per_second);
    free(t.values);
    free(t.dates);
    return ok;
}
