#include "engine/backends/gpu/testing/runtime/runtime.h"
#include "engine/backends/gpu/vendor/images.h"
#include <stdarg.h>
#include <stdio.h>

typedef struct event {
    sim_object object;
    bool timed, recorded;
    double seconds;
} event;

static sim_status give(void *handle, const void *value) {
    memcpy(handle, &value, sizeof value);
    return SIM_OK;
}

sim_status sim_check_device(int device) {
    return device >= 0 && device < sim_setup.device_count ? SIM_OK : SIM_INVALID_DEVICE;
}

/* To the vendors, a device is not its own peer. */
sim_status sim_can_reach(int *reaches, int device, int peer) {
    SIM_TRY(sim_check_device(device));
    *reaches = device != peer && !sim_setup.lacks_peer_access;
    return sim_check_device(peer);
}

sim_status sim_check_current(const void *handle, sim_kind kind) {
    const sim_context *context = NULL;
    SIM_TRY(sim_current(&context));
    return sim_check(handle, kind, context);
}

static sim_status create(sim_kind kind, size_t size, void *handle) {
    const sim_context *context = NULL;
    SIM_TRY(sim_current(&context));
    return give(handle, sim_new(kind, context, size));
}

sim_status sim_text(char *to, int capacity, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(to, (size_t)capacity, format, args);
    va_end(args);
    return length < capacity ? SIM_OK : sim_violation(SIM_INVALID_VALUE, "too little room");
}

sim_status sim_synchronize(void) {
    const sim_context *context = NULL;
    SIM_TRY(sim_current(&context));
    sim_finish_context(context);
    return SIM_OK;
}

sim_status sim_memory_create(size_t size, bool on_host, void *address) {
    const sim_context *context = NULL;
    void *made = NULL;
    SIM_TRY(sim_current(&context));
    SIM_TRY(sim_allocate(context, size, on_host, &made));
    return give(address, made);
}

static sim_status check_place(const void *address, bool on_host) {
    const sim_allocation *found = sim_allocation_at(address);
    if (found && (found->address == found->bytes) == on_host) return SIM_OK;
    return sim_violation(SIM_INVALID_VALUE, "%p is not %s memory", address,
                         on_host ? "pinned" : "device");
}

sim_status sim_memory_destroy(const void *address, bool on_host) {
    const sim_context *context = NULL;
    SIM_TRY(sim_current(&context));
    SIM_TRY(check_place(address, on_host));
    return sim_release(context, address);
}

sim_status sim_memory_map(void *host, void *address) {
    SIM_TRY(check_place(host, true));
    return give(address, host);
}

sim_status sim_upload(void *to, const void *from, size_t size, void *stream) {
    SIM_TRY(sim_check_current(stream, SIM_STREAM));
    SIM_TRY(check_place(to, false));
    return sim_enqueue_copy(stream, to, from, size);
}

sim_status sim_download(void *to, const void *from, size_t size, void *stream) {
    SIM_TRY(sim_check_current(stream, SIM_STREAM));
    SIM_TRY(check_place(from, false));
    return sim_enqueue_copy(stream, to, from, size);
}

sim_status sim_stream_create(void *stream) {
    return create(SIM_STREAM, sizeof(sim_stream), stream);
}

sim_status sim_stream_synchronize(void *stream) {
    SIM_TRY(sim_check_current(stream, SIM_STREAM));
    if (((sim_stream *)stream)->recording)
        return sim_violation(SIM_INVALID_VALUE, "the stream is capturing");
    sim_finish(stream);
    return SIM_OK;
}

/* Streams and events may be destroyed early; the driver keeps them until their work is done. */
sim_status sim_stream_destroy(void *stream) {
    SIM_TRY(sim_stream_synchronize(stream));
    return sim_delete(stream);
}

sim_status sim_event_destroy(void *handle) {
    SIM_TRY(sim_event_synchronize(handle));
    return sim_delete(handle);
}

sim_status sim_event_create(bool timed, void *handle) {
    event *made = NULL;
    SIM_TRY(create(SIM_EVENT, sizeof *made, &made));
    made->timed = timed;
    return give(handle, made);
}

static void stamp(void *data) { (*(event **)data)->seconds = sim_seconds(); }

sim_status sim_event_record(void *handle, void *stream) {
    event *recorded = handle;
    SIM_TRY(sim_check_current(recorded, SIM_EVENT));
    SIM_TRY(sim_check_current(stream, SIM_STREAM));
    recorded->recorded = true;
    sim_enqueue(stream, &(sim_work){stamp, &recorded, sizeof recorded, .uses = {recorded}});
    return SIM_OK;
}

sim_status sim_event_synchronize(void *handle) {
    SIM_TRY(sim_check_current(handle, SIM_EVENT));
    sim_finish_users(handle);
    return SIM_OK;
}

