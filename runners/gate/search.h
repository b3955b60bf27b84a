/* The search of `bisect`: every commit that it tries is gated against base. */
#ifndef TL_GATE_SEARCH_H
#define TL_GATE_SEARCH_H

#include "runners/gate/gate.h"

/* Returns the answer as docs/reference/gate.md describes its JSON, or NULL. `*status` is the exit
 * status. */
json_object *tl_search_history(const tl_options *options, const tl_gate_settings *settings,
                               tl_store *store, int *status, tl_error *err);

#endif
