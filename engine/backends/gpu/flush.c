/* Empties a device's caches by writing over a buffer that none of them can hold. */
#include "engine/backends/gpu/kernels/common/shapes.h"
#include "engine/backends/gpu/layer.h"

/* Caches do not evict strictly the oldest line, and AMD's drivers report the second level although
 * a third of up to 256 MiB may lie behind it. */
static int64_t flush_bytes(const tl_gpu *gpu) {
    const int64_t least = gpu->is_hardware_gpu ? INT64_C(512) << 20 : INT64_C(1) << 20;
    const int64_t twice = 2 * gpu->limits.cache;
    return tl_gpu_min(twice > least ? twice : least, gpu->limits.allocation / 2);
}

bool tl_gpu_flush_cache(void *context, void *stream, tl_error *err) {
    tl_gpu *gpu = context;
    const int64_t bytes = flush_bytes(gpu), words = bytes / (int64_t)sizeof(uint32_t);
    void *function = NULL;
    if (!tl_gpu_check_group(gpu, TL_STREAM_GROUP, err) ||
        !tl_gpu_function(gpu, "timing", "flush", &function, err))
        return false;

    pthread_mutex_lock(&gpu->lock);
    const bool allocated =
        gpu->flush_buffer || tl_gpu_allocate(gpu, bytes, &gpu->flush_buffer, err);
    pthread_mutex_unlock(&gpu->lock);
    if (!allocated) return tl_fail_within(err, "flushing the cache");

    const tl_gpu_arg args[] = {tl_gpu_buffer(gpu->flush_buffer), tl_gpu_i64(words)};
    const int64_t tiles = tl_gpu_divide_up(words, TL_STREAM_GROUP * TL_STREAM_ITEMS);
    const tl_gpu_launch launch = {.function = function,
                                  .groups = tl_gpu_min(tiles, gpu->limits.groups),
                                  .group_size = TL_STREAM_GROUP,
                                  .args = args,
                                  .arg_count = TL_COUNT(args)};
    return tl_gpu_submit(gpu, stream, NULL, &launch, err);
}
