#include "runners/worker/program.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Few enough launches to fit any driver's queue while the stream is held. */
enum { MOST_HELD_LAUNCHES = 32 };

typedef struct slot {
    tl_role role;
    tl_tensor shared;    /* In the arena. */
    tl_tensor on_device; /* The same, for a device that computes on host memory. */
} slot;

struct tl_program {
    tl_device *device;
    tl_stream *stream;
    tl_event *start, *end;
    void *arena;
    size_t arena_bytes;
    slot *slots;
    size_t slot_count;
    json_object *slot_by_name;
    tl_plan **plans;
    size_t plan_count;
    bool can_hold, has_run;
    char kernel[256];
};

static bool load_tensor(tl_program *program, const json_object *description, tl_error *err) {
    slot *next = &program->slots[program->slot_count];
    if (!tl_wire_read_tensor(description, &next->shared, &next->role, err)) return false;
    next->shared.data = program->arena;
    next->on_device = next->shared;
    if (!tl_device_is_host(program->device) &&
        !tl_tensor_allocate(&next->on_device, program->device, err))
        return false;
    tl_json_set_int(program->slot_by_name, tl_json_string(description, "name"),
                    (int64_t)program->slot_count++);
    return true;
}

/* Fills `*next`, and moves it past what it used. */
static tl_operands find_operands(const tl_program *program, const json_object *names,
                                 tl_tensor ***next) {
    const tl_operands operands = {*next, tl_json_length(names)};
    for (size_t i = 0; i < operands.count; i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(names, i));
        *(*next)++ = &program->slots[tl_json_int(program->slot_by_name, name)].on_device;
    }
    return operands;
}

static void note_plan(tl_program *program, tl_plan *plan) {
    program->plans[program->plan_count++] = plan;
    program->can_hold = program->can_hold && !tl_plan_waits_for_device(plan);
    const size_t used = strlen(program->kernel);
    if (!strstr(program->kernel, tl_plan_kernel(plan)))
        snprintf(program->kernel + used, sizeof program->kernel - used, "%s%s", used ? "+" : "",
                 tl_plan_kernel(plan));
}

static bool load_step(tl_program *program, const json_object *step, tl_error *err) {
    const json_object *inputs = tl_json_member(step, "inputs"),
                      *outputs = tl_json_member(step, "outputs"),
                      *in_place = tl_json_member(step, "in_place");
    tl_op op = {.size = sizeof op, .name = tl_json_string(step, "op")};
    if (!tl_op_def_find(op.name, err))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "this back end has no operation '%s'", op.name);
    tl_attrs *attrs = tl_wire_read_attrs(tl_json_object(step, "attrs"), err);
    tl_tensor **operands =
        calloc(tl_json_length(inputs) + tl_json_length(outputs) + tl_json_length(in_place) + 1,
               sizeof *operands);
    bool ok = attrs && (operands || tl_fail_memory(err));
    if (ok) {
        tl_tensor **next = operands;
        op.attrs = attrs;
        op.inputs = find_operands(program, inputs, &next);
        op.outputs = find_operands(program, outputs, &next);
        op.in_place = find_operands(program, in_place, &next);
        tl_plan *plan;
        if ((ok = tl_plan_create(program->device, &op, &plan, err))) note_plan(program, plan);
    }
    free(operands);
    tl_attrs_free(attrs);
    return ok;
}

