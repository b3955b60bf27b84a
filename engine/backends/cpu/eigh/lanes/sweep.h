/* One shifted QR step on tridiagonal matrices, one in each lane.
 *
 * The shift is explicit, so there is no bulge to lose where a lane's matrix has split: a link (a
 * subdiagonal entry) below the tolerance gets exactly the identity, and the sweep starts afresh
 * after it. A lane is therefore not changed by rows that are swept only for its neighbours. */
#ifndef TL_CPU_EIGH_SWEEP_H
#define TL_CPU_EIGH_SWEEP_H

#include "workspace.h"

/* What one step of a sweep hands to the next. The root-free sweep keeps squares in the first
 * three, and in the subdiagonal. */
typedef struct sweep_state {
    vec pivot, cosine, sine;
    vec moved; /* What the last rotation moved from this diagonal entry to the one before. */
    vec gamma; /* Root-free only: the cosine times the pivot. */
} sweep_state;

typedef struct iteration {
    vec tolerance, shift;
    vec *diagonal, *links;
    rotation *log; /* Where the next rotation goes. */
} iteration;

TL_INLINE sweep_state begin_sweep(const iteration *it, ptrdiff_t low, bool root_free) {
    const vec pivot = it->diagonal[low] - it->shift;
    return (sweep_state){
        .pivot = root_free ? pivot * pivot : pivot, .cosine = vec_splat(1), .gamma = pivot};
}

/* A rotation of rows i and i + 1 that is under way. */
typedef struct rotation_start {
    vbits live;
    vec link, pivot, squares, inverse;
} rotation_start;

TL_INLINE rotation_start begin_rotation(const iteration *it, const sweep_state *state,
                                        ptrdiff_t i) {
    const vbits live = vec_less(it->tolerance, vec_abs(it->links[i]));
    const vec link = vec_keep(live, it->links[i]);
    const vec pivot = vec_select(live, state->pivot, vec_splat(1));
    const vec squares = vec_fma(pivot, pivot, link * link);
    return (rotation_start){live, link, pivot, squares, vec_times_sign(vec_rsqrt(squares), pivot)};
}

/* Returns the new link above the two rows. The cosine is never negative, which keeps the tangent of
 * the half angle within [-1, 1]. */
TL_INLINE vec finish_rotation(iteration *it, sweep_state *state, ptrdiff_t i,
                              rotation_start start) {
    const vec link = start.link, pivot = start.pivot, inverse = start.inverse;
    const vec next = it->diagonal[i + 1] - it->shift, beside = state->cosine * link;
    const vec cosine = pivot * inverse, sine = link * inverse, length = start.squares * inverse;
    const vec moved = sine * vec_fma(sine, next, cosine * beside);
    const vec above = state->sine * vec_select(start.live, length, state->pivot);
    it->diagonal[i] += moved - state->moved;
    *it->log++ = (rotation){sine, link / (pivot + length)};
    state->pivot = vec_fnma(link, beside, pivot * next) * inverse;
    state->cosine = cosine;
    state->sine = sine;
    state->moved = moved;
    return above;
}

/* The same step without square roots, after Pal, Walker and Kahan. The two divisions do not wait
 * for each other. */
TL_INLINE vec root_free_step(iteration *it, sweep_state *state, ptrdiff_t i) {
    const vbits live = vec_less(it->tolerance, it->links[i]);
    const vec link = vec_keep(live, it->links[i]), pivot = state->pivot;
    const vec next = it->diagonal[i + 1] - it->shift;
    const vec squares = pivot + link, inverse = 1 / squares;
    const vec numerator = vec_fnma(link, state->gamma, pivot * next), gamma = numerator * inverse;
    const vec sine = vec_keep(live, link * inverse), moved = sine * (next + state->gamma);
    const vec above = state->sine * squares;
    const vbits regular = live & vec_less(vec_splat(REAL_MIN * 64), pivot);
    const vec otherwise = vec_select(live, state->cosine * link, next * next);
    it->diagonal[i] += moved - state->moved;
    state->pivot = vec_select(regular, gamma * (numerator / pivot), otherwise);
    state->cosine = vec_select(live, pivot * inverse, vec_splat(1));
    state->gamma = vec_select(live, gamma, next);
    state->sine = sine;
    state->moved = moved;
    return above;
}

/* Sweeps rows `low` to `high` of `count` groups in turns, to keep the divider busy. */
TL_INLINE void sweep(iteration its[], ptrdiff_t count, ptrdiff_t low, ptrdiff_t high,
                     lanes_workspace *work, bool root_free) {
    lookahead ahead = work->ahead;
    sweep_state states[EIGH_GROUPS];
    rotation_start starts[EIGH_GROUPS];
    TL_UNROLL
    for (ptrdiff_t g = 0; g < count; g++) states[g] = begin_sweep(&its[g], low, root_free);
    for (ptrdiff_t i = low; i < high; i++) {
        if (!root_free) {
            TL_UNROLL
            for (ptrdiff_t g = 0; g < count; g++)
                starts[g] = begin_rotation(&its[g], &states[g], i);
        }
        TL_UNROLL
        for (ptrdiff_t g = 0; g < count; g++) {
            its[g].links[i - 1] = root_free ? root_free_step(&its[g], &states[g], i)
                                            : finish_rotation(&its[g], &states[g], i, starts[g]);
            look_ahead(&ahead, !root_free); /* There is about one step for each entry. */
        }
    }
    TL_UNROLL
    for (ptrdiff_t g = 0; g < count; g++) {
        its[g].diagonal[high] -= states[g].moved;
        its[g].links[high - 1] = states[g].sine * states[g].pivot;
    }
    work->ahead = ahead;
}

#endif
