/* Each copies x to y, and is timed by the host's clock. The arena is memory that may be paged. */
#include "runners/server/waiting.h"
#include "engine/base/clock.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef enum kind { TO_DEVICE, TO_HOST, LAUNCH, KINDS } kind;
enum { X, Y, TENSORS };

static const char *const steps[KINDS] = {"probe_to_device", "probe_to_host", "probe_launch"};

typedef struct waiting {
    kind kind;
    void *arena;
    size_t arena_bytes;
    tl_stream *stream;
    tl_plan *plan; /* Of a launch. */
    tl_tensor shared[TENSORS], own[TENSORS];
} waiting;

static kind kind_of(const json_object *request) {
    const char *op = tl_json_string(tl_wire_only_step(request), "op");
    kind found = 0;
    while (found < KINDS && strcmp(op, steps[found]) != 0) found++;
    return found;
}

static bool takes(const tl_server *server, const json_object *request) {
    return server->device && kind_of(request) < KINDS;
}

static bool load_tensor(waiting *w, tl_device *device, const json_object *description, int index,
                        tl_error *err) {
    tl_role role;
    if (!tl_wire_read_tensor(description, &w->shared[index], &role, err)) return false;
    tl_tensor own = w->shared[index];
    w->shared[index].data = w->arena;
    if (!tl_tensor_allocate(&own, device, err)) return false;
    w->own[index] = own;
    return true;
}

static bool load(const tl_server *server, const json_object *request, json_object *reply,
                 void **state, tl_error *err) {
    const json_object *tensors = tl_json_member(request, "tensors");
    if (tl_device_is_host(server->device))
        return tl_fail(err, TL_E_UNSUPPORTED, "",
                       "the host has no kernel for transfers or launches");
    if (tl_json_length(tensors) != TENSORS)
        return tl_fail(err, TL_E_INPUT, "correct the workload", "this step takes x and y");
    waiting *w = calloc(1, sizeof *w);
    *state = w;
    if (!w) return tl_fail_memory(err);
    w->kind = kind_of(request);
    bool ok = tl_wire_map_arena(server->arena_fd, request, &w->arena, &w->arena_bytes, err) &&
              tl_stream_create(server->device, &w->stream, err);
    for (int i = 0; ok && i < TENSORS; i++)
        ok = load_tensor(w, server->device, json_object_array_get_idx(tensors, i), i, err);
    if (!ok) return false;
    tl_json_set_text(reply, "kernel", w->kind == LAUNCH ? "probe_copy" : "copy (pageable)");
    const tl_op op = {sizeof op, "probe_copy", .inputs = {(tl_tensor *[]){&w->own[X]}, 1},
                      .outputs = {(tl_tensor *[]){&w->own[Y]}, 1}};
    return w->kind != LAUNCH || tl_plan_create(server->device, &op, &w->plan, err);
}

static bool copy(void *state, tl_direction direction, json_object *reply, tl_error *err) {
    (void)reply;
    waiting *w = state;
    if (direction == TL_DOWNLOAD)
        return w->kind == TO_HOST || tl_stream_copy(w->stream, &w->shared[Y], &w->own[Y], err);
    return tl_stream_copy(w->stream, &w->own[X], &w->shared[X], err) &&
           tl_stream_copy(w->stream, &w->own[Y], &w->shared[Y], err);
}

static bool call(waiting *w, tl_error *err) {
    if (w->kind == TO_DEVICE) return tl_stream_copy(w->stream, &w->own[Y], &w->shared[X], err);
    if (w->kind == TO_HOST) return tl_stream_copy(w->stream, &w->shared[Y], &w->own[X], err);
    return tl_plan_launch(w->plan, w->stream, err) && tl_stream_synchronize(w->stream, err);
}

static bool run(void *state, const json_object *request, json_object *reply, tl_error *err) {
    if (tl_json_bool(request, "cold"))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "a transfer or launch has only hot runs");
    json_object *times = json_object_new_array();
    json_object_object_add(reply, "seconds", times);
    const int64_t calls = tl_json_int(request, "calls");
    for (int64_t left = tl_json_int(request, "samples"); left > 0; left--) {
        const double start = tl_now();
        for (int64_t i = 0; i < calls; i++)
            if (!call(state, err)) return false;
        json_object_array_add(times, json_object_new_double(tl_now() - start));
    }
    return true;
}

static void unload(void *state) {
    waiting *w = state;
    if (!w) return;
    tl_plan_destroy(w->plan);
    for (int i = 0; i < TENSORS; i++)
        if (w->own[i].data) tl_tensor_free(&w->own[i]);
    tl_stream_destroy(w->stream);
    if (w->arena) munmap(w->arena, w->arena_bytes);
    free(w);
}

const tl_executor tl_executor_waiting = {takes, load, copy, run, unload};
