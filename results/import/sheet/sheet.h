/* A CSV's cells, from its heading on, without its empty rows. */
#ifndef TL_IMPORT_SHEET_H
#define TL_IMPORT_SHEET_H

#include "results/import/benchmarks.h"

typedef struct tl_sheet_row {
    uint32_t first, count, line;
} tl_sheet_row;

typedef struct tl_sheet {
    const char *start; /* Of the heading, in the file's text. */
    char delimiter;
    char *text;      /* Every cell's, each ended by a zero. */
    uint32_t *cells; /* Places in `text`. */
    tl_sheet_row *rows;
    size_t cell_count, row_count, width; /* Row 0 is the heading, and has `width` cells. */
} tl_sheet;

/* Finds the delimiter and the heading. Free the sheet even after a failure. */
bool tl_sheet_read(const char *text, bool commit_optional, tl_sheet *sheet, tl_error *err);
void tl_sheet_free(tl_sheet *sheet);

const char *tl_sheet_cell(const tl_sheet *sheet, size_t row, size_t column); /* "" past the end. */
size_t tl_sheet_column(const tl_sheet *sheet, const char *heading);          /* Or `width`. */

/* Puts the line and the heading before the error's cause, and is false. */
bool tl_sheet_blame(const tl_sheet *sheet, size_t row, size_t column, tl_error *err);

/* Fails if a row has more cells than the heading, or fewer than `least`. */
bool tl_sheet_check_widths(const tl_sheet *sheet, size_t least, tl_error *err);

/* Unless `*decimal` is set, finds the mark from the columns that are `numeric`. */
bool tl_sheet_find_decimal(const tl_sheet *sheet, const bool *numeric, char *decimal,
                           tl_error *err);

/* NaN for a blank. */
bool tl_sheet_number(const tl_sheet *sheet, size_t row, size_t column, char decimal, double *number,
                     tl_error *err);

/* Fills `seconds[row]` for each row but the heading. */
bool tl_sheet_dates(const tl_sheet *sheet, size_t column, const tl_import *import, int64_t *seconds,
                    tl_error *err);

/* Google Benchmark's CSV as its JSON would be. `text` is the file's. */
bool tl_google_sheet_to_json(const tl_sheet *sheet, const char *text, char decimal,
                             json_object **root, tl_error *err);

/* Delivers a run for each row of a plain CSV. */
bool tl_read_series(const tl_sheet *sheet, const tl_import *import, tl_error *err);

#endif
