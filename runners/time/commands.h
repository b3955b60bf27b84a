/* The suite of `time`: the command workload without a file. */
#ifndef TL_TIME_COMMANDS_H
#define TL_TIME_COMMANDS_H

#include "runners/suite/suite.h"

/* Makes a suite with a case for each of `commands`, a list that ends with NULL and must outlive the
 * suite. `prepare` may be NULL. The caller frees `*suite` even on failure. */
bool tl_suite_of_commands(const char *const *commands, const char *prepare, tl_suite **suite,
                          tl_error *err);

#endif
