/* The names of imported cases. A name follows from its case alone, so that adding, removing or
 * moving another case changes nothing. */
#ifndef TL_RESULTS_IMPORT_NAMES_H
#define TL_RESULTS_IMPORT_NAMES_H

#include "results/records/records.h"

#define TL_HYPERFINE_WORKLOAD "hyperfine"
#define TL_PYTEST_WORKLOAD "pytest-benchmark"
#define TL_CARGO_WORKLOAD "cargo-bench"
#define TL_BENCHER_WORKLOAD "bencher"

/* Returns a command's name with those of its parameters that it does not show, as in "make (j=4)".
 * The caller frees it. It is NULL if memory ran out. */
char *tl_name_with_parameters(const char *command, json_object *params);

/* Version 1 of the store has names that depended on a file's other cases, but it also has the
 * parameters from which today's follow. Returns whether `workload` has such names. */
bool tl_may_have_earlier_name(const char *workload);

/* Returns today's name for a stored result, which may be the one that it has.
 * The caller frees it. It is NULL if memory ran out. */
char *tl_present_name(const char *workload, const char *stored_name, json_object *params);

#endif
