/* Circumstances that make a right result's time misleading. */
#ifndef TL_TRIAL_CAUTION_H
#define TL_TRIAL_CAUTION_H

#include <json-c/json.h>

/* If a case has more threads than CPUs, or its back end has the property `caution`, says so in the
 * trial's metrics, and once on standard error. `hello` is the worker's. */
void tl_note_cautions(const json_object *hello, int threads, json_object *metrics);

#endif
