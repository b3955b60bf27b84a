#include "engine/base/clock.h"
#include "engine/team/collective.h"
#include "results/records/records.h"
#include "runners/process/process.h"
#include "runners/ranks/processes.h"
#include <math.h>
#include <poll.h>
#include <trueline/team.h>

enum { WATCH_MS = 20, RECORDS_BYTES = 4096 };

static bool is_collective(const json_object *request) {
    return strcmp(tl_json_string(tl_wire_only_step(request), "op"), "collective") == 0;
}

static bool takes(const tl_server *server, const json_object *request) {
    return !server->device || is_collective(request);
}

/* The step has one input and one output for each rank, all of one size. */
static bool read_operands(const json_object *request, const char *key, int ranks, tl_tensor *first,
                          int64_t *offsets, tl_error *err) {
    const json_object *names = tl_json_member(tl_wire_only_step(request), key);
    const json_object *tensors = tl_json_member(request, "tensors");
    int rank = 0;
    for (size_t i = 0; tl_json_length(names) == (size_t)ranks && i < tl_json_length(tensors); i++) {
        const json_object *described = json_object_array_get_idx(tensors, i);
        const char *name = json_object_get_string(json_object_array_get_idx(names, (size_t)rank));
        tl_tensor tensor;
        if (strcmp(tl_json_string(described, "name"), name) != 0) continue;
        if (!tl_wire_read_tensor(described, &tensor, &(tl_role){0}, err)) return false;
        if (rank == 0) *first = tensor;
        if (tl_tensor_span(&tensor) != tl_tensor_span(first)) break;
        offsets[rank++] = tensor.offset;
        if (rank == ranks) return true;
    }
    return tl_fail(err, TL_E_INPUT, "correct the workload",
                   "a collective needs %s of one size, one for each rank", key);
}

static bool read_job(const json_object *request, tl_job_for_ranks *job, tl_error *err) {
    const json_object *attrs = tl_json_object(tl_wire_only_step(request), "attrs");
    tl_tensor x, y;
    job->version = TL_JOB_VERSION;
    job->ranks = (int32_t)tl_json_int(attrs, "ranks");
    if (job->ranks < 1 || job->ranks > TL_JOB_RANKS)
        return tl_fail(err, TL_E_INPUT, "", "a collective has 1 to %d ranks", TL_JOB_RANKS);
    if (!read_operands(request, "inputs", job->ranks, &x, job->x_at, err) ||
        !read_operands(request, "outputs", job->ranks, &y, job->y_at, err))
        return false;
    snprintf(job->op, sizeof job->op, "%s", tl_json_string(attrs, "op"));
    snprintf(job->algorithm, sizeof job->algorithm, "%s", tl_json_string(attrs, "algorithm"));
    snprintf(job->drill, sizeof job->drill, "%s", tl_json_string(attrs, "drill"));
    snprintf(job->dtype, sizeof job->dtype, "%s", tl_dtype_name(x.dtype));
    job->call = (tl_flight_call){.bytes = tl_tensor_span(&x),
                                 .kind = (int16_t)tl_collective_kind(job->op),
                                 .dtype = (int16_t)x.dtype,
                                 .root = (int16_t)tl_json_int(attrs, "root")};
    job->element_bytes = (int64_t)tl_dtype_size(x.dtype);
    job->y_bytes = tl_tensor_span(&y);
    job->arena_bytes = tl_json_int(request, "arena_bytes");
    return true;
}

static void add_records(const tl_rank_group *group, json_object *reply) {
    json_object *metrics = json_object_new_object();
    for (int rank = 0; rank < group->job.ranks; rank++) {
        char key[32], text[RECORDS_BYTES];
        snprintf(key, sizeof key, TL_FLIGHT_METRIC "%d", rank);
        if (tl_team_records(group->board, rank, text, sizeof text, &(tl_error){0}))
            tl_json_set_text(metrics, key, text);
    }
    json_object_object_add(reply, "metrics", metrics);
}

static bool fail_as_ended(const tl_rank_group *group, int index, tl_error *err) {
    char end[128], who[32] = "the launcher";
    tl_process_describe_end(&(tl_process){.status = group->processes[index].status}, end,
                            sizeof end);
    if (!group->is_launched) snprintf(who, sizeof who, "rank %d", index);
    if (tl_team_check(group->board, false, err))
        return tl_fail(err, TL_E_DEVICE, "", "%s %s", who, end);
    return tl_fail(err, err->code, err->remedy, "%s; %s %s", err->cause, who, end);
}

static bool check_processes(tl_rank_group *group, tl_error *err) {
    const bool is_sound = tl_team_check(group->board, false, err);
    /* A process loses its lock just before its status can be had. */
    if (!is_sound && !group->is_launched) poll(NULL, 0, WATCH_MS);
    for (int i = 0; i < group->process_count; i++)
        if (tl_rank_process_has_ended(&group->processes[i])) return fail_as_ended(group, i, err);
    return is_sound;
}

/* Keeps the slowest rank's time for each sample. */
static bool take_answer(tl_rank_group *group, int index, tl_rank_answer *all, tl_error *err) {
    tl_rank_answer one;
    if (!tl_link_transfer(group->processes[index].answers[0], &one, sizeof one, false))
        return tl_fail(err, TL_E_IO, "", "cannot read the answer of rank %d", index);
    one.text[sizeof one.text - 1] = '\0';
    one.library[sizeof one.library - 1] = '\0';
    if (one.status == TL_ANSWER_SKIPPED) return tl_fail(err, TL_E_UNSUPPORTED, "", "%s", one.text);
    if (one.status != TL_ANSWER_OK)
        return check_processes(group, err) &&
               tl_fail(err, TL_E_DEVICE, "", "rank %d failed: %s", index, one.text);
    for (int i = 0; i < TL_JOB_SAMPLES; i++) one.seconds[i] = fmax(one.seconds[i], all->seconds[i]);
    *all = one;
    return true;
}

