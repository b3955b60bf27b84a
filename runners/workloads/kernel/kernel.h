/* The kernel workload: a user's Python function, held against a reference of theirs. See
 * docs/reference/check.md. */
#ifndef TL_WORKLOADS_KERNEL_KERNEL_H
#define TL_WORKLOADS_KERNEL_KERNEL_H

#include "runners/case/record.h"

extern const tl_workload tl_workload_kernel;

/* Asks the reference about a case, which fails if its files, functions or arguments are at fault.
 */
bool tl_kernel_examine(const tl_suite_case *spec, tl_error *err);

/* Ends the processes in which references run. They start again when they are needed. */
void tl_kernel_dismiss_references(void);

/* Has `function` called whenever a result is judged wrong, while the case holds the inputs at
 * fault. NULL ends that. */
typedef void tl_kernel_listener(void *context, const tl_case *c, const tl_verdict *verdict);
void tl_kernel_listen(tl_kernel_listener *function, void *context);

/* Returns the command with which `check` runs one kernel on one case again. `inputs`, unless NULL,
 * is a file of the inputs at fault; otherwise they come from the seed. The caller frees the text.
 * NULL if memory ran out. */
char *tl_kernel_replay_command(const char *trueline, const tl_suite_case *spec,
                               const tl_suite_backend *backend, uint64_t seed, const char *inputs);

#endif
