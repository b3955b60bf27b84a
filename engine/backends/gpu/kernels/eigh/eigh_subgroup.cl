/* eigh for n <= LANES: LANES neighbouring threads solve one matrix, each with a row in registers,
 * first of the matrix and then of its eigenvectors.
 *
 * Registers cannot be indexed, so loops over a row are unrolled, in chunks that are skipped when
 * they have nothing to do. The QL sweeps are serial, and would waste all lanes but one; instead one
 * subgroup makes them for all the matrices of the group, a lane for each. */
#include "../common/dialect.h"
#include "../common/shapes.h"

#include "scalar.h"

#define WORKING TL_LOCAL
#include "../common/reduce.h"
#include "eigh_operands.h"
#include "eigh_tridiagonal.h"

#define GROUP TL_EIGH_SMALL_GROUP(sizeof(scalar))
#define MATRICES (GROUP / LANES)
#define CHUNK 4
#define AHEAD 8 /* Loads in flight. */
#define CELLS (LANES * (LANES + CHUNK) / 2)

/* Runs the statement after it for each j of the chunks that begin below `count`. */
#define FOR_CHUNKS(j, count)                                                                       \
    TL_UNROLL for (i32 chunk = 0; chunk < LANES; chunk += CHUNK) if (chunk < (count))              \
        TL_UNROLL for (i32 j = chunk; j < chunk + CHUNK; j++)

/* For the reduction of one matrix. The triangle holds the input, and then reflector k in row k. */
typedef struct TL_ALIGNED(16) reduction {
    scalar triangle[CELLS + LANES];
    scalar update[LANES], tau[LANES];
    scalar pivot;
} reduction;

/* For its QL iteration. The size is an odd number of bands, which spreads these over the banks. */
typedef struct iteration {
    band t[LANES];
    rotation rotations[LANES - 1];
    u32 turning; /* Bit i: rotation i is part of this sweep. */
    i32 converged;
    unsigned char ranks[LANES];
} iteration;

/* Rows are padded to whole chunks, so that a chunk is one aligned load. */
TL_FUNCTION u32 row_start(u32 k) {
    const u32 chunks = k / CHUNK, rest = k % CHUNK;
    return CHUNK * ((chunks + 1) * (chunks * (CHUNK / 2) + rest));
}

TL_FUNCTION u32 cell_of(i32 lane, u32 own_start, i32 j) {
    return lane < j ? row_start(j) + lane : own_start + j;
}

/* Puts the lane's share of the input into the triangle, and gives its largest element. What may not
 * be read is a zero for the lane's spare cell, which saves a branch. */
TL_ROUTINE real stage_input(TL_LOCAL scalar *triangle, const input_row *input) {
    const i32 lane = input->index;
    const u32 own_start = row_start(lane);
    TL_GLOBAL const scalar *element = input->elements;
    real largest = 0;
    TL_ROLLED
    for (i32 start = 0; start < LANES; start += AHEAD) {
        scalar held[AHEAD];
        TL_UNROLL
        for (i32 step = 0; step < AHEAD; step++, element += input->stride)
            held[step] = is_read(input, start + step) ? *element : from_real(0);
        TL_UNROLL
        for (i32 step = 0; step < AHEAD; step++) {
            const i32 j = start + step;
            const scalar x = as_element(input, j, held[step]);
            largest = tl_max(largest, extent(x));
            triangle[is_read(input, j) ? cell_of(lane, own_start, j) : CELLS + lane] = x;
        }
    }
    return largest;
}

TL_ROUTINE void take_row(scalar *row, TL_LOCAL const scalar *triangle, const input_row *input,
                         i32 n, scaling by) {
    const i32 lane = input->index, width = lane < n ? n : 0;
    const u32 own_start = row_start(lane);
    TL_UNROLL
    for (i32 j = 0; j < LANES; j++) {
        const scalar x = conjugate_if(!is_read(input, j), triangle[cell_of(lane, own_start, j)]);
        row[j] = scale_element(by, j < width ? x : from_real(0));
    }
}

