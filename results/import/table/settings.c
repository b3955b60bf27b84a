/* Columns of text, such as `os` or `compiler`, that say in what setting a run was measured. History
 * gives a change in one as a cause, so a column that only describes the commit must not be one. */
#include "results/base/array.h"
#include "results/base/json.h"
#include "results/base/text.h"
#include "results/import/sheet/spellings.h"
#include "results/import/table/columns.h"
#include <stdlib.h>
#include <string.h>

enum { FEWEST_TELLING_COMMITS = 4 };

static bool describes_commit(const char *heading) {
    return tl_spelt_like(
               "?(*[ _.-])@(author|committer|user|email|message|msg|subject|title|summary|"
               "description|comment|note|remark|branch|url|link|date|status)?(s)",
               heading) ||
           tl_spelt_like("@(commit|git|author|pr)[ _.-]*", heading) ||
           tl_spelt_like("@(name|version|release|tag|ref|pr|parent|?(@(build|job|run)[ _-])id)",
                         heading);
}

/* A date, or a figure such as 85%. A version such as 6.1.0-arch is neither. */
static bool is_date_or_figure(const char *cell) {
    return tl_read_date(cell, true, &(int64_t){0}) ||
           tl_spelt_like("+([0-9])?([.,]+([0-9]))?( )@(%|?([mun])s|[kmg]?(i)b)", cell);
}

/* Counts a column's values: all of them, and those within each benchmark. */
static bool count_values(const tl_layout *c, size_t column, size_t *in_all, size_t *in_benchmarks,
                         tl_error *err) {
    tl_groups all = {0}, within = {0};
    const bool ok = tl_groups_split(c->sheet, &all, column, &all, err) &&
                    tl_groups_split(c->sheet, &c->benchmarks, column, &within, err);
    *in_all = all.count;
    *in_benchmarks = within.count;
    tl_groups_free(&all);
    tl_groups_free(&within);
    return ok;
}

bool tl_layout_place_text(tl_layout *c, size_t column, tl_error *err) {
    const char *heading = tl_sheet_cell(c->sheet, 0, column);
    size_t values, in_benchmarks;
    if (!count_values(c, column, &values, &in_benchmarks, err)) return false;
    const bool never_lasts =
        c->commits.count >= FEWEST_TELLING_COMMITS && values >= c->commits.count;
    const bool describes_benchmark = values > 1 && in_benchmarks == c->benchmarks.count;
    if (never_lasts || describes_benchmark || describes_commit(heading) ||
        is_date_or_figure(tl_column_first_value(c->sheet, column))) {
        c->roles[column] = TL_COLUMN_LEFT_OUT;
        tl_import_note(c->import, "column '%.100s' holds text, and was left out", heading);
    } else {
        c->roles[column] = TL_COLUMN_SETTING;
        tl_import_note(c->import,
                       "column '%.100s' holds text, and is kept as the runs' environment", heading);
    }
    return true;
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* A run's rows may differ. Their cells are sorted, so that the rows' order is no change. */
static bool read_setting(const tl_sheet *sheet, size_t column, size_t row, const size_t *next,
                         json_object **settings) {
    const char **cells = NULL, *text = NULL;
    size_t count = 0;
    bool ok = true;
    for (; ok && row; row = next[row]) {
        const char *cell = tl_sheet_cell(sheet, row, column);
        if (tl_is_blank(cell)) continue;
        const char **slot = tl_append(&cells, &count, sizeof *cells);
        if (slot) *slot = cell;
        ok = slot;
    }
    if (count) qsort(cells, count, sizeof *cells, by_text);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(cells[i - 1], cells[i]) != 0) tl_text_add(&text, "%s", cells[i]);
    if (text) tl_json_put_text(settings, tl_sheet_cell(sheet, 0, column), text);
    ok = ok && (text || !count);
    free((char *)text);
    free(cells);
    return ok;
}

bool tl_layout_read_settings(const tl_layout *c, size_t row, const size_t *next,
                             json_object **settings, tl_error *err) {
    for (size_t column = 0; column < c->sheet->width; column++)
        if (c->roles[column] == TL_COLUMN_SETTING &&
            !read_setting(c->sheet, column, row, next, settings))
            return tl_fail_memory(err);
    return true;
}
