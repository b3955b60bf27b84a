/* Makes a tl_backend of a driver. */
#include "engine/backends/gpu/layer.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const tl_gpu_driver *driver;
static bool has_our_kernels;

static bool open_device(int index, void **context, tl_device_info *info, tl_error *err) {
    if (has_our_kernels && !tl_attrs_set_bool(info->properties, "portable_kernels", true, err))
        return false;
    tl_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return tl_fail_memory(err);
    if (!driver->open(index, &gpu->device, info, &gpu->limits, err)) {
        free(gpu);
        return false;
    }
    gpu->driver = driver;
    gpu->is_hardware_gpu = info->is_gpu && !info->emulated;
    pthread_mutex_init(&gpu->lock, NULL);
    snprintf(gpu->name, sizeof gpu->name, "%s", info->name);
    snprintf(info->limits_from, sizeof info->limits_from, "%s:%d", driver->name, index);
    *context = gpu;
    return true;
}

static void close_device(void *context) {
    tl_gpu *gpu = context;
    tl_gpu_hold_destroy(gpu);
    tl_gpu_release(gpu, gpu->flush_buffer);
    tl_gpu_unload_functions(gpu);
    driver->close(gpu->device);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu);
}

static void *device_of(void *context) { return ((tl_gpu *)context)->device; }

void *tl_gpu_driver_device(const tl_call *call) { return device_of(call->context); }

bool tl_gpu_allocate(void *context, int64_t bytes, void **data, tl_error *err) {
    const tl_gpu *gpu = context;
    if (bytes > gpu->limits.allocation)
        return tl_fail(err, TL_E_MEMORY, "use a smaller input",
                       "%lld bytes are needed in one piece, and %s allows %lld", (long long)bytes,
                       gpu->name, (long long)gpu->limits.allocation);
    void *buffer = NULL;
    if (!driver->allocate(gpu->device, bytes, &buffer, err)) return false;
    *data = buffer;
    return true;
}

void tl_gpu_release(void *context, void *data) {
    if (data) driver->release(device_of(context), data);
}

static bool stream_create(void *context, void **stream, tl_error *err) {
    return driver->stream_create(device_of(context), stream, err);
}

static void stream_destroy(void *context, void *stream) {
    tl_gpu_resume_stream(context, stream, &(tl_error){0}); /* Or its work would never end. */
    driver->stream_destroy(device_of(context), stream);
}

static bool stream_synchronize(void *context, void *stream, tl_error *err) {
    return driver->stream_synchronize(device_of(context), stream, err);
}

static bool event_create(void *context, void **event, tl_error *err) {
    return driver->event_create(device_of(context), event, err);
}

static void event_destroy(void *context, void *event) {
    driver->event_destroy(device_of(context), event);
}

static bool event_record(void *context, void *event, void *stream, tl_error *err) {
    return driver->event_record(device_of(context), event, stream, err);
}

static bool event_elapsed(void *context, void *start, void *end, double *seconds, tl_error *err) {
    return driver->event_elapsed(device_of(context), start, end, seconds, err);
}

static void read_clocks(void *context, tl_clocks *clocks) {
    driver->read_clocks(device_of(context), clocks);
}

const tl_backend *tl_gpu_backend(const tl_gpu_driver *module_driver, const char *name,
                                 const char *summary, const tl_kernel *const *kernels) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static tl_backend backend;
    pthread_mutex_lock(&lock);
    if (!driver) {
        driver = module_driver;
        has_our_kernels = strcmp(name, driver->name) == 0;
        const bool can_hold = driver->flag_allocate || driver->gate_close;
        backend =
            (tl_backend){.size = sizeof backend,
                         .abi = TL_BACKEND_ABI,
                         .name = name,
                         .summary = summary,
                         .kernels = kernels,
                         .device_count = driver->device_count,
                         .open = open_device,
                         .close = close_device,
                         .allocate = tl_gpu_allocate,
                         .release = tl_gpu_release,
                         .upload = tl_gpu_upload,
                         .download = tl_gpu_download,
                         .virtual_memory = driver->virtual_memory ? &tl_gpu_virtual_memory : NULL,
                         .stream_create = stream_create,
                         .stream_destroy = stream_destroy,
                         .stream_synchronize = stream_synchronize,
                         .event_create = event_create,
                         .event_destroy = event_destroy,
                         .event_record = event_record,
                         .event_elapsed = event_elapsed,
                         .flush_cache = tl_gpu_flush_cache,
                         .graphs = &tl_gpu_graph_ops,
                         .teams = has_our_kernels ? &tl_gpu_team_ops : NULL,
                         .hold = can_hold ? tl_gpu_hold_stream : NULL,
                         .resume = can_hold ? tl_gpu_resume_stream : NULL,
                         .read_clocks = driver->read_clocks ? read_clocks : NULL};
    }
    pthread_mutex_unlock(&lock);
    return &backend;
}
