#include "runners/server/staged.h"
#include "engine/base/clock.h"
#include "results/stats/stats.h"
#include "runners/server/file_steps.h"
#include "runners/server/loaded_case.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct stage {
    json_object *request; /* A `load` of this step and its tensors alone: the inputs first. */
    const json_object *step;
    tl_loaded_case *loaded;        /* Either this, */
    const tl_file_step *file_step; /* or this. */
} stage;

typedef struct tl_staged {
    void *arena;
    size_t arena_bytes, count;
    stage stages[];
} tl_staged;

static bool takes(const tl_server *server, const json_object *request) {
    (void)server;
    const json_object *steps = tl_json_member(request, "steps");
    return tl_json_length(steps) && tl_json_member(json_object_array_get_idx(steps, 0), "stage");
}

static void add_tensors(json_object *chosen, const json_object *all, const json_object *names) {
    for (size_t i = 0; i < tl_json_length(names); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(names, i));
        for (size_t k = 0; k < tl_json_length(all); k++)
            if (strcmp(tl_json_string(json_object_array_get_idx(all, k), "name"), name) == 0)
                json_object_array_add(chosen, json_object_get(json_object_array_get_idx(all, k)));
    }
}

static json_object *request_for(json_object *step, const json_object *whole) {
    static const char *const lists[] = {"inputs", "outputs", "in_place"};
    json_object *request = json_object_new_object();
    json_object *tensors = json_object_new_array(), *steps = json_object_new_array();
    tl_json_set_int(request, "threads", tl_json_int(whole, "threads"));
    tl_json_set_int(request, "arena_bytes", tl_json_int(whole, "arena_bytes"));
    for (size_t i = 0; i < TL_COUNT(lists); i++)
        add_tensors(tensors, tl_json_member(whole, "tensors"), tl_json_member(step, lists[i]));
    json_object_array_add(steps, json_object_get(step));
    json_object_object_add(request, "tensors", tensors);
    json_object_object_add(request, "steps", steps);
    return request;
}

static bool load(const tl_server *server, const json_object *request, json_object *reply,
                 void **state, tl_error *err) {
    const size_t count = tl_json_length(tl_json_member(request, "steps"));
    tl_staged *staged = calloc(1, sizeof *staged + count * sizeof(stage));
    if (!staged) return tl_fail_memory(err);
    staged->count = count;
    *state = staged;
    if (!tl_wire_map_arena(server->arena_fd, request, &staged->arena, &staged->arena_bytes, err))
        return false;
    char kernel[256] = "";
    for (size_t i = 0; i < staged->count; i++) {
        stage *s = &staged->stages[i];
        json_object *step = json_object_array_get_idx(tl_json_member(request, "steps"), i);
        const char *op = tl_json_string(step, "op");
        *s = (stage){request_for(step, request), step, .file_step = tl_file_step_find(op)};
        if (!s->file_step && !tl_loaded_case_load(server, s->request, &s->loaded, err))
            return false;
        const size_t used = strlen(kernel);
        snprintf(kernel + used, sizeof kernel - used, "%s%s", used ? "+" : "",
                 s->loaded ? tl_loaded_case_kernel(s->loaded) : op);
    }
    tl_json_set_text(reply, "kernel", kernel);
    return true;
}

static void unload(void *state) {
    tl_staged *staged = state;
    if (!staged) return;
    for (size_t i = 0; i < staged->count; i++) {
        tl_loaded_case_free(staged->stages[i].loaded);
        json_object_put(staged->stages[i].request);
    }
    if (staged->arena) munmap(staged->arena, staged->arena_bytes);
    free(staged);
}

static bool time_file_step(const tl_staged *staged, const stage *s, double *seconds,
                           tl_error *err) {
    const json_object *described = tl_json_member(s->request, "tensors");
    tl_tensor tensors[TL_FILE_STEP_TENSORS];
    if (tl_json_length(described) != TL_COUNT(tensors))
        return tl_fail(err, TL_E_INPUT, "", "%s takes %zu tensors", s->file_step->op,
                       TL_COUNT(tensors));
    for (size_t i = 0; i < TL_COUNT(tensors); i++) {
        tl_role role;
        if (!tl_wire_read_tensor(json_object_array_get_idx(described, i), &tensors[i], &role, err))
            return false;
        tensors[i].data = staged->arena;
    }
    const double start = tl_now();
    const bool ok = s->file_step->run(tl_json_object(s->step, "attrs"), tensors, err);
    *seconds = tl_now() - start;
    return ok;
}

static bool time_stage(const tl_staged *staged, const stage *s, double *seconds, tl_error *err) {
    if (s->file_step) return time_file_step(staged, s, seconds, err);
    return tl_loaded_case_copy(s->loaded, TL_UPLOAD, err) &&
           tl_loaded_case_time(s->loaded, 1, false, false, seconds, err) &&
           tl_loaded_case_copy(s->loaded, TL_DOWNLOAD, err);
}

/* Adds each stage's time to its place in `seconds`, which are `stride` apart. */
static bool call(const tl_staged *staged, double *seconds, size_t stride, tl_error *err) {
    for (size_t i = 0; i < staged->count; i++) {
        const stage *s = &staged->stages[i];
        double taken;
        if (!time_stage(staged, s, &taken, err)) return false;
        seconds[i * stride] += taken;
    }
    return true;
}

/* `seconds` holds a row of samples for each stage. */
static void report(const tl_staged *staged, double *seconds, size_t samples, int64_t calls,
                   json_object *reply) {
    json_object *totals = json_object_new_array(), *metrics = json_object_new_object();
    for (size_t sample = 0; sample < samples; sample++) {
        double total = 0;
        for (size_t i = 0; i < staged->count; i++) total += seconds[i * samples + sample];
        json_object_array_add(totals, json_object_new_double(total));
    }
    for (size_t i = 0; i < staged->count; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s_seconds", tl_json_string(staged->stages[i].step, "stage"));
        tl_json_set_real(metrics, name, tl_median(seconds + i * samples, samples) / (double)calls);
    }
    json_object_object_add(reply, "seconds", totals);
    json_object_object_add(reply, "metrics", metrics);
}

/* Each stage copies its own tensors when it runs. */
static bool copy(void *state, tl_direction direction, json_object *reply, tl_error *err) {
    (void)state, (void)direction, (void)reply, (void)err;
    return true;
}

static bool run(void *state, const json_object *request, json_object *reply, tl_error *err) {
    const tl_staged *staged = state;
    if (tl_json_bool(request, "cold"))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "a case in stages has only hot runs");
    const int64_t calls = tl_json_int(request, "calls");
    const size_t samples = (size_t)tl_json_int(request, "samples");
    double *seconds = calloc(staged->count * samples + 1, sizeof *seconds);
    bool ok = seconds || tl_fail_memory(err);
    for (size_t sample = 0; ok && sample < samples; sample++)
        for (int64_t i = 0; ok && i < calls; i++) ok = call(staged, seconds + sample, samples, err);
    if (ok) report(staged, seconds, samples, calls, reply);
    free(seconds);
    return ok;
}

const tl_executor tl_executor_staged = {takes, load, copy, run, unload};
