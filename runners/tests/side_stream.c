/* A plug-in for a pretended GPU, whose copy stays busy on a stream that only the driver knows. It
 * is that driver too. */
#include <trueline/backend.h>
#include <unistd.h>

enum { MICROSECONDS_A_CALL = 300 };

static unsigned unfinished_calls;

__attribute__((visibility("default"))) int cuCtxSynchronize(void);

int cuCtxSynchronize(void) {
    if (unfinished_calls) usleep(unfinished_calls * MICROSECONDS_A_CALL);
    unfinished_calls = 0;
    return 0;
}

static bool open_device(int index, void **context, tl_device_info *info, tl_error *err) {
    (void)index, (void)context, (void)err;
    info->is_gpu = true;
    info->limits_from[0] = '\0';
    return true;
}

static bool launch(const tl_call *call, tl_error *err) {
    unfinished_calls++;
    return tl_tensor_copy_host(call->op->outputs.at[0], call->op->inputs.at[0], err);
}

const tl_backend *tl_backend_entry(void) {
    static const tl_kernel copy = {sizeof copy, "probe_copy", .launch = launch};
    static const tl_kernel *const kernels[] = {&copy, NULL};
    static const tl_backend table = {sizeof table,     TL_BACKEND_ABI,     "side-stream",
                                     "hides its work", .kernels = kernels, .open = open_device};
    return &table;
}
