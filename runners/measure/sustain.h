/* The sustained mode: a case's rate once heat and power limits have set in, its energy, and the
 * latency of single calls. */
#ifndef TL_MEASURE_SUSTAIN_H
#define TL_MEASURE_SUSTAIN_H

#include "runners/trial/limits.h"
#include "runners/trial/trial.h"

/* Loads the case again on the worker that has just timed it in `timed`, keeps it running for
 * `seconds`, and adds to that trial's metrics. A fault in the meantime becomes that trial's. */
void tl_sustain(tl_worker *worker, tl_case_record *record, double seconds, tl_limits *limits,
                tl_trial *timed);

#endif
