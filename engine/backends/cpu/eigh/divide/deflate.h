/* The first step of a merge. An eigenpair of either half stays as it is if its z is negligible,
 * and of two close ones a rotation makes it so for one. What remains has poles more than twice the
 * tolerance apart and no tiny weight, which keeps all later steps within the range of f32. */
#ifndef TL_CPU_EIGH_DIVIDE_DEFLATE_H
#define TL_CPU_EIGH_DIVIDE_DEFLATE_H

#include "workspace.h"
#include <tgmath.h>

enum { UPPER_HALF = 1, LOWER_HALF = 2, BOTH_HALVES = UPPER_HALF | LOWER_HALF };

/* Joins two lists of columns, each in ascending order of its values. */
static void join_sorted(int32_t *to, const real *values, const int32_t *a, ptrdiff_t a_count,
                        const int32_t *b, ptrdiff_t b_count) {
    const int32_t *a_end = a + a_count, *b_end = b + b_count;
    while (a < a_end && b < b_end) {
        const int32_t from_a = *a, from_b = *b;
        const bool takes_b = values[from_b] < values[from_a];
        *to++ = takes_b ? from_b : from_a;
        a += !takes_b;
        b += takes_b;
    }
    while (a < a_end) *to++ = *a++;
    while (b < b_end) *to++ = *b++;
}

static merge begin_merge(const tridiagonal *t, ptrdiff_t first, ptrdiff_t middle, ptrdiff_t end) {
    const merge *room = &t->room;
    return (merge){.first = first,
                   .middle = middle,
                   .end = end,
                   .poles = room->poles + first,
                   .z = room->z + first,
                   .weights = room->weights + first,
                   .top = room->top + first,
                   .bottom = room->bottom + first,
                   .columns = room->columns + first,
                   .halves = {{.rows = {first, middle}, .poles = room->halves[0].poles + first},
                              {.rows = {middle, end}, .poles = room->halves[1].poles + first}},
                   .deflated = room->deflated + first,
                   .rotations = room->rotations + first,
                   .origins = room->origins + first,
                   .offsets = room->offsets + first};
}

/* z is the two rows beside the torn link, times the root of its size. */
static void find_coupling(const tridiagonal *t, const merge *m, real link) {
    const real root = sqrt(fabs(link)), signed_root = copysign(root, link);
    for (ptrdiff_t column = m->first; column < m->middle; column++) {
        t->coupling[column] = root * t->bottom[column];
        t->bottom[column] = 0;
        t->halves[column] = UPPER_HALF;
    }
    for (ptrdiff_t column = m->middle; column < m->end; column++) {
        t->coupling[column] = signed_root * t->top[column];
        t->top[column] = 0;
        t->halves[column] = LOWER_HALF;
    }
}

TL_INLINE void rotate_entries(real *row, column_rotation by) {
    const real deflated = row[by.deflated], kept = row[by.kept];
    row[by.deflated] = by.cosine * deflated + by.sine * kept;
    row[by.kept] = by.cosine * kept - by.sine * deflated;
}

/* Moves all of one column's z to the next, if what that leaves off the diagonal is negligible. */
TL_INLINE bool rotate_if_close(const tridiagonal *t, merge *m, int32_t earlier, int32_t later,
                               real tolerance) {
    const real a = t->coupling[earlier], b = t->coupling[later], squares = a * a + b * b;
    const real gap = t->values[later] - t->values[earlier];
    if (fabs(gap * a * b) > tolerance * squares) return false;
    const real length = sqrt(squares);
    const column_rotation by = {earlier, later, b / length, -a / length};
    const real moved = gap * by.sine * by.sine;
    t->values[earlier] += moved;
    t->values[later] -= moved;
    t->coupling[later] = length;
    t->halves[later] |= t->halves[earlier];
    rotate_entries(t->top, by);
    rotate_entries(t->bottom, by);
    m->rotations[m->rotation_count++] = by;
    return true;
}

TL_INLINE void insert_sorted(int32_t *list, ptrdiff_t count, const real *values, int32_t column) {
    for (; count > 0 && values[list[count - 1]] > values[column]; count--)
        list[count] = list[count - 1];
    list[count] = column;
}

static void list_poles(const tridiagonal *t, merge *m) {
    merge_half *upper = &m->halves[0], *lower = &m->halves[1];
    for (ptrdiff_t p = 0; p < m->count; p++) {
        const int32_t column = m->columns[p];
        m->poles[p] = t->values[column];
        m->z[p] = t->coupling[column];
        m->weights[p] = m->z[p] * m->z[p];
        m->top[p] = t->top[column];
        m->bottom[p] = t->bottom[column];
        upper->poles[upper->count] = (int32_t)p;
        lower->poles[lower->count] = (int32_t)p;
        upper->count += t->halves[column] != LOWER_HALF;
        lower->count += t->halves[column] != UPPER_HALF;
    }
    if (t->vectors) {
        upper->factors = t->room.halves[0].factors + m->first * 2 * blocks_of(t->n);
        lower->factors = upper->factors + blocks_of(m->count) * upper->count;
    }
    for (ptrdiff_t p = m->count; p % LANES != 0; p++) { /* Spare lanes repeat the last. */
        m->poles[p] = m->poles[p - 1];
        m->z[p] = m->z[p - 1];
        m->weights[p] = m->weights[p - 1];
    }
}

static void deflate(const tridiagonal *t, merge *m, real link, real tolerance) {
    int32_t *sorted = t->sorted + m->first;
    const real z_length = sqrt(2 * fabs(link));
    ptrdiff_t kept = 0, deflated = 0;
    find_coupling(t, m, link);
    join_sorted(sorted, t->values, t->order + m->first, m->middle - m->first, t->order + m->middle,
                m->end - m->middle);
    for (ptrdiff_t i = 0; i < m->end - m->first; i++) {
        const int32_t column = sorted[i];
        if (fabs(t->coupling[column]) * z_length <= tolerance) {
            insert_sorted(m->deflated, deflated++, t->values, column);
            continue;
        }
        if (kept > 0 && rotate_if_close(t, m, m->columns[kept - 1], column, tolerance)) {
            kept--;
            insert_sorted(m->deflated, deflated++, t->values, m->columns[kept]);
        }
        m->columns[kept++] = column;
    }
    m->count = kept;
    list_poles(t, m);
}

#endif
