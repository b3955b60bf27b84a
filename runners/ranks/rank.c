/* One rank of a built-in back end or plug-in: `trueline rank MODULE DEVICE RANK LINK`. */
#include "engine/base/clock.h"
#include "results/base/status.h"
#include "runners/host/reason.h"
#include "runners/ranks/group.h"
#include "runners/ranks/protocol.h"
#include <trueline/team.h>

typedef struct member {
    tl_job_for_ranks job;
    int rank;
    char *arena;
    tl_flight_log *logs;
    tl_device *device;
    tl_stream *stream;
    tl_team *team;
    tl_plan *plan;
    tl_tensor x, y;
} member;

/* Ranks take the devices in turn, from the one that the suite names. */
static bool open_device(member *m, const char *module, int first, tl_error *err) {
    const tl_backend *backend;
    int count;
    return tl_backend_load(module, &backend, err) &&
           tl_backend_device_count(backend, &count, err) &&
           tl_device_open(backend, count ? (first + m->rank) % count : 0, &m->device, err) &&
           tl_stream_create(m->device, &m->stream, err);
}

static bool allocate(member *m, tl_tensor *tensor, int64_t bytes, tl_error *err) {
    const int64_t length = bytes / m->job.element_bytes;
    return tl_tensor_init(tensor, (tl_dtype)m->job.call.dtype, 1, &length, err) &&
           tl_team_allocate(m->team, tensor, err);
}

static bool make_plan(member *m, tl_error *err) {
    tl_tensor x = m->x, y = m->y;
    x.shape[0] = tl_drill_elements(&m->job, m->rank);
    if (x.shape[0] != m->x.shape[0]) y.shape[0] = y.shape[0] * x.shape[0] / m->x.shape[0];
    tl_attrs *attrs = tl_attrs_new();
    const tl_op op = {sizeof op, "collective", attrs, .inputs = {(tl_tensor *[]){&x}, 1},
                      .outputs = {(tl_tensor *[]){&y}, 1}};
    const bool ok = (attrs || tl_fail_memory(err)) &&
                    tl_attrs_set_text(attrs, "op", m->job.op, err) &&
                    tl_attrs_set_text(attrs, "algorithm", m->job.algorithm, err) &&
                    tl_attrs_set_int(attrs, "ranks", m->job.ranks, err) &&
                    tl_attrs_set_int(attrs, "root", m->job.call.root, err) &&
                    tl_plan_create(m->device, &op, &m->plan, err);
    tl_attrs_free(attrs);
    return ok;
}

/* It has no timeout of its own: the group's worker keeps the time. */
static bool prepare(member *m, const char *link, tl_error *err) {
    const int arena = tl_link_open(link, TL_LINK_ARENA);
    const tl_team_spec spec = {sizeof spec, tl_link_open(link, TL_LINK_BOARD), m->rank,
                               .heap_bytes =
                                   m->job.call.bytes + m->job.y_bytes + 2 * TL_TEAM_ALIGNMENT};
    m->arena = tl_link_map(arena, (size_t)m->job.arena_bytes);
    if (!m->arena)
        return tl_fail(err, TL_E_MEMORY, "", "cannot map the tensors: %s", strerror(errno));
    m->logs = tl_link_map(spec.fd, TL_JOB_RANKS * sizeof *m->logs);
    if (!m->logs)
        return tl_fail(err, TL_E_MEMORY, "", "cannot map the records: %s", strerror(errno));
    return tl_team_join(m->device, &spec, &m->team, err) &&
           allocate(m, &m->x, m->job.call.bytes, err) && allocate(m, &m->y, m->job.y_bytes, err) &&
           make_plan(m, err);
}

static bool copy(member *m, const tl_tensor *own, int64_t at, bool upload, tl_error *err) {
    tl_tensor shared = *own;
    shared.device = NULL;
    shared.data = m->arena;
    shared.offset = at;
    return tl_stream_copy(m->stream, upload ? own : &shared, upload ? &shared : own, err);
}

static bool run(member *m, const tl_rank_request *request, double *seconds, tl_error *err) {
    for (int64_t sample = 0; sample < request->samples; sample++) {
        if (!tl_team_barrier(m->team, m->stream, err) ||
            (tl_drill_is(&m->job, m->rank, "call") && !tl_team_barrier(m->team, m->stream, err)))
            return false;
        tl_drill_stall_or_exit(&m->job, m->rank);
        const double start = tl_now();
        for (int64_t call = 0; call < request->calls; call++)
            if (!tl_plan_launch(m->plan, m->stream, err)) return false;
        seconds[sample] = tl_now() - start;
    }
    tl_drill_linger(&m->job, m->rank);
    return true;
}

static bool obey(member *m, const tl_rank_request *request, tl_rank_answer *answer, tl_error *err) {
    if (request->what == TL_REQUEST_RUN) return run(m, request, answer->seconds, err);
    const bool upload = request->what == TL_REQUEST_UPLOAD;
    return copy(m, &m->x, m->job.x_at[m->rank], upload, err) &&
           copy(m, &m->y, m->job.y_at[m->rank], upload, err);
}

static bool send_answer(int fd, const member *m, bool ok, tl_rank_answer *answer,
                        const tl_error *err) {
    if (ok) {
        answer->status = TL_ANSWER_OK;
        snprintf(answer->text, sizeof answer->text, "%s", tl_plan_kernel(m->plan));
    } else {
        char reason[TL_REASON];
        answer->status = err->code == TL_E_UNSUPPORTED ? TL_ANSWER_SKIPPED : TL_ANSWER_FAILED;
        snprintf(answer->text, sizeof answer->text, "%.*s", (int)sizeof answer->text - 1,
                 tl_reason(err, reason));
    }
    fflush(stdout);
    /* A rank that hangs outside the collectives falls behind those that answer. */
    if (m->logs) tl_flight_count(&m->logs[m->rank].steps);
    return tl_link_transfer(fd, answer, sizeof *answer, true);
}

int tl_rank_serve(char *const arguments[4]) {
    const char *link = arguments[3];
    const int requests = tl_link_open(link, TL_LINK_REQUESTS);
    const int answers = tl_link_open(link, TL_LINK_ANSWERS);
    member m = {.rank = (int)strtol(arguments[2], NULL, 10)};
    if (!tl_link_transfer(requests, &m.job, sizeof m.job, false)) {
        fputs("trueline: 'rank' is for a worker to start; see "
              "docs/reference/workloads/collectives.md\n",
              stderr);
        return TL_EXIT_USAGE;
    }
    tl_error err;
    tl_rank_request request;
    tl_rank_answer answer = {0};
    bool ok = open_device(&m, arguments[0], (int)strtol(arguments[1], NULL, 10), &err) &&
              prepare(&m, link, &err);
    while (send_answer(answers, &m, ok, &answer, &err) &&
           tl_link_transfer(requests, &request, sizeof request, false) &&
           request.what != TL_REQUEST_END)
        ok = ok && obey(&m, &request, &answer, &err);
    tl_plan_destroy(m.plan);
    tl_team_leave(m.team);
    tl_stream_destroy(m.stream);
    tl_device_close(m.device);
    return TL_EXIT_GOOD;
}
