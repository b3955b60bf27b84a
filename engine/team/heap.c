/* Joining and leaving a team, and its symmetric heap. */
#include "engine/team/team.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HEAP_GRAIN = 64 << 10 }; /* A multiple of any page size. */

static const int64_t LARGEST_HEAP = (int64_t)1 << 44;

static int64_t round_up(int64_t bytes, int64_t grain) {
    return (bytes + grain - 1) / grain * grain;
}

static bool claim_rank(tl_team *team, int fd, tl_error *err) {
    if (!(team->board = tl_team_board_map(fd, err)) ||
        !tl_team_check_rank(team->board, team->rank, err))
        return false;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if ((team->fd = open(path, O_RDWR | O_CLOEXEC)) < 0)
        return tl_fail(err, TL_E_IO, "check that /proc is mounted", "cannot open %s: %s", path,
                       strerror(errno));
    if (!tl_flight_claim(team->fd, &team->board->logs[team->rank], team->rank))
        return tl_fail(err, TL_E_INPUT, "give each process a rank of its own, and join a team once",
                       "rank %d is taken", team->rank);
    team->log = &team->board->logs[team->rank];
    team->ranks = team->board->ranks;
    tl_team_member *member = &team->board->members[team->rank];
    snprintf(member->backend, sizeof member->backend, "%s", team->device->backend->name);
    sched_getaffinity(0, sizeof member->cpus, &member->cpus);
    return true;
}

static bool survey_members(tl_team *team, tl_error *err) {
    const tl_team_member *members = team->board->members;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int rank = 0; rank < team->ranks; rank++) {
        CPU_OR(&cpus, &cpus, &members[rank].cpus);
        if (strcmp(members[rank].backend, members[0].backend) != 0)
            return tl_fail(err, TL_E_INPUT, "open the same back end on every rank",
                           "ranks disagree: rank 0 is on %s, but rank %d is on %s",
                           members[0].backend, rank, members[rank].backend);
    }
    team->spins = CPU_COUNT(&cpus) >= team->ranks;
    return true;
}

/* Each rank takes its own pages, so that they lie near it, and a shortage is an error here and not
 * a signal later. */
static bool map_host_heaps(tl_team *team, tl_error *err) {
    const int64_t start = round_up(sizeof(tl_team_board), HEAP_GRAIN), each = team->heap_bytes;
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    errno = ENOMEM;
    char *all = (double)each * team->ranks <= memory &&
                        fallocate(team->fd, 0, start + team->rank * each, each) == 0
                    ? mmap(NULL, (size_t)(each * team->ranks), PROT_READ | PROT_WRITE, MAP_SHARED,
                           team->fd, start)
                    : MAP_FAILED;
    if (all == MAP_FAILED)
        return tl_fail(err, TL_E_MEMORY, "free some memory or use a smaller heap",
                       "cannot share %d heaps of %lld bytes: %s", team->ranks, (long long)each,
                       strerror(errno));
    for (int rank = 0; rank < team->ranks; rank++) team->heaps[rank] = all + rank * each;
    return tl_team_meet(team, err);
}

static bool map_device_heaps(tl_team *team, tl_error *err) {
    void *context = team->device->context, **own = &team->heaps[team->rank];
    tl_team_member *members = team->board->members;
    if (!team->device->backend->allocate(context, team->heap_bytes, own, err) ||
        !team->ops->share(context, *own, &members[team->rank].heap, err) ||
        !tl_team_meet(team, err))
        return false;
    for (int rank = 0; rank < team->ranks; rank++)
        if (rank != team->rank &&
            !team->ops->open(context, &members[rank].heap, &team->heaps[rank], err))
            return tl_fail_within(err, "opening the heap of rank %d", rank);
    return tl_team_meet(team, err);
}

