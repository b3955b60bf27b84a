/* A request to read a result file, which every reader of a format is given. */
#ifndef TL_RESULTS_IMPORT_IMPORT_H
#define TL_RESULTS_IMPORT_IMPORT_H

#include "results/records/records.h"
#include <trueline/error.h>

#define TL_IMPORT_KIND "import"
#define TL_IMPORT_SUITE "imported"
#define TL_CSV_WORKLOAD "csv" /* The workload of a time that is a plain CSV's cell. */

/* What becomes of stored rows that a table has other values for. */
typedef enum tl_earlier_rows {
    TL_EARLIER_AS_FOUND, /* They are replaced if the table is plainly a later edition. */
    TL_EARLIER_REPLACED,
    TL_EARLIER_KEPT
} tl_earlier_rows;

/* What the user says about a plain CSV. Each list is NULL, or globs that end with NULL. */
typedef struct tl_table_hints {
    const char *const *higher, *const *lower; /* Series in which that way is better. */
    const char *const *keys;                  /* Columns that tell benchmarks apart. */
    const char *const *ignored;               /* Columns to leave out. */
    char decimal;                             /* '.' or ',', or 0 to find it out. */
    tl_earlier_rows earlier;
} tl_table_hints;

typedef struct tl_import {
    const char *path;
    const char *encoding, *commit, *machine, *label; /* Each may be NULL. */
    tl_table_hints table;
    bool commit_optional; /* Whether a plain CSV may do without that column. */
    /* In seconds since 1970. What a tool has kept from runs before then is left out. */
    double since;

    /* Gets each run, which it only borrows. Equal content has one UUID. `started` is "" unless the
     * file has a date. Results have their rounds, but not yet their times. */
    bool (*take)(const tl_run *run, void *context, tl_error *err);
    /* Unless NULL, it is told what was left out or assumed. */
    void (*note)(const char *text, void *context);
    void *context;

    /* These are set before the first run is taken. */
    const char *format; /* The format's name for people. */
    bool is_table;      /* Whether the file is a plain CSV. */
} tl_import;

/* Tells the import's `note` something. */
void tl_import_note(const tl_import *import, const char *format, ...) TL_PRINTF(2, 3);

#endif
