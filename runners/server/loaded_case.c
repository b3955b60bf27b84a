#include "runners/server/loaded_case.h"
#include "runners/server/exported.h"
#include "runners/server/steps.h"
#include "runners/server/whole_device.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Few enough launches to fit any driver's queue while the stream is held. */
enum { MOST_HELD_LAUNCHES = 32 };

typedef struct placement {
    tl_role role;
    tl_tensor shared; /* In the arena, unless it is a temporary. */
} placement;

struct tl_loaded_case {
    tl_device *device;
    tl_stream *stream;
    tl_event *start, *end;
    void *arena;
    size_t arena_bytes;
    placement *placed;
    size_t placed_count;
    tl_planner
        planner; /* Its tensors are the placed ones on the device. On a host, most are shared. */
    tl_block steps;
    tl_graph *graph;       /* NULL: a call launches the steps. */
    tl_exported *exported; /* In place of the tensors and steps, if the case is a .pt2. */
    bool has_run;
};

static bool has_own_memory(const tl_loaded_case *loaded, size_t index) {
    return !tl_device_is_host(loaded->device) || loaded->placed[index].role == TL_ROLE_TEMPORARY;
}

static bool load_tensor(tl_loaded_case *loaded, const json_object *description, tl_error *err) {
    const size_t index = loaded->placed_count;
    placement *next = &loaded->placed[index];
    if (!tl_wire_read_tensor(description, &next->shared, &next->role, err)) return false;
    next->shared.data = loaded->arena;
    loaded->planner.tensors[index] = next->shared;
    if (has_own_memory(loaded, index) &&
        !tl_tensor_allocate(&loaded->planner.tensors[index], loaded->device, err))
        return false;
    loaded->placed_count++;
    return tl_map_put(&loaded->planner.by_name, tl_json_string(description, "name"),
                      &loaded->planner.tensors[index], err);
}

static bool launch_steps(const tl_loaded_case *loaded, tl_error *err) {
    if (loaded->exported)
        return tl_binding_launch(tl_exported_binding(loaded->exported), loaded->stream, err);
    for (size_t i = 0; i < loaded->steps.count; i++)
        if (!tl_plan_launch(loaded->steps.plans[i], loaded->stream, err)) return false;
    return true;
}

static bool capture(tl_loaded_case *loaded, const char *stance_name, tl_error *err) {
    tl_stance stance;
    if (!tl_stance_from_name(stance_name, &stance, err)) {
        err->code = TL_E_UNSUPPORTED;
        return false;
    }
    bool ok = tl_graph_create(loaded->device, stance, &loaded->graph, err) &&
              tl_graph_begin_capture(loaded->graph, loaded->stream, err) &&
              launch_steps(loaded, err);
    for (size_t i = 0; ok && i < loaded->placed_count; i++)
        ok = loaded->placed[i].role != TL_ROLE_TEMPORARY ||
             tl_graph_mark_temporary(loaded->graph, &loaded->planner.tensors[i], err);
    return ok && tl_graph_end_capture(loaded->graph, err);
}

static bool load_steps(tl_loaded_case *loaded, const json_object *request, tl_error *err) {
    const json_object *only = tl_wire_only_step(request);
    const json_object *blocks = tl_json_member(only, "blocks");
    if (strcmp(tl_json_string(only, "op"), "graph") != 0 || tl_json_length(blocks) != 1)
        return tl_steps_plan(&loaded->planner, tl_json_member(request, "steps"), &loaded->steps,
                             err);
    const json_object *captured = tl_json_member(json_object_array_get_idx(blocks, 0), "steps");
    return tl_steps_plan(&loaded->planner, captured, &loaded->steps, err) &&
           capture(loaded, tl_json_string(tl_json_object(only, "attrs"), "stance"), err);
}

static bool load(tl_loaded_case *loaded, int arena_fd, const json_object *request, tl_error *err) {
    const json_object *tensors = tl_json_member(request, "tensors");
    if (!tl_wire_map_arena(arena_fd, request, &loaded->arena, &loaded->arena_bytes, err))
        return false;
    loaded->placed = calloc(tl_json_length(tensors) + 1, sizeof *loaded->placed);
    loaded->planner =
        (tl_planner){.device = loaded->device,
                     .tensors = calloc(tl_json_length(tensors) + 1, sizeof(tl_tensor))};
    if (!loaded->placed || !loaded->planner.tensors) return tl_fail_memory(err);
    tl_device_set_threads(loaded->device, (int)tl_json_int(request, "threads"));
    bool ok = tl_stream_create(loaded->device, &loaded->stream, err) &&
              tl_event_create(loaded->device, &loaded->start, err) &&
              tl_event_create(loaded->device, &loaded->end, err);
    if (ok && tl_exported_is_asked(request)) {
        loaded->exported =
            tl_exported_load(loaded->device, loaded->stream, loaded->arena, request, err);
        return loaded->exported != NULL;
    }
    for (size_t i = 0; ok && i < tl_json_length(tensors); i++)
        ok = load_tensor(loaded, json_object_array_get_idx(tensors, i), err);
    return ok && load_steps(loaded, request, err);
}

