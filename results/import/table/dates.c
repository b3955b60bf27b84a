/* Which column dates a table's rows. The heading `time` may stand above dates, times of day or
 * durations. */
#include "results/import/sheet/spellings.h"
#include "results/import/table/columns.h"
#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* Numbers under `time` are believed to be dates from 2008 to 2037, and none below 19700101, such as
 * a spreadsheet's count of days. Nanoseconds for about 1.5 s look the same, but are in no order. */
static const double FIRST_BELIEVED = 1.2e9, LAST_BELIEVED = 2.14e9, LEAST_NUMBER = 1.97e7;
static const double LEAST_SHARE_IN_ORDER = 0.8;

static bool is_numeric(const tl_sheet *sheet, size_t column) {
    const char *first = tl_column_first_value(sheet, column);
    return first && !isnan(tl_any_number(first));
}

static bool are_believable(const tl_layout *c, size_t column, const int64_t *seconds) {
    double rises = 0, falls = 0;
    size_t commits = 0, previous = 1;
    for (size_t row = 1; row < c->sheet->row_count; row++) {
        if (tl_any_number(tl_sheet_cell(c->sheet, row, column)) < LEAST_NUMBER) return false;
        if ((double)seconds[row] < FIRST_BELIEVED || (double)seconds[row] > LAST_BELIEVED)
            return false;
        if (c->commits.of_row[row] < commits) continue; /* Only a commit's first row counts. */
        commits++;
        rises += seconds[row] > seconds[previous];
        falls += seconds[row] < seconds[previous];
        previous = row;
    }
    return fmax(rises, falls) >= LEAST_SHARE_IN_ORDER * (rises + falls);
}

/* A column of units is that of `time`, unless there is a `value` for it to belong to. */
static bool has_unit_for_time(const tl_layout *c) {
    return c->unit < c->sheet->width && !tl_has_value_column(c->sheet);
}

static bool are_numbers_dates(const tl_layout *c, size_t column, bool *answer, tl_error *err) {
    int64_t *seconds = calloc(c->sheet->row_count, sizeof *seconds);
    if (!seconds) return tl_fail_memory(err);
    *answer = tl_sheet_dates(c->sheet, column, seconds, &(tl_error){0}) &&
              are_believable(c, column, seconds);
    free(seconds);
    return true;
}

static bool holds_dates(const tl_layout *c, size_t column, bool *answer, tl_error *err) {
    *answer = !is_numeric(c->sheet, column);
    return *answer || has_unit_for_time(c) || are_numbers_dates(c, column, answer, err);
}

static size_t find_free(const tl_layout *c, const char *heading) {
    const size_t column = tl_sheet_column(c->sheet, heading);
    const bool is_free = column < c->sheet->width && c->roles[column] == TL_COLUMN_UNDECIDED;
    return is_free ? column : c->sheet->width;
}

/* Without it the rows would count in the file's order, and a table with its newest row first would
 * show each regression as an improvement. */
static bool find_other_date(tl_layout *c, tl_error *err) {
    /* The cells alone cannot tell, since a version such as 3.11.10 reads as a date. */
    static const char headings[] =
        "@(*date|date*|*timestamp*|*[ _-]@(time|at|on)|*edAt|day|when|created|started|committed)";
    for (size_t column = 0; column < c->sheet->width; column++) {
        const char *heading = tl_sheet_cell(c->sheet, 0, column);
        const bool is_key = tl_any_glob_matches(c->import->table.keys, heading) ||
                            tl_parameter_name(heading) != heading;
        if (c->roles[column] != TL_COLUMN_UNDECIDED || is_key || !tl_spelt_like(headings, heading))
            continue;
        const char *first = tl_column_first_value(c->sheet, column);
        bool is_date = false;
        if (!is_numeric(c->sheet, column))
            is_date = tl_read_date(first, true, &(int64_t){0}) ||
                      tl_read_date(first, false, &(int64_t){0});
        else if (!tl_spelt_like("*time", heading) && !are_numbers_dates(c, column, &is_date, err))
            return false;
        if (!is_date) continue;
        c->date = column;
        tl_import_note(c->import, "column '%.100s' dates the rows; --ignore it to keep their order",
                       heading);
        break;
    }
    return true;
}

bool tl_layout_find_dates(tl_layout *c, tl_error *err) {
    static const char *const headings[] = {"timestamp", "date", "datetime", "commit_date"};
    const size_t none = c->sheet->width, time = find_free(c, "time"), day = find_free(c, "date");
    c->date = none;
    c->clock = none;
    for (size_t i = 0; c->date == none && i < TL_COUNT(headings); i++)
        c->date = find_free(c, headings[i]);

    if (time < none && day < none &&
        tl_read_clock(tl_column_first_value(c->sheet, time), &(int64_t){0})) {
        c->roles[time] = TL_COLUMN_CONTEXT;
        if (c->date == day) c->clock = time;
    } else if (time < none) {
        bool is_date;
        if (!holds_dates(c, time, &is_date, err)) return false;
        /* If nothing else explains it, it stands as the date, and is refused when that is read. */
        if (is_date || (c->date == none && !has_unit_for_time(c)))
            c->date = time;
        else
            c->roles[time] = TL_COLUMN_RESULT;
    }
    if (c->date == none && !find_other_date(c, err)) return false;
    if (c->date < none) c->roles[c->date] = TL_COLUMN_CONTEXT;
    return true;
}

static bool add_clocks(const tl_layout *c, int64_t *seconds, tl_error *err) {
    for (size_t row = 1; row < c->sheet->row_count; row++) {
        const char *cell = tl_sheet_cell(c->sheet, row, c->clock);
        int64_t since_midnight;
        if (!tl_read_clock(cell, &since_midnight)) {
            tl_error_set(err, TL_E_INPUT, "write it as 13:00", "'%.60s' is not a time of day",
                         cell);
            return tl_sheet_blame(c->sheet, row, c->clock, err);
        }
        seconds[row] += since_midnight;
    }
    return true;
}

bool tl_layout_read_dates(const tl_layout *c, int64_t *seconds, tl_error *err) {
    const tl_sheet *sheet = c->sheet;
    assert(c->date < sheet->width);
    bool is_date = true;
    if (c->date == tl_sheet_column(sheet, "time") && !holds_dates(c, c->date, &is_date, err))
        return false;
    if (!is_date) {
        tl_error_set(err, TL_E_INPUT,
                     "for durations, put a unit in the heading, as in 'time (s)'; for dates, make "
                     "the heading 'date'",
                     "numbers such as '%.60s' may be durations or dates",
                     tl_column_first_value(sheet, c->date));
        return tl_sheet_blame(sheet, 0, c->date, err);
    }
    if (!tl_sheet_dates(sheet, c->date, seconds, err)) return false;
    if ((double)seconds[1] < TL_EARLIEST_UNIX_TIME)
        tl_import_note(c->import, "'%s' holds small numbers, which only put the rows in order",
                       tl_sheet_cell(sheet, 0, c->date));
    return c->clock == sheet->width || add_clocks(c, seconds, err);
}
