/* A run as a table, with a row for each result and a column for each parameter and error figure. */
#ifndef TL_RESULTS_EXPORT_TABLE_H
#define TL_RESULTS_EXPORT_TABLE_H

#include "results/records/records.h"
#include <stdio.h>
#include <trueline/error.h>

/* Writes one row, given as a JSON array like the headings. It is first called with NULL for
 * `cells`, to write the headings if the format has them. It returns false if memory ran out. */
typedef bool tl_row_writer(json_object *headings, json_object *cells, FILE *out);

/* Writes every row, then flushes `out` and reports a failed write. */
bool tl_run_write_table(const tl_run *run, tl_row_writer *write_row, FILE *out, tl_error *err);

#endif