sim_status sim_event_elapsed(float *milliseconds, const void *start, const void *end) {
    const event *first = start, *last = end;
    SIM_TRY(sim_check_current(first, SIM_EVENT));
    SIM_TRY(sim_check_current(last, SIM_EVENT));
    if (!first->timed || !last->timed || !first->recorded || !last->recorded)
        return SIM_INVALID_HANDLE;
    if (sim_in_use(first) || sim_in_use(last)) return SIM_NOT_READY;
    *milliseconds = (float)((last->seconds - first->seconds) * 1e3);
    return SIM_OK;
}

/* The image comes without a size, so no byte is read once it is seen to differ. */
static bool is_image(const tl_gpu_image *known, const unsigned char *bytes) {
    int differences = 0;
    for (const unsigned char *at = known->begin; at < known->end; at++) {
        differences += *at != *bytes++;
        if (differences > sim_this_vendor.address_bytes) return false;
    }
    return true;
}

static const tl_gpu_image *known_image(const void *bytes) {
    for (const tl_image_set *set = tl_image_sets; set->target; set++)
        for (const tl_gpu_image *image = set->images; image->name; image++)
            if (is_image(image, bytes)) return image;
    return NULL;
}

sim_status sim_module_load(const void *bytes, void *handle) {
    sim_module *module = NULL;
    SIM_TRY(create(SIM_MODULE, sizeof *module, &module));
    module->image = known_image(bytes);
    const sim_status status =
        sim_image_load(module, bytes, sim_architecture(module->object.context->device));
    if (status == SIM_OK) return give(handle, module);
    SIM_TRY(sim_delete(module));
    return status;
}

sim_status sim_module_function(void *handle, const char *name, void *function) {
    const sim_module *module = handle;
    SIM_TRY(sim_check_current(module, SIM_MODULE));
    sim_function *found = sim_new(SIM_FUNCTION, module->object.context, sizeof *found);
    if (!sim_image_find(module, name, found)) {
        SIM_TRY(sim_delete(found));
        return SIM_NOT_FOUND;
    }
    if (found->facts.fixed_local_bytes > sim_this_vendor.local_bytes)
        sim_die("%s declares too much local memory", name);
    found->object.parent = &module->object;
    found->dynamic_local_limit = sim_this_vendor.local_bytes - found->facts.fixed_local_bytes;
    return give(function, found);
}

sim_status sim_module_unload(void *handle) {
    SIM_TRY(sim_check_current(handle, SIM_MODULE));
    for (sim_function *function = sim_next(SIM_FUNCTION, NULL), *next; function; function = next) {
        next = sim_next(SIM_FUNCTION, function);
        if (function->object.parent != handle) continue;
        sim_kernel kernel = function->kernel;
        SIM_TRY(sim_delete(function));
        sim_image_forget(&kernel);
    }
    sim_image_unload(handle);
    return sim_delete(handle);
}

static sim_status check_shape(const sim_function *function, sim_shape shape) {
    const uint64_t groups = shape.groups[0], threads = shape.threads[0];
    if (shape.groups[1] != 1 || shape.groups[2] != 1 || shape.threads[1] != 1 ||
        shape.threads[2] != 1)
        sim_die("only launches of one dimension are simulated");
    if (groups == 0 || groups > sim_this_vendor.max_groups ||
        groups * threads > sim_this_vendor.max_threads)
        return sim_violation(SIM_BAD_LAUNCH, "a grid of %u groups", shape.groups[0]);
    if (threads == 0 || threads > function->facts.group_size)
        return sim_violation(SIM_BAD_LAUNCH, "a group of %u threads; %s takes %zu",
                             shape.threads[0], function->kernel.name, function->facts.group_size);
    if (shape.local_bytes > function->dynamic_local_limit)
        return sim_violation(SIM_BAD_LAUNCH, "%u bytes of local memory; %s may have %zu",
                             shape.local_bytes, function->kernel.name,
                             function->dynamic_local_limit);
    return SIM_OK;
}

sim_status sim_function_launch(void *handle, sim_shape shape, void *stream, void **arguments) {
    const sim_function *function = handle;
    SIM_TRY(sim_check_current(function, SIM_FUNCTION));
    SIM_TRY(sim_check_current(stream, SIM_STREAM));
    SIM_TRY(check_shape(function, shape));
    sim_launch launch = {&function->kernel, function,          shape.groups[0],
                         shape.threads[0],  shape.local_bytes, .arguments = {0}};
    for (int i = 0; i < function->facts.parameter_count; i++) {
        if (!arguments || !arguments[i])
            return sim_violation(SIM_INVALID_VALUE, "argument %d is missing", i);
        memcpy(&launch.arguments[i], arguments[i], function->facts.parameter_sizes[i]);
    }
    return sim_image_launch(stream, &launch);
}
