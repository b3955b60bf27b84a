/* Text for a terminal or a log: styled, aligned, wrapped, and never a control sequence. */
#ifndef TL_REPORTS_TEXT_CONSOLE_H
#define TL_REPORTS_TEXT_CONSOLE_H

#include "reports/text/tables.h"
#include <locale.h>
#include <stdio.h>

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

typedef struct tl_layout {
    const char *alignment;
    int indent;
    int widths[TL_MOST_COLUMNS]; /* 0 for a column that is left out. */
} tl_layout;

tl_layout tl_console_measure(const tl_console *console, const tl_table *table, int indent);
void tl_console_put_row(tl_console *console, const tl_layout *layout, const tl_row *row);

#endif
