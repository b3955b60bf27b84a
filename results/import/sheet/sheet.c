#include "results/import/sheet/sheet.h"

#include "engine/base/typed.h"
#include "results/base/array.h"
#include "results/base/text_file.h"
#include "results/import/sheet/spellings.h"
#include <csv.h>
#include <math.h>

enum { MOST_LINES_ABOVE = 1000, CELL_BLOCK_BYTES = 1 << 16 };

typedef struct filler {
    tl_sheet *sheet;
    size_t used, row_text; /* Of the sheet's text: in all, and before this row. */
    tl_sheet_row row;
    uint32_t line;
    bool failed;
} filler;

static void add_cell(void *text, size_t length, void *context) {
    filler *f = context;
    tl_sheet *sheet = f->sheet;
    uint32_t *cell = tl_append(&sheet->cells, &sheet->cell_count, sizeof *cell);
    if (!cell) {
        f->failed = true;
        return;
    }
    *cell = (uint32_t)f->used;
    if (length) memcpy(sheet->text + f->used, text, length);
    f->used += length;
    sheet->text[f->used++] = '\0';
    f->row.count++;
}

static void end_row(int ending, void *context) {
    (void)ending;
    filler *f = context;
    tl_sheet *sheet = f->sheet;
    const bool has_text = f->used - f->row_text > f->row.count; /* Beyond each cell's zero. */
    if (has_text) {
        tl_sheet_row *row = tl_append(&sheet->rows, &sheet->row_count, sizeof *row);
        if (row)
            *row = f->row;
        else
            f->failed = true;
    }
    f->row = (tl_sheet_row){.first = (uint32_t)sheet->cell_count, .line = f->line + 1};
    f->row_text = f->used;
}

/* Splits the text from the sheet's `start`, which is at `line`, to `end`. A glimpse puts up with
 * stray quotes. */
static bool parse(tl_sheet *sheet, const char *end, uint32_t line, bool glimpse, tl_error *err) {
    struct csv_parser parser;
    filler f = {sheet, .row.line = line, .line = line};
    sheet->text = malloc((size_t)(end - sheet->start) + 2);
    if (!sheet->text ||
        csv_init(&parser, CSV_REPALL_NL | (glimpse ? 0 : CSV_STRICT | CSV_STRICT_FINI)) != 0)
        return tl_fail_memory(err);
    csv_set_delim(&parser, (unsigned char)sheet->delimiter);
    csv_set_blk_size(&parser, CELL_BLOCK_BYTES);
    bool ok = true;
    for (const char *at = sheet->start; ok && at < end; f.line++) {
        const size_t length = (size_t)(tl_next_line(at) - at);
        ok = csv_parse(&parser, at, length, add_cell, end_row, &f) == length;
        at += length;
    }
    ok = ok && csv_fini(&parser, add_cell, end_row, &f) == 0;
    if (!ok && csv_error(&parser) != CSV_EPARSE) f.failed = true;
    csv_free(&parser);
    sheet->width = sheet->row_count ? sheet->rows->count : 0;
    if (f.failed) return tl_fail_memory(err);
    return ok || tl_fail(err, TL_E_INPUT, "put the whole cell in quotes, and double those within",
                         "line %u: a quote is misplaced or never closed", f.row.line);
}

typedef struct look {
    size_t filled, numbers; /* Cells. */
    bool is_known;          /* It has the headings of a format. */
} look;

static look look_at(const char *line, char delimiter) {
    tl_sheet sheet = {.start = line, .delimiter = delimiter};
    look seen = {0};
    if (parse(&sheet, tl_next_line(line), 1, true, &(tl_error){0})) {
        for (size_t i = 0; i < sheet.width; i++) {
            const char *cell = tl_sheet_cell(&sheet, 0, i);
            seen.filled += *cell != '\0';
            seen.numbers += !isnan(tl_any_number(cell));
        }
        seen.is_known = seen.filled > 1 && (tl_sheet_commit_column(&sheet) < sheet.width ||
                                            tl_sheet_column(&sheet, "real_time") < sheet.width);
    }
    tl_sheet_free(&sheet);
    return seen;
}

