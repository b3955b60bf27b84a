/* What stands behind the public handles. */
#ifndef TL_CORE_HANDLES_H
#define TL_CORE_HANDLES_H

#include <trueline/backend.h>

struct tl_device {
    const tl_backend *backend;
    void *context;
    int index;
    tl_device_info info;
    int threads;
    struct tl_team *team; /* Or NULL. */
};

struct tl_stream {
    tl_device *device;
    void *native;
    tl_graph *capture; /* Where its work goes in place of running, or NULL. */
};

/* Fails if the stream is capturing. `what` names a thing that needs its work to run. */
bool tl_stream_check_running(const tl_stream *stream, const char *what, tl_error *err);

/* Copies a struct that starts with its size. Members that an older module lacks become zero. */
void tl_copy_sized(void *to, size_t size, const void *from);

/* Bytes from a tensor's first element down to its lowest address: zero or negative. */
int64_t tl_tensor_lowest(const tl_tensor *tensor);

static inline bool tl_tensor_on_host(const tl_tensor *tensor) {
    return !tensor->device || tl_device_is_host(tensor->device);
}

#endif
