/* What runs a case inside a worker. server/serve.c has the table of them. */
#ifndef TL_CASE_EXECUTOR_H
#define TL_CASE_EXECUTOR_H

#include "runners/case/wire.h"
#include <trueline/device.h>

/* What a worker knows once it has been greeted. */
typedef struct tl_server {
    const char *module;
    int arena_fd;
    tl_device *device;    /* It is NULL if the module is a library of ranks. */
    json_object *options; /* Such a library's, from `hello`. */
} tl_server;

typedef enum tl_direction { TL_UPLOAD, TL_DOWNLOAD } tl_direction;

/* The functions answer the requests of docs/reference/workers.md, and add to `reply`. */
typedef struct tl_executor {
    /* Tells whether the case of a `load` request is this executor's. */
    bool (*takes)(const tl_server *server, const json_object *request);

    /* Makes the state that the other functions take. It is given to `unload` even on failure, and
     * may then be NULL. */
    bool (*load)(const tl_server *server, const json_object *request, json_object *reply,
                 void **state, tl_error *err);

    bool (*copy)(void *state, tl_direction direction, json_object *reply, tl_error *err);
    bool (*run)(void *state, const json_object *request, json_object *reply, tl_error *err);
    void (*unload)(void *state);
} tl_executor;

#endif
