/* The collectives, each as moves between heaps. A sum always runs over the ranks in order, so it
 * has the same bits whichever rank makes it. */
#include "engine/team/collective.h"
#include "engine/team/team.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Above this, reading every rank's whole input costs more than a share's round trip. */
enum { ONE_SHOT_BYTES_ON_DEVICE = 256 << 10, SHARE_GRAIN = 128 };

typedef struct collective {
    tl_team *team;
    tl_flight_call call;
    bool is_staged;
    void *heaps[TL_TEAM_MAX_RANKS]; /* The team's, except that a peer's x may be its stage. */
} collective;

static bool move(const collective *c, void *stream, tl_heap_span from, tl_heap_span to,
                 int64_t bytes, tl_error *err) {
    const tl_team *team = c->team;
    const tl_heap_move whole = {sizeof whole, c->heaps, from, to, (tl_dtype)c->call.dtype, bytes};
    return bytes == 0 || team->ops->move(team->device->context, stream, &whole, err);
}

/* This rank sums its share of every input, and writes it into every output. */
static bool reduce_share(const collective *c, void *stream, tl_error *err) {
    const int ranks = c->team->ranks;
    const int64_t bytes = c->call.bytes, round = (int64_t)SHARE_GRAIN * ranks;
    const int64_t share = (bytes + round - 1) / round * SHARE_GRAIN, at = share * c->team->rank;
    return at >= bytes || move(c, stream, (tl_heap_span){0, ranks, c->call.x + at},
                               (tl_heap_span){0, ranks, c->call.y + at},
                               bytes - at < share ? bytes - at : share, err);
}

/* Each rank begins with itself, so that they do not all read one peer at once. */
static bool collect(const collective *c, void *stream, int64_t from, int64_t bytes, tl_error *err) {
    const int rank = c->team->rank, ranks = c->team->ranks;
    for (int i = 0, peer = rank; i < ranks; i++, peer = (peer + 1) % ranks)
        if (!move(c, stream, (tl_heap_span){peer, 1, from},
                  (tl_heap_span){rank, 1, c->call.y + peer * bytes}, bytes, err))
            return false;
    return true;
}

static bool exchange(const collective *c, void *stream, tl_error *err) {
    const int rank = c->team->rank, ranks = c->team->ranks;
    const int64_t x = c->call.x, bytes = c->call.bytes, share = bytes / ranks;
    const tl_heap_span y = {rank, 1, c->call.y};
    switch (c->call.kind) {
    case TL_ALL_REDUCE:
        return c->call.shots == 2 ? reduce_share(c, stream, err)
                                  : move(c, stream, (tl_heap_span){0, ranks, x}, y, bytes, err);
    case TL_ALL_GATHER: return collect(c, stream, x, bytes, err);
    case TL_REDUCE_SCATTER:
        return move(c, stream, (tl_heap_span){0, ranks, x + rank * share}, y, share, err);
    case TL_ALL_TO_ALL: return collect(c, stream, x + rank * share, share, err);
    default: return move(c, stream, (tl_heap_span){c->call.root, 1, x}, y, bytes, err);
    }
}

/* Where a rank's copy of x lies in this call. Two ranks swap their stages, so that each writes the
 * cache lines that it has just read: they then cross between the cores once a call, not twice. */
static char *stage_of(const tl_team *team, int rank) {
    const int64_t turn = (int64_t)(team->staged_calls % 2);
    return team->ranks == 2 ? team->heaps[rank ^ turn]
                            : (char *)team->heaps[rank] + turn * TL_STAGE_BYTES;
}

/* Peers read a copy of x, so that one meeting is enough. */
static bool run_staged(collective *c, void *stream, tl_error *err) {
    tl_team *team = c->team;
    team->staged_calls++;
    for (int peer = 0; peer < team->ranks; peer++)
        if (peer != team->rank) c->heaps[peer] = stage_of(team, peer) - c->call.x;
    if (c->call.kind != TL_BROADCAST || c->call.root == team->rank)
        memcpy(stage_of(team, team->rank), (char *)team->heaps[team->rank] + c->call.x,
               (size_t)c->call.bytes);
    return tl_team_begin(team, &c->call, err) && exchange(c, stream, err) &&
           tl_team_finish(team, stream, err);
}

