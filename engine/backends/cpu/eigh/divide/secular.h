/* The roots of the secular equation, 1 + sum of weight / (pole - x) = 0, with one in each lane.
 *
 * Root j lies between poles j and j + 1. It is found as an offset from the nearer of them, so that
 * its distance from every pole is accurate. Each step fits a model with only those two poles to the
 * sums on either side and their slopes (Li's "middle way"), and solves that. A step that leaves the
 * bracket bisects instead, and so do all steps after many, so the search always ends. */
#ifndef TL_CPU_EIGH_DIVIDE_SECULAR_H
#define TL_CPU_EIGH_DIVIDE_SECULAR_H

#include "workspace.h"
#include <tgmath.h>

typedef struct pole_sum {
    vec value, slope;
} pole_sum;

/* The sums over the poles on either side of each lane's point. */
typedef struct secular_sums {
    pole_sum left, right;
} secular_sums;

TL_INLINE vec distance_to(real pole, vec origin, vec offset) { return (pole - origin) - offset; }

TL_INLINE void add_pole(pole_sum *sum, vec weight, vec inverse) {
    const vec term = weight * inverse;
    sum->value += term;
    sum->slope += term * inverse; /* The next term would wait longer for a multiply-add. */
}

/* For the roots from `first`. Far poles come first, since their terms are usually the smallest. */
TL_INLINE secular_sums sum_poles(const merge *m, ptrdiff_t first, vec origin, vec offset) {
    const real *poles = m->poles, *weights = m->weights;
    const ptrdiff_t end = smaller(first + LANES, m->count);
    secular_sums sums = {0};
    for (ptrdiff_t p = 0; p <= first; p++)
        add_pole(&sums.left, vec_splat(weights[p]), 1 / distance_to(poles[p], origin, offset));
    for (ptrdiff_t p = m->count - 1; p >= end; p--)
        add_pole(&sums.right, vec_splat(weights[p]), 1 / distance_to(poles[p], origin, offset));
    for (ptrdiff_t p = first + 1; p < end; p++) {
        const vec inverse = 1 / distance_to(poles[p], origin, offset);
        const vbits is_left = vec_less(inverse, vec_zero());
        add_pole(&sums.left, vec_splat(weights[p]), vec_keep(is_left, inverse));
        add_pole(&sums.right, vec_splat(weights[p]), vec_keep(~is_left, inverse));
    }
    return sums;
}

/* The y in (0, 1] at which constant - near / y + far / (1 - y) is zero. */
TL_INLINE vec model_root(vec constant, vec near, vec far) {
    const vec sum = constant + far + near, difference = constant + far - near;
    const vec root = vec_sqrt(vec_fma(difference, difference, 4 * near * far));
    const vbits positive = vec_less(vec_zero(), sum);
    return vec_select(positive, 2 * near, sum - root) /
           vec_select(positive, sum + root, 2 * constant);
}

/* A point is origin + y * span, and y = 1 is the other pole. */
typedef struct root_search {
    vec origin, span;
    vbits from_left;
    vec y, low, high;
} root_search;

/* The middle of an interval tells which pole is nearer. The first guess takes all other poles for
 * a constant. Beyond the last pole, the interval ends at a pole of no weight. */
TL_INLINE root_search begin_search(const merge *m, ptrdiff_t first) {
    const vec left = vec_load(m->poles + first), left_weight = vec_load(m->weights + first);
    const vbits is_last = vec_at_most(vec_splat(m->poles[m->count - 1]), left);
    vec right, right_weight;
    for (int lane = 0; lane < LANES; lane++) {
        const ptrdiff_t next = smaller(first + lane + 1, m->count - 1);
        right[lane] = m->poles[next];
        right_weight[lane] = m->weights[next];
    }
    right_weight = vec_keep(~is_last, right_weight);
    real total = 0; /* The last root is at most this far from its pole. */
    if (vbits_any(is_last))
        for (ptrdiff_t p = 0; p < m->count; p++) total += m->weights[p];
    const vec width = vec_select(is_last, vec_splat(4 * total), right - left),
              half = vec_splat(0.5);
    const secular_sums sums = sum_poles(m, first, left, width * half);
    const vec value = 1 + sums.left.value + sums.right.value;
    const vbits from_left = is_last | vec_less(vec_zero(), value);
    const vec span = vec_select(from_left, width, -width);
    const vec near = vec_select(from_left, left_weight, right_weight);
    const vec far = vec_select(from_left, right_weight, left_weight);
    const vec guess = model_root(value * span + 2 * (near - far), near, far);
    return (root_search){.origin = vec_select(from_left, left, right),
                         .span = span,
                         .from_left = from_left,
                         .y = vec_select(vec_less(guess, half), guess, half),
                         .low = vec_zero(),
                         .high = vec_splat((real)0.5625)}; /* Rounding may misjudge the middle. */
}

