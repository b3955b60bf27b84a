/* A trial's part in a case in stages, which case/staging.h describes. Each function does nothing
 * for a case that has no file. */
#ifndef TL_TRIAL_STAGES_H
#define TL_TRIAL_STAGES_H

#include "runners/case/record.h"

/* Runs the prelude. The caller owns the metrics of its stages, which may be NULL. */
bool tl_stages_begin(const tl_case_record *record, bool timed, json_object **metrics,
                     tl_error *err);

/* Has the prelude of `c`, which holds other inputs of the record's case, write the file anew. */
bool tl_stages_rewrite(const tl_case_record *record, const tl_case *c, tl_error *err);

/* Adds the file to the hash of the outputs. */
bool tl_stages_add_file(const tl_case *c, tl_hash *output, tl_error *err);

/* Removes the file. */
void tl_stages_end(const tl_case *c);

/* Ends the preludes' workers, which serve many cases until then. */
void tl_stages_dismiss_workers(void);

#endif
