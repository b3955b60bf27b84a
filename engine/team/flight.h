/* The flight recorder. A team's memory begins with one log for each rank, which only that rank
 * writes. This header stands alone, since ranks of MPI and OpenSHMEM keep their logs with it too.
 */
#ifndef TL_TEAM_FLIGHT_H
#define TL_TEAM_FLIGHT_H

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

typedef enum tl_flight_kind {
    TL_ALL_REDUCE,
    TL_ALL_GATHER,
    TL_REDUCE_SCATTER,
    TL_ALL_TO_ALL,
    TL_BROADCAST,
    TL_FLIGHT_BARRIER,
    TL_FLIGHT_ALLOCATE,
    TL_FLIGHT_JOIN
} tl_flight_kind;

/* What all ranks must agree on. It has no padding, so that it compares as bytes. */
typedef struct tl_flight_call {
    int64_t bytes; /* Of the input. */
    int64_t x, y;  /* Places in the heap. */
    int16_t kind, dtype, shots,
        root; /* `shots` is 1 or 2 in our own all_reduce, and otherwise 0. */
} tl_flight_call;

enum { TL_FLIGHT_RECORDS = 32 };
enum { TL_RANK_UNSEEN, TL_RANK_PRESENT, TL_RANK_LEFT };

typedef struct tl_flight_log {
    _Alignas(128) _Atomic uint64_t begun; /* Calls are numbered from 1. */
    _Atomic uint64_t ended;
    _Atomic uint64_t steps; /* Grows alike on all ranks, so the one with the fewest is behind. */
    _Atomic int32_t state;
    int32_t pid;
    tl_flight_call calls[TL_FLIGHT_RECORDS];
} tl_flight_log;

/* Only the owner writes, so this needs no locked instruction. */
static inline void tl_flight_count(_Atomic uint64_t *counter) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                          memory_order_release);
}

static inline void tl_flight_begin(tl_flight_log *log, const tl_flight_call *call) {
    log->calls[(log->begun + 1) % TL_FLIGHT_RECORDS] = *call;
    tl_flight_count(&log->begun);
    tl_flight_count(&log->steps);
}

static inline void tl_flight_end(tl_flight_log *log) {
    tl_flight_count(&log->ended);
    tl_flight_count(&log->steps);
}

/* A rank lives while it holds a lock on its byte, which the kernel frees however it ends. `fd` must
 * have been opened by this rank, not inherited. False if the rank is taken. */
static inline bool tl_flight_claim(int fd, tl_flight_log *log, int rank) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = rank, .l_len = 1};
    if (log->state != TL_RANK_UNSEEN || fcntl(fd, F_OFD_SETLK, &lock) != 0) return false;
    log->pid = getpid();
    log->state = TL_RANK_PRESENT;
    return true;
}

static inline bool tl_flight_has_died(int fd, const tl_flight_log *log, int rank) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = rank, .l_len = 1};
    return log->state == TL_RANK_PRESENT && fcntl(fd, F_OFD_GETLK, &lock) == 0 &&
           lock.l_type == F_UNLCK && log->state == TL_RANK_PRESENT;
}

#endif