TL_ROUTINE scalar element_of(const scalar *row, i32 k) {
    scalar x = row[0];
    TL_UNROLL
    for (i32 j = 1; j < LANES; j++) x = either(j == k, row[j], x);
    return x;
}

TL_ROUTINE scalar row_times(const scalar *row, TL_LOCAL const scalar *u, i32 count) {
    scalar sums[2] = {from_real(0), from_real(0)};
    FOR_CHUNKS(j, count) sums[j % 2] = multiply_add(row[j], u[j], sums[j % 2]);
    return scale_add(ONE, sums[0], sums[1]);
}

/* Gives the last element that it updated, for a few selections a chunk. */
TL_ROUTINE scalar update_row(scalar *row, scalar own_u, scalar own_w, TL_LOCAL const scalar *u,
                             TL_LOCAL const scalar *w, i32 count) {
    scalar last = from_real(0);
    FOR_CHUNKS(j, count) {
        row[j] = updated(row[j], own_u, own_w, u[j], w[j]);
        if (j % CHUNK == 0 || j % CHUNK == (u32)(count - 1) % CHUNK) last = row[j];
    }
    return last;
}

/* Step k clears column k above its superdiagonal, and leaves the leading k rows to do. */
TL_FUNCTION void tridiagonalise(scalar *row, TL_LOCAL reduction *r, TL_LOCAL band *t,
                                TL_LOCAL real *slots, i32 lane, i32 n) {
    i32 k = n - 1;
    scalar x = element_of(row, k); /* Of column k. */
    TL_ROLLED
    do {
        if (lane == k) t[k].diagonal = real_part(x);
        if (lane == k - 1) r->pivot = x;
        const real others = lanes_sum(lane < k - 1 ? abs_square(x) : 0, LANES, slots);
        tl_subgroup_barrier();

        const reflector h = reflector_for(r->pivot, others);
        const scalar own_u =
            lane < k - 1 ? product(x, h.factor) : from_real(lane == k - 1 ? ONE : ZERO);
        TL_LOCAL scalar *u = r->triangle + row_start(k);
        if (lane / CHUNK * CHUNK < k) u[lane] = own_u;
        if (lane == k) {
            r->tau[k] = h.tau;
            t[k - 1].below = h.beta;
        }
        tl_subgroup_barrier();

        const scalar a_u = lane < k ? row_times(row, u, k) : from_real(0);
        const real u_a_u = lanes_sum(real_part(product(conjugate(own_u), a_u)), LANES, slots);
        const scalar own_w = update_element(h, own_u, a_u, u_a_u);
        r->update[lane] = own_w;
        tl_subgroup_barrier();

        x = update_row(row, own_u, own_w, u, r->update, k);
    } while (--k > 0);
    if (lane == 0) t[0].diagonal = real_part(x);
}

/* The lane's row of the product of all reflectors. */
TL_ROUTINE void accumulate_reflectors(scalar *row, TL_LOCAL reduction *r, i32 lane, i32 n) {
    TL_UNROLL
    for (i32 j = 0; j < LANES; j++) row[j] = from_real(j == lane ? ONE : ZERO);
    TL_ROLLED
    for (i32 k = n - 1; k > 0; k--) {
        TL_LOCAL const scalar *u = r->triangle + row_start(k);
        const scalar weight = negated(product(r->tau[k], row_times(row, u, k)));
        FOR_CHUNKS(j, k) row[j] = multiply_add(weight, conjugate(u[j]), row[j]);
    }
}

