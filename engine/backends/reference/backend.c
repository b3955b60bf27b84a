/* The reference back end: one thread, higher precision, and no kernel code shared with others. */
#include "engine/backends/reference/reference.h"

const tl_backend *tl_backend_entry(void) {
    static const tl_backend backend = {.size = sizeof(tl_backend),
                                       .abi = TL_BACKEND_ABI,
                                       .name = "reference",
                                       .summary = "plain C in higher precision",
                                       .kernels = tl_reference_kernels,
                                       .teams = &tl_reference_teams};
    return &backend;
}
