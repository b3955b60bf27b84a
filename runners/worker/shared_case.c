#include "runners/worker/shared_case.h"
#include "engine/base/clock.h"
#include "runners/host/shuffle.h"
#include "runners/ranks/group.h"
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE = 64, PAGE = 4096, POISON = 0xff, GUARD = 0xfe };
enum { LARGE = 16 * PAGE, NARROW_GAP_LINES = 2 };

/* A device's clock is coarser than ours, and runs at its own rate. */
static const double CLOCK_RATE_MARGIN = 1.05, CLOCK_TICK_SECONDS = 1e-4;

typedef struct tl_placed {
    const char *name;
    const tl_tensor *input, *output; /* The case's own; both if it is changed in place. */
    size_t offset, bytes;
} placed;

static void place(tl_shared_case *shared, const char *name) {
    placed *next = &shared->placed[shared->count];
    shared->count++;
    *next = (placed){.name = name,
                     .input = tl_tensor_list_find(shared->c->inputs, name),
                     .output = tl_tensor_list_find(shared->c->outputs, name)};
    next->bytes = (size_t)tl_tensor_span(next->input ? next->input : next->output);
    /* Wide gaps between many small tensors would enlarge the working set. */
    const size_t widest =
        shared->count == 1 || next->bytes > LARGE ? PAGE / LINE : NARROW_GAP_LINES;
    next->offset = shared->arena_bytes + LINE * (1 + tl_shuffle_below(widest));
    shared->arena_bytes = next->offset + (next->bytes + LINE - 1) / LINE * LINE;
}

static bool lay_out(tl_shared_case *shared, tl_error *err) {
    const tl_tensor_list *inputs = shared->c->inputs, *outputs = shared->c->outputs;
    shared->placed =
        calloc(tl_tensor_list_count(inputs) + tl_tensor_list_count(outputs) + 1, sizeof(placed));
    if (!shared->placed) return tl_fail_memory(err);
    for (size_t i = 0; i < tl_tensor_list_count(inputs); i++)
        place(shared, tl_tensor_list_name(inputs, i));
    for (size_t i = 0; i < tl_tensor_list_count(outputs); i++)
        if (!tl_tensor_list_find(inputs, tl_tensor_list_name(outputs, i)))
            place(shared, tl_tensor_list_name(outputs, i));
    shared->arena_bytes = (shared->arena_bytes / PAGE + 2) * PAGE;
    const int fd = shared->worker->arena_fd;
    void *arena = fallocate(fd, 0, 0, (off_t)shared->arena_bytes) == 0
                      ? mmap(NULL, shared->arena_bytes, PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_POPULATE, fd, 0)
                      : MAP_FAILED;
    if (arena == MAP_FAILED)
        return tl_fail(err, TL_E_MEMORY, "free some memory or use a smaller case",
                       "cannot share %zu bytes with the worker: %s", shared->arena_bytes,
                       strerror(errno));
    shared->arena = arena;
    return true;
}

/* The guard bytes before tensor `index`; those after the last have the index `count`. */
static char *find_guard(const tl_shared_case *shared, size_t index, size_t *bytes) {
    assert(index <= shared->count);
    const placed *all = shared->placed;
    const size_t start = index ? all[index - 1].offset + all[index - 1].bytes : 0;
    *bytes = (index < shared->count ? all[index].offset : shared->arena_bytes) - start;
    return shared->arena + start;
}

static void fill_tensor(const tl_shared_case *shared, const placed *p) {
    if (p->input)
        memcpy(shared->arena + p->offset, p->input->data, p->bytes);
    else
        memset(shared->arena + p->offset, POISON, p->bytes);
}

static void fill(const tl_shared_case *shared) {
    for (size_t i = 0, bytes; i <= shared->count; i++) {
        char *guard = find_guard(shared, i, &bytes);
        memset(guard, GUARD, bytes);
    }
    for (const placed *p = shared->placed; p < shared->placed + shared->count; p++)
        fill_tensor(shared, p);
}

static json_object *ask(tl_shared_case *shared, json_object *request, tl_error *err) {
    const double timeout = shared->timeout + (shared->c->has_ranks ? TL_RANKS_GRACE_SECONDS : 0);
    json_object *reply = tl_worker_ask(shared->worker, request, timeout, err);
    tl_json_merge_flat(shared->metrics,
                       tl_json_member(reply ? reply : shared->worker->refusal, "metrics"));
    return reply;
}

static bool tell(tl_shared_case *shared, const char *request, tl_error *err) {
    json_object *reply = ask(shared, tl_worker_request(request), err);
    const bool ok = reply != NULL;
    json_object_put(reply);
    return ok;
}

