/* The level-zero back end: memory, modules and launches. */
#include "engine/backends/gpu/level-zero/api.h"
#include "engine/backends/gpu/vendor/images.h"
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

static bool allocate(void *handle, int64_t bytes, void **buffer, tl_error *err) {
    const tl_ze_device *device = handle;
    const ze_relaxed_allocation_limits_exp_desc_t relaxed = {
        .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
        .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
    const ze_device_mem_alloc_desc_t memory = {
        .stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
        .pNext = (uint64_t)bytes > device->usual_allocation ? &relaxed : NULL};
    return TL_ZE_CALL(err, allocate, device->context, &memory, (size_t)bytes, ALIGNMENT,
                      device->handle, buffer) ||
           tl_fail_within(err, "allocating %lld bytes", (long long)bytes);
}

static void release(void *handle, void *buffer) {
    tl_ze_device *device = handle;
    tl_ze_wait_for_all(device);
    tl_ze.release.call(device->context, buffer);
}

/* The driver maps the host's side as one allocation, so a large copy goes in pieces. */
static bool copy(tl_ze_device *device, void *stream, char *to, const char *from, size_t bytes,
                 tl_error *err) {
    const size_t piece = device->usual_allocation / 2;
    bool ok = true;
    for (size_t at = 0; ok && at < bytes; at += piece) {
        ze_command_list_handle_t list = tl_ze_command_begin(stream);
        ok = TL_ZE_CALL(err, append_copy, list, to + at, from + at,
                        bytes - at < piece ? bytes - at : piece, NULL, 0, NULL);
        ok = tl_ze_command_end(stream, ok, NULL, err);
    }
    /* The caller's memory must be left alone after a failure too. */
    return tl_ze_stream_synchronize(device, stream, ok ? err : &(tl_error){0}) && ok;
}

static bool upload(void *device, void *stream, void *buffer, int64_t offset, const void *from,
                   int64_t bytes, tl_error *err) {
    return copy(device, stream, (char *)buffer + offset, from, (size_t)bytes, err);
}

static bool download(void *device, void *stream, void *to, void *buffer, int64_t offset,
                     int64_t bytes, tl_error *err) {
    return copy(device, stream, to, (char *)buffer + offset, (size_t)bytes, err);
}

static void add_build_log(ze_module_build_log_handle_t log, tl_error *err) {
    size_t size = 0;
    if (tl_ze.log_text.call(log, &size, NULL) != ZE_RESULT_SUCCESS || size <= 1) return;
    char *text = calloc(size + 1, 1);
    if (text && tl_ze.log_text.call(log, &size, text) == ZE_RESULT_SUCCESS)
        tl_error_set(err, err->code, "update the GPU's driver", "%s: %s", err->cause, text);
    free(text);
}

/* Without this, offsets into a buffer wrap silently at 4 GiB. */
#define WIDE_OFFSETS "-ze-opt-greater-than-4GB-buffer-required"

static const char *build_flags(const tl_gpu_image *image) {
    if (tl_gpu_needs_exact_division(image))
        return WIDE_OFFSETS " -ze-fp32-correctly-rounded-divide-sqrt";
    /* These would spill their tiles from the usual 128 registers. */
    if (strncmp(image->name, "attention_", 10) == 0 ||
        strncmp(image->name, "product_tile128", 15) == 0)
        return WIDE_OFFSETS " -ze-opt-large-register-file";
    return WIDE_OFFSETS;
}

static bool module_load(void *handle, const tl_gpu_image *image, void **module, tl_error *err) {
    const tl_ze_device *device = handle;
    const ze_module_desc_t source = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                     .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                     .inputSize = (size_t)(image->end - image->begin),
                                     .pInputModule = image->begin,
                                     .pBuildFlags = build_flags(image)};
    ze_module_handle_t built = NULL;
    ze_module_build_log_handle_t log = NULL;
    const bool ok =
        TL_ZE_CALL(err, module_create, device->context, device->handle, &source, &built, &log);
    if (log && !ok) add_build_log(log, err);
    if (log) tl_ze.log_destroy.call(log);
    if (ok) *module = built;
    return ok;
}

