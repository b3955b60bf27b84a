/* What `check` leaves of a failure: a file of the inputs, and a command that replays it. */
#ifndef TL_CHECK_FAULTS_H
#define TL_CHECK_FAULTS_H

#include "results/records/records.h"
#include "runners/measure/worklist.h"

typedef struct tl_faults {
    struct tl_kept_inputs *kept;
    size_t count;
} tl_faults;

/* Keeps the inputs of each wrong result in scratch space, until tl_faults_clear. */
void tl_faults_begin(tl_faults *faults);
void tl_faults_clear(tl_faults *faults);

/* Writes a file to `folder` for each result that is wrong or failed, and adds to the array `list`
 * an object with its "case", "backend", "file" and "command". */
bool tl_faults_save(const tl_faults *faults, const tl_run *run, tl_worklist *worklist,
                    const char *folder, const char *trueline, json_object *list, tl_error *err);

#endif
