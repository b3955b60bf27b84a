/* What stands behind a team. Its shared memory holds a tl_team_board and then, on the host, each
 * rank's heap.
 *
 * 1. A collective begins with a meeting, at which the ranks compare their calls.
 * 2. No rank returns from a collective while another may still touch its x or y.
 * 3. A rank is at most one meeting ahead of another, so two gates and two stages suffice. */
#ifndef TL_TEAM_TEAM_H
#define TL_TEAM_TEAM_H

#include "engine/core/handles.h"
#include "engine/team/flight.h"
#include <sched.h>
#include <trueline/team.h>

/* Every heap begins with two stages of this size, through which small inputs pass on the host. */
enum { TL_STAGE_BYTES = 16 << 10 };

typedef struct tl_team_gate {
    _Alignas(128) _Atomic uint64_t meeting;
    tl_flight_call call; /* In the same cache line, so comparing costs no further miss. */
} tl_team_gate;

typedef struct tl_team_member {
    tl_team_gate gates[2];
    _Atomic uint64_t signals[TL_TEAM_SIGNALS];
    char backend[32];
    cpu_set_t cpus;
    tl_heap_handle heap;
} tl_team_member;

typedef struct tl_team_board {
    tl_flight_log logs[TL_TEAM_MAX_RANKS];
    uint64_t magic;
    int32_t ranks;
    _Atomic uint32_t sleepers, bell;
    tl_team_member members[TL_TEAM_MAX_RANKS];
} tl_team_board;

struct tl_team {
    tl_device *device;
    const tl_team_ops *ops;
    tl_team_board *board;
    tl_flight_log *log;
    int fd, rank, ranks;
    double timeout;
    bool spins; /* Each rank has a CPU of its own. */
    uint64_t meetings, staged_calls;
    void *heaps[TL_TEAM_MAX_RANKS];
    int64_t heap_bytes, used; /* With the stages. */
    tl_error broken;
};

/* board.c */
tl_team_board *tl_team_board_map(int fd, tl_error *err);
void tl_team_board_unmap(tl_team_board *board); /* Takes NULL. */
bool tl_team_check_rank(const tl_team_board *board, int rank, tl_error *err);

/* meet.c. A collective is tl_team_begin, any further meetings, and tl_flight_end. */
bool tl_team_begin(tl_team *team, const tl_flight_call *call, tl_error *err);
bool tl_team_meet(tl_team *team, tl_error *err);
bool tl_team_check_whole(const tl_team *team, tl_error *err);
bool tl_team_break(tl_team *team, const tl_error *err); /* Always false. */
void tl_team_ring(tl_team *team);
void tl_team_await_leaving(tl_team *team);

/* heap.c */
bool tl_team_check_peer(const tl_team *team, int peer, tl_error *err); /* And the team is whole. */
bool tl_team_place(const tl_team *team, const tl_tensor *tensor, int64_t *place);
bool tl_team_finish(tl_team *team, void *stream, tl_error *err); /* The stream's work. */

/* recorder.c. These are always false. */
bool tl_team_fail_mismatch(const tl_team_board *board, uint64_t number, int a, int b,
                           tl_error *err);
bool tl_team_fail_gone(const tl_team_board *board, int rank, tl_error *err);
bool tl_team_fail_overdue(const tl_team_board *board, tl_error *err);

const char *tl_flight_kind_name(int kind);

#endif
