#include "engine/backends/gpu/ops/library.h"

const tl_kernel *tl_gpu_cublas, *tl_gpu_cusolver;

/* A library's launches cannot be recorded, and take no predicate. */
bool tl_gpu_library_prepare(tl_call *call, const tl_kernel *kernel, tl_gpu_library_call *library,
                            tl_error *err) {
    library->call = *call;
    library->call.state = NULL;
    if (!kernel->prepare(&library->call, err)) {
        kernel->release(&library->call);
        return false;
    }
    library->kernel = kernel;
    call->waits_for_device = library->call.waits_for_device;
    call->breaks_graphs = true;
    return true;
}

bool tl_gpu_library_offer(tl_call *call, const tl_kernel *kernel, tl_gpu_library_call *library,
                          tl_error *err) {
    if (!kernel || tl_gpu_library_prepare(call, kernel, library, err)) return true;
    return err->code == TL_E_UNSUPPORTED;
}

bool tl_gpu_library_launch(const tl_call *call, tl_gpu_library_call *library, tl_error *err) {
    library->call.stream = call->stream;
    library->call.predicate = call->predicate;
    return library->kernel->launch(&library->call, err);
}

void tl_gpu_library_release(tl_gpu_library_call *library) {
    if (library->kernel) library->kernel->release(&library->call);
}
