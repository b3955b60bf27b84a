/* What a workload's `setup` calls to make a case in stages. Such a case's steps are timed stage by
 * stage, may pass through a file, and may begin on another back end. See docs/reference/workers.md.
 */
#ifndef TL_CASE_STAGING_H
#define TL_CASE_STAGING_H

#include "runners/case/case.h"

/* Appends a step that is a stage of its own. A case has only such steps, or none. */
bool tl_case_stage(tl_case *c, const char *stage, const tl_op *op, tl_error *err);

/* Returns the path of the case's one file, in scratch space. Each trial begins without it and
 * removes it; a judge may read it. NULL on failure. */
const char *tl_case_file(tl_case *c, const char *ending, tl_error *err);

/* Returns a case that `backend` runs before each trial of `c`, to write that file. It has the
 * inputs that `c` has so far, and belongs to it. NULL on failure. */
tl_case *tl_case_prelude(tl_case *c, const char *backend, tl_error *err);

#endif