static bool gather(tl_rank_group *group, double timeout, tl_rank_answer *all, tl_error *err) {
    struct pollfd pending[TL_JOB_RANKS];
    const int count = group->process_count;
    for (int i = 0; i < count; i++)
        pending[i] = (struct pollfd){group->processes[i].answers[0], POLLIN, 0};
    const double deadline = tl_now() + timeout;
    for (int left = count; left > 0;) {
        if (poll(pending, (nfds_t)count, WATCH_MS) <= 0) {
            if (!check_processes(group, err)) return false;
            if (tl_now() > deadline && !tl_team_check(group->board, true, err))
                return tl_fail_within(err, "timeout after %g s", timeout);
            continue;
        }
        for (int i = 0; i < count; i++) {
            if (!pending[i].revents) continue;
            if (!take_answer(group, i, all, err)) return false;
            pending[i].fd = -1;
            left--;
        }
    }
    /* A library may let ranks that disagree go on. */
    return !group->is_launched || tl_team_check(group->board, false, err);
}

static void tell(tl_rank_group *group, void *message, size_t bytes) {
    for (int i = 0; i < group->process_count; i++)
        tl_link_transfer(group->processes[i].requests[1], message, bytes, true);
}

static bool ask(tl_rank_group *group, void *message, size_t bytes, double timeout,
                tl_rank_answer *answer, json_object *reply, tl_error *err) {
    memset(answer, 0, sizeof *answer);
    tell(group, message, bytes);
    if (gather(group, timeout, answer, err)) return true;
    if (err->code != TL_E_UNSUPPORTED) {
        add_records(group, reply);
        err->code = TL_E_DEVICE;
    } else {
        tell(group, &(tl_rank_request){.what = TL_REQUEST_END}, sizeof(tl_rank_request));
    }
    tl_rank_processes_end(group, err->code == TL_E_UNSUPPORTED && group->is_launched);
    return false;
}

static bool start(tl_rank_group *group, const tl_server *server, const json_object *request,
                  json_object *reply, tl_error *err) {
    if (!is_collective(request))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "%s runs only collectives", server->module);
    tl_rank_answer answer;
    if (!read_job(request, &group->job, err)) return false;
    if (!server->device && strcmp(group->job.algorithm, "auto") != 0)
        return tl_fail(err, TL_E_UNSUPPORTED, "", "the library chooses its own algorithm");
    if ((server->device && !tl_team_check_device(server->device, group->job.ranks, err)) ||
        !tl_team_create(group->job.ranks, &group->board, err) ||
        !tl_rank_processes_start(group, server, err) ||
        !ask(group, &group->job, sizeof group->job, fmax(group->timeout, TL_RANKS_START_SECONDS),
             &answer, reply, err))
        return false;
    json_object *metrics = json_object_new_object();
    if (answer.library[0]) tl_json_set_text(metrics, "library", answer.library);
    json_object_object_add(reply, "metrics", metrics);
    tl_json_set_text(reply, "kernel", answer.text);
    return true;
}

static bool load(const tl_server *server, const json_object *request, json_object *reply,
                 void **state, tl_error *err) {
    const double timeout = json_object_get_double(tl_json_member(request, "timeout"));
    tl_rank_group *group = malloc(sizeof *group);
    if (!group) return tl_fail_memory(err);
    *group = (tl_rank_group){.board = -1, .timeout = timeout > 0 ? timeout : INFINITY};
    *state = group;
    return start(group, server, request, reply, err);
}

static void unload(void *state) {
    tl_rank_group *group = state;
    if (!group) return;
    tell(group, &(tl_rank_request){.what = TL_REQUEST_END}, sizeof(tl_rank_request));
    tl_rank_processes_end(group, true);
    if (group->board >= 0) close(group->board);
    free(group);
}

static bool pass_on(tl_rank_group *group, tl_rank_request request, tl_rank_answer *answer,
                    json_object *reply, tl_error *err) {
    if (group->process_count == 0)
        return tl_fail(err, TL_E_UNSUPPORTED, "", "the ranks have ended");
    return ask(group, &request, sizeof request, group->timeout, answer, reply, err);
}

static bool copy(void *state, tl_direction direction, json_object *reply, tl_error *err) {
    const tl_rank_request request = {.what = direction == TL_UPLOAD ? TL_REQUEST_UPLOAD
                                                                    : TL_REQUEST_DOWNLOAD};
    tl_rank_answer answer;
    return pass_on(state, request, &answer, reply, err);
}

static bool run(void *state, const json_object *request, json_object *reply, tl_error *err) {
    const tl_rank_request for_ranks = {.what = TL_REQUEST_RUN,
                                       .calls = tl_json_int(request, "calls"),
                                       .samples = tl_json_int(request, "samples")};
    if (for_ranks.samples > TL_JOB_SAMPLES)
        return tl_fail(err, TL_E_UNSUPPORTED, "", "ranks take at most %d samples", TL_JOB_SAMPLES);
    if (tl_json_bool(request, "cold"))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "a collective has no cold samples");
    tl_rank_answer answer;
    if (!pass_on(state, for_ranks, &answer, reply, err)) return false;
    json_object *times = json_object_new_array();
    for (int64_t i = 0; i < for_ranks.samples; i++)
        json_object_array_add(times, json_object_new_double(answer.seconds[i]));
    json_object_object_add(reply, "seconds", times);
    return true;
}

const tl_executor tl_executor_ranks = {takes, load, copy, run, unload};
