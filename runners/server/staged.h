/* A case in stages inside the engine's worker. Each stage is a program of its own, or a step that
 * writes or reads a file, and they hand their tensors on through the arena. */
#ifndef TL_SERVER_STAGED_H
#define TL_SERVER_STAGED_H

#include "runners/case/wire.h"
#include <trueline/device.h>

typedef struct tl_staged tl_staged;

bool tl_staged_is_asked(const json_object *load_request);

tl_staged *tl_staged_load(tl_device *device, int arena_fd, const json_object *request,
                          json_object *reply, tl_error *err);
void tl_staged_free(tl_staged *staged); /* Takes NULL. */

/* Answers `upload`, `run` or `download`. */
bool tl_staged_answer(tl_staged *staged, const json_object *request, json_object *reply,
                      tl_error *err);

#endif
