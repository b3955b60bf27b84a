/* A sheet's rows, sorted into groups of those that are alike. */
#ifndef TL_RESULTS_IMPORT_SHEET_GROUPS_H
#define TL_RESULTS_IMPORT_SHEET_GROUPS_H

#include "results/import/sheet/sheet.h"

/* Groups are numbered from 0, in the order of their first rows. The heading is in none. */
typedef struct tl_groups {
    size_t *of_row;
    size_t count;
} tl_groups;

/* These split each group of `from` by its rows' cells in one column, or by `numbers[row]`. Zeroed
 * groups stand for all rows together. `to` is zeroed or holds groups, and may be `from` itself. */
bool tl_groups_split(const tl_sheet *sheet, const tl_groups *from, size_t column, tl_groups *to,
                     tl_error *err);
bool tl_groups_split_by(const tl_sheet *sheet, const tl_groups *from, const size_t *numbers,
                        tl_groups *to, tl_error *err);

void tl_groups_free(tl_groups *groups);

#endif
