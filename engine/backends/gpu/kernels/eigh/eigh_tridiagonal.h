/* The serial steps of eigh: making a Householder reflector, and the implicit QL iteration. They
 * expect a scaled matrix. WORKING is the address space of the tridiagonal matrix. */
#ifndef TL_EIGH_TRIDIAGONAL_H
#define TL_EIGH_TRIDIAGONAL_H

/* A sum of squares that is far below any rounding error, and still normal. */
#define NEGLIGIBLE_SQUARE (EPSILON * EPSILON * EPSILON * EPSILON * EPSILON)
#define SWEEPS_PER_ROW 30

/* H = I - tau u uᴴ, such that Hᴴ x is zero but for its last element, the real `beta`. The last
 * element of u is 1, and the others are those of x times `factor`. */
typedef struct reflector {
    scalar tau, factor;
    real beta;
} reflector;

TL_ROUTINE reflector reflector_for(scalar last, real others_square) {
    reflector h = {from_real(0), from_real(0), real_part(last)};
    if (others_square + imaginary_square(last) > NEGLIGIBLE_SQUARE) {
        const real norm = root(others_square + abs_square(last));
        h.beta = real_part(last) < 0 ? norm : -norm;
        h.tau = scale_add(-reciprocal(h.beta), last, from_real(1));
        h.factor = inverse(scale_add(ONE, last, from_real(-h.beta)));
    }
    return h;
}

/* Hᴴ A H = A - u wᴴ - w uᴴ. This is an element of w, from those of u and A u, and from uᴴ A u. */
TL_FUNCTION scalar update_element(reflector h, scalar u, scalar a_u, real u_a_u) {
    return scale_add(-HALF * abs_square(h.tau) * u_a_u, u, product(h.tau, a_u));
}

/* a - u_i conj(w_j) - w_i conj(u_j) */
TL_FUNCTION scalar updated(scalar a, scalar u_i, scalar w_i, scalar u_j, scalar w_j) {
    return multiply_add(negated(u_i), conjugate(w_j),
                        multiply_add(negated(w_i), conjugate(u_j), a));
}

typedef struct TL_ALIGNED(TL_REAL_BITS / 4) band {
    real diagonal, below;
} band;

typedef struct TL_ALIGNED(TL_REAL_BITS / 4) rotation {
    real cosine, sine;
} rotation;

TL_FUNCTION void rotate_pair(rotation by, scalar *x, scalar *next) {
    const scalar old = *next;
    *next = scale_add(by.sine, *x, scaled(by.cosine, old));
    *x = scale_add(-by.sine, old, scaled(by.cosine, *x));
}

/* The rows before `low` have converged. Those from `low` to `high` are coupled, unless high <= low,
 * which means that the next split has yet to be found. */
typedef struct ql_state {
    i32 low, high;
    i64 sweeps_left;
    real tolerance;
} ql_state;

/* The rotations of one sweep: number i turns columns i and i + 1, from high - 1 down to low. */
typedef struct sweep {
    i32 low, high;
} sweep;

/* The tolerance comes from a norm, which bounds every diagonal element to come: a coupling below
 * their rounding errors could not be made smaller. */
TL_ROUTINE ql_state ql_start(WORKING const band *t, i32 n) {
    real norm = 0, above = 0;
    TL_ROLLED
    for (i32 i = 0; i < n; i++) {
        const real below = i < n - 1 ? tl_abs(t[i].below) : 0;
        norm = tl_max(norm, above + tl_abs(t[i].diagonal) + below);
        above = below;
    }
    const ql_state state = {0, 0, (i64)SWEEPS_PER_ROW * n, HALF * EPSILON * norm};
    return state;
}

TL_FUNCTION bool ql_converged(const ql_state *state, i32 n) { return state->low >= n - 1; }

/* How far Wilkinson's shift lies below the top element. Their sum would round that away. */
TL_FUNCTION real shift_distance(band top, real next_diagonal) {
    const real gap = HALF * (next_diagonal - top.diagonal), square = top.below * top.below;
    const real radius = root(tl_fma(gap, gap, square));
    return square * reciprocal(gap < 0 ? gap - radius : gap + radius);
}

/* Chases the bulge from `high` up to `low`. Each rotation waits for the one before, so the next
 * row is loaded ahead and nothing else stands in that chain. */
TL_FUNCTION void ql_chase(ql_state *state, WORKING band *t, WORKING rotation *rotations) {
    const i32 low = state->low, high = state->high;
    real diagonal = t[high].diagonal, correction = 0;
    real pivot = (diagonal - t[low].diagonal) + shift_distance(t[low], t[low + 1].diagonal);
    rotation by = {1, 1};
    band ahead = t[high - 1];
    TL_ROLLED
    for (i32 i = high - 1; i >= low; i--) {
        const band row = ahead;
        ahead = t[i > low ? i - 1 : i];
        const real bulge = by.sine * row.below, kept = by.cosine * row.below;
        const real square = tl_fma(pivot, pivot, bulge * bulge);
        const bool vanished = square < NEGLIGIBLE_SQUARE;
        const real inverse_length = vanished ? 0 : inverse_root(square);
        by.cosine = vanished ? 1 : pivot * inverse_length;
        by.sine = bulge * inverse_length;
        rotations[i] = by;

        const real corrected = diagonal - correction;
        const real turned = tl_fma(row.diagonal - corrected, by.sine, 2 * kept * by.cosine);
        correction = by.sine * turned;
        const band done = {corrected + correction, i + 1 < high ? square * inverse_length : 0};
        t[i + 1] = done;
        if (done.below <= state->tolerance) state->high = i + 1;
        pivot = tl_fma(by.cosine, turned, -kept);
        diagonal = row.diagonal;
    }
    const band top = {diagonal - correction, pivot};
    t[low] = top;
}

/* Makes the next sweep; it is empty once the iteration has ended. Without vectors nobody waits for
 * the rotations, so the first call runs to that end. */
TL_ROUTINE sweep ql_advance(ql_state *state, WORKING band *t, WORKING rotation *rotations, i32 n,
                            bool vectors) {
    sweep made = {0, 0};
    while (made.high == 0) {
        while (state->low < n - 1 && tl_abs(t[state->low].below) <= state->tolerance) state->low++;
        if (ql_converged(state, n) || state->sweeps_left == 0) break;
        if (state->high <= state->low) {
            state->high = state->low + 1;
            while (state->high < n - 1 && tl_abs(t[state->high].below) > state->tolerance)
                state->high++;
        }
        if (vectors) {
            made.low = state->low;
            made.high = state->high;
        }
        state->sweeps_left--;
        ql_chase(state, t, rotations);
    }
    return made;
}

/* Renumbers the threads of a group; the first make the sweeps. Groups begin at different subgroups,
 * or all the sweeps of a compute unit would queue at one of its schedulers. */
TL_FUNCTION i32 sweeper_number(u32 group_size) {
    const u32 subgroup = (u32)tl_group() * 2654435761u >> 16;
    return (i32)(((u32)tl_thread() + 32 * subgroup) % group_size);
}

/* The place of eigenvalue j in ascending order. */
TL_ROUTINE i32 rank_of(WORKING const band *t, i32 n, i32 j) {
    const real own = t[j].diagonal;
    i32 rank = 0;
    for (i32 i = 0; i < n; i++) rank += precedes(t[i].diagonal, i, own, j);
    return rank;
}

#endif
