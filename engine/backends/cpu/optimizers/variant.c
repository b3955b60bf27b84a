#include "variant.h"

#include "elements.h"
#include "number.h"

extern const optimizer_loops TL_VARIANT;

enum { TILE = 256 };

/* Pairs from one to the next that is visited. The odd length puts the parts of a tensor that take
 * turns in different sets of the caches. */
TL_INLINE int64_t pairs_to_next(optimizer_walk walk, int64_t count, int slots) {
    const int parts = (walk.streams + slots - 1) / slots;
    return parts <= 1 ? 1 : (count / PAIR + parts - 1) / parts | 17;
}

/* Takes `count` elements, a whole number of pairs, through `stages` and those of `optional` that
 * `asked` has. All but `asked` are constants, so that each use is a loop of its own. */
TL_INLINE void stream(tl_dtype dtype, int stages, int optional, int asked, int in_memory,
                      const tl_step_factors *given, char *const *slots, int64_t count,
                      optimizer_walk walk) {
    const int reads = TL_STAGES_READ(stages | optional) & in_memory;
    const int writes = TL_STAGES_WRITE(stages | optional) & in_memory;
    const tl_step_factors f = *given;
    char *at[TL_SLOTS];
    TL_UNROLL
    for (int slot = 0; slot < TL_SLOTS; slot++)
        at[slot] = (reads | writes) >> slot & 1 ? slots[slot] : NULL;
    const int64_t end = count * width_of(dtype), pair_bytes = PAIR * width_of(dtype);
    const int64_t jump = pairs_to_next(walk, count, __builtin_popcount(reads)) * pair_bytes;
    for (int64_t left = count / PAIR, start = 0, i = 0; left > 0; left--) {
        vec x[2][TL_SLOTS];
        TL_UNROLL
        for (int slot = 0; slot < TL_SLOTS; slot++) {
            const bool is_read = reads >> slot & 1;
            for (int line = 0; is_read && line < pair_bytes; line += 64)
                __builtin_prefetch(
                    (void *)((uintptr_t)at[slot] + i + line + walk.prefetched_bytes));
            x[0][slot] = is_read ? load_half(dtype, at[slot] + i, 0) : vec_zero();
            x[1][slot] = is_read ? load_half(dtype, at[slot] + i, 1) : vec_zero();
        }
        tl_run_stages(stages | (optional & asked), &f, x[0]);
        tl_run_stages(stages | (optional & asked), &f, x[1]);
        TL_UNROLL
        for (int slot = 0; slot < TL_SLOTS; slot++)
            if (writes >> slot & 1) store_pair(dtype, at[slot] + i, x[0][slot], x[1][slot]);
        i += jump;
        if (i >= end) i = start += pair_bytes;
    }
}

TL_INLINE void fused_as(tl_dtype dtype, int asked, const tl_step_factors *f, char *const *at,
                        int64_t count, optimizer_walk walk) {
    enum {
        DIVISOR = TL_STAGE_SQUARES | TL_STAGE_FLOOR,
        ADAM = TL_STAGE_SHRINK | TL_STAGE_MEAN | DIVISOR | TL_STAGE_ADDCDIV_MEAN
    };
#define STREAM(stages)                                                                             \
    stream(dtype, TL_STAGE_UNSCALE | (stages), TL_STAGE_PENALTY, asked, TL_STORED_SET, f, at,      \
           count, walk)
    if (asked & TL_STAGE_PEAK)
        STREAM(ADAM | TL_STAGE_PEAK | TL_STAGE_ROOT_OF_PEAK);
    else if (asked & TL_STAGE_ADDCDIV_MEAN)
        STREAM(ADAM | TL_STAGE_ROOT);
    else if (asked & TL_STAGE_ADDCDIV_SLOPE)
        STREAM(DIVISOR | TL_STAGE_ROOT | TL_STAGE_ADDCDIV_SLOPE);
    else if (asked & TL_STAGE_LOOK_AHEAD)
        STREAM(TL_STAGE_MEAN | TL_STAGE_LOOK_AHEAD | TL_STAGE_ADD_SLOPE);
    else if (asked & TL_STAGE_MEAN)
        STREAM(TL_STAGE_MEAN | TL_STAGE_ADD_MEAN);
    else
        STREAM(TL_STAGE_ADD_SLOPE);
#undef STREAM
}

