/* Finds a back end's devices. Each is opened in a worker, so that a broken driver spoils only its
 * own entry. */
#ifndef TL_WORKER_SURVEY_H
#define TL_WORKER_SURVEY_H

#include "runners/suite/suite.h"

/* Returns a new object with the back end's "name", whether it is "available", the "reason" for any
 * failure, and its "devices". The caller owns it. */
json_object *tl_survey_backend(const tl_suite_backend *backend);

#endif
