/* A CSV's cells, from its heading on, without its empty rows. */
#ifndef TL_RESULTS_IMPORT_SHEET_SHEET_H
#define TL_RESULTS_IMPORT_SHEET_SHEET_H

#include <stddef.h>
#include <stdint.h>
#include <trueline/error.h>

typedef struct tl_sheet_row {
    uint32_t first, count; /* Of its cells. */
    uint32_t line;         /* In the file. */
} tl_sheet_row;

typedef struct tl_sheet {
    const char *start; /* Of the heading, in the file's text. */
    char delimiter;
    char *text;      /* Every cell's, each ended by a zero. */
    uint32_t *cells; /* Places in `text`. */
    tl_sheet_row *rows;
    size_t cell_count, row_count, width; /* Row 0 is the heading, and has `width` cells. */
} tl_sheet;

/* Finds the delimiter and the heading, and splits the text from there on. The sheet points into
 * `text`. The caller frees it even after a failure. */
bool tl_sheet_read(const char *text, bool commit_optional, tl_sheet *sheet, tl_error *err);
void tl_sheet_free(tl_sheet *sheet);

/* Returns the cell's text, or "" past the end of the row. */
const char *tl_sheet_cell(const tl_sheet *sheet, size_t row, size_t column);

/* These return the first column with such a heading, however it is typed, or else `width`. */
size_t tl_sheet_column(const tl_sheet *sheet, const char *heading);
size_t tl_sheet_commit_column(const tl_sheet *sheet);

/* Puts the line and the heading before the error's cause, and returns false. */
bool tl_sheet_blame(const tl_sheet *sheet, size_t row, size_t column, tl_error *err);

/* Fails if a row has more cells than the heading, or fewer than `least`. */
bool tl_sheet_check_widths(const tl_sheet *sheet, size_t least, tl_error *err);

/* Unless `*decimal` is set, finds the mark from the columns that are `numeric`. */
bool tl_sheet_find_decimal(const tl_sheet *sheet, const bool *numeric, char *decimal,
                           tl_error *err);

/* Reads a cell as a number, which is NaN for a blank. */
bool tl_sheet_number(const tl_sheet *sheet, size_t row, size_t column, char decimal, double *number,
                     tl_error *err);

/* Reads a column as dates, into `seconds[row]` for each row but the heading. */
bool tl_sheet_dates(const tl_sheet *sheet, size_t column, int64_t *seconds, tl_error *err);

/* A number below this is no Unix time, though it may count days or rows. */
#define TL_EARLIEST_UNIX_TIME 1e8

#endif