static void module_unload(void *device, void *module) {
    tl_ze_wait_for_all(device);
    tl_ze.module_destroy.call(module);
}

static bool function_find(void *device, void *module, const char *name, void **function,
                          tl_error *err) {
    (void)device;
    const ze_kernel_desc_t wanted = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    ze_kernel_handle_t kernel = NULL;
    if (!TL_ZE_CALL(err, kernel_create, module, &wanted, &kernel))
        return tl_fail_within(err, "%s", name);
    *function = kernel;
    return true;
}

static void function_release(void *device, void *function) {
    tl_ze_wait_for_all(device);
    tl_ze.kernel_destroy.call(function);
}

/* Unlike OpenCL, Intel's driver may refuse a pointer to NULL, as an address that it never gave. */
static const void *value_of(const tl_gpu_arg *arg) {
    return arg->is_buffer && !arg->as.buffer ? NULL : &arg->as;
}

bool tl_ze_append_launch(ze_command_list_handle_t list, const tl_gpu_launch *work, tl_error *err) {
    ze_kernel_handle_t kernel = work->function;
    const uint32_t count = (uint32_t)work->arg_count;
    for (uint32_t i = 0; i < count; i++)
        if (!TL_ZE_CALL(err, set_argument, kernel, i, work->args[i].size, value_of(&work->args[i])))
            return false;
    if ((work->local_bytes &&
         !TL_ZE_CALL(err, set_argument, kernel, count, work->local_bytes, NULL)) ||
        !TL_ZE_CALL(err, set_group_size, kernel, (uint32_t)work->group_size, 1, 1))
        return false;
    /* This makes every allocation resident for the launch. */
    if (work->reached_count &&
        !TL_ZE_CALL(err, set_indirect_access, kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE))
        return false;
    const ze_group_count_t groups = {(uint32_t)work->groups, 1, 1};
    return TL_ZE_CALL(err, append_launch, list, kernel, &groups, NULL, 0, NULL);
}

static bool launch(void *device, void *stream, const tl_gpu_launch *work, tl_error *err) {
    (void)device;
    const bool appended = tl_ze_append_launch(tl_ze_command_begin(stream), work, err);
    return tl_ze_command_end(stream, appended, NULL, err);
}

static void read_clocks(void *device, tl_clocks *clocks) {
    tl_ze_sensors_read(&((tl_ze_device *)device)->sensors, clocks);
}

static const tl_gpu_driver driver = {
    .name = "level-zero",
    .images = tl_first_images,
    .device_count = tl_ze_device_count,
    .open = tl_ze_open,
    .close = tl_ze_close,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .virtual_memory = &tl_ze_virtual_memory,
    .ipc = &tl_ze_ipc,
    .stream_create = tl_ze_stream_create,
    .stream_destroy = tl_ze_stream_destroy,
    .stream_synchronize = tl_ze_stream_synchronize,
    .event_create = tl_ze_event_create,
    .event_destroy = tl_ze_event_destroy,
    .event_record = tl_ze_event_record,
    .event_elapsed = tl_ze_event_elapsed,
    .module_load = module_load,
    .module_unload = module_unload,
    .function_find = function_find,
    .function_release = function_release,
    .launch = launch,
    .graphs = &tl_ze_graphs,
    .gate_prepare = tl_ze_gate_prepare,
    .gate_close = tl_ze_gate_close,
    .gate_open = tl_ze_gate_open,
    .read_clocks = read_clocks,
};

const tl_backend *tl_backend_entry(void) {
    return tl_gpu_backend(&driver, "level-zero", "our kernels on Intel GPUs", tl_gpu_kernels);
}
