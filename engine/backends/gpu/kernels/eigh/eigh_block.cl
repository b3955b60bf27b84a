/* eigh at any n: one group solves one matrix, in local memory (IN_LOCAL) or in a global workspace.
 *
 * The matrix is stored as n lines. A thread owns the same places in every line, so neighbouring
 * threads touch neighbouring addresses. A line is a column, except while the reflectors are
 * multiplied together, where columns are the independent pieces of work. */
#include "../common/dialect.h"
#include "../common/shapes.h"

#include "scalar.h"

/* AHEAD elements are loaded before any is stored: the compiler cannot know that this is safe. */
#if IN_LOCAL
#define WORKING TL_LOCAL
#define WORKSPACE_PARAMETER TL_DYNAMIC_PARAMETER(memory)
#define AHEAD 4
typedef i32 arena_index;
#else
#define WORKING TL_GLOBAL
#define WORKSPACE_PARAMETER , TL_GLOBAL char *workspace
#define AHEAD 8
typedef i64 arena_index;
#endif

#include "../common/reduce.h"
#include "eigh_operands.h"
#include "eigh_tridiagonal.h"

#define SUBGROUP 32
#define FOR_OWN(i, count) TL_ROLLED for (i32 i = tl_thread(); i < (count); i += tl_group_size())
#define FOR_AHEAD(step) TL_UNROLL for (i32 step = 0; step < AHEAD; step++)

typedef struct exchange {
    real slots[TL_SHUFFLE_SLOTS(TL_EIGH_BLOCK_GROUP)];
    real partial[TL_EIGH_BLOCK_GROUP / SUBGROUP];
    sweep made;
    i32 converged;
} exchange;

/* TL_EIGH_ARENA_BYTES counts these. */
typedef struct arena {
    i32 n;
    arena_index pitch; /* Odd, so that the elements of a row lie on different banks too. */
    WORKING band *t;
    WORKING rotation *rotations;
    WORKING scalar *matrix, *update, *tau;
    WORKING i32 *ranks;
} arena;

TL_FUNCTION arena divide_arena(WORKING char *memory, i32 n) {
    arena m;
    m.n = n;
    m.pitch = n | 1;
    m.t = (WORKING band *)memory;
    m.rotations = (WORKING rotation *)(m.t + n);
    m.update = (WORKING scalar *)(m.rotations + n);
    m.tau = m.update + n;
    m.matrix = m.tau + n;
    m.ranks = (WORKING i32 *)(m.matrix + m.pitch * n);
    return m;
}

TL_FUNCTION WORKING scalar *line(const arena *m, i32 j) { return m->matrix + j * m->pitch; }

/* Also a barrier. Another must come before the next reduction. */
TL_FUNCTION real group_reduce(bool maximum, real value, TL_LOCAL exchange *shared) {
    value = lanes_reduce(maximum, value, SUBGROUP, shared->slots);
    if (tl_thread() % SUBGROUP == 0) shared->partial[tl_thread() / SUBGROUP] = value;
    tl_barrier();
    real all = 0;
    TL_ROLLED
    for (i32 i = 0; i < tl_group_size() / SUBGROUP; i++)
        all = combine(maximum, all, shared->partial[i]);
    return all;
}

TL_FUNCTION scaling load_matrix(const arena *m, TL_LOCAL exchange *shared,
                                TL_GLOBAL const tl_eigh_layout *layout,
                                TL_GLOBAL const scalar *input) {
    real largest = 0;
    FOR_OWN(i, m->n) {
        const input_row row = row_of(layout, input, i, m->n);
        TL_ROLLED
        for (i32 start = 0; start < m->n; start += AHEAD) {
            scalar held[AHEAD];
            FOR_AHEAD(step) {
                const i32 j = start + step;
                held[step] = is_read(&row, j) ? row.elements[j * row.stride] : from_real(0);
            }
            FOR_AHEAD(step) {
                const i32 j = start + step;
                if (!is_read(&row, j)) continue;
                const scalar x = as_element(&row, j, held[step]);
                largest = tl_max(largest, extent(x));
                line(m, i)[j] = conjugate(x);
                line(m, j)[i] = x;
            }
        }
    }
    const scaling by = scaling_for(group_reduce(true, largest, shared));
    FOR_OWN(i, m->n) {
        TL_ROLLED
        for (i32 j = 0; j < m->n; j++) line(m, j)[i] = scale_element(by, line(m, j)[i]);
    }
    tl_barrier();
    return by;
}

/* The sum over the first `count` lines of place i times u, or times its conjugate. */
TL_ROUTINE scalar across_lines(const arena *m, i32 i, WORKING const scalar *u, i32 count,
                               bool conjugated) {
    scalar sum = from_real(0);
    TL_UNROLL_8
    for (i32 j = 0; j < count; j++)
        sum = multiply_add(line(m, j)[i], conjugate_if(conjugated, u[j]), sum);
    return sum;
}

/* Place i of the first k lines becomes a - u_i conj(w) - w_i conj(u) if `two_sided`, and otherwise
 * a - w_i u. */
TL_ROUTINE void update_place(const arena *m, i32 i, i32 k, scalar w_i, bool two_sided) {
    WORKING const scalar *u = line(m, k);
    const scalar u_i = u[i];
    TL_ROLLED
    for (i32 start = 0; start < k; start += AHEAD) {
        scalar held[AHEAD];
        FOR_AHEAD(step) {
            const i32 j = start + step < k ? start + step : start;
            held[step] = two_sided ? updated(line(m, j)[i], u_i, w_i, u[j], m->update[j])
                                   : multiply_add(negated(w_i), u[j], line(m, j)[i]);
        }
        FOR_AHEAD(step) if (start + step < k) line(m, start + step)[i] = held[step];
    }
}

