/* Waiting for other ranks: meetings and signals. A rank spins briefly if it has a CPU to itself,
 * and then sleeps until the bell rings. */
#include "engine/base/clock.h"
#include "engine/team/team.h"
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

static const double SPIN_SECONDS = 200e-6; /* Several times what sleeping and waking cost. */

enum { SPINS_PER_LOOK = 256, NAP_NANOSECONDS = 50000000, ANY_RANK = -1 };

/* A counter that must reach a value, and the rank that will raise it. */
typedef struct awaited {
    const _Atomic uint64_t *counter;
    uint64_t value;
    int rank;
} awaited;

static bool has_come(awaited what) { return *what.counter >= what.value; }

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool spin(awaited what) {
    double deadline = 0;
    for (;;) {
        for (int i = 0; i < SPINS_PER_LOOK; i++, relax())
            if (has_come(what)) return true;
        if (deadline == 0) deadline = tl_now() + SPIN_SECONDS;
        if (tl_now() > deadline) return false;
    }
}

void tl_team_ring(tl_team *team) {
    if (team->board->sleepers == 0) return;
    team->board->bell++;
    syscall(SYS_futex, &team->board->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* True if the bell did not ring in time. */
static bool nap(tl_team *team, awaited what) {
    tl_team_board *board = team->board;
    board->sleepers++;
    const uint32_t bell = board->bell;
    if (!has_come(what))
        syscall(SYS_futex, &board->bell, FUTEX_WAIT, bell,
                &(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL, 0);
    board->sleepers--;
    return board->bell == bell;
}

/* A rank that will never do what is awaited, or -1. A death is named first, since others leave
 * because of it. */
static int find_gone(const tl_team *team, awaited what) {
    int left = 0;
    for (int rank = 0; rank < team->ranks; rank++) {
        if (rank == team->rank) continue;
        if (tl_flight_has_died(team->fd, &team->board->logs[rank], rank)) return rank;
        left += team->board->logs[rank].state == TL_RANK_LEFT;
    }
    if (what.rank != ANY_RANK)
        return team->board->logs[what.rank].state == TL_RANK_LEFT ? what.rank : -1;
    return left > 0 && left == team->ranks - 1 ? (team->rank + 1) % team->ranks : -1;
}

static bool fail_as_overdue(const tl_team *team, awaited what, tl_error *err) {
    if (what.rank == ANY_RANK)
        tl_error_set(err, TL_E_DEVICE, "if the others are only slow, raise the timeout",
                     "rank %d waits for its signal to reach %llu, and it is %llu", team->rank,
                     (unsigned long long)what.value, (unsigned long long)*what.counter);
    else
        tl_team_fail_overdue(team->board, err);
    return tl_fail_within(err, "timeout after %g s", team->timeout);
}

static bool sleep_until(tl_team *team, awaited what, tl_error *err) {
    const double start = tl_now();
    double looked = start;
    for (;;) {
        const bool quiet = nap(team, what);
        if (has_come(what)) return true;
        const double now = tl_now();
        if (!quiet && now - looked < NAP_NANOSECONDS * 1e-9) continue;
        looked = now;
        const int gone = find_gone(team, what);
        if (has_come(what)) return true;
        if (gone >= 0) return tl_team_fail_gone(team->board, gone, err);
        if (team->timeout > 0 && now - start > team->timeout)
            return fail_as_overdue(team, what, err);
    }
}

static bool await(tl_team *team, awaited what, bool *slept, tl_error *err) {
    if (has_come(what) || (team->spins && spin(what))) return true;
    *slept = true;
    return sleep_until(team, what, err) || tl_team_break(team, err);
}

bool tl_team_break(tl_team *team, const tl_error *err) {
    team->broken = *err;
    return false;
}

bool tl_team_check_whole(const tl_team *team, tl_error *err) {
    if (!team->broken.code) return true;
    *err = team->broken;
    return false;
}

static tl_team_gate *gate_of(const tl_team *team, int rank, uint64_t meeting) {
    return &team->board->members[rank].gates[meeting % 2];
}

bool tl_team_meet(tl_team *team, tl_error *err) {
    const uint64_t meeting = ++team->meetings;
    tl_flight_count(&team->log->steps);
    gate_of(team, team->rank, meeting)->meeting = meeting;
    bool slept = false;
    for (int rank = 0; rank < team->ranks; rank++)
        if (!await(team, (awaited){&gate_of(team, rank, meeting)->meeting, meeting, rank}, &slept,
                   err))
            return false;
    if (!slept) tl_team_ring(team); /* The last to come never sleeps. */
    return true;
}

bool tl_team_begin(tl_team *team, const tl_flight_call *call, tl_error *err) {
    if (!tl_team_check_whole(team, err)) return false;
    tl_flight_begin(team->log, call);
    gate_of(team, team->rank, team->meetings + 1)->call = *call;
    if (!tl_team_meet(team, err)) return false;
    for (int rank = 0; rank < team->ranks; rank++)
        if (memcmp(&gate_of(team, rank, team->meetings)->call, call, sizeof *call) != 0) {
            tl_team_fail_mismatch(team->board, team->log->begun, team->rank, rank, err);
            return tl_team_break(team, err);
        }
    return true;
}

void tl_team_await_leaving(tl_team *team) {
    const double start = tl_now();
    for (int rank = 0; rank < team->ranks; rank++) {
        const tl_flight_log *log = &team->board->logs[rank];
        while (log->state == TL_RANK_PRESENT && !tl_flight_has_died(team->fd, log, rank) &&
               (team->timeout == 0 || tl_now() - start < team->timeout))
            usleep(1000);
    }
}

static bool check_signal(int signal, tl_error *err) {
    return (signal >= 0 && signal < TL_TEAM_SIGNALS) ||
           tl_fail(err, TL_E_INPUT, "", "signals are numbered 0 to %d, not %d", TL_TEAM_SIGNALS - 1,
                   signal);
}

bool tl_team_signal(tl_team *team, tl_stream *stream, int peer, int signal, uint64_t add,
                    tl_error *err) {
    if (!tl_team_check_peer(team, peer, err) || !check_signal(signal, err) ||
        !tl_stream_synchronize(stream, err))
        return false;
    team->board->members[peer].signals[signal] += add;
    tl_team_ring(team);
    return true;
}

bool tl_team_wait(tl_team *team, int signal, uint64_t at_least, tl_error *err) {
    return tl_team_check_whole(team, err) && check_signal(signal, err) &&
           await(team,
                 (awaited){&team->board->members[team->rank].signals[signal], at_least, ANY_RANK},
                 &(bool){false}, err);
}

bool tl_team_barrier(tl_team *team, tl_stream *stream, tl_error *err) {
    if (!tl_stream_synchronize(stream, err) ||
        !tl_team_begin(team, &(tl_flight_call){.kind = TL_FLIGHT_BARRIER}, err))
        return false;
    tl_flight_end(team->log);
    return true;
}
