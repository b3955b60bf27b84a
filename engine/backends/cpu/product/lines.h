/* Reading and writing runs of numbers in any encoding. */
#ifndef TL_CPU_PRODUCT_LINES_H
#define TL_CPU_PRODUCT_LINES_H

#include "engine/backends/cpu/simd/transpose.h"
#include "job.h"
#include <string.h>

TL_INLINE int64_t at_most(int64_t a, int64_t b) { return a < b ? a : b; }
TL_INLINE int64_t round_up(int64_t a, int64_t unit) { return (a + unit - 1) / unit * unit; }

enum { BLOCK_VECTORS = TL_MX_BLOCK / LANES };

#if TL_REAL_BITS == 32
#include "engine/backends/cpu/mx/decode.h"

/* Calls `action` with the encoding as a constant. */
#define PLAIN_ENCODINGS(action)                                                                    \
    case ENCODING_BF16: action(ENCODING_BF16); break;                                              \
    case ENCODING_F16: action(ENCODING_F16); break;                                                \
    case ENCODING_E4M3: action(ENCODING_E4M3); break;                                              \
    case ENCODING_E5M2: action(ENCODING_E5M2); break;                                              \
    default:                                                                                       \
        action(ENCODING_REAL);                                                                     \
        break;
#define MX_ENCODINGS(action)                                                                       \
    case ENCODING_MX + TL_MXFP4: action(ENCODING_MX + TL_MXFP4); break;                            \
    case ENCODING_MX + TL_MXFP6_E2M3: action(ENCODING_MX + TL_MXFP6_E2M3); break;                  \
    case ENCODING_MX + TL_MXFP6_E3M2: action(ENCODING_MX + TL_MXFP6_E3M2); break;                  \
    case ENCODING_MX + TL_MXFP8_E4M3: action(ENCODING_MX + TL_MXFP8_E4M3); break;                  \
    case ENCODING_MX + TL_MXFP8_E5M2: action(ENCODING_MX + TL_MXFP8_E5M2); break;                  \
    case ENCODING_MX + TL_MXINT8: action(ENCODING_MX + TL_MXINT8); break;

static float scale_values[256]; /* Filled by the variant's `prepare`. */
#else
#define PLAIN_ENCODINGS(action)                                                                    \
    default:                                                                                       \
        action(ENCODING_REAL);                                                                     \
        break;
#define MX_ENCODINGS(action)
#endif

/* Vector `index` of a contiguous run. For MX the run is one block, whose scale byte is given. */
TL_INLINE vec decode(int encoding, const char *run, ptrdiff_t index, uint8_t scale) {
#if TL_REAL_BITS == 32
    const uint8_t *bytes = (const uint8_t *)run;
    if (encoding >= ENCODING_MX)
        return mx_decode(encoding - ENCODING_MX, bytes, (int)index) * scale_values[scale];
    if (encoding == ENCODING_BF16) return vf32_load_bf16(bytes + 2 * LANES * index);
    if (encoding == ENCODING_F16) return vf32_load_f16(bytes + 2 * LANES * index);
    if (encoding == ENCODING_E4M3) return mx_decode(TL_MXFP8_E4M3, bytes + LANES * index, 0);
    if (encoding == ENCODING_E5M2) return mx_decode(TL_MXFP8_E5M2, bytes + LANES * index, 0);
#endif
    (void)encoding, (void)scale;
    return (vec)vbits_load(run + TL_SIMD_BYTES * index);
}

TL_INLINE ptrdiff_t encoding_size(int encoding) {
    return encoding == ENCODING_REAL ? (ptrdiff_t)sizeof(real) : encoding <= ENCODING_F16 ? 2 : 1;
}

TL_INLINE void read_run_as(int encoding, const char *from, ptrdiff_t step, int64_t count,
                           real *to) {
    const ptrdiff_t size = encoding_size(encoding);
    int64_t done = 0;
    if (step == size)
        for (; done + LANES <= count; done += LANES)
            vec_store(to + done, decode(encoding, from + done * size, 0, 0));
    for (; done < count; done += LANES) {
        char gathered[TL_SIMD_BYTES] = {0};
        for (int64_t i = 0; i < at_most(LANES, count - done); i++)
            memcpy(gathered + i * size, from + (done + i) * step, size);
        vec_store(to + done, decode(encoding, gathered, 0, 0));
    }
}

/* Reads `count` numbers that are not MX, and fills the last vector with zeros. */
static void read_run(int encoding, const char *from, ptrdiff_t step, int64_t count, real *to) {
#define READ(constant) read_run_as(constant, from, step, count, to)
    switch (encoding) { PLAIN_ENCODINGS(READ) }
#undef READ
}

TL_INLINE void read_blocks_as(int encoding, const product_lines *lines, int64_t line, int64_t first,
                              int64_t count, real *to) {
    const ptrdiff_t step = lines->step, scale_step = lines->scale_step;
    const ptrdiff_t byte_step = lines->byte_step;
    const char *block = lines->first + line * lines->line + first / TL_MX_BLOCK * step;
    const uint8_t *scale =
        lines->scales + line * lines->scale_line + first / TL_MX_BLOCK * scale_step;
    char gathered[TL_MX_BLOCK] = {0};
    for (int64_t done = 0; done < count; done += TL_MX_BLOCK, block += step, scale += scale_step) {
        const uint8_t byte = *scale;
        for (ptrdiff_t i = 0; byte_step != 1 && i < lines->size; i++)
            gathered[i] = block[i * byte_step];
        for (int v = 0; v < BLOCK_VECTORS; v++)
            vec_store(to + done + v * LANES,
                      decode(encoding, byte_step == 1 ? block : gathered, v, byte));
    }
    for (int64_t i = count; i % TL_MX_BLOCK; i++) to[i] = 0;
}

/* Elements [first, first + count) of a line. `first` begins an MX block, and `to` has room for
 * whole ones. The last vector is filled with zeros. */
static void read_line(const product_lines *lines, int64_t line, int64_t first, int64_t count,
                      real *to) {
#define READ(constant) read_blocks_as(constant, lines, line, first, count, to)
    switch (lines->encoding) {
        MX_ENCODINGS(READ)
    default:
        read_run(lines->encoding, lines->first + line * lines->line + first * lines->step,
                 lines->step, count, to);
    }
#undef READ
}

/* Between decoded rows of `left`, which then start in different sets of the cache. */
TL_INLINE ptrdiff_t decoded_pitch(const product_job *job) {
    return round_up(job->depth, TL_MX_BLOCK) + 64 / sizeof(real);
}

/* to[j * to_pitch + i] = from[i * pitch + j], for LANES values of i. */
TL_INLINE void transpose_lanes(real *to, ptrdiff_t to_pitch, const real *from, ptrdiff_t pitch,
                               int64_t count) {
    const real *rows[LANES];
    TL_UNROLL
    for (int i = 0; i < LANES; i++) rows[i] = from + i * pitch;
    int64_t j = 0;
    for (; j + BLOCK_LANES <= count; j += BLOCK_LANES) {
        vec columns[BLOCK_LANES];
        vec_gather_block(columns, rows, j);
        TL_UNROLL
        for (int i = 0; i < BLOCK_LANES; i++) vec_store(to + (j + i) * to_pitch, columns[i]);
    }
    for (; j < count; j++) vec_store(to + j * to_pitch, vec_gather(rows, j));
}

static void transpose(real *to, ptrdiff_t to_pitch, const real *from, ptrdiff_t pitch,
                      int64_t count) {
    transpose_lanes(to, to_pitch, from, pitch, count);
}

#endif
