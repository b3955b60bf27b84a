/* A team's heaps on GPUs: the driver's IPC handles, and the host side of the kernels. */
#include "engine/backends/gpu/kernels/team_layout.h"
#include "engine/backends/gpu/layer.h"

static bool check(void *context, int ranks, tl_error *err) {
    const tl_gpu *gpu = context;
    if (!gpu->driver->ipc)
        return tl_fail(err, TL_E_UNSUPPORTED, "use cuda, hip, level-zero or cpu",
                       "%s cannot share a device's memory between processes", gpu->driver->name);
    if (gpu->limits.admits_one_process)
        return tl_fail(err, TL_E_UNSUPPORTED, "share the GPUs with 'nvidia-smi -c DEFAULT'",
                       "%s is in exclusive-process mode, and ranks are processes", gpu->name);
    if (ranks > TL_TEAM_GPU_RANKS)
        return tl_fail(err, TL_E_UNSUPPORTED, "use fewer ranks",
                       "a team on GPUs has up to %d ranks, not %d", TL_TEAM_GPU_RANKS, ranks);
    return tl_gpu_check_group(gpu, TL_TEAM_GROUP, err);
}

static bool share(void *context, void *data, tl_heap_handle *handle, tl_error *err) {
    const tl_gpu *gpu = context;
    return gpu->driver->ipc->share(gpu->device, data, handle, err);
}

static bool open_heap(void *context, const tl_heap_handle *handle, void **data, tl_error *err) {
    const tl_gpu *gpu = context;
    return gpu->driver->ipc->open(gpu->device, handle, data, err);
}

static void close_heap(void *context, void *data) {
    const tl_gpu *gpu = context;
    gpu->driver->ipc->close(gpu->device, data);
}

static bool submit(tl_gpu *gpu, void *stream, const char *unit, const char *kernel, int64_t bytes,
                   const tl_gpu_arg *args, size_t count, tl_error *err) {
    tl_gpu_launch launch = {
        .groups = tl_gpu_min(tl_gpu_divide_up(bytes, 16 * TL_TEAM_GROUP), gpu->limits.groups),
        .group_size = TL_TEAM_GROUP,
        .args = args,
        .arg_count = count};
    return tl_gpu_function(gpu, unit, kernel, &launch.function, err) &&
           tl_gpu_submit(gpu, stream, NULL, &launch, err);
}

static tl_gpu_arg rank_bits(tl_heap_span span) {
    return tl_gpu_i32(((1 << span.ranks) - 1) << span.rank);
}

static bool sum(tl_gpu *gpu, void *stream, const tl_heap_move *move, tl_error *err) {
    const tl_dtype dtype = move->dtype;
    if (dtype == TL_F64 && !gpu->limits.has_f64)
        return tl_fail(err, TL_E_UNSUPPORTED, "use f32, or another device",
                       "%s has no f64 arithmetic", gpu->name);
    tl_gpu_arg args[] = {[TL_TEAM_GPU_RANKS] = tl_gpu_i64(move->from.offset),
                         tl_gpu_i64(move->to.offset),
                         tl_gpu_i64(move->bytes),
                         rank_bits(move->from),
                         rank_bits(move->to),
                         tl_gpu_i32(dtype == TL_BF16  ? TL_TEAM_BF16
                                    : dtype == TL_F16 ? TL_TEAM_F16
                                                      : TL_TEAM_REAL)};
    for (int rank = 0; rank < TL_TEAM_GPU_RANKS; rank++)
        args[rank] = tl_gpu_buffer(rank < move->from.ranks ? move->heaps[rank] : NULL);
    return submit(gpu, stream, dtype == TL_F64 ? "team_f64" : "team_f32", "team_sum", move->bytes,
                  args, TL_COUNT(args), err);
}

static bool move_between_heaps(void *context, void *stream, const tl_heap_move *move,
                               tl_error *err) {
    if (move->from.ranks > 1) return sum(context, stream, move, err);
    const tl_gpu_arg args[] = {
        tl_gpu_buffer(move->heaps[move->from.rank]), tl_gpu_buffer(move->heaps[move->to.rank]),
        tl_gpu_i64(move->from.offset), tl_gpu_i64(move->to.offset), tl_gpu_i64(move->bytes)};
    return submit(context, stream, "team_f32", "team_copy", move->bytes, args, TL_COUNT(args), err);
}

const tl_team_ops tl_gpu_team_ops = {sizeof(tl_team_ops), move_between_heaps, check, share,
                                     open_heap,           close_heap};
