/* The path `lanes`: each lane of a vector holds another matrix, from start to end. */
#ifndef TL_CPU_EIGH_LANES_SOLVE_H
#define TL_CPU_EIGH_LANES_SOLVE_H

#include "engine/backends/cpu/simd/float_mode.h"
#include "iterate.h"
#include "reduce.h"
#include "vectors.h"

enum {
    INTERLEAVED_BYTES = 24 << 10, /* Groups are reduced together if they fit the first cache. */
    PREFETCHED_BYTES = 1 << 20
};

static void reduce_chunk_lanes(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                               lanes_workspace *work) {
    const ptrdiff_t n = problem->n, groups = blocks_of(count);
    const bool together = groups * packed_size(n) * sizeof(num) <= INTERLEAVED_BYTES;
    const ptrdiff_t turn = together ? groups : 1;
    for (ptrdiff_t start = 0; start < groups; start += turn) {
        float_mode_set(FLOAT_MODE_IEEE);
        for (ptrdiff_t g = start; g < start + turn; g++)
            load_lanes(problem, first + g * LANES, count - g * LANES, &work->groups[g], work->line);
        float_mode_set(FLOAT_MODE_FLUSH_SUBNORMALS);
        reduce_lanes(&work->groups[start], turn, n);
    }
}

/* Solves the tridiagonal matrices of a chunk, and stores all results. */
static void finish_chunk(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                         lanes_workspace *work) {
    const ptrdiff_t groups = blocks_of(count);
    work->ahead = plan_lookahead(problem, first, count, PREFETCHED_BYTES);
    iterate(work, groups, problem->n, problem->vectors);
    for (ptrdiff_t g = 0; g < groups; g++) {
        rank_values(&work->groups[g], problem->n);
        if (problem->vectors)
            form_vectors_lanes(problem, first + g * LANES, count - g * LANES, &work->groups[g],
                               work->strip);
    }
    float_mode_set(FLOAT_MODE_IEEE);
    for (ptrdiff_t g = 0; g < groups; g++)
        store_values(problem, first + g * LANES, smaller(count - g * LANES, LANES),
                     &work->groups[g]);
}

static void solve_lanes(const eigh_problem *problem, int64_t first, int64_t count, void *memory,
                        eigh_threads threads) {
    (void)threads;
    lanes_workspace work;
    lay_out_lanes(&work, problem, &(arena){.memory = memory});
    for (int64_t done = 0; done < count; done += problem->chunk) {
        const ptrdiff_t chunk = smaller(count - done, problem->chunk);
        reduce_chunk_lanes(problem, first + done, chunk, &work);
        finish_chunk(problem, first + done, chunk, &work);
    }
}

static size_t lanes_bytes(const eigh_problem *problem) {
    lanes_workspace work;
    arena counted = {0};
    lay_out_lanes(&work, problem, &counted);
    return counted.bytes;
}

#endif
