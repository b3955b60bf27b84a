#include "runners/server/loaded_case.h"
#include "runners/server/exported.h"
#include "runners/server/steps.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Few enough launches to fit any driver's queue while the stream is held. */
enum { MOST_HELD_LAUNCHES = 32 };

typedef struct slot {
    tl_role role;
    tl_tensor shared; /* In the arena, unless it is a temporary. */
} slot;

struct tl_program {
    tl_device *device;
    tl_stream *stream;
    tl_event *start, *end;
    void *arena;
    size_t arena_bytes;
    slot *slots;
    size_t slot_count;
    tl_planner planner; /* Its tensors are the slots' on the device. On a host, most are shared. */
    tl_block steps;
    tl_graph *graph;       /* NULL: a call launches the steps. */
    tl_exported *exported; /* In place of the slots and steps, if the case is a .pt2. */
    bool has_run;
};

static bool has_own_memory(const tl_program *program, size_t index) {
    return !tl_device_is_host(program->device) || program->slots[index].role == TL_ROLE_TEMPORARY;
}

static bool load_tensor(tl_program *program, const json_object *description, tl_error *err) {
    const size_t index = program->slot_count;
    slot *next = &program->slots[index];
    if (!tl_wire_read_tensor(description, &next->shared, &next->role, err)) return false;
    next->shared.data = program->arena;
    program->planner.tensors[index] = next->shared;
    if (has_own_memory(program, index) &&
        !tl_tensor_allocate(&program->planner.tensors[index], program->device, err))
        return false;
    tl_json_set_int(program->planner.index_by_name, tl_json_string(description, "name"),
                    (int64_t)program->slot_count++);
    return true;
}

static bool launch_steps(const tl_program *program, tl_error *err) {
    if (program->exported)
        return tl_binding_launch(tl_exported_binding(program->exported), program->stream, err);
    for (size_t i = 0; i < program->steps.count; i++)
        if (!tl_plan_launch(program->steps.plans[i], program->stream, err)) return false;
    return true;
}

static bool capture(tl_program *program, const char *stance_name, tl_error *err) {
    tl_stance stance;
    if (!tl_stance_from_name(stance_name, &stance, err)) {
        err->code = TL_E_UNSUPPORTED;
        return false;
    }
    bool ok = tl_graph_create(program->device, stance, &program->graph, err) &&
              tl_graph_begin_capture(program->graph, program->stream, err) &&
              launch_steps(program, err);
    for (size_t i = 0; ok && i < program->slot_count; i++)
        ok = program->slots[i].role != TL_ROLE_TEMPORARY ||
             tl_graph_mark_temporary(program->graph, &program->planner.tensors[i], err);
    return ok && tl_graph_end_capture(program->graph, err);
}

static bool load_steps(tl_program *program, const json_object *steps, tl_error *err) {
    const json_object *only =
        tl_json_length(steps) == 1 ? json_object_array_get_idx(steps, 0) : NULL;
    const json_object *blocks = tl_json_member(only, "blocks");
    if (strcmp(tl_json_string(only, "op"), "graph") != 0 || tl_json_length(blocks) != 1)
        return tl_steps_plan(&program->planner, steps, &program->steps, err);
    const json_object *captured = tl_json_member(json_object_array_get_idx(blocks, 0), "steps");
    return tl_steps_plan(&program->planner, captured, &program->steps, err) &&
           capture(program, tl_json_string(tl_json_object(only, "attrs"), "stance"), err);
}

static bool load(tl_program *program, int arena_fd, const json_object *request, tl_error *err) {
    const json_object *tensors = tl_json_member(request, "tensors");
    program->arena_bytes = (size_t)tl_json_int(request, "arena_bytes");
    void *arena = mmap(NULL, program->arena_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, arena_fd, 0);
    if (arena == MAP_FAILED)
        return tl_fail(err, TL_E_MEMORY, "", "cannot map the tensors: %s", strerror(errno));
    program->arena = arena;
    program->slots = calloc(tl_json_length(tensors) + 1, sizeof *program->slots);
    program->planner =
        (tl_planner){.device = program->device,
                     .tensors = calloc(tl_json_length(tensors) + 1, sizeof(tl_tensor)),
                     .index_by_name = json_object_new_object()};
    if (!program->slots || !program->planner.tensors || !program->planner.index_by_name)
        return tl_fail_memory(err);
    tl_device_set_threads(program->device, (int)tl_json_int(request, "threads"));
    bool ok = tl_stream_create(program->device, &program->stream, err) &&
              tl_event_create(program->device, &program->start, err) &&
              tl_event_create(program->device, &program->end, err);
    if (ok && tl_exported_is_asked(request))
        return (program->exported =
                    tl_exported_load(program->device, program->stream, arena, request, err));
    for (size_t i = 0; ok && i < tl_json_length(tensors); i++)
        ok = load_tensor(program, json_object_array_get_idx(tensors, i), err);
    return ok && load_steps(program, tl_json_member(request, "steps"), err);
}

