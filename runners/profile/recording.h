/* Reading the sampler's recording of one process into the tree. */
#ifndef TL_PROFILE_RECORDING_H
#define TL_PROFILE_RECORDING_H

#include "runners/profile/call_tree.h"

/* Which part of a process's life holds the calls of the case. */
typedef struct tl_timed_part {
    double start, end;                   /* By tl_now. They may be infinite. */
    const char *const *timing_functions; /* As a workload's. If NULL, all of the part counts. */
    double call_seconds; /* Of one call, by the clock; or 0 if the whole part is one call. */
} tl_timed_part;

/* It fails with TL_E_ABSENT, and has then added no time, if no sample is of the timed calls. */
bool tl_recording_read(const char *path, const tl_timed_part *part, int side, tl_call_tree *tree,
                       tl_error *err);

/* Replaces the error if the recording says why the sampler could not work. */
void tl_recording_explain_failure(const char *path, tl_error *err);

#endif
