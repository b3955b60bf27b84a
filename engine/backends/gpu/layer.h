/* The launch layer, as the host side of a kernel sees it. */
#ifndef TL_GPU_LAYER_H
#define TL_GPU_LAYER_H

#include "engine/backends/gpu/driver.h"
#include <pthread.h>

typedef struct tl_gpu_loaded tl_gpu_loaded;
typedef struct tl_gpu_hold tl_gpu_hold;
typedef struct tl_gpu_range tl_gpu_range;

/* An open device: the `context` of every call. */
typedef struct tl_gpu {
    const tl_gpu_driver *driver;
    void *device;
    char name[128];
    bool is_hardware_gpu;
    tl_gpu_limits limits;
    pthread_mutex_t lock; /* Over `loaded` and launches. */
    tl_gpu_loaded *loaded;
    void *flush_buffer;
    tl_gpu_hold *hold;
    tl_gpu_range *ranges; /* Of virtual memory; under `lock`. */
} tl_gpu;

/* Finds a kernel, loading its unit if this is the first use. */
bool tl_gpu_function(tl_gpu *gpu, const char *unit, const char *name, void **function,
                     tl_error *err);
void tl_gpu_unload_functions(tl_gpu *gpu);

/* These fail with TL_E_UNSUPPORTED if the device lacks what a kernel needs. */
bool tl_gpu_check_operands(const tl_gpu *gpu, const tl_op *op, tl_error *err);
bool tl_gpu_check_group(const tl_gpu *gpu, int group_size, tl_error *err);

/* Begins a `prepare` with both checks. Gives the call a zeroed state, or NULL if it fails. */
void *tl_gpu_begin(tl_call *call, int group_size, size_t state_bytes, tl_error *err);

/* Working memory. A failure leaves `*data` as it was, and releasing NULL does nothing. */
bool tl_gpu_allocate(void *context, int64_t bytes, void **data, tl_error *err);
void tl_gpu_release(void *context, void *data);

/* A new buffer that holds a copy of host memory. */
bool tl_gpu_buffer_from(tl_gpu *gpu, const void *from, int64_t bytes, void **buffer, tl_error *err);

/* Launches a kernel whose parameters begin with TL_PREDICATE; `launch` lists those after it. */
bool tl_gpu_submit(tl_gpu *gpu, void *stream, const tl_tensor *predicate,
                   const tl_gpu_launch *launch, tl_error *err);

/* Precedes launches that bypass tl_gpu_submit. It lets a held stream go before its queue is full,
 * since the host would then wait for it. */
bool tl_gpu_make_room(tl_gpu *gpu, const void *stream, size_t launches, tl_error *err);

static inline tl_gpu_arg tl_gpu_buffer(void *buffer) {
    return (tl_gpu_arg){.as.buffer = buffer, .size = sizeof buffer, .is_buffer = true};
}
static inline tl_gpu_arg tl_gpu_i32(int32_t value) {
    return (tl_gpu_arg){.as.i32 = value, .size = sizeof value};
}
static inline tl_gpu_arg tl_gpu_i64(int64_t value) {
    return (tl_gpu_arg){.as.i64 = value, .size = sizeof value};
}

/* A handle cannot be offset, so a kernel takes a tensor's buffer and this index into it. */
static inline int64_t tl_gpu_first(const tl_tensor *tensor) {
    return tensor->offset / (int64_t)tl_dtype_size(tensor->dtype);
}

/* Whether a kernel may move the tensor's first `bytes` whole, a power of two up to 16. Another
 * library's view may have its offset in `data`. */
static inline bool tl_gpu_is_aligned(const tl_gpu *gpu, const tl_tensor *tensor, uint64_t bytes) {
    const uint64_t address = gpu->limits.buffers_move ? 0 : (uintptr_t)tensor->data;
    return (address + (uint64_t)tensor->offset) % bytes == 0;
}

static inline int64_t tl_gpu_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t tl_gpu_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* Virtual memory and transfers, with the signatures of tl_backend. */
extern const tl_virtual_memory tl_gpu_virtual_memory;
bool tl_gpu_upload(void *context, void *stream, void *data, int64_t offset, const void *from,
                   int64_t bytes, tl_error *err);
bool tl_gpu_download(void *context, void *stream, void *to, void *data, int64_t offset,
                     int64_t bytes, tl_error *err);

/* Graphs. While one is made, kernels are given a stream on which launches are only recorded. */
bool tl_gpu_is_recording(const void *stream);
bool tl_gpu_record(void *stream, const tl_gpu_launch *launch, tl_error *err);
extern const tl_graph_ops tl_gpu_graph_ops;

/* Aids to timing, with the signatures of tl_backend. */
bool tl_gpu_flush_cache(void *context, void *stream, tl_error *err);
bool tl_gpu_hold_stream(void *context, void *stream, tl_error *err);
bool tl_gpu_resume_stream(void *context, void *stream, tl_error *err);
void tl_gpu_hold_destroy(tl_gpu *gpu);

extern const tl_team_ops tl_gpu_team_ops;

#endif