static bool run_direct(collective *c, void *stream, tl_error *err) {
    return tl_team_begin(c->team, &c->call, err) && exchange(c, stream, err) &&
           tl_team_finish(c->team, stream, err) && tl_team_meet(c->team, err);
}

static bool launch(const tl_call *call, tl_error *err) {
    collective *c = call->state;
    if (call->predicate)
        return tl_fail(err, TL_E_UNSUPPORTED, "decide on the host",
                       "a collective cannot take a predicate on a device");
    if (!tl_team_check_whole(c->team, err)) return false;
    if (!tl_team_finish(c->team, call->stream, err) ||
        !(c->is_staged ? run_staged : run_direct)(c, call->stream, err))
        return tl_team_break(c->team, err);
    tl_flight_end(c->team->log);
    return true;
}

static bool place(const tl_team *team, const tl_tensor *tensor, const char *name, int64_t *at,
                  tl_error *err) {
    return (tl_team_place(team, tensor, at) && tl_tensor_is_contiguous(tensor) &&
            *at % (int64_t)tl_dtype_size(tensor->dtype) == 0) ||
           tl_fail(err, TL_E_INPUT, "allocate it with tl_team_allocate",
                   "collective: %s is not a row-major tensor in the symmetric heap", name);
}

static int16_t count_shots(const tl_call *call, const tl_flight_call *what) {
    const char *algorithm = tl_attrs_text(call->op->attrs, "algorithm");
    if (what->kind != TL_ALL_REDUCE) return 0;
    if (strcmp(algorithm, "auto") != 0) return strcmp(algorithm, "one_shot") == 0 ? 1 : 2;
    const int64_t most =
        tl_device_is_host(call->device) ? TL_STAGE_BYTES : ONE_SHOT_BYTES_ON_DEVICE;
    return what->bytes <= most && what->x != what->y ? 1 : 2;
}

static bool check_overlap(const tl_flight_call *what, int64_t y_bytes, tl_error *err) {
    return what->x + what->bytes <= what->y || what->y + y_bytes <= what->x ||
           (what->x == what->y && what->shots == 2) ||
           tl_fail(err, TL_E_INPUT, "only a two-shot all_reduce may have one tensor for both",
                   "collective: x and y overlap");
}

static bool prepare(tl_call *call, tl_error *err) {
    tl_team *team = call->device->team;
    const tl_attrs *attrs = call->op->attrs;
    if (!team)
        return tl_fail(err, TL_E_INPUT, "call tl_team_join, or run the workload 'collective'",
                       "collective: the device is in no team");
    if (tl_attrs_int(attrs, "ranks") != team->ranks)
        return tl_fail(err, TL_E_INPUT, "set it to tl_team_ranks",
                       "collective: ranks is %lld, but the team has %d",
                       (long long)tl_attrs_int(attrs, "ranks"), team->ranks);
    collective *c = call->state = calloc(1, sizeof *c);
    if (!c) return tl_fail_memory(err);
    const tl_tensor *x = call->op->inputs.at[0], *y = call->op->outputs.at[0];
    tl_flight_call *what = &c->call;
    *what = (tl_flight_call){.bytes = tl_tensor_span(x),
                             .kind = (int16_t)tl_collective_kind(tl_attrs_text(attrs, "op")),
                             .dtype = (int16_t)x->dtype,
                             .root = (int16_t)tl_attrs_int(attrs, "root")};
    if (!place(team, x, "x", &what->x, err) || !place(team, y, "y", &what->y, err)) return false;
    what->shots = count_shots(call, what);
    c->team = team;
    memcpy(c->heaps, team->heaps, sizeof c->heaps);
    c->is_staged =
        tl_device_is_host(call->device) && what->shots != 2 && what->bytes <= TL_STAGE_BYTES;
    call->waits_for_device = true;
    snprintf(call->kernel, sizeof call->kernel, "%s%s%s_%s", tl_flight_kind_name(what->kind),
             (const char *[]){"", "_one_shot", "_two_shot"}[what->shots],
             c->is_staged ? "_staged" : "", tl_dtype_name(x->dtype));
    return check_overlap(what, tl_tensor_span(y), err);
}

static void release(tl_call *call) { free(call->state); }

const tl_kernel tl_collective_kernel = {sizeof(tl_kernel), "collective", prepare, launch, release};
