/* Loading kernels when they are first needed, and launching them. */
#include "engine/backends/gpu/layer.h"
#include <stdlib.h>
#include <string.h>

/* A function, or with an empty name its module. Functions come before their module. */
struct tl_gpu_loaded {
    tl_gpu_loaded *next;
    const tl_gpu_image *image;
    void *handle;
    char name[];
};

/* Optimizers promise the CPU's bits, and pointwise the quotients of IEEE 754. */
bool tl_gpu_needs_exact_division(const tl_gpu_image *image) {
    return strncmp(image->name, "optimizer_", 10) == 0 ||
           strncmp(image->name, "pointwise_", 10) == 0;
}

static bool load(tl_gpu *gpu, const tl_gpu_image *image, void *module, const char *name,
                 void **handle, tl_error *err) {
    for (const tl_gpu_loaded *known = gpu->loaded; known; known = known->next) {
        if (known->image != image || strcmp(known->name, name) != 0) continue;
        *handle = known->handle;
        return true;
    }
    const size_t name_size = strlen(name) + 1;
    tl_gpu_loaded *entry = malloc(sizeof *entry + name_size);
    if (!entry) return tl_fail_memory(err);
    if (!(*name ? gpu->driver->function_find(gpu->device, module, name, handle, err)
                : gpu->driver->module_load(gpu->device, image, handle, err))) {
        free(entry);
        return tl_fail_within(err, "loading the kernels of %s", image->name);
    }
    *entry = (tl_gpu_loaded){.next = gpu->loaded, .image = image, .handle = *handle};
    memcpy(entry->name, name, name_size);
    gpu->loaded = entry;
    return true;
}

bool tl_gpu_function(tl_gpu *gpu, const char *unit, const char *name, void **function,
                     tl_error *err) {
    const tl_gpu_image *image = gpu->driver->images;
    while (image->name && strcmp(image->name, unit) != 0) image++;
    if (!image->name)
        return tl_fail(err, TL_E_UNSUPPORTED, "", "%s was built without the kernels of %s",
                       gpu->driver->name, unit);
    void *module = NULL;
    pthread_mutex_lock(&gpu->lock);
    const bool ok =
        load(gpu, image, NULL, "", &module, err) && load(gpu, image, module, name, function, err);
    pthread_mutex_unlock(&gpu->lock);
    return ok;
}

void tl_gpu_unload_functions(tl_gpu *gpu) {
    while (gpu->loaded) {
        tl_gpu_loaded *entry = gpu->loaded;
        gpu->loaded = entry->next;
        if (!*entry->name)
            gpu->driver->module_unload(gpu->device, entry->handle);
        else if (gpu->driver->function_release)
            gpu->driver->function_release(gpu->device, entry->handle);
        free(entry);
    }
}

static bool check_tensor(const tl_gpu *gpu, const tl_tensor *tensor, tl_error *err) {
    if (!gpu->limits.has_f64 && tl_dtype_real(tensor->dtype) == TL_F64)
        return tl_fail(err, TL_E_UNSUPPORTED, "use f32 or c64, or another device",
                       "%s has no f64 arithmetic", gpu->name);
    if (tensor->offset % (int64_t)tl_dtype_size(tensor->dtype) != 0)
        return tl_fail(err, TL_E_UNSUPPORTED, "copy it to a tensor of its own",
                       "on %s, a tensor's offset must be a whole number of elements", gpu->name);
    return true;
}

bool tl_gpu_check_operands(const tl_gpu *gpu, const tl_op *op, tl_error *err) {
    const tl_operands lists[] = {op->inputs, op->outputs, op->in_place};
    for (size_t list = 0; list < TL_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (!check_tensor(gpu, lists[list].at[i], err)) return false;
    return true;
}

bool tl_gpu_check_group(const tl_gpu *gpu, int group_size, tl_error *err) {
    if (group_size <= gpu->limits.group_size) return true;
    return tl_fail(err, TL_E_UNSUPPORTED, "use another device",
                   "the kernel needs groups of %d threads, and %s allows %d", group_size, gpu->name,
                   gpu->limits.group_size);
}

void *tl_gpu_begin(tl_call *call, int group_size, size_t state_bytes, tl_error *err) {
    if (!tl_gpu_check_operands(call->context, call->op, err) ||
        !tl_gpu_check_group(call->context, group_size, err))
        return NULL;
    if (!(call->state = calloc(1, state_bytes))) (void)tl_fail_memory(err);
    return call->state;
}

bool tl_gpu_buffer_from(tl_gpu *gpu, const void *from, int64_t bytes, void **buffer,
                        tl_error *err) {
    const tl_gpu_driver *driver = gpu->driver;
    void *stream = NULL, *made = NULL;
    if (!driver->stream_create(gpu->device, &stream, err)) return false;
    bool ok = driver->allocate(gpu->device, bytes, &made, err);
    if (ok && !driver->upload(gpu->device, stream, made, 0, from, bytes, err)) {
        driver->release(gpu->device, made);
        ok = false;
    }
    driver->stream_destroy(gpu->device, stream);
    if (ok) *buffer = made;
    return ok;
}

bool tl_gpu_submit(tl_gpu *gpu, void *stream, const tl_tensor *predicate,
                   const tl_gpu_launch *launch, tl_error *err) {
    tl_gpu_arg args[TL_GPU_MAX_ARGS] = {tl_gpu_buffer(predicate ? predicate->data : NULL),
                                        tl_gpu_i64(predicate ? tl_gpu_first(predicate) : 0)};
    tl_gpu_launch whole = *launch;
    whole.args = args;
    whole.arg_count += 2;
    if (whole.arg_count > TL_GPU_MAX_ARGS)
        return tl_fail(err, TL_E_INPUT, "", "a kernel has more than %d arguments", TL_GPU_MAX_ARGS);
    if (predicate && !check_tensor(gpu, predicate, err)) return false;
    memcpy(args + 2, launch->args, launch->arg_count * sizeof *args);
    if (tl_gpu_is_recording(stream)) return tl_gpu_record(stream, &whole, err);
    if (!tl_gpu_make_room(gpu, stream, 1, err)) return false;

    pthread_mutex_lock(&gpu->lock);
    const bool ok = gpu->driver->launch(gpu->device, stream, &whole, err);
    pthread_mutex_unlock(&gpu->lock);
    return ok;
}