static bool check_joining(const tl_device *device, const tl_team_spec *spec, tl_error *err) {
    if (device->team)
        return tl_fail(err, TL_E_INPUT, "leave it, or open the device again",
                       "the device is in a team already");
    if (spec->heap_bytes < 0 || spec->heap_bytes > LARGEST_HEAP || !(spec->timeout >= 0))
        return tl_fail(err, TL_E_INPUT, "a heap has up to 16 TiB, and a timeout is not negative",
                       "cannot join with a heap of %lld bytes and a timeout of %g s",
                       (long long)spec->heap_bytes, spec->timeout);
    return true;
}

bool tl_team_check_device(const tl_device *device, int ranks, tl_error *err) {
    const tl_team_ops *ops = device->backend->teams;
    if (!ops)
        return tl_fail(err, TL_E_UNSUPPORTED, "use another back end", "%s has no collectives",
                       device->backend->name);
    return !ops->check || ops->check(device->context, ranks, err);
}

static bool join(tl_team *team, const tl_team_spec *spec, tl_error *err) {
    const tl_flight_call call = {.kind = TL_FLIGHT_JOIN, .bytes = spec->heap_bytes};
    if (!claim_rank(team, spec->fd, err) || !tl_team_check_device(team->device, team->ranks, err) ||
        !tl_team_begin(team, &call, err) || !survey_members(team, err) ||
        !(tl_device_is_host(team->device) ? map_host_heaps : map_device_heaps)(team, err))
        return tl_team_break(team, err);
    tl_flight_end(team->log);
    return true;
}

bool tl_team_join(tl_device *device, const tl_team_spec *given, tl_team **joined, tl_error *err) {
    tl_team_spec spec;
    tl_copy_sized(&spec, sizeof spec, given);
    if (!check_joining(device, &spec, err)) return false;
    tl_team *team = malloc(sizeof *team);
    if (!team) return tl_fail_memory(err);
    *team = (tl_team){.device = device,
                      .ops = device->backend->teams,
                      .fd = -1,
                      .rank = spec.rank,
                      .timeout = spec.timeout,
                      .heap_bytes = round_up(2 * TL_STAGE_BYTES + spec.heap_bytes, HEAP_GRAIN),
                      .used = 2 * TL_STAGE_BYTES};
    if (!join(team, &spec, err)) {
        tl_team_leave(team);
        return false;
    }
    *joined = device->team = team;
    return true;
}

/* A device's memory must not be freed while another process has it open. */
static void release_rank(tl_team *team) {
    const tl_device *device = team->device;
    const bool on_host = tl_device_is_host(device);
    for (int rank = 0; !on_host && rank < team->ranks; rank++)
        if (rank != team->rank && team->heaps[rank])
            team->ops->close(device->context, team->heaps[rank]);
    team->log->state = TL_RANK_LEFT;
    tl_team_ring(team);
    if (!team->heaps[team->rank]) return;
    if (on_host) {
        munmap(team->heaps[0], (size_t)(team->heap_bytes * team->ranks));
        return;
    }
    tl_team_await_leaving(team);
    device->backend->release(device->context, team->heaps[team->rank]);
}

void tl_team_leave(tl_team *team) {
    if (!team) return;
    if (team->log) release_rank(team);
    if (team->fd >= 0) close(team->fd);
    tl_team_board_unmap(team->board);
    team->device->team = NULL;
    free(team);
}

int tl_team_rank(const tl_team *team) { return team->rank; }

int tl_team_ranks(const tl_team *team) { return team->ranks; }

bool tl_team_allocate(tl_team *team, tl_tensor *tensor, tl_error *err) {
    if (!tl_tensor_is_contiguous(tensor))
        return tl_fail(err, TL_E_INPUT, "describe it with tl_tensor_init",
                       "a symmetric tensor must be row-major");
    const tl_flight_call call = {.kind = TL_FLIGHT_ALLOCATE,
                                 .dtype = (int16_t)tensor->dtype,
                                 .bytes = tl_tensor_span(tensor)};
    if (!tl_team_begin(team, &call, err)) return false;
    tl_flight_end(team->log);
    if (call.bytes > team->heap_bytes - team->used)
        return tl_fail(err, TL_E_MEMORY, "join with a larger heap",
                       "the symmetric heap has %lld bytes left, and the tensor needs %lld",
                       (long long)(team->heap_bytes - team->used), (long long)call.bytes);
    tensor->device = team->device;
    tensor->data = team->heaps[team->rank];
    tensor->offset = team->used;
    team->used += round_up(call.bytes, TL_TEAM_ALIGNMENT);
    return true;
}

