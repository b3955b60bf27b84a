/* The harness's side of external workloads. */
#ifndef TL_MEASURE_EXTERNAL_TRIAL_H
#define TL_MEASURE_EXTERNAL_TRIAL_H

#include "runners/external/external.h"
#include "runners/measure/trial.h"

/* Replaces each case that has members by one case for each. */
bool tl_external_expand(tl_suite *suite, tl_error *err);

/* One fresh process. Of `job`, only `timed`, `cpu` and `output` are given. */
void tl_external_trial(const tl_case_record *record, tl_job job, tl_trial *trial);

/* Judges one file of output against another. NULL on failure; the record keeps the verdict. */
const tl_verdict *tl_external_compare(tl_case_record *record, const char *base, const char *head,
                                      tl_error *err);

#endif
