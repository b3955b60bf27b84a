/* A run as other programs see it: JSON, CSV and an exit status. */
#ifndef TL_RESULTS_EXPORT_H
#define TL_RESULTS_EXPORT_H

#include "results/records.h"
#include <stdio.h>
#include <trueline/error.h>

#define TL_EXPORT_FORMAT "trueline-run"
#define TL_EXPORT_VERSION 1 /* Raised only if a key changes its meaning. */

/* Of a loaded run. JSON holds all of it, raw samples included; CSV has a row for each result. Both
 * flush `out` and report a failed write. */
bool tl_run_write_json(const tl_run *run, FILE *out, tl_error *err);
bool tl_run_write_csv(const tl_run *run, FILE *out, tl_error *err);
json_object *tl_run_json(const tl_run *run, tl_error *err); /* New; NULL on failure. */

/* Loads what tl_run_write_json wrote. */
bool tl_run_read_json(const char *path, tl_run **run, tl_error *err);
bool tl_run_from_json(json_object *root, tl_run **run, tl_error *err); /* The same, parsed. */

/* 1 if a result is wrong and no known fault; else 3 if one failed or none ran; else 0. */
int tl_run_exit_status(const tl_run *run);

#endif
