/* A case with several ranks, inside a worker. The worker starts a process for each rank, or a
 * library's launcher, passes the harness's requests on, and watches the flight recorder. */
#ifndef TL_RANKS_GROUP_H
#define TL_RANKS_GROUP_H

#include "runners/case/wire.h"
#include <trueline/device.h>

/* Ranks have at least this long to start, and the worker this much beyond a case's timeout. */
enum { TL_RANKS_START_SECONDS = 30, TL_RANKS_GRACE_SECONDS = 45 };

typedef struct tl_rank_group tl_rank_group;

typedef struct tl_rank_group_source {
    const char *module;
    int arena_fd;
    tl_device *device;    /* NULL for a library. */
    json_object *options; /* A library's, from `hello`. */
} tl_rank_group_source;

bool tl_rank_group_is_library(const char *module);
bool tl_rank_group_greet(const char *name, json_object *options, json_object *reply, tl_error *err);

bool tl_rank_group_is_asked(const json_object *load_request);
tl_rank_group *tl_rank_group_load(const tl_rank_group_source *source, const json_object *request,
                                  json_object *reply, tl_error *err);
void tl_rank_group_free(tl_rank_group *group); /* Takes NULL. */

/* Answers `upload`, `run` or `download`. After a failure the ranks are gone. */
bool tl_rank_group_answer(tl_rank_group *group, const json_object *request, json_object *reply,
                          tl_error *err);

int tl_rank_serve(char *const arguments[4]);

#endif
