/* What each column of a plain CSV is for. A heading settles that wherever it can, so that a case's
 * name does not depend on the other rows. Where the cells suggest otherwise, the file is refused.
 */
#ifndef TL_RESULTS_IMPORT_TABLE_COLUMNS_H
#define TL_RESULTS_IMPORT_TABLE_COLUMNS_H

#include "results/import/import.h"
#include "results/import/sheet/groups.h"

typedef enum tl_column_role {
    TL_COLUMN_UNDECIDED,
    TL_COLUMN_LEFT_OUT,
    TL_COLUMN_CONTEXT,   /* It is one of those that tl_layout names. */
    TL_COLUMN_NAME,      /* Its cell is a part of the benchmark's name. */
    TL_COLUMN_PARAMETER, /* Its cell is in the name too, as "n=8". */
    TL_COLUMN_SETTING,   /* Its text is kept in the run's environment. */
    TL_COLUMN_RESULT
} tl_column_role;

typedef struct tl_layout {
    const tl_sheet *sheet;
    const tl_import *import;
    tl_column_role *roles;
    size_t commit, machine, date, clock, unit; /* Each is the sheet's width if there is none. */
    size_t *keys; /* The names and then the parameters, in an order that is not the file's. */
    size_t key_count;
    tl_groups commits;    /* The rows of one commit on one machine. */
    tl_groups benchmarks; /* The rows with the same keys, which measure the same thing. */
    double *per_second;   /* For each row, tl_per_second of its cell in the column `unit`. */
} tl_layout;

/* Decides every column's role. The caller frees `columns` even after a failure. */
bool tl_layout_find(const tl_sheet *sheet, const tl_import *import, tl_layout *columns,
                    tl_error *err);
void tl_layout_free(tl_layout *columns);

/* Returns a parameter's name: its heading, less a prefix such as "parameter_". */
const char *tl_parameter_name(const char *heading);

/* Returns whether a heading only says "value", which adds nothing to a benchmark's name. */
bool tl_is_value_heading(const char *heading);
bool tl_has_value_column(const tl_sheet *sheet);

/* Returns whether any of the globs, which may be NULL, is the text or matches it. */
bool tl_any_glob_matches(const char *const *globs, const char *text);

/* The steps of tl_layout_find that have files of their own follow. */

/* Finds the columns `date` and `clock`, and makes a `time` that holds durations a result. */
bool tl_layout_find_dates(tl_layout *columns, tl_error *err);

/* Reads each row's date into `seconds[row]`. It needs a column `date`. */
bool tl_layout_read_dates(const tl_layout *columns, int64_t *seconds, tl_error *err);

/* Finds the keys among the undecided columns, and groups the rows into `benchmarks`. */
bool tl_layout_find_keys(tl_layout *columns, tl_error *err);

/* Fails if another column seems to tell benchmarks apart, whose rows would be blended. */
bool tl_layout_check_repeats(const tl_layout *columns, tl_error *err);

/* Decides whether a column of text is a setting or is left out, and notes which. */
bool tl_layout_place_text(tl_layout *columns, size_t column, tl_error *err);

/* Gives the settings of the rows that `next` leads through from `row`, until it gives 0. The caller
 * owns `*settings`, which starts as NULL and stays so if there are none. */
bool tl_layout_read_settings(const tl_layout *columns, size_t row, const size_t *next,
                             json_object **settings, tl_error *err);

/* Returns whether the column `unit` speaks for a column of results whose heading has no unit. */
bool tl_layout_unit_applies(const tl_layout *columns, size_t column);

/* Fails if a change of unit would hide a change of a value, or pass for one. */
bool tl_layout_check_units(const tl_layout *columns, tl_error *err);

/* Returns whether a column's cells are numbers. A few among much text are chance; any more, and
 * it is the text that is at fault. */
bool tl_column_holds_numbers(const tl_sheet *sheet, size_t column);

/* Returns the column's first cell that is not blank, or NULL. */
const char *tl_column_first_value(const tl_sheet *sheet, size_t column);

#endif
