/* A driver's virtual memory as a back end's. The layer remembers the ranges because drivers may
 * treat each mapped page as an allocation of its own, and refuse a copy that leaves one. */
#include "engine/backends/gpu/layer.h"
#include <stdlib.h>

struct tl_gpu_range {
    tl_gpu_range *next;
    const void *start;
    int64_t bytes, page_size;
};

static bool granularity(void *context, int64_t *bytes, tl_error *err) {
    const tl_gpu *gpu = context;
    return gpu->driver->virtual_memory->granularity(gpu->device, bytes, err);
}

static bool reserve(void *context, int64_t bytes, int64_t page_size, void **start, tl_error *err) {
    tl_gpu *gpu = context;
    tl_gpu_range *range = malloc(sizeof *range);
    if (!range) return tl_fail_memory(err);
    if (!gpu->driver->virtual_memory->reserve(gpu->device, bytes, page_size, start, err)) {
        free(range);
        return false;
    }
    pthread_mutex_lock(&gpu->lock);
    *range = (tl_gpu_range){gpu->ranges, *start, bytes, page_size};
    gpu->ranges = range;
    pthread_mutex_unlock(&gpu->lock);
    return true;
}

static void unreserve(void *context, void *start, int64_t bytes) {
    tl_gpu *gpu = context;
    pthread_mutex_lock(&gpu->lock);
    tl_gpu_range **link = &gpu->ranges;
    while ((*link)->start != start) link = &(*link)->next;
    tl_gpu_range *range = *link;
    *link = range->next;
    pthread_mutex_unlock(&gpu->lock);
    free(range);
    gpu->driver->virtual_memory->unreserve(gpu->device, start, bytes);
}

static bool map(void *context, void *address, int64_t bytes, void **page, tl_error *err) {
    const tl_gpu *gpu = context;
    return gpu->driver->virtual_memory->map(gpu->device, address, bytes, page, err);
}

static void unmap(void *context, void *address, int64_t bytes, void *page) {
    const tl_gpu *gpu = context;
    gpu->driver->virtual_memory->unmap(gpu->device, address, bytes, page);
}

const tl_virtual_memory tl_gpu_virtual_memory = {.size = sizeof(tl_virtual_memory),
                                                 .granularity = granularity,
                                                 .reserve = reserve,
                                                 .unreserve = unreserve,
                                                 .map = map,
                                                 .unmap = unmap};

static int64_t first_piece(tl_gpu *gpu, const void *data, int64_t offset, int64_t bytes) {
    pthread_mutex_lock(&gpu->lock);
    for (const tl_gpu_range *range = gpu->ranges; range; range = range->next) {
        const int64_t at = (intptr_t)data - (intptr_t)range->start + offset;
        if (at >= 0 && at < range->bytes)
            bytes = tl_gpu_min(bytes, range->page_size - at % range->page_size);
    }
    pthread_mutex_unlock(&gpu->lock);
    return bytes;
}

bool tl_gpu_upload(void *context, void *stream, void *data, int64_t offset, const void *from,
                   int64_t bytes, tl_error *err) {
    tl_gpu *gpu = context;
    for (int64_t done = 0, piece = 0; done < bytes; done += piece) {
        piece = first_piece(gpu, data, offset + done, bytes - done);
        if (!gpu->driver->upload(gpu->device, stream, data, offset + done,
                                 (const char *)from + done, piece, err))
            return false;
    }
    return true;
}

bool tl_gpu_download(void *context, void *stream, void *to, void *data, int64_t offset,
                     int64_t bytes, tl_error *err) {
    tl_gpu *gpu = context;
    for (int64_t done = 0, piece = 0; done < bytes; done += piece) {
        piece = first_piece(gpu, data, offset + done, bytes - done);
        if (!gpu->driver->download(gpu->device, stream, (char *)to + done, data, offset + done,
                                   piece, err))
            return false;
    }
    return true;
}
