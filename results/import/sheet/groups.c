#include "results/import/sheet/groups.h"

#include "results/base/array.h"
#include <assert.h>

typedef struct entry {
    size_t group, number, row;
    const char *text;
} entry;

static int by_key(const entry *a, const entry *b) {
    if (a->group != b->group) return TL_ORDER(a->group, b->group);
    if (a->number != b->number) return TL_ORDER(a->number, b->number);
    return strcmp(a->text, b->text);
}

static int by_key_and_row(const void *left, const void *right) {
    const entry *a = left, *b = right;
    const int order = by_key(a, b);
    return order ? order : TL_ORDER(a->row, b->row);
}

static bool split(const tl_sheet *sheet, const tl_groups *from, size_t column,
                  const size_t *numbers, tl_groups *to, tl_error *err) {
    assert(sheet->row_count > 1);
    const size_t count = sheet->row_count - 1;
    entry *entries = calloc(count, sizeof *entries);
    size_t *of_row = calloc(sheet->row_count, sizeof *of_row);
    if (!entries || !of_row) {
        free(entries);
        free(of_row);
        return tl_fail_memory(err);
    }
    for (size_t row = 1; row <= count; row++)
        entries[row - 1] = (entry){.group = from->of_row ? from->of_row[row] : 0,
                                   .number = numbers ? numbers[row] : 0,
                                   .row = row,
                                   .text = tl_sheet_cell(sheet, row, column)};
    qsort(entries, count, sizeof *entries, by_key_and_row);

    /* Each row first gets its group's first row, and then that row's number. */
    for (size_t i = 0, first = 0; i < count; i++) {
        if (by_key(&entries[first], &entries[i]) != 0) first = i;
        of_row[entries[i].row] = entries[first].row;
    }
    free(entries);
    tl_groups_free(to);
    to->of_row = of_row;
    for (size_t row = 1; row <= count; row++)
        of_row[row] = of_row[row] == row ? to->count++ : of_row[of_row[row]];
    return true;
}

bool tl_groups_split(const tl_sheet *sheet, const tl_groups *from, size_t column, tl_groups *to,
                     tl_error *err) {
    return split(sheet, from, column, NULL, to, err);
}

bool tl_groups_split_by(const tl_sheet *sheet, const tl_groups *from, const size_t *numbers,
                        tl_groups *to, tl_error *err) {
    return split(sheet, from, sheet->width, numbers, to, err);
}

void tl_groups_free(tl_groups *groups) {
    free(groups->of_row);
    *groups = (tl_groups){0};
}
