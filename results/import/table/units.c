/* The column that gives each row's unit. */
#include "engine/base/typed.h"
#include "results/base/json.h"
#include "results/import/sheet/spellings.h"
#include "results/import/table/columns.h"
#include <ctype.h>
#include <stdio.h>

bool tl_layout_unit_applies(const tl_layout *c, size_t column) {
    const char *heading = tl_sheet_cell(c->sheet, 0, column);
    if (tl_is_value_heading(heading) ||
        tl_spelt_like("@(?(*[ _]|run|wall|cpu)time|duration|latency|elapsed|score|mean|median|avg|"
                      "average|min|max|std?(?([ _])dev)|p+([0-9]))",
                      heading))
        return true;
    for (size_t other = 0; other < c->sheet->width; other++)
        if (other != column && c->roles[other] == TL_COLUMN_RESULT) return false;
    return true;
}

/* Without a column to belong to, a change of unit would pass for a change of the value. */
static bool check_owner(const tl_layout *c, tl_error *err) {
    bool all_have_units = true, varies = false;
    for (size_t column = 0; column < c->sheet->width; column++) {
        if (c->roles[column] != TL_COLUMN_RESULT) continue;
        if (tl_layout_unit_applies(c, column)) return true;
        if (!*tl_unit_of(tl_sheet_cell(c->sheet, 0, column)).text) all_have_units = false;
    }
    for (size_t row = 2; row < c->sheet->row_count; row++)
        if (c->per_second[row] != c->per_second[1]) varies = true;
    if (all_have_units || !varies) return true;
    tl_error_set(err, TL_E_INPUT, "call that column 'value' or 'time', or --ignore the others",
                 "nothing says which column these units belong to");
    return tl_sheet_blame(c->sheet, 0, c->unit, err);
}

/* Returns a size's or a rate's unit without its prefix: "B" for KiB, and "ops/s" for Mops/s. */
static const char *unit_stem(const tl_unit *unit) {
    const char *stem = unit->text;
    if (!unit->is_size && !unit->is_rate) return stem;
    if (tl_spelt_like("[kmgt]?(i)@(b|byte|op|flop|iop|hz|item|elem|req)*", stem))
        stem += stem[1] == 'i' && tolower((unsigned char)stem[2]) == 'b' ? 2 : 1;
    return tl_same_name(stem, "bytes") ? "B" : stem;
}

/* A size that passes from KiB to MiB would begin another series just as it grows. */
static bool check_prefixes(const tl_layout *c, tl_error *err) {
    json_object *first_rows = NULL; /* By benchmark and stem. */
    tl_groups named = {0};
    bool ok = tl_groups_split(c->sheet, &(tl_groups){0}, c->sheet->width, &named, err);
    for (size_t i = 0; ok && i < c->key_count; i++)
        ok = tl_groups_split(c->sheet, &named, c->keys[i], &named, err);
    for (size_t row = 1; ok && row < c->sheet->row_count; row++) {
        if (c->per_second[row]) continue;
        const char *cell = tl_sheet_cell(c->sheet, row, c->unit);
        const tl_unit unit = tl_unit_named(cell);
        char key[2 * TL_UNIT_ROOM];
        snprintf(key, sizeof key, "%zu %s", named.of_row[row], unit_stem(&unit));
        const size_t first = (size_t)tl_json_int(first_rows, key);
        if (!first) tl_json_put_real(&first_rows, key, (double)row);
        if (!first || c->benchmarks.of_row[first] == c->benchmarks.of_row[row]) continue;
        tl_error_set(err, TL_E_INPUT, "give each benchmark's sizes and rates in one unit",
                     "the benchmark is in %.30s here, but in %.30s in line %u", cell,
                     tl_sheet_cell(c->sheet, first, c->unit), c->sheet->rows[first].line);
        ok = tl_sheet_blame(c->sheet, row, c->unit, err);
    }
    json_object_put(first_rows);
    tl_groups_free(&named);
    return ok;
}

bool tl_layout_check_units(const tl_layout *c, tl_error *err) {
    return c->unit == c->sheet->width || (check_owner(c, err) && check_prefixes(c, err));
}