static void fused(tl_dtype dtype, int stages, const tl_step_factors *f, char *const *at,
                  int64_t count, optimizer_walk walk) {
    if (TL_REAL_BITS == 32 && dtype == TL_BF16)
        fused_as(TL_BF16, stages, f, at, count, walk);
    else if (TL_REAL_BITS == 32 && dtype == TL_F16)
        fused_as(TL_F16, stages, f, at, count, walk);
    else
        fused_as(REAL_DTYPE, stages, f, at, count, walk);
}

static void unfused(int stages, const tl_step_factors *f, char *const *at, int64_t count,
                    optimizer_walk walk) {
    TL_UNROLL
    for (int k = 0; k < TL_STAGES; k++)
        if (stages >> k & 1) stream(REAL_DTYPE, 1 << k, 0, 0, ~0, f, at, count, walk);
}

/* Any NaN becomes the plain one, on which round_to_bf16 relies. */
static real plain(double x) { return isnan(x) ? NAN : (real)x; }

static tl_step_factors factors_for(optimizer_job *job, const optimizer_piece *piece) {
    _Static_assert(sizeof(tl_step_factors) <= sizeof job->factors, "the factors must fit");
    const float done = piece->step ? *piece->step : 1;
    tl_step_factors f;
    if (job->factors_owner == &TL_VARIANT && job->factors_done == done) {
        memcpy(&f, job->factors, sizeof f);
        return f;
    }
    real hyper[TL_HYPERS];
    for (int i = 0; i < TL_HYPERS; i++) hyper[i] = (real)job->hyper[i];
    f = tl_factors_of_step(job->stages, hyper, plain(job->lr), plain(job->grad_scale),
                           (float)plain(done));
    memcpy(job->factors, &f, sizeof f);
    job->factors_owner = &TL_VARIANT;
    job->factors_done = done;
    return f;
}

/* Steps copies of the elements as `real`, in `room`, which holds `capacity` for each slot. */
static void step_copies(const optimizer_job *job, const tl_step_factors *f,
                        const optimizer_piece *piece, int64_t first, int64_t end, real *room,
                        int64_t capacity) {
    const int reads = TL_STAGES_READ(job->stages), writes = TL_STAGES_WRITE(job->stages);
    char *at[TL_SLOTS];
    for (int slot = 0; slot < TL_SLOTS; slot++) at[slot] = (char *)(room + slot * capacity);
    for (; first < end; first += capacity) {
        const int64_t count = end - first < capacity ? end - first : capacity;
        for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
            if (reads >> slot & 1) gather(piece, slot, first, count, (real *)at[slot]);
        if (job->scratch)
            unfused(job->stages, f, at, whole_pairs(count), pace_walks[0]);
        else
            fused(REAL_DTYPE, job->stages, f, at, whole_pairs(count), pace_walks[0]);
        for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
            if (writes >> slot & 1) scatter(piece, slot, first, count, (real *)at[slot]);
    }
}

