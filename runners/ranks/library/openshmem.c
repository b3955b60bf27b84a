/* A rank of the back end openshmem, for OpenSHMEM 1.4 or later:
 * oshcc -O2 -o rank-openshmem openshmem.c */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "rank.h"
#include <shmem.h>

/* Calls that follow each other without a barrier must alternate between two work arrays. */
static long *syncs[2];
static void *works[2];
static int current;

/* In the heap, since a put to static data may wait for its target to call the library. */
static struct {
    long sent;
    tl_rank_request request;
} * box;

static void *allocate(int64_t bytes) { return shmem_align(64, (size_t)bytes); }

static void barrier(void) { shmem_barrier_all(); }

static void announce(tl_rank_request *request) {
    static long expected;
    expected++;
    for (int peer = 0; rank == 0 && peer < ranks; peer++) {
        shmem_putmem(&box->request, request, sizeof *request, peer);
        shmem_fence();
        shmem_long_p(&box->sent, expected, peer);
    }
    shmem_quiet();
    while (shmem_long_g(&box->sent, rank) != expected) {
        usleep(IDLE_MICROSECONDS);
        shmem_quiet();
    }
    *request = box->request;
}

static void send_to(int peer, void *own, const void *from_rank_0, int64_t bytes) {
    if (rank == 0) shmem_putmem(own, from_rank_0, (size_t)bytes, peer);
    barrier();
}

static void fetch_from(int peer, void *to_rank_0, const void *own, int64_t bytes) {
    barrier();
    if (rank == 0) shmem_getmem(to_rank_0, own, (size_t)bytes, peer);
    barrier();
}

static bool prepare(tl_rank_answer *answer) {
    const char *const names[] = {job.element_bytes == 8 ? "shmem_double_sum_to_all"
                                                        : "shmem_float_sum_to_all",
                                 "shmem_fcollect32", NULL, "shmem_alltoall32", "shmem_broadcast32"};
    char name[SHMEM_MAX_NAME_LEN];
    shmem_info_get_name(name);
    snprintf(answer->library, sizeof answer->library, "%.100s", name);
    if (!names[job.call.kind] || job.element_bytes == 2) {
        snprintf(answer->text, sizeof answer->text, "OpenSHMEM has no %s of %s", job.op, job.dtype);
        return false;
    }
    for (int i = 0; i < 2; i++) {
        syncs[i] = must_allocate(SHMEM_SYNC_SIZE * sizeof(long));
        for (int k = 0; k < SHMEM_SYNC_SIZE; k++) syncs[i][k] = SHMEM_SYNC_VALUE;
        if (job.call.kind == TL_ALL_REDUCE)
            works[i] = must_allocate(job.call.bytes / 2 +
                                     (SHMEM_REDUCE_MIN_WRKDATA_SIZE + 1) * job.element_bytes);
    }
    barrier();
    snprintf(answer->text, sizeof answer->text, "%s", names[job.call.kind]);
    return true;
}

static void collective(void *y, const void *x, int64_t elements) {
    const size_t words = (size_t)(elements * job.element_bytes / 4);
    current = !current;
    long *sync = syncs[current];
    switch (job.call.kind) {
    case TL_ALL_REDUCE:
        if (job.element_bytes == 8)
            shmem_double_sum_to_all(y, x, (int)elements, 0, 0, ranks, works[current], sync);
        else
            shmem_float_sum_to_all(y, x, (int)elements, 0, 0, ranks, works[current], sync);
        break;
    case TL_ALL_GATHER: shmem_fcollect32(y, x, words, 0, 0, ranks, sync); break;
    case TL_ALL_TO_ALL: shmem_alltoall32(y, x, words / (size_t)ranks, 0, 0, ranks, sync); break;
    default: /* It leaves the root's y alone, and lets the root run ahead of the work arrays. */
        shmem_broadcast32(y, x, words, job.call.root, 0, 0, ranks, sync);
        if (rank == job.call.root) memcpy(y, x, 4 * words);
        barrier();
    }
}

int main(int argc, char **argv) {
    shmem_init();
    rank = shmem_my_pe();
    ranks = shmem_n_pes();
    box = must_allocate(sizeof *box);
    box->sent = 0;
    serve(argc, argv);
    shmem_finalize();
    return 0;
}
