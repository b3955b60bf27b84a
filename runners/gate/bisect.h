/* The search for the first bad commit. Every commit that it tries is gated against base. */
#ifndef TL_GATE_BISECT_H
#define TL_GATE_BISECT_H

#include "runners/gate/gate.h"
#include "runners/sides/revisions.h"

/* Returns the answer as docs/reference/sides.md describes its JSON, for the caller to release, or
 * NULL on failure. `*status` is the exit status of the gate between the two ends. */
json_object *tl_bisect(const tl_side_names *ends, const tl_side_request *request,
                       const tl_gate_settings *settings, tl_store *store, int *status,
                       tl_error *err);

#endif
