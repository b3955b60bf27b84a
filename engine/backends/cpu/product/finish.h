/* From sums to results: alpha, the addend, and the one rounding. */
#ifndef TL_CPU_PRODUCT_FINISH_H
#define TL_CPU_PRODUCT_FINISH_H

#include "lines.h"

enum { FINISH_RUN = 256, FINISH_TURNED_ROWS = 96 };

TL_INLINE void encode(int encoding, char *to, vec x) {
#if TL_REAL_BITS == 32
    if (encoding == ENCODING_BF16) vf32_store_bf16(to, x);
    if (encoding == ENCODING_F16) vf32_store_f16(to, x);
#endif
    if (encoding == ENCODING_REAL) vbits_store(to, (vbits)x);
}

/* Results that lie along a row or along a column, with their addends. */
typedef struct result_run {
    char *to;
    const char *addend;
    ptrdiff_t step, addend_step;
} result_run;

/* `sums` and `addends` hold whole vectors. */
TL_INLINE void write_run_as(int encoding, const product_job *job, result_run run, const real *sums,
                            const real *addends, int64_t count) {
    const ptrdiff_t size = encoding_size(encoding);
    const vec alpha = vec_splat((real)job->alpha), beta = vec_splat((real)job->beta);
    for (int64_t done = 0; done < count; done += LANES) {
        vec x = vec_load(sums + done) * alpha;
        if (addends) x = vec_fma(vec_load(addends + done), beta, x);
        if (run.step == size && done + LANES <= count) {
            encode(encoding, run.to + done * size, x);
            continue;
        }
        char encoded[TL_SIMD_BYTES];
        encode(encoding, encoded, x);
        for (int64_t i = 0; i < at_most(LANES, count - done); i++)
            memcpy(run.to + (done + i) * run.step, encoded + i * size, size);
    }
}

static void write_run(const product_job *job, result_run run, const real *sums, int64_t count) {
    const int encoding = TL_REAL_BITS == 64 ? ENCODING_REAL : job->result.encoding;
    _Alignas(TL_SIMD_BYTES) real decoded[FINISH_RUN];
    const real *addends = (const real *)run.addend;
    if (run.addend && (job->addend.encoding != ENCODING_REAL || run.addend_step != sizeof(real) ||
                       count % LANES)) {
        read_run(job->addend.encoding, run.addend, run.addend_step, count, decoded);
        addends = decoded;
    }
    if (encoding == ENCODING_REAL)
        write_run_as(ENCODING_REAL, job, run, sums, addends, count);
    else if (encoding == ENCODING_BF16)
        write_run_as(ENCODING_BF16, job, run, sums, addends, count);
    else
        write_run_as(ENCODING_F16, job, run, sums, addends, count);
}

TL_INLINE result_run run_from(const product_job *job, int64_t row, int64_t column, bool downward) {
    const product_lines *to = &job->result, *addend = &job->addend;
    return (result_run){to->first + row * to->line + column * to->step,
                        addend->first ? addend->first + row * addend->line + column * addend->step
                                      : NULL,
                        downward ? to->line : to->step, downward ? addend->line : addend->step};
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
            write_run(job, run_from(job, part.row + i, part.column + j, false),
                      sums + i * pitch + j, at_most(FINISH_RUN, part.columns - j));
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
            write_run(job, run_from(job, part.row, part.column + j + c, true), turned[c],
                      part.rows);
    }
}

#endif
