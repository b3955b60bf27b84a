/* A plug-in as another release would have built it. Its tables are cut short, with rubbish behind
 * them, or longer than ours; and BACKEND_ABI and WORKLOAD_ABI are what they claim. */
#include "docs/examples/plugin/eigh2x2.h"
#include <string.h>
#include <trueline/workload.h>

#ifndef BACKEND_ABI
#define BACKEND_ABI 1
#endif
#ifndef WORKLOAD_ABI
#define WORKLOAD_ABI 1
#endif

enum { ROOM = 1024, RUBBISH = 0xAB };

/* Keeps the first `size` bytes of a table, and makes it say so. */
static const void *resize(size_t to[ROOM], const void *table, size_t size, size_t known) {
#ifdef LONGER
    size = known + 64;
#endif
    memset(to, RUBBISH, ROOM * sizeof *to);
    memcpy(to, table, size < known ? size : known);
    to[0] = size;
    return to;
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    eigh2x2_solve(call->op, tl_tensor_address);
    return true;
}

const tl_backend *tl_backend_entry(void) {
    static size_t kernel_room[ROOM], backend_room[ROOM];
    static const tl_kernel *kernels[2];
    const tl_kernel kernel = {.op = "eigh", .prepare = eigh2x2_prepare, .launch = launch};
    kernels[0] = resize(kernel_room, &kernel, offsetof(tl_kernel, release), sizeof kernel);
    const tl_backend backend = {
        .abi = BACKEND_ABI, .name = "other", .summary = "another release's", .kernels = kernels};
    return resize(backend_room, &backend, offsetof(tl_backend, ops), sizeof backend);
}

const tl_workload *const *tl_workload_entry(void) {
    static const tl_workload workload = {.size = sizeof workload, .abi = WORKLOAD_ABI};
    static const tl_workload *const workloads[] = {&workload, NULL};
    return workloads;
}
