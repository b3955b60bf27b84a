/* The worker protocol's JSON, for both of its ends. See docs/reference/workers.md. */
#ifndef TL_CASE_WIRE_H
#define TL_CASE_WIRE_H

#include "results/base/json.h"
#include <trueline/graph.h>

enum { TL_PROTOCOL = 1 };

typedef enum tl_role { TL_ROLE_INPUT, TL_ROLE_OUTPUT, TL_ROLE_IN_PLACE, TL_ROLE_TEMPORARY } tl_role;

/* Returns the text of a message, without the newline. The message owns it. */
const char *tl_json_line(json_object *message);

/* These turn attributes into a JSON object and back. The caller owns the result. */
json_object *tl_wire_attrs(const tl_attrs *attrs);
tl_attrs *tl_wire_read_attrs(json_object *object, tl_error *err);

/* Adds to `metrics` those of a graph that was captured so many times. */
void tl_wire_graph_metrics(const tl_graph_info *info, int64_t captures, json_object *metrics);

/* These describe a tensor in a new object, and read such a description. The caller of the second
 * sets `tensor->data` to the arena. */
json_object *tl_wire_tensor(const char *name, tl_role role, const tl_tensor *tensor);
bool tl_wire_read_tensor(const json_object *object, tl_tensor *tensor, tl_role *role,
                         tl_error *err);

/* Returns the step of a `load` request that has exactly one, or NULL. */
const json_object *tl_wire_only_step(const json_object *request);

/* Maps the arena of a `load` request. The caller passes `*arena` and `*bytes` to munmap. */
bool tl_wire_map_arena(int fd, const json_object *request, void **arena, size_t *bytes,
                       tl_error *err);

#endif