static bool load(tl_program *program, int arena_fd, const json_object *request, tl_error *err) {
    const json_object *tensors = tl_json_member(request, "tensors");
    const json_object *steps = tl_json_member(request, "steps");
    program->arena_bytes = (size_t)tl_json_int(request, "arena_bytes");
    void *arena = mmap(NULL, program->arena_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, arena_fd, 0);
    if (arena == MAP_FAILED)
        return tl_fail(err, TL_E_MEMORY, "", "cannot map the tensors: %s", strerror(errno));
    program->arena = arena;
    program->slots = calloc(tl_json_length(tensors) + 1, sizeof *program->slots);
    program->plans = calloc(tl_json_length(steps) + 1, sizeof *program->plans);
    program->slot_by_name = json_object_new_object();
    if (!program->slots || !program->plans || !program->slot_by_name) return tl_fail_memory(err);
    tl_device_set_threads(program->device, (int)tl_json_int(request, "threads"));
    bool ok = tl_stream_create(program->device, &program->stream, err) &&
              tl_event_create(program->device, &program->start, err) &&
              tl_event_create(program->device, &program->end, err);
    for (size_t i = 0; ok && i < tl_json_length(tensors); i++)
        ok = load_tensor(program, json_object_array_get_idx(tensors, i), err);
    for (size_t i = 0; ok && i < tl_json_length(steps); i++)
        ok = load_step(program, json_object_array_get_idx(steps, i), err);
    return ok;
}

tl_program *tl_program_load(tl_device *device, int arena_fd, const json_object *request,
                            tl_error *err) {
    tl_program *program = malloc(sizeof *program);
    if (program) *program = (tl_program){.device = device, .can_hold = !tl_device_is_host(device)};
    if (program ? load(program, arena_fd, request, err) : tl_fail_memory(err)) return program;
    tl_program_free(program);
    return NULL;
}

void tl_program_free(tl_program *program) {
    if (!program) return;
    for (size_t i = 0; i < program->plan_count; i++) tl_plan_destroy(program->plans[i]);
    for (size_t i = 0; i < program->slot_count && !tl_device_is_host(program->device); i++)
        tl_tensor_free(&program->slots[i].on_device);
    tl_event_destroy(program->start);
    tl_event_destroy(program->end);
    tl_stream_destroy(program->stream);
    if (program->arena) munmap(program->arena, program->arena_bytes);
    json_object_put(program->slot_by_name);
    free(program->plans);
    free(program->slots);
    free(program);
}

const char *tl_program_kernel(const tl_program *program) { return program->kernel; }

/* Inputs come back too, so that the harness sees whether they were changed. */
static bool copy_all(tl_program *program, bool upload, tl_error *err) {
    for (size_t i = 0; i < program->slot_count && !tl_device_is_host(program->device); i++) {
        const slot *each = &program->slots[i];
        if (!tl_stream_copy(program->stream, upload ? &each->on_device : &each->shared,
                            upload ? &each->shared : &each->on_device, err))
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
        for (size_t i = 0; i < program->plan_count; i++)
            if (!tl_plan_launch(program->plans[i], program->stream, err)) return false;
    return tl_event_record(program->end, program->stream, err);
}

/* The device starts only when all the calls are queued, so it never waits for a launch. */
static bool enqueue_held(tl_program *program, int64_t calls, tl_error *err) {
    if (!tl_stream_hold(program->stream, err)) return false;
    const bool queued = enqueue(program, calls, err);
    return tl_stream_resume(program->stream, queued ? err : &(tl_error){0}) && queued;
}

bool tl_program_time(tl_program *program, int64_t calls, bool cold, double *seconds,
                     tl_error *err) {
    if (cold && !tl_device_can_flush_cache(program->device))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "this device cannot flush its cache");
    if (cold && !tl_stream_flush_cache(program->stream, err)) return false;
    /* A first launch may load code, for which a driver waits until the device is idle. */
    const bool hold = program->can_hold && program->has_run;
    const int64_t at_once =
        hold ? MOST_HELD_LAUNCHES / (int64_t)(program->plan_count + 1) + 1 : calls;
    *seconds = 0;
    for (int64_t left = calls; left > 0; left -= at_once) {
        double part;
        if (!(hold ? enqueue_held : enqueue)(program, left < at_once ? left : at_once, err) ||
            !tl_event_elapsed(program->start, program->end, &part, err))
            return false;
        *seconds += part;
    }
    program->has_run = true;
    return tl_stream_synchronize(program->stream, err);
}
