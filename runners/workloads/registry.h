/* The workloads that suites can name: built-in ones, and those of their plug-ins. */
#ifndef TL_WORKLOADS_REGISTRY_H
#define TL_WORKLOADS_REGISTRY_H

#include "runners/external/external.h"

/* The harness makes cases of these itself. CMakeLists.txt lists them all. */
extern const tl_workload tl_workload_command, tl_workload_probe;

/* Gives the built-in workloads one by one, and NULL past the last. */
const tl_workload *tl_workload_at(size_t index);

/* Finds a workload among those of the suite's own plug-ins, or else among the built-in ones, so
 * that a new built-in workload never displaces a user's. On failure it suggests a name, and gives
 * NULL. */
const tl_workload *tl_workload_find(const tl_suite *suite, const char *name, tl_error *err);

/* Loads a plug-in, which stays until the process ends. Only the suites that list it see it. */
bool tl_workloads_load(const char *path, tl_error *err);

#endif
