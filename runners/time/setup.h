/* The commands of --setup and --cleanup. */
#ifndef TL_TIME_SETUP_H
#define TL_TIME_SETUP_H

#include "runners/process/process.h"

/* Runs a command to its end, and fails unless that is status 0. What it left in the background,
 * such as a server, lives until the caller calls tl_process_end, which it must even on failure.
 * With NULL for `words` nothing runs. `shown_on` is the descriptor for its output, or 0. */
bool tl_setup_run(const char *flag, const char *const *words, int shown_on, tl_process *process,
                  tl_error *err);

#endif
