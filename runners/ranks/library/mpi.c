/* A rank of the back end mpi, for any MPI of version 3 or later: mpicc -O2 -o rank-mpi mpi.c */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "rank.h"
#include <mpi.h>

enum { PIECE = 1 << 30 }; /* Counts are ints. */

static MPI_Datatype type;

static void *allocate(int64_t bytes) {
    void *memory;
    return posix_memalign(&memory, 4096, (size_t)bytes) == 0 ? memory : NULL;
}

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

static void announce(tl_rank_request *request) {
    MPI_Request pending;
    MPI_Ibcast(request, sizeof *request, MPI_BYTE, 0, MPI_COMM_WORLD, &pending);
    for (int done = 0; MPI_Test(&pending, &done, MPI_STATUS_IGNORE), !done;)
        usleep(IDLE_MICROSECONDS);
    MPI_Wait(&pending, MPI_STATUS_IGNORE); /* Returns at once; analysers expect it. */
}

static void pass(int target, char *to, int source, const char *from, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += PIECE) {
        const int count = bytes - at < PIECE ? (int)(bytes - at) : PIECE;
        if (rank == source && rank == target)
            memcpy(to + at, from + at, (size_t)count);
        else if (rank == source)
            MPI_Send(from + at, count, MPI_BYTE, target, 0, MPI_COMM_WORLD);
        else if (rank == target)
            MPI_Recv(to + at, count, MPI_BYTE, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void send_to(int peer, void *own, const void *from_rank_0, int64_t bytes) {
    pass(peer, own, 0, from_rank_0, bytes);
}

static void fetch_from(int peer, void *to_rank_0, const void *own, int64_t bytes) {
    pass(0, to_rank_0, peer, own, bytes);
}

static bool prepare(tl_rank_answer *answer) {
    static const char *const names[] = {"MPI_Allreduce", "MPI_Allgather",
                                        "MPI_Reduce_scatter_block", "MPI_Alltoall", "MPI_Bcast"};
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(version, &(int){0});
    snprintf(answer->library, sizeof answer->library, "%.*s", (int)strcspn(version, ",\n"),
             version);
    type = MPI_UINT16_T;
    if (job.element_bytes == sizeof(double)) type = MPI_DOUBLE;
    if (job.element_bytes == sizeof(float)) type = MPI_FLOAT;
    if (job.element_bytes == 2 &&
        (job.call.kind == TL_ALL_REDUCE || job.call.kind == TL_REDUCE_SCATTER)) {
        snprintf(answer->text, sizeof answer->text, "MPI has no sum of %s", job.dtype);
        return false;
    }
    snprintf(answer->text, sizeof answer->text, "%s", names[job.call.kind]);
    return true;
}

static void collective(void *y, const void *x, int64_t elements) {
    const int count = (int)elements, share = count / ranks;
    switch (job.call.kind) {
    case TL_ALL_REDUCE: MPI_Allreduce(x, y, count, type, MPI_SUM, MPI_COMM_WORLD); break;
    case TL_ALL_GATHER: MPI_Allgather(x, count, type, y, count, type, MPI_COMM_WORLD); break;
    case TL_REDUCE_SCATTER:
        MPI_Reduce_scatter_block(x, y, share, type, MPI_SUM, MPI_COMM_WORLD);
        break;
    case TL_ALL_TO_ALL: MPI_Alltoall(x, share, type, y, share, type, MPI_COMM_WORLD); break;
    default: /* The root sends from x, so that the others need not wait for its copy. */
        MPI_Bcast(rank == job.call.root ? (void *)x : y, count, type, job.call.root,
                  MPI_COMM_WORLD);
        if (rank == job.call.root) memcpy(y, x, (size_t)(elements * job.element_bytes));
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    serve(argc, argv);
    return MPI_Finalize();
}