bool tl_team_place(const tl_team *team, const tl_tensor *tensor, int64_t *place) {
    const intptr_t apart = (intptr_t)tensor->data - (intptr_t)team->heaps[team->rank];
    *place = apart + tensor->offset;
    const int64_t lowest = *place + tl_tensor_lowest(tensor);
    return (tl_device_is_host(team->device) || (tensor->device == team->device && apart == 0)) &&
           lowest >= 2 * TL_STAGE_BYTES && lowest <= team->used - tl_tensor_span(tensor);
}

bool tl_team_finish(tl_team *team, void *stream, tl_error *err) {
    const tl_device *device = team->device;
    return !device->backend->stream_synchronize ||
           device->backend->stream_synchronize(device->context, stream, err);
}

bool tl_team_check_peer(const tl_team *team, int peer, tl_error *err) {
    return tl_team_check_whole(team, err) && tl_team_check_rank(team->board, peer, err);
}

static bool copy_on_device(tl_team *team, tl_stream *stream, int peer, const tl_tensor *remote,
                           const tl_tensor *local, bool put, tl_error *err) {
    int64_t place;
    if (!tl_team_place(team, local, &place) || !tl_tensor_is_contiguous(local) ||
        !tl_tensor_is_contiguous(remote) || local->dtype != remote->dtype ||
        !tl_tensor_same_shape(local, remote))
        return tl_fail(err, TL_E_INPUT, "allocate both alike with tl_team_allocate",
                       "a copy on a device needs row-major tensors of one shape and dtype, both in "
                       "the symmetric heap");
    const tl_heap_span theirs = {peer, 1, remote->offset}, ours = {team->rank, 1, place};
    const tl_heap_move move = {sizeof move,         team->heaps,  put ? ours : theirs,
                               put ? theirs : ours, local->dtype, tl_tensor_span(local)};
    return tl_stream_synchronize(stream, err) &&
           (move.bytes == 0 ||
            team->ops->move(team->device->context, stream->native, &move, err)) &&
           tl_stream_synchronize(stream, err);
}

static bool copy(tl_team *team, tl_stream *stream, int peer, const tl_tensor *symmetric,
                 const tl_tensor *local, bool put, tl_error *err) {
    tl_tensor remote = *symmetric;
    if (!tl_team_check_peer(team, peer, err)) return false;
    if (stream->device != team->device)
        return tl_fail(err, TL_E_INPUT, "create it on the team's device",
                       "the stream belongs to another device");
    if (!tl_team_place(team, symmetric, &remote.offset))
        return tl_fail(err, TL_E_INPUT, "allocate it with tl_team_allocate",
                       "the tensor is not in the symmetric heap");
    remote.data = team->heaps[peer];
    if (!tl_tensor_on_host(local))
        return copy_on_device(team, stream, peer, &remote, local, put, err);
    return tl_stream_copy(stream, put ? &remote : local, put ? local : &remote, err);
}

bool tl_team_put(tl_team *team, tl_stream *stream, int peer, const tl_tensor *symmetric,
                 const tl_tensor *local, tl_error *err) {
    return copy(team, stream, peer, symmetric, local, true, err);
}

bool tl_team_get(tl_team *team, tl_stream *stream, int peer, const tl_tensor *symmetric,
                 const tl_tensor *local, tl_error *err) {
    return copy(team, stream, peer, symmetric, local, false, err);
}
