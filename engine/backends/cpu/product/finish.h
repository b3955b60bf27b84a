/* From sums to results: alpha, the addend, the epilogue, and the one rounding. */
#ifndef TL_CPU_PRODUCT_FINISH_H
#define TL_CPU_PRODUCT_FINISH_H

#include "lines.h"
#include "then.h"

enum { FINISH_RUN = 256, FINISH_TURNED_ROWS = 96 };

TL_INLINE void encode(int encoding, char *to, vec x) {
#if TL_REAL_BITS == 32
    if (encoding == ENCODING_BF16) vf32_store_bf16(to, x);
    if (encoding == ENCODING_F16) vf32_store_f16(to, x);
#endif
    if (encoding == ENCODING_REAL) vbits_store(to, (vbits)x);
}

/* Elements of a matrix that lie along a row or along a column. */
typedef struct matrix_run {
    char *first; /* NULL if there is no such matrix. */
    ptrdiff_t step;
} matrix_run;

/* Where a run begins in the result, and in the matrices of its shape. */
typedef struct run_start {
    int64_t row, column;
    bool downward;
} run_start;

TL_INLINE matrix_run run_in(const product_lines *lines, run_start at) {
    if (!lines->first) return (matrix_run){0};
    return (matrix_run){lines->first + at.row * lines->line + at.column * lines->step,
                        at.downward ? lines->line : lines->step};
}

/* A run as whole vectors: where it lies, or else decoded into `spare`. */
TL_INLINE const real *vectors_of(const product_lines *lines, run_start at, int64_t count,
                                 real spare[FINISH_RUN]) {
    const matrix_run run = run_in(lines, at);
    const bool is_ready =
        lines->encoding == ENCODING_REAL && run.step == sizeof(real) && count % LANES == 0;
    if (!run.first || is_ready) return (const real *)run.first;
    read_run(lines->encoding, run.first, run.step, count, spare);
    return spare;
}

/* alpha * sums + beta * addends, of which the last may be NULL. Both hold whole vectors. */
typedef struct blend {
    const real *sums, *addends;
    real alpha, beta;
} blend;

TL_INLINE vec blend_at(blend b, int64_t at) {
    const vec x = vec_load(b.sums + at) * b.alpha;
    return b.addends ? vec_fma(vec_load(b.addends + at), vec_splat(b.beta), x) : x;
}

TL_INLINE void apply_as(tl_linear_then then, blend from, int64_t count, real *to) {
    for (int64_t at = 0; at < count; at += LANES)
        vec_store(to + at, vec_then(then, blend_at(from, at)));
}

/* Applies `then` and `combine`, and leaves the numbers in `to`. */
static void apply_epilogue(const product_job *job, run_start at, blend from, int64_t count,
                           real *to) {
    switch (job->then) {
    case TL_THEN_RELU: apply_as(TL_THEN_RELU, from, count, to); break;
    case TL_THEN_GELU: apply_as(TL_THEN_GELU, from, count, to); break;
    case TL_THEN_GELU_TANH: apply_as(TL_THEN_GELU_TANH, from, count, to); break;
    case TL_THEN_SILU: apply_as(TL_THEN_SILU, from, count, to); break;
    default: apply_as(TL_THEN_NONE, from, count, to);
    }
    _Alignas(TL_SIMD_BYTES) real spare[FINISH_RUN];
    const real *others = vectors_of(&job->other, at, count, spare);
    const bool adds = job->combine == TL_COMBINE_ADD;
    for (int64_t i = 0; others && i < count; i += LANES) {
        const vec x = vec_load(to + i), other = vec_load(others + i);
        vec_store(to + i, adds ? x + other : x * other);
    }
}

TL_INLINE void write_run_as(int encoding, matrix_run to, blend from, int64_t count) {
    const ptrdiff_t size = encoding_size(encoding);
    for (int64_t done = 0; done < count; done += LANES) {
        const vec x = blend_at(from, done);
        if (to.step == size && done + LANES <= count) {
            encode(encoding, to.first + done * size, x);
            continue;
        }
        char encoded[TL_SIMD_BYTES];
        encode(encoding, encoded, x);
        for (int64_t i = 0; i < at_most(LANES, count - done); i++)
            memcpy(to.first + (done + i) * to.step, encoded + i * size, size);
    }
}

/* `sums` holds whole vectors, and `count` is at most FINISH_RUN. */
static void write_run(const product_job *job, run_start at, const real *sums, int64_t count) {
    const int encoding = TL_REAL_BITS == 64 ? ENCODING_REAL : job->result.encoding;
    _Alignas(TL_SIMD_BYTES) real spare[FINISH_RUN];
    blend from = {sums, vectors_of(&job->addend, at, count, spare), (real)job->alpha,
                  (real)job->beta};
    if (job->then || job->combine) {
        apply_epilogue(job, at, from, count, spare);
        from = (blend){spare, .alpha = 1};
    }
    const matrix_run to = run_in(&job->result, at);
    if (encoding == ENCODING_REAL)
        write_run_as(ENCODING_REAL, to, from, count);
    else if (encoding == ENCODING_BF16)
        write_run_as(ENCODING_BF16, to, from, count);
    else
        write_run_as(ENCODING_F16, to, from, count);
}

/* Whether the result's columns are contiguous and its rows are not. */
TL_INLINE bool result_is_turned(const product_job *job) {
    return job->result.line == job->result.size &&
           (job->result.step != job->result.size || job->columns == 1);
}

/* `sums` has `pitch` numbers in each row, in whole vectors. */
TL_INLINE void finish_rows(const product_job *job, product_task part, const real *sums,
                           ptrdiff_t pitch) {
    for (int64_t i = 0; i < part.rows; i++)
        for (int64_t j = 0; j < part.columns; j += FINISH_RUN)
            write_run(job, (run_start){part.row + i, part.column + j, false}, sums + i * pitch + j,
                      at_most(FINISH_RUN, part.columns - j));
}

/* The same for a turned result. `sums` has at most FINISH_TURNED_ROWS rows, and may be read up to
 * a multiple of LANES of them. */
static void finish_turned(const product_job *job, product_task part, const real *sums,
                          ptrdiff_t pitch) {
    enum { COLUMNS = 16 };
    _Alignas(TL_SIMD_BYTES) real turned[COLUMNS][FINISH_TURNED_ROWS];
    for (int64_t j = 0; j < part.columns; j += COLUMNS) {
        const int64_t columns = at_most(COLUMNS, part.columns - j);
        for (int64_t i = 0; i < part.rows; i += LANES)
            transpose(&turned[0][i], FINISH_TURNED_ROWS, sums + i * pitch + j, pitch, columns);
        for (int64_t c = 0; c < columns; c++)
            write_run(job, (run_start){part.row, part.column + j + c, true}, turned[c], part.rows);
    }
}

#endif
