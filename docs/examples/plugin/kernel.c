/* The smallest plug-in: one kernel for a built-in operation, on the host. */
#include "eigh2x2.h"

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    eigh2x2_solve(call->op, tl_tensor_address);
    return true;
}

static const tl_kernel eigh = {
    .size = sizeof(tl_kernel), .op = "eigh", .prepare = eigh2x2_prepare, .launch = launch};
static const tl_kernel *const kernels[] = {&eigh, NULL};

const tl_backend *tl_backend_entry(void) {
    static const tl_backend backend = {.size = sizeof(tl_backend),
                                       .abi = TL_BACKEND_ABI,
                                       .name = "example-kernel",
                                       .summary = "eigh of 2x2 matrices by one rotation",
                                       .kernels = kernels};
    return &backend;
}
