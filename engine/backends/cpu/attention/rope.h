/* Part of variant.c: rope. A task makes a table for some positions, and turns all heads with it. A
 * row of the table has a pair's cosine where x has its first element, and its sine at the second.
 */

/* The sine of a phase that counts 2^-32 turns. It is exact at every quarter turn. */
TL_INLINE vec sine_of_phase(vu32 phase) {
    const vu32 flip = (phase + 0x40000000u) & 0x80000000u;
    const vec t = __builtin_convertvector((vbits)(phase ^ flip), vec) * 0x1p-30f, z = t * t;
    vec p = vec_fma(vec_splat(-0.000151301065f), z, vec_splat(0.00452213176f));
    p = vec_fma(p, z, vec_splat(-0.0751673579f));
    p = vec_fma(p, z, vec_splat(0.570796311f));
    return (vec)((vu32)vec_fma(vec_fnma(t, z, t), p, t) ^ flip);
}

/* Writes whole vectors, so the rows must be filled in order. */
TL_INLINE void fill_row(const rope_job *j, u64 position, ptrdiff_t count, float *row) {
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        const vwords64 even = (vwords64)vbits_load(j->even_steps + i / 2) * position;
        const vwords64 odd = (vwords64)vbits_load(j->odd_steps + i / 2) * position;
        const vu32 phase = (vu32)(even >> 32 | (odd & 0xFFFFFFFF00000000u));
        vec_store(row + i, sine_of_phase(phase + (vu32)vbits_load(j->quarters + i)));
    }
}

TL_INLINE void turn_halves(tl_dtype stored, const float *table, const void *x, void *out,
                           ptrdiff_t at, ptrdiff_t partner, ptrdiff_t lanes) {
    const vec re = vec_load_stored(stored, x, at, lanes), cosine = vec_load(table + at);
    const vec im = vec_load_stored(stored, x, at + partner, lanes);
    const vec sine = vec_load(table + at + partner);
    vec_store_stored(stored, out, at, vec_fnma(im, sine, re * cosine), lanes);
    vec_store_stored(stored, out, at + partner, vec_fma(re, sine, im * cosine), lanes);
}

TL_INLINE void turn_neighbours(tl_dtype stored, const float *table, const void *x, void *out,
                               ptrdiff_t at, ptrdiff_t lanes) {
    const vwords64 both = (vwords64)vec_load_stored(stored, x, at, lanes);
    const vwords64 turn = (vwords64)vec_load(table + at);
    const vec cosines = (vec)(turn << 32 | (turn & 0xFFFFFFFFu));
    const vec sines = (vec)((turn >> 32 | (turn & 0xFFFFFFFF00000000u)) ^ 0x80000000u);
    const vec swapped = (vec)(both << 32 | both >> 32);
    vec_store_stored(stored, out, at, vec_fma(swapped, sines, (vec)both * cosines), lanes);
}

/* Turns `count` contiguous elements. `out` may be `x`. */
TL_INLINE void turn_run(tl_dtype stored, bool in_halves, const float *table, const void *x,
                        void *out, ptrdiff_t count, int ahead) {
    const ptrdiff_t end = in_halves ? count / 2 : count;
    ptrdiff_t i = 0;
    for (; i + LANES <= end; i += LANES) {
        prefetch_stored(stored, x, i, ahead);
        prefetch_stored(stored, out, i, ahead);
        if (in_halves)
            turn_halves(stored, table, x, out, i, end, LANES);
        else
            turn_neighbours(stored, table, x, out, i, LANES);
    }
    if (i < end && in_halves) turn_halves(stored, table, x, out, i, end, end - i);
    if (i < end && !in_halves) turn_neighbours(stored, table, x, out, i, end - i);
}

TL_INLINE ptrdiff_t bytes_to_row(const tl_attention_operand *o, int64_t batch, int64_t head,
                                 int64_t index) {
    return (o->first + batch * o->strides[0] + head * o->strides[1] + index * o->strides[2]) *
           (o->stored == TL_F32 ? 4 : 2);
}

/* One head's `count` rows, whose elements are contiguous. */
TL_INLINE void turn_rows(tl_dtype stored, const tl_rope_problem *p, const float *table, const u8 *x,
                         u8 *out, int64_t count, int ahead) {
    const ptrdiff_t width = stored == TL_F32 ? 4 : 2, dim = p->dim, turned = 2 * p->pairs;
    const ptrdiff_t x_pitch = p->x.strides[2] * width, out_pitch = p->out.strides[2] * width;
    const bool in_halves = p->pair_step == 1;
    if (!in_halves && turned == dim && x_pitch == dim * width && out_pitch == x_pitch) {
        turn_run(stored, false, table, x, out, count * dim, ahead);
        return;
    }
    for (int64_t n = 0; n < count; n++) {
        const u8 *from = x + n * x_pitch;
        u8 *to = out + n * out_pitch;
        if (in_halves)
            turn_run(stored, true, table + n * turned, from, to, turned, ahead);
        else
            turn_run(stored, false, table + n * turned, from, to, turned, ahead);
        if (dim > turned && to != from)
            memcpy(to + turned * width, from + turned * width, (size_t)((dim - turned) * width));
    }
}

static void turn_head(const rope_job *j, const float *table, float *line, const u8 *x, u8 *out,
                      int64_t count) {
    const tl_rope_problem *p = &j->problem;
    const tl_dtype dtype = (tl_dtype)p->x.stored;
    if (p->x.strides[3] != 1 || p->out.strides[3] != 1) {
        const ptrdiff_t width = dtype == TL_F32 ? 4 : 2;
        for (int64_t n = 0; n < count; n++) {
            j->loops->load(dtype, line, x + n * p->x.strides[2] * width, p->x.strides[3], p->dim);
            turn_run(TL_F32, p->pair_step == 1, table + n * 2 * p->pairs, line, line, 2 * p->pairs,
                     0);
            j->loops->store(dtype, out + n * p->out.strides[2] * width, line, p->out.strides[3],
                            p->dim);
        }
    } else if (dtype == TL_BF16) {
        turn_rows(TL_BF16, p, table, x, out, count, j->bytes_ahead);
    } else if (dtype == TL_F16) {
        turn_rows(TL_F16, p, table, x, out, count, j->bytes_ahead);
    } else {
        turn_rows(TL_F32, p, table, x, out, count, j->bytes_ahead);
    }
}

static void turn(const rope_job *given, float *space, int64_t task) {
    const rope_job job = *given, *j = &job; /* No store can alter the copy. */
    const tl_rope_problem *p = &j->problem;
    const int64_t runs = (p->seq + j->run - 1) / j->run, turned = 2 * p->pairs;
    const int64_t batch = task / runs * j->sequences, first = task % runs * j->run;
    const int64_t count = tl_lesser(j->run, p->seq - first);
    float *table = space, *line = space + rope_table_floats(j);
    for (int64_t n = first; n < first + count; n++) {
        const int64_t position =
            j->positions ? tl_attention_integer(&p->positions, j->positions, batch, n) : n;
        fill_row(j, (u64)position + (u64)p->offset, turned, table + (n - first) * turned);
    }
    for (int64_t b = batch; b < batch + j->sequences; b++)
        for (int64_t head = 0; head < p->heads; head++)
            turn_head(given, table, line, j->x + bytes_to_row(&p->x, b, head, first),
                      j->out + bytes_to_row(&p->out, b, head, first), count);
}
