/* The harness's side of external workloads. */
#ifndef TL_TRIAL_EXTERNAL_TRIAL_H
#define TL_TRIAL_EXTERNAL_TRIAL_H

#include "runners/external/external.h"
#include "runners/trial/trial.h"

/* Replaces each case that has members by one case for each. */
bool tl_external_expand(tl_suite *suite, tl_error *err);

/* Runs a case in one fresh process. Of `job`, the case, seed and scratch file are left out. */
void tl_external_trial(const tl_case_record *record, tl_job job, tl_trial *trial);

typedef struct tl_member_trial {
    const tl_case_record *record;
    tl_trial *trial;
} tl_member_trial;

/* The same for members of one program, which share a process if their workload allows it. If that
 * process fails, each runs again alone, so that the fault stays with the member that has it. */
void tl_external_trials(const tl_member_trial *members, size_t count, tl_job job);

/* Says whether the harness measured that metric of a trial, and not the program itself. */
bool tl_is_process_metric(const char *key);

/* Judges one file of output against another. NULL on failure; the record keeps the verdict. */
const tl_verdict *tl_external_compare(tl_case_record *record, const tl_output_files *files,
                                      tl_error *err);

#endif
