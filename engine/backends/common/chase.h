/* probe_chase on a host. There is only one way to do it, so its back ends share this. */
#ifndef TL_BACKENDS_CHASE_H
#define TL_BACKENDS_CHASE_H

#include <trueline/backend.h>

static inline bool tl_host_chase(const tl_call *call, tl_error *err) {
    (void)err;
    const int32_t *next = tl_tensor_address(call->op->inputs.at[0]);
    int32_t *position = tl_tensor_address(call->op->in_place.at[0]);
    const int64_t count = call->op->inputs.at[0]->shape[0];
    int64_t at = *position;
    for (int64_t left = tl_attrs_int(call->op->attrs, "steps"); left > 0; left--) {
        if (at < 0 || at >= count) break;
        at = next[at];
    }
    *position = (int32_t)at;
    return true;
}

#endif
