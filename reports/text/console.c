#include "reports/text/console.h"

#include "results/base/json.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum { MARGIN = 110, WIDEST_COLUMN = 32, WIDEST_NAME = 60 };

tl_console tl_console_open(FILE *out) {
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    const bool colour = isatty(fileno(out)) && !(no_colour && *no_colour) &&
                        !(terminal && strcmp(terminal, "dumb") == 0);
    return (tl_console){
        .out = out, .colour = colour, .utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0)};
}

void tl_console_close(tl_console *console) {
    if (console->utf8) freelocale(console->utf8);
    fflush(console->out);
}

static int character_width(const tl_console *console, uint32_t code) {
    if (code < 0x80 || !console->utf8) return 1;
    locale_t before = uselocale(console->utf8);
    const int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : width;
}

/* Returns the width, and writes only if `out` is not NULL. */
static int spell(const tl_console *console, const char *text, size_t size, FILE *out) {
    int width = 0;
    for (const char *end = text + size; text < end;) {
        const char *start = text;
        const uint32_t code = tl_utf8_next(&text);
        const bool invalid = code == TL_REPLACEMENT && text == start + 1;
        if (invalid || tl_is_control(code)) {
            const uint32_t shown = invalid ? (unsigned char)*start : code;
            const tl_phrase escape = tl_phrase_of(shown > 0xff ? "\\u%04x" : "\\x%02x", shown);
            if (out) fputs(escape.text, out);
            width += (int)strlen(escape.text);
        } else {
            if (out) fwrite(start, 1, (size_t)(text - start), out);
            width += character_width(console, code);
        }
    }
    return width;
}

static void put_part(tl_console *console, tl_style style, const char *text, size_t size) {
    static const char *const codes[] = {
        [TL_BOLD] = "1", [TL_DIM] = "2", [TL_BAD] = "1;31", [TL_WARNING] = "33", [TL_GOOD] = "32"};
    if (!size) return;
    const bool styled = console->colour && style != TL_PLAIN;
    fprintf(console->out, "%*s", console->owed, "");
    if (styled) fprintf(console->out, "\033[%sm", codes[style]);
    console->column += console->owed + spell(console, text, size, console->out);
    console->owed = 0;
    if (styled) fputs("\033[0m", console->out);
}

void tl_console_put(tl_console *console, tl_style style, const char *text) {
    put_part(console, style, text, strlen(text));
}

void tl_console_end_line(tl_console *console) {
    fputc('\n', console->out);
    console->column = 0;
    console->owed = 0;
}

void tl_console_wrap(tl_console *console, tl_style style, int indent, const char *text) {
    if (!console->column) console->owed = indent;
    while (*text) {
        const size_t size = strcspn(text, " \t\n");
        const int end = console->column + console->owed + spell(console, text, size, NULL);
        const bool overflows = size && end > MARGIN && console->column > indent;
        if (overflows || (*text == '\n' && text[1])) {
            tl_console_end_line(console);
            console->owed = indent;
        }
        put_part(console, style, text, size);
        if (*text == ' ' || *text == '\t') console->owed++;
        text += size ? size : 1;
    }
}

static int text_width(const tl_console *console, const char *text) {
    return spell(console, text, strlen(text), NULL);
}

static void widen(const tl_console *console, int *width, int widest, const char *text) {
    const int needed = text_width(console, text);
    if (needed > *width) *width = needed < widest ? needed : widest;
}

tl_layout tl_console_measure(const tl_console *console, const tl_table *table, int indent) {
    tl_layout layout = {.alignment = table->alignment, .indent = indent};
    for (size_t i = 0; table->alignment[i]; i++) {
        if (!table->used[i]) continue;
        const int widest = table->alignment[i] == 'L' ? WIDEST_NAME : WIDEST_COLUMN;
        widen(console, &layout.widths[i], widest, tl_cell_text(&table->headings.cells[i]));
        for (size_t r = 0; r < table->count; r++)
            widen(console, &layout.widths[i], widest, tl_cell_text(&table->rows[r].cells[i]));
    }
    return layout;
}

void tl_console_put_row(tl_console *console, const tl_layout *layout, const tl_row *row) {
    console->owed = layout->indent;
    for (size_t i = 0; layout->alignment[i]; i++) {
        if (!layout->widths[i]) continue;
        const char *text = tl_cell_text(&row->cells[i]);
        const int spare = layout->widths[i] - text_width(console, text),
                  padding = spare > 0 ? spare : 0;
        const bool right = layout->alignment[i] == 'r';
        if (i) console->owed += layout->alignment[i] == '+' ? 1 : 2;
        if (right) console->owed += padding;
        tl_console_put(console, row->cells[i].style, text);
        if (!right) console->owed += padding;
    }
    tl_console_end_line(console);
}