bool tl_loaded_case_load(const tl_server *server, const json_object *request,
                         tl_loaded_case **loaded, tl_error *err) {
    assert(server->device);
    *loaded = calloc(1, sizeof **loaded);
    if (!*loaded) return tl_fail_memory(err);
    (*loaded)->device = server->device;
    return load(*loaded, server->arena_fd, request, err);
}

void tl_loaded_case_free(tl_loaded_case *loaded) {
    if (!loaded) return;
    tl_exported_free(loaded->exported);
    tl_graph_destroy(loaded->graph);
    tl_steps_free(&loaded->steps);
    for (size_t i = 0; i < loaded->placed_count; i++)
        if (has_own_memory(loaded, i)) tl_tensor_free(&loaded->planner.tensors[i]);
    tl_event_destroy(loaded->start);
    tl_event_destroy(loaded->end);
    tl_stream_destroy(loaded->stream);
    if (loaded->arena) munmap(loaded->arena, loaded->arena_bytes);
    tl_map_clear(&loaded->planner.by_name, NULL);
    free(loaded->planner.tensors);
    free(loaded->placed);
    free(loaded);
}

tl_device *tl_loaded_case_device(const tl_loaded_case *loaded) { return loaded->device; }

const char *tl_loaded_case_kernel(const tl_loaded_case *loaded) {
    return loaded->exported ? tl_exported_kernel(loaded->exported) : loaded->planner.kernel;
}

json_object *tl_loaded_case_metrics(const tl_loaded_case *loaded) {
    json_object *metrics = json_object_new_object();
    if (loaded->graph) tl_wire_graph_metrics(tl_graph_describe(loaded->graph), 1, metrics);
    if (loaded->exported) tl_exported_add_metrics(loaded->exported, metrics);
    return metrics;
}

bool tl_loaded_case_copy(tl_loaded_case *loaded, tl_direction direction, tl_error *err) {
    const bool upload = direction == TL_UPLOAD;
    if (loaded->exported) return tl_exported_copy(loaded->exported, loaded->stream, upload, err);
    for (size_t i = 0; i < loaded->placed_count && !tl_device_is_host(loaded->device); i++) {
        const tl_tensor *shared = &loaded->placed[i].shared, *own = &loaded->planner.tensors[i];
        if (loaded->placed[i].role != TL_ROLE_TEMPORARY &&
            !tl_stream_copy(loaded->stream, upload ? own : shared, upload ? shared : own, err))
            return false;
    }
    return true;
}

static bool enqueue(tl_loaded_case *loaded, int64_t calls, tl_error *err) {
    if (!tl_event_record(loaded->start, loaded->stream, err)) return false;
    for (int64_t call = 0; call < calls; call++) {
        const bool launched = loaded->graph ? tl_graph_replay(loaded->graph, loaded->stream, err)
                                            : launch_steps(loaded, err);
        if (!launched) return false;
    }
    return tl_event_record(loaded->end, loaded->stream, err);
}

/* The device starts only when all the calls are queued, so it never waits for a launch. */
static bool enqueue_held(tl_loaded_case *loaded, int64_t calls, tl_error *err) {
    if (!tl_stream_hold(loaded->stream, err)) return false;
    const bool queued = enqueue(loaded, calls, err);
    return tl_stream_resume(loaded->stream, queued ? err : &(tl_error){0}) && queued;
}

/* A .pt2 may have more launches than a driver can queue. A first launch may load code, for which a
 * driver waits until the device is idle. */
bool tl_loaded_case_can_hold(const tl_loaded_case *loaded) {
    if (!loaded->has_run || loaded->exported || tl_device_is_host(loaded->device)) return false;
    if (tl_attrs_bool(tl_device_describe(loaded->device)->properties, "times_include_launches"))
        return false;
    if (loaded->graph) return tl_graph_describe(loaded->graph)->breaks == 0;
    return !loaded->planner.waits_for_device;
}

static int64_t calls_to_hold(const tl_loaded_case *loaded) {
    const int64_t fitting = MOST_HELD_LAUNCHES / (int64_t)(loaded->planner.operations + 1) + 1;
    return loaded->graph && fitting > TL_GRAPH_QUEUED_REPLAYS ? TL_GRAPH_QUEUED_REPLAYS : fitting;
}

bool tl_loaded_case_time(tl_loaded_case *loaded, int64_t calls, bool cold, bool hold,
                         double *seconds, tl_error *err) {
    if (cold && !tl_device_can_flush_cache(loaded->device))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "this device cannot flush its cache");
    if (cold && !tl_stream_flush_cache(loaded->stream, err)) return false;
    const int64_t at_once = hold ? calls_to_hold(loaded) : calls;
    *seconds = 0;
    for (int64_t left = calls; left > 0; left -= at_once) {
        double part;
        const int64_t now = left < at_once ? left : at_once;
        const bool queued = hold ? enqueue_held(loaded, now, err) : enqueue(loaded, now, err);
        if (!queued || !tl_event_elapsed(loaded->start, loaded->end, &part, err)) return false;
        *seconds += part;
    }
    if (tl_device_describe(loaded->device)->is_gpu) *seconds += tl_wait_for_whole_device();
    loaded->has_run = true;
    return loaded->exported
               ? tl_binding_check(tl_exported_binding(loaded->exported), loaded->stream, err)
               : tl_stream_synchronize(loaded->stream, err);
}