static tl_role role_of(const placed *p) {
    if (!p->output) return TL_ROLE_INPUT;
    return p->input ? TL_ROLE_IN_PLACE : TL_ROLE_OUTPUT;
}

static json_object *make_load(const tl_shared_case *shared, int threads) {
    json_object *request = tl_worker_request("load"), *tensors = json_object_new_array();
    for (const placed *p = shared->placed; p < shared->placed + shared->count; p++) {
        tl_tensor view = *(p->input ? p->input : p->output);
        view.offset = (int64_t)p->offset;
        json_object_array_add(tensors, tl_wire_tensor(p->name, role_of(p), &view));
    }
    const tl_tensor_list *temporaries = shared->c->temporaries;
    for (size_t i = 0; i < tl_tensor_list_count(temporaries); i++)
        json_object_array_add(tensors,
                              tl_wire_tensor(tl_tensor_list_name(temporaries, i), TL_ROLE_TEMPORARY,
                                             tl_tensor_list_at(temporaries, i)));
    tl_json_set_int(request, "threads", threads);
    if (shared->c->has_ranks) tl_json_set_real(request, "timeout", shared->timeout);
    tl_json_set_int(request, "arena_bytes", (int64_t)shared->arena_bytes);
    json_object_object_add(request, "tensors", tensors);
    json_object_object_add(request, "steps", json_object_get(shared->c->steps));
    return request;
}

bool tl_shared_case_load(tl_shared_case *shared, tl_worker *worker, const tl_case *c, int threads,
                         double timeout, tl_error *err) {
    *shared = (tl_shared_case){.worker = worker,
                               .c = c,
                               .timeout = timeout,
                               .overhead = INFINITY,
                               .least_call = INFINITY,
                               .metrics = json_object_new_object()};
    worker->has_case = true;
    tl_process_resume(&worker->process);
    if (!lay_out(shared, err)) return false;
    fill(shared);
    json_object *reply = ask(shared, make_load(shared, threads), err);
    if (!reply) return false;
    json_object *device = tl_json_object(reply, "device"); /* A kernel's inputs decide it. */
    if (device) json_object_object_add(worker->hello, "device", json_object_get(device));
    strncpy(shared->kernel, tl_json_string(reply, "kernel"), sizeof shared->kernel - 1);
    json_object_put(reply);
    return tell(shared, "upload", err);
}

bool tl_shared_case_unload(tl_shared_case *shared, tl_error *err) {
    tl_worker *worker = shared->worker;
    tl_process_resume(&worker->process);
    const bool ok =
        !tl_worker_is_alive(worker) || tell(shared, "unload", err) || err->code == TL_E_UNSUPPORTED;
    tl_process_pause(&worker->process);
    worker->has_case = false;
    if (shared->arena) munmap(shared->arena, shared->arena_bytes);
    fallocate(worker->arena_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
              (off_t)shared->arena_bytes);
    json_object_put(shared->metrics);
    free(shared->placed);
    *shared = (tl_shared_case){.worker = worker};
    return ok;
}

/* The inputs are placed first, in their order. */
static const tl_tensor *input_of(const tl_shared_case *shared, const placed *p, const tl_case *c) {
    return tl_tensor_list_at(c->inputs, (size_t)(p - shared->placed));
}

void tl_shared_case_adopt(tl_shared_case *shared, const tl_case *c) {
    if (c == shared->c) return;
    shared->c = c;
    for (placed *p = shared->placed; p < shared->placed + shared->count; p++) {
        if (p->input) p->input = input_of(shared, p, c);
        if (p->output) p->output = tl_tensor_list_find(c->outputs, p->name);
    }
}

bool tl_shared_case_reset(tl_shared_case *shared, tl_error *err) {
    fill(shared);
    return tell(shared, "upload", err);
}

bool tl_shared_case_clear_outputs(tl_shared_case *shared, tl_error *err) {
    for (const placed *p = shared->placed; p < shared->placed + shared->count; p++)
        if (p->output) fill_tensor(shared, p);
    return tell(shared, "upload", err);
}

bool tl_shared_case_change_inputs(tl_shared_case *shared, const tl_case *c, tl_error *err) {
    tl_shared_case_adopt(shared, c);
    for (const placed *p = shared->placed; p < shared->placed + shared->count; p++)
        if (p->input) fill_tensor(shared, p);
    return tell(shared, "upload", err);
}

void tl_shared_case_withdraw_inputs(const tl_shared_case *shared, const tl_case *decoy) {
    for (const placed *p = shared->placed; p < shared->placed + shared->count; p++)
        if (!p->output)
            memcpy(shared->arena + p->offset, input_of(shared, p, decoy)->data, p->bytes);
}