tl_program *tl_program_load(tl_device *device, int arena_fd, const json_object *request,
                            tl_error *err) {
    tl_program *program = malloc(sizeof *program);
    if (program) *program = (tl_program){.device = device};
    if (program ? load(program, arena_fd, request, err) : tl_fail_memory(err)) return program;
    tl_program_free(program);
    return NULL;
}

void tl_program_free(tl_program *program) {
    if (!program) return;
    tl_exported_free(program->exported);
    tl_graph_destroy(program->graph);
    tl_steps_free(&program->steps);
    for (size_t i = 0; i < program->slot_count; i++)
        if (has_own_memory(program, i)) tl_tensor_free(&program->planner.tensors[i]);
    tl_event_destroy(program->start);
    tl_event_destroy(program->end);
    tl_stream_destroy(program->stream);
    if (program->arena) munmap(program->arena, program->arena_bytes);
    json_object_put(program->planner.index_by_name);
    free(program->planner.tensors);
    free(program->slots);
    free(program);
}

const char *tl_program_kernel(const tl_program *program) {
    return program->exported ? tl_exported_kernel(program->exported) : program->planner.kernel;
}

json_object *tl_program_metrics(const tl_program *program) {
    json_object *metrics = json_object_new_object();
    if (program->graph) tl_wire_graph_metrics(tl_graph_describe(program->graph), 1, metrics);
    if (program->exported) tl_exported_add_metrics(program->exported, metrics);
    return metrics;
}

/* Inputs come back too, so that the harness sees whether they were changed. */
static bool copy_all(tl_program *program, bool upload, tl_error *err) {
    if (program->exported) return tl_exported_copy(program->exported, program->stream, upload, err);
    for (size_t i = 0; i < program->slot_count && !tl_device_is_host(program->device); i++) {
        const tl_tensor *shared = &program->slots[i].shared, *own = &program->planner.tensors[i];
        if (program->slots[i].role != TL_ROLE_TEMPORARY &&
            !tl_stream_copy(program->stream, upload ? own : shared, upload ? shared : own, err))
            return false;
    }
    return true;
}

bool tl_program_upload(tl_program *program, tl_error *err) { return copy_all(program, true, err); }

bool tl_program_download(tl_program *program, tl_error *err) {
    return copy_all(program, false, err);
}

static bool enqueue(tl_program *program, int64_t calls, tl_error *err) {
    if (!tl_event_record(program->start, program->stream, err)) return false;
    for (int64_t call = 0; call < calls; call++)
        if (!(program->graph ? tl_graph_replay(program->graph, program->stream, err)
                             : launch_steps(program, err)))
            return false;
    return tl_event_record(program->end, program->stream, err);
}

/* The device starts only when all the calls are queued, so it never waits for a launch. */
static bool enqueue_held(tl_program *program, int64_t calls, tl_error *err) {
    if (!tl_stream_hold(program->stream, err)) return false;
    const bool queued = enqueue(program, calls, err);
    return tl_stream_resume(program->stream, queued ? err : &(tl_error){0}) && queued;
}

/* A .pt2 may have more launches than a driver can queue. */
static bool can_hold(const tl_program *program) {
    if (program->exported) return false;
    return !tl_device_is_host(program->device) &&
           !(program->graph ? tl_graph_describe(program->graph)->breaks > 0
                            : program->planner.waits_for_device);
}

static int64_t calls_to_hold(const tl_program *program) {
    const int64_t fitting = MOST_HELD_LAUNCHES / (int64_t)(program->planner.operations + 1) + 1;
    return program->graph && fitting > TL_GRAPH_QUEUED_REPLAYS ? TL_GRAPH_QUEUED_REPLAYS : fitting;
}

bool tl_program_time(tl_program *program, int64_t calls, bool cold, double *seconds,
                     tl_error *err) {
    if (cold && !tl_device_can_flush_cache(program->device))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "this device cannot flush its cache");
    if (cold && !tl_stream_flush_cache(program->stream, err)) return false;
    /* A first launch may load code, for which a driver waits until the device is idle. */
    const bool hold = program->has_run && can_hold(program);
    const int64_t at_once = hold ? calls_to_hold(program) : calls;
    *seconds = 0;
    for (int64_t left = calls; left > 0; left -= at_once) {
        double part;
        if (!(hold ? enqueue_held : enqueue)(program, left < at_once ? left : at_once, err) ||
            !tl_event_elapsed(program->start, program->end, &part, err))
            return false;
        *seconds += part;
    }
    program->has_run = true;
    return program->exported
               ? tl_binding_check(tl_exported_binding(program->exported), program->stream, err)
               : tl_stream_synchronize(program->stream, err);
}
