/* From sums to results: alpha, the addend, the epilogue, and the one rounding. */
#ifndef TL_CPU_PRODUCT_FINISH_H
#define TL_CPU_PRODUCT_FINISH_H

#include "engine/backends/cpu/product/then.h"
#include "turn.h"

enum { FINISH_RUN = 256 };

/* Whether the results lie in rows, and are nothing but their sums, perhaps plus one row of addends.
 */
TL_INLINE bool is_sum_and_bias(const product_job *job) {
    return job->result.step == job->result.size && job->alpha == 1 && !job->then && !job->combine &&
           (!job->addend.first || (job->beta == 1 && job->addend.line == 0));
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
                                 real *spare) {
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
        if (to.step == size) {
            encode_some(encoding, to.first + done * size, x, at_most(LANES, count - done));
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

/* Runs of results that lie side by side, each `count` long. Their sums are `pitch` apart, in whole
 * vectors. */
typedef struct result_runs {
    run_start at;
    int64_t runs, count;
    const real *sums;
    ptrdiff_t pitch;
} result_runs;

/* For contiguous runs with no epilogue, and with addends, if any, in the sums' own encoding. */
TL_INLINE void write_plain_runs_as(int encoding, const product_job *job, result_runs r) {
    const ptrdiff_t size = encoding_size(encoding);
    const ptrdiff_t line = r.at.downward ? job->result.step : job->result.line;
    const ptrdiff_t addend_line = r.at.downward ? job->addend.step : job->addend.line;
    char *first = run_in(&job->result, r.at).first;
    const char *first_addend = run_in(&job->addend, r.at).first;
    const vec alpha = vec_splat((real)job->alpha), beta = vec_splat((real)job->beta);
    for (int64_t i = 0; i < r.runs; i++)
        for (int64_t done = 0; done < r.count; done += LANES) {
            const int64_t count = at_most(LANES, r.count - done);
            vec x = vec_load(r.sums + i * r.pitch + done) * alpha;
            if (first_addend)
                x = vec_fma(
                    vec_load_some((const real *)(first_addend + i * addend_line) + done, count),
                    beta, x);
            if (count == LANES)
                encode(encoding, first + i * line + done * size, x);
            else
                encode_some(encoding, first + i * line + done * size, x, count);
        }
}

static void write_runs(const product_job *job, const result_runs *r) {
    const matrix_run addend = run_in(&job->addend, r->at);
    if (run_in(&job->result, r->at).step == job->result.size && !job->then && !job->combine &&
        (!addend.first || (job->addend.encoding == ENCODING_REAL && addend.step == sizeof(real)))) {
#define WRITE(constant) write_plain_runs_as(constant, job, *r)
        switch (job->result.encoding) { WIDE_ENCODINGS(WRITE) }
#undef WRITE
        return;
    }
    for (int64_t i = 0; i < r->runs; i++)
        for (int64_t j = 0; j < r->count; j += FINISH_RUN) {
            run_start at = r->at;
            at.row += at.downward ? j : i;
            at.column += at.downward ? i : j;
            write_run(job, at, r->sums + i * r->pitch + j, at_most(FINISH_RUN, r->count - j));
        }
}

static void finish_turned(const product_job *job, product_task part, const real *sums,
                          ptrdiff_t pitch) {
    enum { COLUMNS = 32, ROWS = 48 };
    _Alignas(TL_SIMD_BYTES) real turned[COLUMNS * ROWS];
    for (int64_t row = 0; row < part.rows; row += ROWS)
        for (int64_t j = 0; j < part.columns; j += COLUMNS) {
            const result_runs r = {{part.row + row, part.column + j, true},
                                   at_most(COLUMNS, part.columns - j),
                                   at_most(ROWS, part.rows - row),
                                   turned,
                                   ROWS};
            for (int64_t i = 0; i < r.count; i += LANES)
                turn_reals(sums + (row + i) * pitch + j, pitch, at_most(LANES, r.count - i), r.runs,
                           turned + i, ROWS);
            write_runs(job, &r);
        }
}

/* Makes a part of the result from its sums, whose rows are `pitch` apart and in whole vectors. */
TL_INLINE void finish(const product_job *job, product_task part, const real *sums,
                      ptrdiff_t pitch) {
    if (result_is_turned(job) && part.rows > 1)
        finish_turned(job, part, sums, pitch);
    else
        write_runs(job, &(result_runs){
                            {part.row, part.column, false}, part.rows, part.columns, sums, pitch});
}

#endif