/* With `by_shape`, the heading is the last line with words that is followed by one with numbers. */
static uint32_t find_heading(const char *text, bool by_shape, tl_sheet *sheet) {
    uint32_t found = 0;
    for (uint32_t line = 1; *text && line <= MOST_LINES_ABOVE; line++, text = tl_next_line(text)) {
        if (found && look_at(text, sheet->delimiter).numbers) return found;
        if (strspn(text, ",;\t ") == strcspn(text, "\r\n")) continue;
        size_t most = 0;
        for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
            const look seen = look_at(text, *delimiter);
            const bool fits = by_shape ? seen.filled > most && !seen.numbers : seen.is_known;
            if (!fits) continue;
            most = seen.filled;
            sheet->start = text;
            sheet->delimiter = *delimiter;
            found = line;
            if (!by_shape) return found;
        }
    }
    return 0;
}

bool tl_sheet_read(const char *text, bool commit_optional, tl_sheet *sheet, tl_error *err) {
    *sheet = (tl_sheet){0};
    uint32_t line = find_heading(text, false, sheet);
    if (!line && commit_optional) line = find_heading(text, true, sheet);
    if (!line)
        return tl_fail(err, TL_E_INPUT,
                       "'trueline import --help' lists the formats; for a CSV of one commit, give "
                       "--commit",
                       "it is neither JSON nor a CSV with a 'commit' or 'real_time' column");
    return parse(sheet, text + strlen(text), line, false, err) &&
           (sheet->row_count > 1 ||
            tl_fail_broken(err, "no rows follow the heading in line %u", line));
}

void tl_sheet_free(tl_sheet *sheet) {
    free(sheet->text);
    free(sheet->cells);
    free(sheet->rows);
}

const char *tl_sheet_cell(const tl_sheet *sheet, size_t row, size_t column) {
    const tl_sheet_row *r = &sheet->rows[row];
    if (column >= r->count || column >= sheet->width) return "";
    return sheet->text + sheet->cells[r->first + column];
}

size_t tl_sheet_column(const tl_sheet *sheet, const char *heading) {
    size_t column = 0;
    while (column < sheet->width && !tl_same_name(tl_sheet_cell(sheet, 0, column), heading))
        column++;
    return column;
}

size_t tl_sheet_commit_column(const tl_sheet *sheet) {
    /* In order of preference. A bare "hash" or "sha1" is as often a checksum or a benchmark. */
    static const char *const headings[] = {"commit",       "commit_id", "commit_sha", "commit_hash",
                                           "git_commit",   "git_sha",   "git_hash",   "git_rev",
                                           "git_revision", "sha",       "revision",   "rev"};
    for (size_t i = 0; i < TL_COUNT(headings); i++) {
        const size_t column = tl_sheet_column(sheet, headings[i]);
        if (column < sheet->width) return column;
    }
    return sheet->width;
}

bool tl_sheet_blame(const tl_sheet *sheet, size_t row, size_t column, tl_error *err) {
    return tl_fail_within(err, "line %u, column '%.100s'", sheet->rows[row].line,
                          tl_sheet_cell(sheet, 0, column));
}

bool tl_sheet_check_widths(const tl_sheet *sheet, size_t least, tl_error *err) {
    for (const tl_sheet_row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++) {
        size_t count = row->count;
        while (count > sheet->width && !sheet->text[sheet->cells[row->first + count - 1]]) count--;
        if (count < least || count > sheet->width)
            return tl_fail(err, TL_E_INPUT,
                           count < least ? "complete the row; a cell may be empty"
                                         : "put quotes around a cell that holds the delimiter",
                           "line %u has %zu cells, but the heading has %zu", row->line, count,
                           sheet->width);
    }
    return true;
}