bool tl_shared_case_download(tl_shared_case *shared, tl_error *err) {
    return tell(shared, "download", err);
}

static bool read_times(json_object *times, size_t samples, double *seconds, double elapsed,
                       tl_error *err) {
    if (tl_json_length(times) != samples)
        return tl_fail(err, TL_E_DEVICE, "see docs/reference/workers.md",
                       "the worker broke the protocol: it gave %zu times for %zu samples",
                       tl_json_length(times), samples);
    double total = 0;
    for (size_t i = 0; i < samples; i++) {
        json_object *time = json_object_array_get_idx(times, i);
        const bool is_number =
            json_object_is_type(time, json_type_double) || json_object_is_type(time, json_type_int);
        seconds[i] = is_number ? json_object_get_double(time) : NAN;
        total += seconds[i];
        if (!isfinite(seconds[i]) || seconds[i] < 0)
            return tl_fail(err, TL_E_DEVICE, "report each sample in seconds",
                           "the worker reported an impossible time: %.40s", tl_json_line(time));
    }
    return total <= CLOCK_RATE_MARGIN * elapsed + CLOCK_TICK_SECONDS ||
           tl_fail(err, TL_E_DEVICE, "report each sample in seconds",
                   "the worker reported an impossible time: %.3g s for work that ended in %.3g s",
                   total, elapsed);
}

bool tl_shared_case_run(tl_shared_case *shared, int64_t calls, size_t samples, bool cold,
                        double *seconds, double *elapsed, tl_error *err) {
    assert(calls > 0 && samples > 0);
    json_object *request = tl_worker_request("run");
    tl_json_set_int(request, "calls", calls);
    tl_json_set_int(request, "samples", (int64_t)samples);
    tl_json_set_bool(request, "cold", cold);
    if (shared->counts_launches) tl_json_set_bool(request, "with_launches", true);
    const double start = tl_now();
    json_object *reply = ask(shared, request, err);
    *elapsed = tl_now() - start;
    shared->was_held = tl_json_bool(reply, "held");
    shared->queued = tl_json_number(tl_json_member(reply, "queued"));
    const bool ok =
        reply && read_times(tl_json_member(reply, "seconds"), samples, seconds, *elapsed, err);
    json_object_put(reply);
    if (!ok) return false;
    shared->calls_made += calls * (int64_t)samples;
    double unreported = *elapsed;
    for (size_t i = 0; i < samples; i++) unreported -= seconds[i];
    shared->overhead = fmin(shared->overhead, fmax(unreported, 0));
    shared->least_call = fmin(shared->least_call, *elapsed / (double)calls / (double)samples);
    return true;
}

tl_hash tl_shared_case_output_hash(const tl_shared_case *shared) {
    tl_hash hash = {0};
    for (const placed *p = shared->placed; p < shared->placed + shared->count; p++)
        if (p->output) tl_hash_add(&hash, shared->arena + p->offset, p->bytes);
    return hash;
}

void tl_shared_case_copy_outputs(const tl_shared_case *shared) {
    for (const placed *p = shared->placed; p < shared->placed + shared->count; p++)
        if (p->output) memcpy(p->output->data, shared->arena + p->offset, p->bytes);
}

static bool is_filled_with(const char *bytes, size_t count, int value) {
    return count > 0 && (unsigned char)bytes[0] == value &&
           memcmp(bytes, bytes + 1, count - 1) == 0;
}

const char *tl_shared_case_unwritten(const tl_shared_case *shared) {
    for (const placed *p = shared->placed; p < shared->placed + shared->count; p++)
        if (!p->input && is_filled_with(shared->arena + p->offset, p->bytes, POISON))
            return p->name;
    return NULL;
}

bool tl_shared_case_is_intact(const tl_shared_case *shared, tl_error *err) {
    for (const placed *p = shared->placed; p < shared->placed + shared->count; p++)
        if (!p->output && memcmp(shared->arena + p->offset, p->input->data, p->bytes) != 0)
            return tl_fail(err, TL_E_DEVICE, "", "it changed its input '%s'", p->name);
    for (size_t i = 0, bytes; shared->count && i <= shared->count; i++) {
        const char *guard = find_guard(shared, i, &bytes);
        if (is_filled_with(guard, bytes, GUARD)) continue;
        const bool past_end = i == shared->count || (i > 0 && (unsigned char)guard[0] != GUARD);
        return tl_fail(err, TL_E_DEVICE, "", "it wrote out of bounds, %s '%s'",
                       past_end ? "after" : "before", shared->placed[past_end ? i - 1 : i].name);
    }
    return true;
}
