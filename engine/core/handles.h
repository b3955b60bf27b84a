/* What stands behind the public handles. */
#ifndef TL_CORE_HANDLES_H
#define TL_CORE_HANDLES_H

#include "engine/base/sized.h"
#include <trueline/backend.h>

struct tl_device {
    const tl_backend *backend;
    void *context;
    int index;
    tl_device_info info;
    int threads;
    struct tl_team *team; /* Or NULL. */
};

/* How a stream hands its work to the graph that captures it. */
typedef struct tl_capture_ops {
    bool (*record)(tl_graph *graph, tl_plan *plan, const tl_tensor *predicate, tl_error *err);
    void (*abandon)(tl_graph *graph);
} tl_capture_ops;

struct tl_stream {
    tl_device *device;
    void *native;
    tl_graph *capture; /* Where its work goes in place of running, or NULL. */
    const tl_capture_ops *capture_ops;
};

/* Fails if the stream is capturing. `what` names a thing that needs its work to run. */
bool tl_stream_check_running(const tl_stream *stream, const char *what, tl_error *err);

/* Bytes from a tensor's first element down to its lowest address: zero or negative. */
int64_t tl_tensor_lowest(const tl_tensor *tensor);

static inline bool tl_tensor_on_host(const tl_tensor *tensor) {
    return !tensor->device || tl_device_is_host(tensor->device);
}

#endif
