/* Part of variant.c: from a block's scores to its weights, for the LANES queries from `row` on and
 * the block's keys from `first` up to `end`. */

/* exp(x) for x <= 0, within three units in the last place and the rounding of x. What lies below
 * 1e-30 is zero, since subnormal products are slow on some processors. */
TL_INLINE vec weight_of(vec x) {
    const vec log2_e = vec_splat(1.44269504f), rounder = vec_splat(0x1.8p23f + 127);
    const vec shifted = vec_fma(x, log2_e, rounder), rest = vec_fma(x, log2_e, rounder - shifted);
    vec p = vec_fma(vec_splat(1.32647272e-3f), rest, vec_splat(9.67151299e-3f));
    p = vec_fma(p, rest, vec_splat(5.55073358e-2f));
    p = vec_fma(p, rest, vec_splat(2.40222424e-1f));
    p = vec_fma(p, rest, vec_splat(6.93147004e-1f));
    p = vec_fma(p, rest, vec_splat(1));
    return vec_keep(~vec_less(x, vec_splat(-69)), p * (vec)((vu32)shifted << 23));
}

static void cap_scores(const attention_tile *t, ptrdiff_t row, ptrdiff_t first, ptrdiff_t end) {
    const float cap = t->job->bound.problem.softcap, inverse = 1 / cap;
    for (ptrdiff_t key = first; key < end; key++) {
        float *at = &t->space->scores[key][row];
        vec_store(at, vf32_tanh(vec_load(at) * inverse) * cap);
    }
}

TL_INLINE vbits distances(const attention_tile *t, ptrdiff_t row, ptrdiff_t key) {
    return vbits_load(t->space->positions + row) - (int32_t)(t->first_key + key);
}

static void add_alibi(const attention_tile *t, ptrdiff_t row, ptrdiff_t first, ptrdiff_t end) {
    const vec slope = vec_load(t->space->slopes + row);
    for (ptrdiff_t key = first; key < end; key++) {
        float *at = &t->space->scores[key][row];
        const vec distance = vec_abs(__builtin_convertvector(distances(t, row, key), vec));
        vec_store(at, vec_fnma(distance, slope, vec_load(at)));
    }
}

TL_INLINE void hide(float *scores, vbits hidden) {
    vec_store(scores, vec_select(hidden, vec_splat(-INFINITY), vec_load(scores)));
}

/* Only the keys at the window's two edges need a test. */
static void hide_outside_window(const attention_tile *t, ptrdiff_t row, ptrdiff_t first,
                                ptrdiff_t end) {
    const int64_t window = t->job->bound.problem.window;
    const int32_t *positions = t->space->positions + row;
    const int64_t too_early = tl_lesser(end, positions[LANES - 1] - window + 1 - t->first_key);
    for (ptrdiff_t key = first; key < too_early; key++)
        hide(&t->space->scores[key][row], distances(t, row, key) >= (int32_t)window);
    for (ptrdiff_t key = tl_greater(first, positions[0] + 1 - t->first_key); key < end; key++)
        hide(&t->space->scores[key][row], distances(t, row, key) < 0);
}

static void hide_masked(attention_space *s, ptrdiff_t row, ptrdiff_t first, ptrdiff_t end) {
    for (ptrdiff_t key = first; key < end; key++)
        hide(&s->scores[key][row], vec_equal(vec_load(&s->kept[key][row]), vec_zero()));
}

/* The weights are relative to the highest score so far; `shrink` brings earlier sums in line. */
static void weigh(attention_space *s, ptrdiff_t row, ptrdiff_t first, ptrdiff_t end) {
    const vec before = vec_load(s->highest + row);
    vec even = before, odd = vec_load(&s->scores[end - 1][row]);
    for (ptrdiff_t key = first; key + 1 < end; key += 2) {
        even = vec_max(even, vec_load(&s->scores[key][row]));
        odd = vec_max(odd, vec_load(&s->scores[key + 1][row]));
    }
    const vec highest = vec_max(even, odd);
    vec total = vec_zero();
#pragma GCC unroll 2
    for (ptrdiff_t key = first; key < end; key++) {
        const vec weight = weight_of(vec_load(&s->scores[key][row]) - highest);
        vec_store(&s->scores[key][row], weight);
        total += weight;
    }
    const vec shrink = weight_of(before - highest);
    vec_store(s->highest + row, highest);
    vec_store(s->shrink + row, shrink);
    vec_store(s->total + row, vec_fma(vec_load(s->total + row), shrink, total));
}
