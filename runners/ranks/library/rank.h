/* One rank of a library, started by the library's launcher. Rank 0 runs on the harness's machine,
 * and passes requests and tensors on with the library's own calls. The file that includes this one
 * defines the functions declared below, and calls serve. */
#ifndef TL_RANKS_LIBRARY_RANK_H
#define TL_RANKS_LIBRARY_RANK_H

#include "protocol.h"
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

enum { IDLE_MICROSECONDS = 100 };

static int rank, ranks;
static tl_job_for_ranks job;

/* Every rank calls these together. `own` is memory from `allocate`. */
static void *allocate(int64_t bytes);
static void barrier(void);
static void announce(tl_rank_request *request); /* Rank 0's. The others sleep while they wait. */
static void send_to(int peer, void *own, const void *from_rank_0, int64_t bytes);
static void fetch_from(int peer, void *to_rank_0, const void *own, int64_t bytes);
static bool
prepare(tl_rank_answer *answer); /* The text names the call, or says why there is none. */
static void collective(void *y, const void *x, int64_t elements);

typedef struct post {
    tl_flight_log *log;
    int requests, answers;
    char *arena, *x, *y;
    double *seconds;
    tl_rank_answer answer;
} post;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static _Noreturn void give_up(const char *why) {
    fprintf(stderr, "rank %d: %s\n", rank, why);
    _exit(1);
}

static void *must_allocate(int64_t bytes) {
    void *memory = allocate(bytes);
    if (!memory) give_up("out of memory; OpenSHMEM's heap is set by SHMEM_SYMMETRIC_SIZE");
    return memory;
}

/* On another machine, the log is seen by nobody. */
static tl_flight_log *open_log(const char *link) {
    static tl_flight_log unseen;
    const int board = rank < TL_JOB_RANKS ? tl_link_open(link, TL_LINK_BOARD) : -1;
    tl_flight_log *logs = tl_link_map(board, TL_JOB_RANKS * sizeof *logs);
    if (logs && !tl_flight_claim(board, &logs[rank], rank))
        give_up("the rank is taken; the launcher must be that of the program's library");
    return logs ? &logs[rank] : &unseen;
}

/* Orders, tensors and times are passed on outside the records, but each exchange counts as two
 * steps, so that a rank that hangs there falls behind the others. */
#define EXCHANGE(p, call)                                                                          \
    (tl_flight_count(&(p)->log->steps), (call), tl_flight_count(&(p)->log->steps))

static void receive_job(post *p, const char *link) {
    tl_job_for_ranks *copy = must_allocate(sizeof job);
    if (rank == 0) {
        p->requests = tl_link_open(link, TL_LINK_REQUESTS);
        p->answers = tl_link_open(link, TL_LINK_ANSWERS);
        if (!tl_link_transfer(p->requests, &job.version, sizeof job.version, false))
            give_up("cannot reach trueline; have the launcher put rank 0 on its machine");
        if (job.version != TL_JOB_VERSION ||
            !tl_link_transfer(p->requests, &job.ranks, sizeof job - sizeof job.version, false))
            give_up("this program is from another release of trueline; build it again");
        if (job.ranks != ranks)
            give_up("the number of ranks is wrong; use the launcher of the program's library");
        p->arena = tl_link_map(tl_link_open(link, TL_LINK_ARENA), (size_t)job.arena_bytes);
        if (!p->arena) give_up("cannot map the tensors");
    }
    for (int peer = 0; peer < ranks; peer++) EXCHANGE(p, send_to(peer, copy, &job, sizeof job));
    job = *copy;
}

static void recorded_barrier(const post *p) {
    tl_flight_begin(p->log, &(tl_flight_call){.kind = TL_FLIGHT_BARRIER});
    barrier();
    tl_flight_end(p->log);
}

static double time_calls(const post *p, int64_t calls) {
    const int64_t elements = tl_drill_elements(&job, rank);
    tl_flight_call call = job.call;
    call.bytes = elements * job.element_bytes;
    recorded_barrier(p);
    if (tl_drill_is(&job, rank, "call")) recorded_barrier(p);
    tl_drill_stall_or_exit(&job, rank);
    const double start = now();
    for (int64_t i = 0; i < calls; i++) {
        tl_flight_begin(p->log, &call);
        collective(p->y, p->x, elements);
        tl_flight_end(p->log);
    }
    return now() - start;
}

static void run(post *p, const tl_rank_request *request) {
    double theirs[TL_JOB_SAMPLES] = {0}, *slowest = p->answer.seconds;
    for (int64_t i = 0; i < request->samples; i++) p->seconds[i] = time_calls(p, request->calls);
    tl_drill_linger(&job, rank);
    for (int peer = 0; peer < ranks; peer++) {
        EXCHANGE(p,
                 fetch_from(peer, theirs, p->seconds, request->samples * (int64_t)sizeof *theirs));
        for (int64_t i = 0; i < request->samples; i++)
            if (peer == 0 || theirs[i] > slowest[i]) slowest[i] = theirs[i];
    }
}

static void copy_tensors(const post *p, bool upload) {
    for (int peer = 0; peer < ranks; peer++) {
        char *x = rank == 0 ? p->arena + job.x_at[peer] : NULL;
        char *y = rank == 0 ? p->arena + job.y_at[peer] : NULL;
        if (upload) {
            EXCHANGE(p, send_to(peer, p->x, x, job.call.bytes));
            EXCHANGE(p, send_to(peer, p->y, y, job.y_bytes));
        } else {
            EXCHANGE(p, fetch_from(peer, x, p->x, job.call.bytes));
            EXCHANGE(p, fetch_from(peer, y, p->y, job.y_bytes));
        }
    }
}

static tl_rank_request answer_and_await(post *p) {
    tl_rank_request request = {0};
    if (rank == 0 && !(tl_link_transfer(p->answers, &p->answer, sizeof p->answer, true) &&
                       tl_link_transfer(p->requests, &request, sizeof request, false)))
        request.what = TL_REQUEST_END;
    EXCHANGE(p, announce(&request));
    return request;
}

static void serve(int argc, char **argv) {
    static post p;
    if (argc != 2)
        give_up(
            "this program is for trueline to start; see docs/reference/workloads/collectives.md");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    p.log = open_log(argv[1]);
    receive_job(&p, argv[1]);
    p.x = must_allocate(job.call.bytes);
    p.y = must_allocate(job.y_bytes);
    p.seconds = must_allocate(sizeof p.answer.seconds);
    p.answer.status = prepare(&p.answer) ? TL_ANSWER_OK : TL_ANSWER_SKIPPED;
    for (;;) {
        const tl_rank_request request = answer_and_await(&p);
        if (request.what == TL_REQUEST_END) break;
        if (request.what == TL_REQUEST_RUN)
            run(&p, &request);
        else
            copy_tensors(&p, request.what == TL_REQUEST_UPLOAD);
    }
    p.log->state = TL_RANK_LEFT;
}

#endif