/* Roots crowd towards their poles, so this halves the bracket's ratio and not its width. */
TL_INLINE vec bisected(const root_search *s) {
    return vec_select(vec_less(vec_zero(), s->low), vec_sqrt(s->low) * vec_sqrt(s->high),
                      s->high * (real)0.0625);
}

/* Moves the lanes that are `searching`, and returns those that still are. The model's error is at
 * most the sums times the square of the relative step, so a step below the root of epsilon is the
 * last. */
TL_INLINE vbits improve_roots(const merge *m, ptrdiff_t first, root_search *s, vbits searching,
                              bool may_model) {
    const vec y = s->y, offset = y * s->span, beyond = s->span - offset;
    const secular_sums sums = sum_poles(m, first, s->origin, offset);
    const vec value = 1 + sums.left.value + sums.right.value;
    const vec rounding = (1 - sums.left.value + sums.right.value) * REAL_EPSILON;
    const vec near = offset * vec_select(s->from_left, sums.left.slope, sums.right.slope);
    const vec far = beyond * vec_select(s->from_left, sums.right.slope, sums.left.slope);
    const vec next = model_root((value + near - far) * s->span, near * offset, far * beyond);

    const vbits is_short = vec_less(value * s->span, vec_zero());
    s->low = vec_select(is_short, y, s->low);
    s->high = vec_select(is_short, s->high, y);
    const vbits is_last_step = vec_at_most(vec_abs(next - y), y * (sqrt(REAL_EPSILON) / 2));
    const vbits stays = vec_at_most(vec_abs(value), rounding) |
                        vec_at_most(s->high - s->low, s->high * (4 * REAL_EPSILON));
    const vbits inside = vec_less(s->low, next) & vec_less(next, s->high);
    const vbits follows_model = is_last_step | (may_model ? inside : (vbits){0});
    const vbits goes_on = searching & ~stays & ~is_last_step;
    s->y = vec_select(searching & follows_model & (is_last_step | ~stays), next, y);
    if (vbits_any(goes_on & ~follows_model))
        s->y = vec_select(goes_on & ~follows_model, bisected(s), s->y);
    return goes_on;
}

static void find_roots(const merge *m, ptrdiff_t first) {
    enum { MODEL_STEPS = 40, MOST_STEPS = 200 };
    root_search s = begin_search(m, first);
    vbits searching = ~(vbits){0};
    for (int step = 0; step < MOST_STEPS && vbits_any(searching); step++)
        searching = improve_roots(m, first, &s, searching, step < MODEL_STEPS);
    vec_store(m->origins + first, s.origin);
    vec_store(m->offsets + first, s.y * s.span);
}

/* Replaces a block of z by the z whose roots are exactly those that were found. Vectors made from
 * that are orthogonal however close the roots are (Gu and Eisenstat). */
static void refit_z(const merge *m, ptrdiff_t first) {
    const vec poles = vec_load(m->poles + first);
    vec product = vec_splat(1);
    for (ptrdiff_t j = 0; j < m->count; j++) {
        const vec gap = m->poles[j] - poles, to_root = (m->origins[j] - poles) + m->offsets[j];
        product *= to_root / vec_select(vec_equal(gap, vec_zero()), vec_splat(1), gap);
    }
    vec_store(m->z + first, vec_times_sign(vec_sqrt(product), vec_load(m->z + first)));
}

#endif
