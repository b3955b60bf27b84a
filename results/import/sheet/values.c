/* Numbers and dates whose meaning takes the whole sheet to settle. */
#include "results/import/sheet/sheet.h"
#include "results/import/sheet/spellings.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char give_decimal[] = "give --decimal point or --decimal comma";

/* The first cell of each kind; row 0 if there is none. */
typedef struct witness {
    size_t row, column;
} witness;

enum { POINT, COMMA, EITHER_WITH_POINT, EITHER_WITH_COMMA, KINDS };

static int kind_of(const char *cell) {
    char plain[TL_NUMBER_ROOM];
    const char *mark = strpbrk(cell, ".,");
    if (!mark) return KINDS;
    const bool point = tl_plain_number(cell, '.', plain), comma = tl_plain_number(cell, ',', plain);
    if (point && comma) return *mark == '.' ? EITHER_WITH_POINT : EITHER_WITH_COMMA;
    if (point) return POINT;
    return comma ? COMMA : KINDS;
}

bool tl_sheet_find_decimal(const tl_sheet *sheet, const bool *numeric, char *decimal,
                           tl_error *err) {
    if (*decimal) return true;
    witness first[KINDS + 1] = {0};
    for (size_t row = 1; row < sheet->row_count; row++)
        for (size_t column = 0; column < sheet->width && column < sheet->rows[row].count;
             column++) {
            if (!numeric[column]) continue;
            const int kind = kind_of(tl_sheet_cell(sheet, row, column));
            if (!first[kind].row) first[kind] = (witness){row, column};
        }
    const witness point = first[POINT], comma = first[COMMA];
    if (point.row && comma.row) {
        tl_error_set(err, TL_E_INPUT, "use one decimal mark throughout",
                     "'%s' has a decimal comma, but '%s' in line %u has a decimal point",
                     tl_sheet_cell(sheet, comma.row, comma.column),
                     tl_sheet_cell(sheet, point.row, point.column), sheet->rows[point.row].line);
        return tl_sheet_blame(sheet, comma.row, comma.column, err);
    }
    /* Spreadsheets use semicolons where the comma is the decimal mark. */
    const bool by_comma = comma.row || (!point.row && sheet->delimiter == ';');
    *decimal = by_comma ? ',' : '.';
    const witness doubt = first[by_comma ? EITHER_WITH_POINT : EITHER_WITH_COMMA];
    if (point.row || comma.row || !doubt.row) return true;
    tl_error_set(err, TL_E_INPUT, give_decimal,
                 "'%s' is ambiguous: its mark may be decimal, or separate thousands",
                 tl_sheet_cell(sheet, doubt.row, doubt.column));
    return tl_sheet_blame(sheet, doubt.row, doubt.column, err);
}

bool tl_sheet_number(const tl_sheet *sheet, size_t row, size_t column, char decimal, double *number,
                     tl_error *err) {
    char plain[TL_NUMBER_ROOM];
    const char *cell = tl_sheet_cell(sheet, row, column);
    *number = tl_plain_number(cell, decimal, plain) ? strtod(plain, NULL) : NAN;
    if (isfinite(*number) || tl_is_blank(cell)) return true;
    tl_error_set(err, TL_E_INPUT, "correct it or leave it empty; a unit belongs in the heading",
                 "'%.60s' is not a finite number", cell);
    return tl_sheet_blame(sheet, row, column, err);
}

/* Spreadsheets count days. These are the years 1982 to 2119. */
static const double FIRST_SERIAL = 30000, LAST_SERIAL = 80000, SERIAL_OF_1970 = 25569;
static const double LATEST_UNIX_TIME = 1e11, MOST_NANOSECONDS = 1e19, DAY = 86400;

/* Reads 20240105. */
static bool read_digits_as_date(const char *cell, int64_t *seconds) {
    static const char digits[] = "YYYYMMDD";
    if (strlen(cell) != strlen(digits) || strspn(cell, "0123456789") != strlen(digits))
        return false;
    char dashed[sizeof "YYYY-MM-DD"];
    snprintf(dashed, sizeof dashed, "%.4s-%.2s-%.2s", cell, cell + 4, cell + 6);
    return strcmp(cell, "1970") >= 0 && strcmp(cell, "2200") < 0 &&
           tl_read_date(dashed, true, seconds);
}

/* Reads a spreadsheet's count of days, or seconds since 1970 or their thousandths and so on. */
static bool read_numeric_date(const char *cell, bool serial, int64_t *seconds) {
    if (read_digits_as_date(cell, seconds)) return true;
    double number = tl_any_number(cell);
    if (!(number >= 0 && number < MOST_NANOSECONDS) || strpbrk(cell, "eE")) return false;
    if (serial) number = round((number - SERIAL_OF_1970) * DAY);
    while (number >= LATEST_UNIX_TIME) number /= 1000;
    *seconds = (int64_t)number;
    return number >= TL_EARLIEST_UNIX_TIME || number == floor(number);
}

/* Returns the first row that is no date, or `row_count`. */
static size_t read_dates(const tl_sheet *sheet, size_t column, bool day_first, int64_t *seconds) {
    bool serial = true;
    for (size_t row = 1; serial && row < sheet->row_count; row++) {
        const double number = tl_any_number(tl_sheet_cell(sheet, row, column));
        serial = number >= FIRST_SERIAL && number <= LAST_SERIAL;
    }
    for (size_t row = 1; row < sheet->row_count; row++) {
        const char *cell = tl_sheet_cell(sheet, row, column);
        if (!tl_read_date(cell, day_first, &seconds[row]) &&
            !read_numeric_date(cell, serial, &seconds[row]))
            return row;
    }
    return sheet->row_count;
}

bool tl_sheet_dates(const tl_sheet *sheet, size_t column, int64_t *seconds, tl_error *err) {
    const size_t count = sheet->row_count;
    const size_t by_month = read_dates(sheet, column, false, seconds);
    const size_t by_day = read_dates(sheet, column, true, seconds);
    if (by_day < count && by_month < count) {
        const size_t row = by_day > by_month ? by_day : by_month;
        tl_error_set(err, TL_E_INPUT,
                     "write dates as 2024-01-31 or 2024-01-31 13:00; for durations, put a unit in "
                     "the heading, as in 'time (s)'",
                     "'%.60s' is not a date%s", tl_sheet_cell(sheet, row, column),
                     by_day == by_month ? "" : " in the order of those above it");
        return tl_sheet_blame(sheet, row, column, err);
    }
    if (by_day < count) read_dates(sheet, column, false, seconds);
    for (size_t row = 1; by_day == by_month && row < count; row++) {
        const char *cell = tl_sheet_cell(sheet, row, column);
        int64_t other;
        if (!tl_read_date(cell, false, &other) || other == seconds[row]) continue;
        tl_error_set(err, TL_E_INPUT, "write dates as 2024-01-31",
                     "the date '%.60s' is ambiguous: either the day or the month may come first",
                     cell);
        return tl_sheet_blame(sheet, row, column, err);
    }
    return true;
}
