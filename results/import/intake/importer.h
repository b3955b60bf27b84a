/* Importing files into a store. All go in one transaction, which begins with the first run that is
 * read, so a file that is refused does not even make a store. */
#ifndef TL_RESULTS_IMPORT_INTAKE_IMPORTER_H
#define TL_RESULTS_IMPORT_INTAKE_IMPORTER_H

#include "results/import/intake/corrections.h"

/* Start with the first two members set, and the rest zeroed. */
typedef struct tl_importer {
    const char *store_path;
    const char *command; /* For runs that have none. */

    tl_store *store;
    tl_merger *merger;
    int64_t first_added; /* The first id that this import made, or 0. */
} tl_importer;

/* Adds the store or result file at `import->path`, and says in `merged` what became of its runs.
 * The import's `take` is not used. */
bool tl_importer_add(tl_importer *importer, tl_import *import, tl_merged *merged, tl_error *err);

/* Commits if `ok`, and otherwise leaves the store and `err` as they were. */
bool tl_importer_end(tl_importer *importer, bool ok, tl_error *err);

#endif
