/* Our eigensolver, compiled for each dtype and instruction set: scale, reduce to tridiagonal form,
 * iterate, and form the vectors.
 *
 * Subnormal numbers are honoured while the input is scaled and the eigenvalues are scaled back. In
 * between they are negligible but slow, and are flushed to zero. */
#include "engine/backends/cpu/simd/float_mode.h"
#include "iterate.h"
#include "reduce_lanes.h"
#include "reduce_wide.h"
#include "vectors.h"

enum {
    INTERLEAVED_BYTES = 24 << 10, /* Groups are reduced together if they fit the first cache. */
    PREFETCHED_BYTES = 1 << 20
};

static void clear_group(matrix_group *group, ptrdiff_t n) {
    group->not_finite = (vbits){0};
    group->unscale = vec_zero();
    for (ptrdiff_t i = 0; i < n; i++) group->diagonal[i] = group->subdiagonal[i] = vec_zero();
}

static void reduce_chunk_lanes(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                               workspace *work) {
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

static void reduce_chunk_wide(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                              workspace *work) {
    for (ptrdiff_t i = 0; i < count; i++) {
        matrix_group *group = &work->groups[i / LANES];
        if (i % LANES == 0) clear_group(group, problem->n);
        float_mode_set(FLOAT_MODE_IEEE);
        load_wide(problem, first + i, work, group, i % LANES);
        float_mode_set(FLOAT_MODE_FLUSH_SUBNORMALS);
        reduce_wide(problem, work, group, i % LANES);
    }
}

static lookahead plan_lookahead(const eigh_problem *problem, int64_t first, ptrdiff_t count) {
    const int64_t bytes = problem->n * problem->n * problem->a.element_bytes;
    const bool wanted = problem->a.spacing == bytes && count * bytes <= PREFETCHED_BYTES &&
                        first + count < problem->batch;
    return (lookahead){.input = (uintptr_t)eigh_item(&problem->a, wanted ? first + count : first),
                       .output = problem->vectors ? (uintptr_t)eigh_item(&problem->v, first) : 0,
                       .step = wanted ? sizeof(num) : 0};
}

static void solve_chunk(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                        workspace *work) {
    const ptrdiff_t groups = blocks_of(count);
    (problem->lanes ? reduce_chunk_lanes : reduce_chunk_wide)(problem, first, count, work);
    work->ahead = plan_lookahead(problem, first, count);
    if (problem->divide)
        divide_and_conquer(problem, work);
    else
        iterate(problem, work, groups);
    for (ptrdiff_t g = 0; g < groups; g++) {
        matrix_group *group = &work->groups[g];
        const ptrdiff_t start = g * LANES, members = smaller(count - start, LANES);
        rank_values(group, problem->n);
        if (problem->vectors && problem->lanes)
            form_vectors_lanes(problem, first + start, members, work, group);
        else if (problem->vectors)
            for (ptrdiff_t lane = 0; lane < members; lane++)
                form_vectors_wide(problem, first + start + lane, work, group, lane);
    }
    float_mode_set(FLOAT_MODE_IEEE);
    for (ptrdiff_t g = 0; g < groups; g++)
        store_values(problem, first + g * LANES, smaller(count - g * LANES, LANES),
                     &work->groups[g]);
}

static void solve(const eigh_problem *problem, int64_t first, int64_t count, void *memory) {
    const float_mode callers = float_mode_get();
    workspace work;
    lay_out(&work, problem, memory);
    for (int64_t done = 0; done < count; done += problem->chunk)
        solve_chunk(problem, first + done, smaller(count - done, problem->chunk), &work);
    float_mode_set(callers);
}

static size_t workspace_bytes(const eigh_problem *problem) {
    workspace work;
    lay_out(&work, problem, NULL);
    return work.bytes;
}

const eigh_solver TL_VARIANT = {LANES, workspace_bytes, solve};
