/* The step "program" inside the engine's worker: a .pt2, bound to the shapes of a case. */
#ifndef TL_SERVER_EXPORTED_H
#define TL_SERVER_EXPORTED_H

#include "runners/case/wire.h"
#include <trueline/model.h>

typedef struct tl_exported tl_exported;

bool tl_exported_is_asked(const json_object *request);

/* Loads and binds the .pt2. The request's tensors, which lie in `arena`, are the inputs and then
 * the outputs. The caller frees the result, which is NULL on failure. */
tl_exported *tl_exported_load(tl_device *device, tl_stream *stream, void *arena,
                              const json_object *request, tl_error *err);
void tl_exported_free(tl_exported *exported); /* It takes NULL. */

tl_binding *tl_exported_binding(const tl_exported *exported);
const char *tl_exported_kernel(const tl_exported *exported);
void tl_exported_add_metrics(const tl_exported *exported, json_object *metrics);

/* Copies the tensors from the arena or to it. An upload also gives the program's buffers their
 * first values. */
bool tl_exported_copy(tl_exported *exported, tl_stream *stream, bool upload, tl_error *err);

#endif
