/* Part of variant.c: rope. A task makes the sines of ROPE_POSITIONS positions for all heads. */

/* out[e] = x[e] * cosines[e] + x[e's partner] * sines[e]. `angles` is scratch. */
static void fill_tables(const rope_job *j, u64 position, float *angles, float *cosines,
                        float *sines) {
    const ptrdiff_t pairs = j->problem.pairs, step = j->problem.pair_step;
    const ptrdiff_t partner = j->problem.partner;
    float *across = angles + rope_pitch(&j->problem);
    for (ptrdiff_t i = 0; i < pairs; i++) angles[i] = tl_rope_angle(position, j->steps[i]);
    for (ptrdiff_t i = pairs; i % LANES; i++) angles[i] = 0;
    for (ptrdiff_t i = 0; i < pairs; i += LANES) {
        const vec angle = vec_load(angles + i);
        vec_store(across + i, vf32_apply(TL_DO_SIN, angle, angle));
        vec_store(angles + i, vf32_apply(TL_DO_COS, angle, angle));
    }
    for (ptrdiff_t i = 0; i < pairs; i++) {
        cosines[i * step] = cosines[i * step + partner] = angles[i];
        sines[i * step] = -across[i];
        sines[i * step + partner] = across[i];
    }
}

/* The tables of the nth position from those of the first, by the sum of their angles. */
static void advance_tables(const rope_job *j, ptrdiff_t n, float *cosines, float *sines) {
    const ptrdiff_t pitch = rope_pitch(&j->problem), count = 2 * j->problem.pairs;
    const float *by = j->advances + n * pitch;
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        const vec cosine = vec_load(cosines + i), sine = vec_load(sines + i);
        const vec along = vec_load(by + i), across = vec_load(by + ROPE_POSITIONS * pitch + i);
        vec_store(cosines + n * pitch + i, vec_fnma(sine, across, cosine * along));
        vec_store(sines + n * pitch + i, vec_fma(cosine, across, sine * along));
    }
}

TL_INLINE void turn_halves(const float *cosines, const float *sines, const float *x, float *out,
                           ptrdiff_t partner, ptrdiff_t count) {
    const vec re = vec_load_some(x, count), im = vec_load_some(x + partner, count);
    const vec cosine = vec_load_some(cosines, count), minus_sine = vec_load_some(sines, count);
    vec_store_some(out, vec_fma(im, minus_sine, re * cosine), count);
    vec_store_some(out + partner, vec_fnma(re, minus_sine, im * cosine), count);
}

/* `out` may be `x`. */
TL_INLINE void turn_row(const tl_rope_problem *p, const float *cosines, const float *sines,
                        const float *x, float *out) {
    const ptrdiff_t pairs = p->pairs, partner = p->partner;
    ptrdiff_t i = 0;
    for (; p->pair_step == 1 && i + LANES <= pairs; i += LANES)
        turn_halves(cosines + i, sines + i, x + i, out + i, partner, LANES);
    if (TL_SIMD_MASKS && p->pair_step == 1 && i < pairs) {
        turn_halves(cosines + i, sines + i, x + i, out + i, partner, pairs - i);
        i = pairs;
    }
    for (; p->pair_step == 2 && i + LANES / 2 <= pairs; i += LANES / 2) {
        const vec both = vec_load(x + 2 * i);
        const vec swapped = (vec)((vwords64)both << 32 | (vwords64)both >> 32);
        vec_store(out + 2 * i,
                  vec_fma(swapped, vec_load(sines + 2 * i), both * vec_load(cosines + 2 * i)));
    }
    for (; i < pairs; i++) {
        const ptrdiff_t at = i * p->pair_step;
        const float re = x[at], im = x[at + partner];
        out[at] = re * cosines[at] + im * sines[at];
        out[at + partner] = im * cosines[at] - re * sines[at];
    }
    if (out != x && p->dim > 2 * pairs)
        memcpy(out + 2 * pairs, x + 2 * pairs, (size_t)(p->dim - 2 * pairs) * sizeof *x);
}

TL_INLINE ptrdiff_t bytes_to_row(const tl_attention_operand *o, int64_t batch, int64_t head,
                                 int64_t index) {
    return (o->first + batch * o->strides[0] + head * o->strides[1] + index * o->strides[2]) *
           (o->stored == TL_F32 ? 4 : 2);
}

static void turn(const rope_job *j, float *space, int64_t task) {
    const tl_rope_problem problem = j->problem, *p = &problem; /* No store can alter the copy. */
    const int64_t runs = (p->seq + ROPE_POSITIONS - 1) / ROPE_POSITIONS, pitch = rope_pitch(p);
    const int64_t batch = task / runs, first = task % runs * ROPE_POSITIONS;
    const int64_t count = tl_lesser(ROPE_POSITIONS, p->seq - first);
    float *line = space, *cosines = space + 2 * pitch, *sines = cosines + ROPE_POSITIONS * pitch;
    for (int64_t n = 0; n < count; n++) {
        const int64_t position =
            j->positions ? tl_attention_integer(&p->positions, j->positions, batch, first + n)
                         : first;
        if (n && !j->positions)
            advance_tables(j, n, cosines, sines);
        else
            fill_tables(j, (u64)position + (u64)p->offset, line, cosines + n * pitch,
                        sines + n * pitch);
    }
    const tl_dtype dtype = (tl_dtype)p->x.stored;
    const bool is_direct = dtype == TL_F32 && p->x.strides[3] == 1 && p->out.strides[3] == 1;
    for (int64_t head = 0; head < p->heads; head++) {
        for (int64_t n = 0; n < count; n++) {
            const void *x = j->x + bytes_to_row(&p->x, batch, head, first + n);
            void *out = j->out + bytes_to_row(&p->out, batch, head, first + n);
            if (!is_direct) j->loops->load(dtype, line, x, p->x.strides[3], p->dim);
            turn_row(p, cosines + n * pitch, sines + n * pitch, is_direct ? x : line,
                     is_direct ? out : line);
            if (!is_direct) j->loops->store(dtype, out, line, p->out.strides[3], p->dim);
        }
    }
}
