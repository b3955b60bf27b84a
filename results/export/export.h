/* A run as other programs see it: JSON, CSV and an exit status. */
#ifndef TL_RESULTS_EXPORT_EXPORT_H
#define TL_RESULTS_EXPORT_EXPORT_H

#include "results/records/records.h"
#include <stdio.h>
#include <trueline/error.h>

#define TL_EXPORT_FORMAT "trueline-run"
#define TL_EXPORT_VERSION 1 /* Raised only if a key changes its meaning. */

/* These write a loaded run. JSON holds all of it, raw samples included; CSV and JSON Lines have a
 * row for each result. All flush `out` and report a failed write. */
bool tl_run_write_json(const tl_run *run, FILE *out, tl_error *err);
bool tl_run_write_csv(const tl_run *run, FILE *out, tl_error *err);
bool tl_run_write_json_lines(const tl_run *run, FILE *out, tl_error *err);

/* Returns the run as an export's JSON, which the caller releases, or NULL on failure. */
json_object *tl_run_json(const tl_run *run, tl_error *err);

/* Writes one cell of CSV, which no spreadsheet takes for a formula. */
void tl_csv_write_text(FILE *out, const char *text);

/* Loads what tl_run_write_json wrote. `encoding` is NULL, or as for tl_text_file_read. The caller
 * frees the run with tl_run_free. */
bool tl_run_read_json(const char *path, const char *encoding, tl_run **run, tl_error *err);
bool tl_run_from_json(json_object *root, tl_run **run, tl_error *err); /* The same, parsed. */

/* Loads what a user calls RUN: an id, a UUID, a label, "latest" or an exported file. The store at
 * `store_path` need not exist for a file. */
bool tl_run_open(const char *store_path, const char *name, const char *encoding, tl_run **run,
                 tl_error *err);

#endif