/* Step k turns line k into a reflector, and leaves the leading k rows and columns to do. */
TL_FUNCTION void tridiagonalise(const arena *m, TL_LOCAL exchange *shared) {
    i32 k = m->n - 1;
    TL_ROLLED
    do {
        WORKING scalar *u = line(m, k);
        const scalar pivot = u[k - 1];
        real others = 0;
        FOR_OWN(i, k - 1) others += abs_square(u[i]);
        const reflector h = reflector_for(pivot, group_reduce(false, others, shared));
        FOR_OWN(i, k) u[i] = i < k - 1 ? product(u[i], h.factor) : from_real(1);
        if (tl_thread() == 0) {
            m->tau[k] = h.tau;
            m->t[k].diagonal = real_part(u[k]);
            m->t[k - 1].below = h.beta;
        }
        tl_barrier();

        real u_a_u = 0;
        FOR_OWN(i, k) {
            m->update[i] = across_lines(m, i, u, k, false);
            u_a_u += real_part(product(conjugate(u[i]), m->update[i]));
        }
        u_a_u = group_reduce(false, u_a_u, shared);
        FOR_OWN(i, k) m->update[i] = update_element(h, u[i], m->update[i], u_a_u);
        tl_barrier();

        FOR_OWN(i, k) update_place(m, i, k, m->update[i], true);
        tl_barrier();
    } while (--k > 0);
    if (tl_thread() == 0) m->t[0].diagonal = real_part(m->matrix[0]);
    tl_barrier();
}

/* Replaces the reflectors by their product. Step k grows it to k rows and columns, over the
 * reflector of the step before, and applies reflector k. `size` is n, or 0 if it is not wanted. */
TL_FUNCTION void accumulate_reflectors(const arena *m, i32 size) {
    i32 k = 1;
    TL_ROLLED
    do {
        FOR_OWN(i, k) line(m, i)[k - 1] = line(m, k - 1)[i] = from_real(i == k - 1 ? ONE : ZERO);
        tl_barrier();
        FOR_OWN(i, k < size ? k : 0) {
            const scalar weight = product(m->tau[k], across_lines(m, i, line(m, k), k, true));
            update_place(m, i, k, weight, false);
        }
        tl_barrier();
    } while (++k <= size);
    FOR_OWN(i, size) {
        TL_ROLLED
        for (i32 j = 0; j < i; j++) {
            const scalar x = line(m, j)[i];
            line(m, j)[i] = line(m, i)[j];
            line(m, i)[j] = x;
        }
    }
}

TL_ROUTINE void apply_sweep(const arena *m, i32 row, sweep made) {
    scalar carried = line(m, made.high)[row];
    TL_ROLLED
    for (i32 start = made.high - 1; start >= made.low; start -= AHEAD) {
        scalar held[AHEAD];
        rotation by[AHEAD];
        FOR_AHEAD(step) {
            const i32 i = start - step >= made.low ? start - step : start;
            held[step] = line(m, i)[row];
            by[step] = m->rotations[i];
        }
        FOR_AHEAD(step) {
            if (start - step < made.low) continue;
            rotate_pair(by[step], &held[step], &carried);
            line(m, start - step + 1)[row] = carried;
            carried = held[step];
        }
    }
    line(m, made.low)[row] = carried;
}

TL_FUNCTION void iterate(const arena *m, TL_LOCAL exchange *shared, bool vectors) {
    ql_state state = {0, 0, 0, 0};
    const bool sweeps = sweeper_number(tl_group_size()) == 0;
    if (sweeps) state = ql_start(m->t, m->n);
    bool busy = true;
    while (busy) {
        if (sweeps) {
            shared->made = ql_advance(&state, m->t, m->rotations, m->n, vectors);
            shared->converged = ql_converged(&state, m->n);
        }
        tl_barrier();
        const sweep made = shared->made;
        busy = made.high > 0;
        FOR_OWN(row, busy ? m->n : 0) apply_sweep(m, row, made);
        tl_barrier();
    }
}

TL_KERNEL(TL_EIGH_BLOCK_GROUP) TL_UNIT(EIGH_PARAMETERS WORKSPACE_PARAMETER) {
    TL_SHARED exchange shared;
#if IN_LOCAL
    TL_DYNAMIC_DECLARE(memory);
#else
    TL_GLOBAL char *memory =
        workspace + tl_group() * TL_EIGH_ARENA_BYTES((i64)n, sizeof(scalar), sizeof(real));
#endif
    if (TL_SKIPPED) return;
    const arena m = divide_arena(memory, n);
    const tl_eigh_places at = locate(layout, first + tl_group());

    const scaling by = load_matrix(&m, &shared, layout, a + at.a);
    tridiagonalise(&m, &shared);
    accumulate_reflectors(&m, v ? n : 0);
    iterate(&m, &shared, v != 0);

    const i32 status = status_of(by, shared.converged);
    if (tl_thread() == 0) info[at.info] = status;
    FOR_OWN(j, n) {
        m.ranks[j] = status == SOLVED ? rank_of(m.t, n, j) : j;
        w[at.w + m.ranks[j] * layout->w_stride] =
            status == SOLVED ? unscale_eigenvalue(by, m.t[j].diagonal) : (real)NAN;
    }
    tl_barrier();
    FOR_OWN(row, v ? n : 0) {
        TL_GLOBAL scalar *output = v + at.v + row * layout->v_row;
        TL_ROLLED
        for (i32 j = 0; j < n; j++)
            output[m.ranks[j] * layout->v_column] =
                status == SOLVED ? line(&m, j)[row] : not_a_number();
    }
    tl_finish();
}
