#include "results/import/table/columns.h"

#include "results/base/json.h"
#include "results/import/sheet/spellings.h"
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEXTS_PER_NUMBER = 10 };

bool tl_any_glob_matches(const char *const *globs, const char *text) {
    for (; globs && *globs; globs++)
        if (strcmp(*globs, text) == 0 || fnmatch(*globs, text, FNM_CASEFOLD) == 0) return true;
    return false;
}

bool tl_is_value_heading(const char *heading) {
    return tl_spelt_like("@(value|result|measurement)?(?( )[([]*[])])", heading);
}

bool tl_has_value_column(const tl_sheet *sheet) {
    for (size_t column = 0; column < sheet->width; column++)
        if (tl_is_value_heading(tl_sheet_cell(sheet, 0, column))) return true;
    return false;
}

const char *tl_column_first_value(const tl_sheet *sheet, size_t column) {
    for (size_t row = 1; column < sheet->width && row < sheet->row_count; row++)
        if (!tl_is_blank(tl_sheet_cell(sheet, row, column)))
            return tl_sheet_cell(sheet, row, column);
    return NULL;
}

bool tl_column_holds_numbers(const tl_sheet *sheet, size_t column) {
    size_t numbers = 0, texts = 0;
    for (size_t row = 1; row < sheet->row_count; row++) {
        const char *cell = tl_sheet_cell(sheet, row, column);
        if (!isnan(tl_any_number(cell)))
            numbers++;
        else if (!tl_is_blank(cell))
            texts++;
        if (MOST_TEXTS_PER_NUMBER * numbers >= sheet->row_count) return true;
    }
    return numbers && MOST_TEXTS_PER_NUMBER * numbers >= texts;
}

static bool check_globs(const tl_sheet *sheet, const char *const *globs, tl_error *err) {
    for (; globs && *globs; globs++) {
        const char *const alone[] = {*globs, NULL};
        size_t column = 0;
        while (column < sheet->width &&
               !tl_any_glob_matches(alone, tl_sheet_cell(sheet, 0, column)))
            column++;
        if (column == sheet->width)
            return tl_fail(err, TL_E_INPUT, "give a whole heading, or a glob",
                           "no column matches '%.100s'", *globs);
    }
    return true;
}

static void leave_out_unusable(tl_layout *c) {
    for (size_t column = 0; column < c->sheet->width; column++) {
        const char *heading = tl_sheet_cell(c->sheet, 0, column);
        const bool is_empty = !tl_column_first_value(c->sheet, column);
        if (!*heading && !is_empty)
            tl_import_note(c->import, "column %zu has no heading, and was left out", column + 1);
        if (!*heading || is_empty || tl_any_glob_matches(c->import->table.ignored, heading))
            c->roles[column] = TL_COLUMN_LEFT_OUT;
    }
}

/* Returns the column, or the sheet's width if it has been left out. */
static size_t claim(tl_layout *c, size_t column) {
    if (column == c->sheet->width || c->roles[column] != TL_COLUMN_UNDECIDED)
        return c->sheet->width;
    c->roles[column] = TL_COLUMN_CONTEXT;
    return column;
}

static bool find_context(tl_layout *c, tl_error *err) {
    const tl_sheet *sheet = c->sheet;
    /* A commit is taken as it stands, even if it is empty or looks like a blank. */
    c->commit = tl_sheet_commit_column(sheet);
    if (c->commit < sheet->width) c->roles[c->commit] = TL_COLUMN_CONTEXT;
    c->machine = claim(c, tl_sheet_column(sheet, "machine"));
    size_t unit = tl_sheet_column(sheet, "unit");
    if (unit == sheet->width) unit = tl_sheet_column(sheet, "units");
    if (unit == sheet->width) unit = tl_sheet_column(sheet, "time_unit");
    c->unit = unit < sheet->width && !tl_column_holds_numbers(sheet, unit) ? claim(c, unit)
                                                                           : sheet->width;
    return tl_groups_split(sheet, &c->commits, c->commit, &c->commits, err) &&
           tl_groups_split(sheet, &c->commits, c->machine, &c->commits, err) &&
           tl_layout_find_dates(c, err);
}

static bool place_other(tl_layout *c, size_t column, tl_error *err) {
    const tl_unit unit = tl_unit_of(tl_sheet_cell(c->sheet, 0, column));
    if (!tl_column_holds_numbers(c->sheet, column) && !unit.per_second && !unit.is_rate)
        return tl_layout_place_text(c, column, err);
    c->roles[column] = TL_COLUMN_RESULT;
    return true;
}

static bool check_headings(const tl_layout *c, tl_error *err) {
    json_object *seen = json_object_new_object();
    size_t results = 0;
    const char *repeated = NULL;
    for (size_t column = 0; !repeated && column < c->sheet->width; column++) {
        const char *heading = tl_sheet_cell(c->sheet, 0, column);
        if (c->roles[column] == TL_COLUMN_LEFT_OUT) continue;
        if (!tl_first_sight(seen, (const char *[]){heading, NULL})) repeated = heading;
        results += c->roles[column] == TL_COLUMN_RESULT;
    }
    json_object_put(seen);
    if (repeated)
        return tl_fail(err, TL_E_INPUT, "give each column a heading of its own",
                       "line %u has the heading '%.100s' twice", c->sheet->rows->line, repeated);
    if (results) return true;
    return tl_fail(err, TL_E_INPUT,
                   "add a column of bare numbers for each series, with the unit in its heading, as "
                   "in 'parse (ms)'; a plain 'time' is the date",
                   "no column under the heading in line %u holds results", c->sheet->rows->line);
}

bool tl_layout_find(const tl_sheet *sheet, const tl_import *import, tl_layout *columns,
                    tl_error *err) {
    *columns = (tl_layout){.sheet = sheet,
                           .import = import,
                           .roles = calloc(sheet->width, sizeof *columns->roles),
                           .keys = calloc(sheet->width, sizeof *columns->keys),
                           .per_second = calloc(sheet->row_count, sizeof *columns->per_second)};
    if (!columns->roles || !columns->keys || !columns->per_second) return tl_fail_memory(err);
    if (!check_globs(sheet, import->table.keys, err)) return false;
    if (!check_globs(sheet, import->table.ignored, err)) return false;
    leave_out_unusable(columns);
    if (!find_context(columns, err) || !tl_layout_find_keys(columns, err)) return false;
    if (!tl_layout_check_repeats(columns, err)) return false;
    for (size_t column = 0; column < sheet->width; column++)
        if (columns->roles[column] == TL_COLUMN_UNDECIDED && !place_other(columns, column, err))
            return false;
    return check_headings(columns, err) && tl_layout_check_units(columns, err);
}

void tl_layout_free(tl_layout *columns) {
    free(columns->roles);
    free(columns->keys);
    free(columns->per_second);
    tl_groups_free(&columns->commits);
    tl_groups_free(&columns->benchmarks);
}
