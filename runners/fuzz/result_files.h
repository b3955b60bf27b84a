/* What the targets for imports, exports and workers' replies share. Whatever a reader accepts goes
 * on to the store, `compare`, `history` and `report`, none of which may fail on it or take long. */
#ifndef TL_FUZZ_RESULT_FILES_H
#define TL_FUZZ_RESULT_FILES_H

#include "harness.h"
#include "results/records/records.h"

#define FUZZ_STORE "fuzz.db"

/* Removes the store, and lets the report of about one input in 32 run gnuplot, which is slow. */
void fuzz_begin_input(const uint8_t *data, size_t size);

/* Returns the input as JSON for the caller to release, or NULL. */
json_object *fuzz_parse_json(const uint8_t *data, size_t size);

/* Shows loaded runs in every way. There is at least one. */
void fuzz_show_runs(tl_run *const *runs, size_t count);

/* Imports a file, and then shows the store. A refusal must have a cause. */
void fuzz_import(const char *path, const char *commit);

/* Shows the store's history and its first runs. */
void fuzz_show_store(void);

#endif
