/* The tables that the terminal and the page both show. They point into the run. */
#ifndef TL_REPORTS_TEXT_TABLES_H
#define TL_REPORTS_TEXT_TABLES_H

#include "reports/text/format.h"

typedef enum tl_style { TL_PLAIN, TL_BOLD, TL_DIM, TL_BAD, TL_WARNING, TL_GOOD } tl_style;

enum { TL_MOST_COLUMNS = 14 };

typedef struct tl_cell {
    tl_phrase phrase;
    const char *text; /* Used instead of the phrase unless NULL. */
    tl_style style;
} tl_cell;

typedef struct tl_row {
    tl_cell cells[TL_MOST_COLUMNS];
    const tl_result *begins_case; /* On the first row of each case. */
    bool follows;                 /* It belongs to the row before. */
} tl_row;

typedef struct tl_table {
    tl_row headings;
    /* Each column is 'l' or 'r'; or '+', which is left and close to the one before; or 'w', which
     * is left and may wrap; or 'L', which is left and has room for a case's name. */
    const char *alignment;
    bool used[TL_MOST_COLUMNS]; /* Whether any row has text in that column. */
    tl_row *rows;
    size_t count;
} tl_table;

bool tl_table_begin(tl_table *table, const char *alignment, const char *const *headings,
                    size_t most_rows, tl_error *err);
void tl_table_add(tl_table *table, tl_row row);

/* Returns a time of a result, or else its status. A time that is clearly the fastest is bold. */
tl_cell tl_time_cell(const tl_entry *entry, double seconds);

/* Fills two cells, with the speed-up over the baseline and with its interval. */
void tl_fill_speedup_cells(const tl_cases *cases, const tl_entry *entry, tl_cell cells[static 2]);

/* These return what may mislead in a result's time and speed-up, or in a back end's. */
tl_cell tl_backend_caution_cell(const tl_cases *cases, size_t index);
tl_cell tl_caution_cell(const tl_cases *cases, const tl_entry *entry);

/* Returns how many entries belong to the case whose first is at `start`. */
size_t tl_case_size(const tl_cases *cases, size_t start);

typedef bool tl_table_maker(const tl_cases *cases, tl_table *table, tl_error *err);

tl_table_maker tl_table_of_results;  /* All but those that were skipped. */
tl_table_maker tl_table_of_backends; /* All but those that are absent. */
void tl_table_free(tl_table *table);

static inline const char *tl_cell_text(const tl_cell *cell) {
    return cell->text ? cell->text : cell->phrase.text;
}

#endif