TL_ROUTINE void apply_sweep(scalar *row, TL_LOCAL const iteration *it) {
    const u32 turning = it->turning;
    TL_UNROLL
    for (i32 chunk = LANES - CHUNK; chunk >= 0; chunk -= CHUNK) {
        if ((turning & ((1u << CHUNK) - 1) << chunk) == 0) continue;
        TL_UNROLL
        for (i32 i = chunk + CHUNK - 1; i >= chunk; i--)
            if (i < LANES - 1 && turning & 1u << i)
                rotate_pair(it->rotations[i], &row[i], &row[i + 1]);
    }
}

/* `last_busy` names the last round in which any matrix had a sweep, so all leave together. Those
 * who write it at once write the same. */
TL_FUNCTION void iterate(scalar *row, TL_LOCAL iteration *all, TL_LOCAL i32 *last_busy, i32 n,
                         bool vectors) {
    const i32 number = sweeper_number(GROUP);
    const bool sweeps = number < MATRICES;
    TL_LOCAL iteration *swept = all + (sweeps ? number : 0);
    ql_state state = {0, 0, 0, 0};
    if (sweeps) state = ql_start(swept->t, n);

    bool busy = true;
    TL_ROLLED
    for (i32 round = 1; busy; round++) {
        if (sweeps) {
            const sweep made = ql_advance(&state, swept->t, swept->rotations, n, vectors);
            swept->turning = (1u << made.high) - (1u << made.low);
            swept->converged = ql_converged(&state, n);
            if (made.high > 0) *last_busy = round;
        }
        tl_barrier();
        busy = *last_busy == round;
        apply_sweep(row, all + tl_thread() / LANES);
        tl_barrier();
    }
}

TL_ROUTINE void write_row(TL_GLOBAL scalar *output, i64 stride, const scalar *row,
                          TL_LOCAL const iteration *it, i32 status, i32 n) {
    TL_UNROLL
    for (i32 j = 0; j < LANES; j++)
        if (j < n) output[it->ranks[j] * stride] = status == SOLVED ? row[j] : not_a_number();
}

TL_KERNEL(GROUP) TL_UNIT(EIGH_PARAMETERS) {
    TL_SHARED reduction reductions[MATRICES];
    TL_SHARED iteration iterations[MATRICES];
    TL_SHARED real slots[TL_SHUFFLE_SLOTS(GROUP)];
    TL_SHARED i32 last_busy;
    if (TL_SKIPPED) return;
    const i32 lane = tl_thread() % LANES, own = tl_thread() / LANES;
    const i64 matrix = first + tl_group() * MATRICES + own;
    const i32 present = matrix < end ? n : 0; /* Past the end, lanes solve a zero matrix. */
    TL_LOCAL reduction *r = &reductions[own];
    TL_LOCAL iteration *it = &iterations[own];

    scalar row[LANES];
    const input_row input =
        row_of(layout, a + locate(layout, present ? matrix : first).a, lane, present);
    const real largest = stage_input(r->triangle, &input);
    const scaling by = scaling_for(lanes_max(largest, LANES, slots));
    tl_subgroup_barrier();
    take_row(row, r->triangle, &input, present, by);
    tridiagonalise(row, r, it->t, slots, lane, n);
    if (v) accumulate_reflectors(row, r, lane, n);
    if (tl_thread() == 0) last_busy = 0;
    tl_barrier();
    iterate(row, iterations, &last_busy, n, v != 0);

    const i32 status = status_of(by, it->converged);
    const i32 rank = lane < n && status == SOLVED ? rank_of(it->t, n, lane) : lane;
    it->ranks[lane] = (unsigned char)rank;
    tl_subgroup_barrier();
    if (lane < present) {
        const tl_eigh_places at = locate(layout, matrix); /* Cheaper than registers kept. */
        if (lane == 0) info[at.info] = status;
        w[at.w + rank * layout->w_stride] =
            status == SOLVED ? unscale_eigenvalue(by, it->t[lane].diagonal) : (real)NAN;
        if (v) write_row(v + at.v + lane * layout->v_row, layout->v_column, row, it, status, n);
    }
    tl_finish();
}
