/* Devices, streams, events and plans: running operations on a back end. */
#ifndef TRUELINE_DEVICE_H
#define TRUELINE_DEVICE_H

#include <trueline/op.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tl_backend tl_backend;
typedef struct tl_stream tl_stream;
typedef struct tl_event tl_event;
typedef struct tl_plan tl_plan;

/* The names of the built-in back ends, whether or not they were built. NULL past the last. */
const char *tl_backend_name_at(size_t index);

/* Loads a built-in back end by name, or a plug-in by a path with a slash in it. Modules stay
 * loaded. TL_E_ABSENT says why a back end is not there. */
bool tl_backend_load(const char *name_or_path, const tl_backend **backend, tl_error *err);
bool tl_backend_device_count(const tl_backend *backend, int *count, tl_error *err);

typedef struct tl_device_info {
    size_t size; /* sizeof(tl_device_info) */
    char name[128];
    bool is_gpu;          /* False for the host, and for OpenCL on a CPU. */
    bool emulated;        /* A test driver or simulator: its times are not hardware's. */
    int64_t memory;       /* Bytes; 0 if it is the host's. */
    char limits_from[32]; /* The device whose probes measure this one: "cpu", "cuda:1", or "". */
    tl_attrs *properties; /* Versions and settings worth storing with a result. */
} tl_device_info;

bool tl_device_open(const tl_backend *backend, int index, tl_device **device, tl_error *err);
bool tl_device_open_named(const char *name, tl_device **device, tl_error *err); /* "cuda:1" */
void tl_device_close(tl_device *device); /* After its tensors, streams, events and plans. */
const tl_device_info *tl_device_describe(const tl_device *device);
bool tl_device_is_host(const tl_device *device); /* It computes on ordinary host memory. */

/* Host threads for the plans made from now on. The default is 1. */
void tl_device_set_threads(tl_device *device, int threads);

/* Work on one stream runs in order. A call may return before its work is done. */
bool tl_stream_create(tl_device *device, tl_stream **stream, tl_error *err);
void tl_stream_destroy(tl_stream *stream);
bool tl_stream_synchronize(tl_stream *stream, tl_error *err);

/* Copies between the host and the stream's device, in either direction and with any strides,
 * after the stream's earlier work. The copy is complete on return. */
bool tl_stream_copy(tl_stream *stream, const tl_tensor *to, const tl_tensor *from, tl_error *err);

/* A plan is a checked operation bound to a kernel, its tensors and its working memory. It copies
 * the operation, but the tensors' memory must outlive it. Launching allocates nothing. A plan runs
 * on one stream at a time. TL_E_UNSUPPORTED says why the device cannot run the operation. */
bool tl_plan_create(tl_device *device, const tl_op *op, tl_plan **plan, tl_error *err);
void tl_plan_destroy(tl_plan *plan);
bool tl_plan_launch(tl_plan *plan, tl_stream *stream, tl_error *err);

/* Does nothing if `predicate`, one i32 on the device, is zero when the stream gets there. */
bool tl_plan_launch_if(tl_plan *plan, tl_stream *stream, const tl_tensor *predicate, tl_error *err);

const char *tl_plan_kernel(const tl_plan *plan);
bool tl_plan_waits_for_device(const tl_plan *plan);

/* Plans, launches and waits. */
bool tl_stream_run(tl_stream *stream, const tl_op *op, tl_error *err);

/* Events read the device's clock when the stream reaches them. */
bool tl_event_create(tl_device *device, tl_event **event, tl_error *err);
void tl_event_destroy(tl_event *event);
bool tl_event_record(tl_event *event, tl_stream *stream, tl_error *err);
bool tl_event_elapsed(tl_event *start, tl_event *end, double *seconds, tl_error *err); /* Waits. */

/* Aids to timing. Each does nothing on a device that lacks it. */

bool tl_device_can_flush_cache(const tl_device *device);
bool tl_stream_flush_cache(tl_stream *stream, tl_error *err);

/* Keeps the stream from starting new work until it is resumed, which takes the latency of a few
 * launches out of their time. Nothing may wait for the stream in between. */
bool tl_stream_hold(tl_stream *stream, tl_error *err);
bool tl_stream_resume(tl_stream *stream, tl_error *err);

typedef struct tl_clocks {
    size_t size;                 /* sizeof(tl_clocks) */
    double core_mhz, memory_mhz; /* 0: the vendor does not say. */
    char throttled[96];          /* Why the clock is lowered; empty if it is not. */

    /* These take longer to read. A back end fills them only if `size` covers them. 0: unknown. */
    double joules; /* A counter, from any start. */
    double watts, limit_watts;
} tl_clocks;

/* Fills the members up to `throttled`. */
void tl_device_read_clocks(tl_device *device, tl_clocks *clocks);

/* Fills all that `sensors->size`, which the caller sets, covers. */
void tl_device_read_sensors(tl_device *device, tl_clocks *sensors);

#ifdef __cplusplus
}
#endif
#endif
