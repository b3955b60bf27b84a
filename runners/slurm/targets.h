/* Choosing the kinds of node on which a batch runs. */
#ifndef TL_SLURM_TARGETS_H
#define TL_SLURM_TARGETS_H

#include "runners/measure/suites.h"

typedef struct tl_targets {
    tl_suite_target *at; /* The caller frees the array, which borrows from the suites. */
    size_t count;
} tl_targets;

/* Takes the targets of `own_file`, unless that is NULL, or else of the first suite that has any.
 * With none, any node will do. `names` ends with NULL, and picks among them unless it is empty. */
bool tl_targets_choose(const tl_suites *suites, const tl_suite *own_file, const char *const *names,
                       tl_targets *targets, tl_error *err);

#endif
