/* What a worker and its ranks say to each other, over two pipes. A rank gets the job,
 * answers once it is ready, and then answers each request. Of a library's ranks only rank 0 is
 * spoken to. This header stands alone, since users build it with their own MPI or OpenSHMEM. */
#ifndef TL_RANKS_PROTOCOL_H
#define TL_RANKS_PROTOCOL_H

#include "flight.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { TL_JOB_VERSION = 1, TL_JOB_RANKS = 64, TL_JOB_SAMPLES = 1024 };

/* A fault that the last rank commits on purpose. */
#define TL_DRILLS "none stall exit size call linger"

typedef struct tl_job_for_ranks {
    int32_t version, ranks;
    tl_flight_call call;
    int64_t element_bytes, y_bytes, arena_bytes;
    int64_t x_at[TL_JOB_RANKS], y_at[TL_JOB_RANKS]; /* In the arena. */
    char op[16], dtype[8], algorithm[16], drill[8];
} tl_job_for_ranks;

enum { TL_REQUEST_END, TL_REQUEST_UPLOAD, TL_REQUEST_RUN, TL_REQUEST_DOWNLOAD };

typedef struct tl_rank_request {
    int64_t what, calls, samples;
} tl_rank_request;

enum { TL_ANSWER_OK, TL_ANSWER_SKIPPED, TL_ANSWER_FAILED };

typedef struct tl_rank_answer {
    int64_t status;
    char text[1024]; /* The kernel's name, or the reason. */
    char library[128];
    double seconds[TL_JOB_SAMPLES];
} tl_rank_answer;

/* A launcher hands on no descriptors, so a rank opens the worker's through /proc. Its argument is
 * "BOOT:INODE:PID:BOARD:ARENA:REQUESTS:ANSWERS". The first two prove that the process is the one.
 */
enum { TL_LINK_BOOT, TL_LINK_INODE, TL_LINK_PID, TL_LINK_BOARD };
enum { TL_LINK_ARENA = TL_LINK_BOARD + 1, TL_LINK_REQUESTS, TL_LINK_ANSWERS, TL_LINK_FIELDS };

static inline unsigned long long tl_link_boot(void) {
    char id[16] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    const bool known = file && fgets(id, sizeof id, file);
    if (file) fclose(file);
    return known ? strtoull(id, NULL, 16) : 0;
}

/* Opens one of the worker's descriptors. It returns -1 if the worker is on another machine. */
static inline int tl_link_open(const char *link, int field) {
    unsigned long long numbers[TL_LINK_FIELDS];
    char path[64], *end;
    for (int i = 0; i < TL_LINK_FIELDS; i++, link = end + (*end == ':'))
        numbers[i] = strtoull(link, &end, 10);
    struct stat board;
    snprintf(path, sizeof path, "/proc/%llu/fd/%llu", numbers[TL_LINK_PID], numbers[TL_LINK_BOARD]);
    if (numbers[TL_LINK_BOOT] != tl_link_boot() || stat(path, &board) != 0 ||
        board.st_ino != numbers[TL_LINK_INODE])
        return -1;
    snprintf(path, sizeof path, "/proc/%llu/fd/%llu", numbers[TL_LINK_PID], numbers[field]);
    int mode = O_RDWR;
    if (field == TL_LINK_REQUESTS) mode = O_RDONLY;
    if (field == TL_LINK_ANSWERS) mode = O_WRONLY;
    return open(path, mode | O_CLOEXEC);
}

static inline void *tl_link_map(int fd, size_t bytes) {
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static inline bool tl_link_transfer(int fd, void *message, size_t bytes, bool sends) {
    for (char *next = message, *end = next + bytes; next < end;) {
        const size_t left = (size_t)(end - next);
        const ssize_t moved = sends ? write(fd, next, left) : read(fd, next, left);
        if (moved <= 0 && (moved == 0 || errno != EINTR)) return false;
        if (moved > 0) next += moved;
    }
    return true;
}

static inline bool tl_drill_is(const tl_job_for_ranks *job, int rank, const char *drill) {
    return rank == job->ranks - 1 && strcmp(job->drill, drill) == 0;
}

static inline void tl_drill_stall_or_exit(const tl_job_for_ranks *job, int rank) {
    if (tl_drill_is(job, rank, "exit")) _exit(1);
    while (tl_drill_is(job, rank, "stall")) pause();
}

static inline void tl_drill_linger(const tl_job_for_ranks *job, int rank) {
    while (tl_drill_is(job, rank, "linger")) pause();
}

/* The length of the input that this rank names in its calls. */
static inline int64_t tl_drill_elements(const tl_job_for_ranks *job, int rank) {
    const int64_t elements = job->call.bytes / job->element_bytes;
    return tl_drill_is(job, rank, "size") ? elements / job->ranks / 2 * job->ranks : elements;
}

#endif
