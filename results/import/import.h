/* Reading other tools' result files as runs. The format is found from the content. */
#ifndef TL_RESULTS_IMPORT_H
#define TL_RESULTS_IMPORT_H

#include "results/records/records.h"
#include <trueline/error.h>

#define TL_IMPORT_KIND "import"
#define TL_IMPORT_SUITE "imported"
#define TL_CSV_WORKLOAD "csv" /* A time that is a plain CSV's cell. */

typedef struct tl_import {
    const char *path;
    const char *commit, *machine, *label; /* Each may be NULL. */
    const char *const *higher; /* NULL, or globs of CSV headings whose values should rise. */
    char decimal;              /* '.' or ',', or 0 to find it out. */
    bool commit_optional;      /* Whether a plain CSV may do without that column. */

    /* Gets each run, which it only borrows. Equal content has one UUID. `started` is "" unless the
     * file has a date. Results have their rounds, but not yet their times. */
    bool (*take)(const tl_run *run, void *context, tl_error *err);
    void (*note)(const char *text, void *context); /* Optional. What was left out or assumed. */
    void *context;

    const char *format; /* Set on the way: the format's name for people. */
} tl_import;

/* Reads anything but a store. A broken file fails before any run is taken. */
bool tl_import_read(tl_import *import, tl_error *err);

#endif
