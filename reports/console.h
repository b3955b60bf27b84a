/* Text for a terminal or a log: styled, aligned, wrapped, and never a control sequence. */
#ifndef TL_REPORTS_CONSOLE_H
#define TL_REPORTS_CONSOLE_H

#include "reports/format.h"
#include <locale.h>
#include <stdio.h>

typedef enum tl_style { TL_PLAIN, TL_BOLD, TL_DIM, TL_BAD, TL_WARNING, TL_GOOD } tl_style;

typedef struct tl_console {
    FILE *out;
    bool colour;
    locale_t utf8; /* For characters' widths; without it each counts as one. */
    int column;
    int owed; /* Spaces that are written only if text follows them. */
} tl_console;

tl_console tl_console_open(FILE *out);
void tl_console_close(tl_console *console);

void tl_console_put(tl_console *console, tl_style style, const char *text);
void tl_console_end_line(tl_console *console);

/* Breaks at the text's newlines, and between words at the right margin, indenting each new line. */
void tl_console_wrap(tl_console *console, tl_style style, int indent, const char *text);

enum { TL_MOST_COLUMNS = 12 };

typedef struct tl_cell {
    tl_phrase phrase;
    const char *text; /* Used instead of the phrase unless NULL. */
    tl_style style;
} tl_cell;

typedef struct tl_row {
    tl_cell cells[TL_MOST_COLUMNS];
} tl_row;

/* Measure every row, then put the headings and the rows. A column with no text is left out. */
typedef struct tl_table {
    const char *headings[TL_MOST_COLUMNS];
    const char *alignment; /* For each column: 'l' or 'r'; '+' is left, close to the one before. */
    int indent;
    int widths[TL_MOST_COLUMNS];
} tl_table;

void tl_table_measure(const tl_console *console, tl_table *table, const tl_row *row);
void tl_table_put_headings(tl_console *console, tl_table *table);
void tl_table_put_row(tl_console *console, const tl_table *table, const tl_row *row);

#endif