static void step(optimizer_job *job, const optimizer_piece *piece, int64_t first, int64_t end) {
    const tl_step_factors f = factors_for(job, piece);
    real *scratch = (real *)job->scratch;
    /* An unfused step of a narrow dtype works on wide copies, and so still rounds only once. */
    const bool in_place = piece->rank == 0 && (!scratch || piece->dtype == REAL_DTYPE);
    const int64_t count = in_place ? (end - first) / PAIR * PAIR : 0;
    char *at[TL_SLOTS] = {0};
    for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
        if (piece->at[slot]) at[slot] = piece->at[slot] + first * width_of(piece->dtype);
    if (scratch) {
        for (int slot = TL_STORED_SLOTS; slot < TL_SLOTS; slot++)
            at[slot] = (char *)(scratch + slot * job->scratch_count);
        unfused(job->stages, &f, at, count, job->walk);
        step_copies(job, &f, piece, first + count, end, scratch, job->scratch_count);
        return;
    }
    fused(piece->dtype, job->stages, &f, at, count, job->walk);
    _Alignas(64) real tiles[TL_SLOTS * TILE];
    if (first + count < end) step_copies(job, &f, piece, first + count, end, tiles, TILE);
}

/* The same elements of a bf16 matrix. */
static void to_matrix(uint16_t *matrix, real *values, int64_t count) {
    for (int64_t i = move_vectors(false, TL_BF16, (char *)matrix, values, count); i < count; i++)
        move_one(false, TL_BF16, (char *)(matrix + i), values + i);
}

static void from_matrix(real *values, const uint16_t *matrix, int64_t count) {
    for (int64_t i = move_vectors(true, TL_BF16, (char *)matrix, values, count); i < count; i++)
        values[i] = tl_f32_of_bf16(matrix[i]);
    memset(values + count, 0, (size_t)(whole_pairs(count) - count) * sizeof *values);
}

static double muon_begin(optimizer_job *job, const optimizer_piece *piece, int64_t first,
                         int64_t end, bool nesterov, uint16_t *matrix) {
    const tl_step_factors f = factors_for(job, piece);
    _Alignas(64) real values[TILE], means[TILE];
    double total = 0;
    for (; first < end; first += TILE) {
        const int64_t count = end - first < TILE ? end - first : TILE;
        gather(piece, TL_SLOT_GRAD, first, count, values);
        gather(piece, TL_SLOT_MEAN, first, count, means);
        for (int64_t i = 0; i < count; i += LANES) {
            vec mean = vec_load(means + i);
            vec_store(values + i, tl_muon_direction(&f, nesterov, vec_load(values + i), &mean));
            vec_store(means + i, mean);
        }
        scatter(piece, TL_SLOT_MEAN, first, count, means);
        to_matrix(matrix + first, values, count);
        from_matrix(values, matrix + first, count);
        vec squares = vec_zero();
        for (int64_t i = 0; i < count; i += LANES)
            squares = vec_fma(vec_load(values + i), vec_load(values + i), squares);
        total += vec_sum(squares);
    }
    return total;
}

static void muon_normalise(uint16_t *matrix, int64_t total, double norm, double eps) {
    const real divisor = tl_muon_norm((float)norm, (float)eps);
    _Alignas(64) real values[TILE];
    for (int64_t first = 0; first < total; first += TILE) {
        const int64_t count = total - first < TILE ? total - first : TILE;
        from_matrix(values, matrix + first, count);
        for (int64_t i = 0; i < count; i += LANES)
            vec_store(values + i, vec_load(values + i) / divisor);
        to_matrix(matrix + first, values, count);
    }
}

static void muon_finish(optimizer_job *job, const optimizer_piece *piece, int64_t first,
                        int64_t end, double stretch, const uint16_t *matrix) {
    const tl_step_factors f = factors_for(job, piece);
    _Alignas(64) real params[TILE], values[TILE];
    for (; first < end; first += TILE) {
        const int64_t count = end - first < TILE ? end - first : TILE;
        gather(piece, TL_SLOT_PARAM, first, count, params);
        from_matrix(values, matrix + first, count);
        for (int64_t i = 0; i < count; i += LANES)
            vec_store(params + i,
                      tl_muon_move(&f, (real)stretch, vec_load(params + i), vec_load(values + i)));
        scatter(piece, TL_SLOT_PARAM, first, count, params);
    }
}

const optimizer_loops TL_VARIANT = {step, muon_begin, muon_normalise, muon_finish};
