/* Judging a case over a series of calls, each from the state that the back end itself left. */
#ifndef TL_TRIAL_SERIES_H
#define TL_TRIAL_SERIES_H

#include "runners/case/record.h"
#include "runners/worker/shared_case.h"

/* The first call's outputs are in the arena, and have the hash `first`. Judges them, then if
 * `follows` makes and judges the further calls that the case asks for. The verdict is remembered,
 * and the case has its first inputs again. It returns the verdict, which the record owns, or NULL
 * on failure. */
const tl_verdict *tl_series_judge(tl_shared_case *shared, tl_case_record *record, tl_hash first,
                                  bool follows, tl_error *err);

#endif
