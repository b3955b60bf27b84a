/* A plain CSV: a table of measurements, with a column for each series or a row for each. */
#ifndef TL_RESULTS_IMPORT_TABLE_TABLE_H
#define TL_RESULTS_IMPORT_TABLE_TABLE_H

#include "results/import/import.h"
#include "results/import/sheet/sheet.h"

/* Hands the table's runs to the import's `take`. */
bool tl_read_table(const tl_sheet *sheet, const tl_import *import, tl_error *err);

#endif
