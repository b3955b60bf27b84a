/* Cases in stages. Their steps are timed stage by stage, may pass through a file, and may begin on
 * another back end. See docs/reference/workers.md. */
#ifndef TL_MEASURE_STAGES_H
#define TL_MEASURE_STAGES_H

#include "runners/case/record.h"

/* For a workload's `setup`. */

/* Appends a step that is a stage of its own. A case has only such steps, or none. */
bool tl_case_stage(tl_case *c, const char *stage, const tl_op *op, tl_error *err);

/* The case's one file, in scratch space. Each trial begins without it and removes it; a judge may
 * read it. NULL on failure. */
const char *tl_case_file(tl_case *c, const char *ending, tl_error *err);

/* A case that `backend` runs before each trial of `c`, to write that file. It has the inputs that
 * `c` has so far, and belongs to it. NULL on failure. */
tl_case *tl_case_prelude(tl_case *c, const char *backend, tl_error *err);

/* For a trial. Each does nothing for a case that has no file. */

/* Runs the prelude, and gives the metrics of its stages, or NULL. */
bool tl_stages_begin(const tl_case_record *record, bool timed, json_object **metrics,
                     tl_error *err);
void tl_stages_add_file(const tl_case *c, tl_hash *output);
void tl_stages_end(const tl_case *c);

/* The preludes' workers serve many cases, until this ends them. */
void tl_stages_dismiss_workers(void);

#endif
