/* A case with several ranks, inside a worker. The worker starts a process for each rank, or a
 * library's launcher, passes the harness's requests on, and watches the flight recorder. */
#ifndef TL_RANKS_GROUP_H
#define TL_RANKS_GROUP_H

#include "runners/case/executor.h"

/* Ranks have at least this long to start, and the worker this much beyond a case's timeout. */
enum { TL_RANKS_START_SECONDS = 30, TL_RANKS_GRACE_SECONDS = 45 };

/* It takes collectives, and all the cases of a library. After a failure the ranks are gone. */
extern const tl_executor tl_executor_ranks;

/* Tells whether a worker's module is "mpi" or "openshmem". */
bool tl_is_rank_library(const char *module);

/* Answers `hello` for such a library. TL_E_ABSENT means that its launcher or ranks are missing. */
bool tl_rank_library_greet(const char *name, json_object *options, json_object *reply,
                           tl_error *err);

/* Serves as one rank, `trueline rank MODULE DEVICE RANK LINK`, and returns the exit status. */
int tl_rank_serve(char *const arguments[4]);

#endif
