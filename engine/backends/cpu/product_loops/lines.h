/* Reading and writing runs of numbers in any encoding. */
#ifndef TL_CPU_PRODUCT_LINES_H
#define TL_CPU_PRODUCT_LINES_H

#include "engine/backends/cpu/product/job.h"
#include "engine/backends/cpu/product/tile.h"
#include "engine/backends/cpu/simd/partial.h"
#include <string.h>

#define TL_APART __attribute__((noinline)) static

enum { BLOCK_VECTORS = TL_MX_BLOCK / LANES };

#if TL_REAL_BITS == 32
#include "engine/backends/cpu/mx/decode.h"

/* Calls `action` with the encoding as a constant. */
#define WIDE_ENCODINGS(action)                                                                     \
    case ENCODING_BF16: action(ENCODING_BF16); break;                                              \
    case ENCODING_F16: action(ENCODING_F16); break;                                                \
    default:                                                                                       \
        action(ENCODING_REAL);                                                                     \
        break;
#define FP8_ENCODINGS(action)                                                                      \
    case ENCODING_E4M3: action(ENCODING_E4M3); break;                                              \
    case ENCODING_E5M2:                                                                            \
        action(ENCODING_E5M2);                                                                     \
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
#define WIDE_ENCODINGS(action)                                                                     \
    default:                                                                                       \
        action(ENCODING_REAL);                                                                     \
        break;
#define FP8_ENCODINGS(action)
#define MX_ENCODINGS(action)
#endif
#define PLAIN_ENCODINGS(action) FP8_ENCODINGS(action) WIDE_ENCODINGS(action)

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

#if TL_SIMD_MASKS
TL_INLINE __mmask64 first_bytes(ptrdiff_t count) {
    return ~0ull >> (64 - count);
} /* At least one. */
#endif

/* The first `bytes` bytes of a vector, and zeros. Nothing beyond them is touched. */
TL_INLINE vbits load_bytes(const char *from, ptrdiff_t bytes) {
#if TL_SIMD_MASKS
    return (vbits)_mm512_maskz_loadu_epi8(first_bytes(bytes), from);
#else
    if (TL_SIMD_X86_BYTES && bytes % sizeof(real) == 0) /* Its masked load needs no alignment. */
        return (vbits)vec_load_some((const real *)from, bytes / (ptrdiff_t)sizeof(real));
    vbits x = {0};
    memcpy(&x, from, bytes);
    return x;
#endif
}

/* A vector of which only `bytes` bytes are there. The other lanes are zero. */
TL_INLINE vec decode_some(int encoding, const char *from, ptrdiff_t bytes) {
    const bool is_whole = bytes == LANES * encoding_size(encoding);
    if (is_whole && (!TL_SIMD_MASKS || __builtin_constant_p(is_whole)))
        return decode(encoding, from, 0, 0);
    /* Only pairs can end within a number. */
    const bool has_whole_numbers = encoding == ENCODING_REAL && !TILE_HAS_PAIRS;
    if (has_whole_numbers && !TL_SIMD_MASKS)
        return vec_load_some((const real *)from, bytes / (ptrdiff_t)sizeof(real));
    const vbits some = load_bytes(from, bytes);
    return decode(encoding, (const char *)&some, 0, 0);
}

TL_INLINE void encode(int encoding, char *to, vec x) {
#if TL_REAL_BITS == 32
    if (encoding == ENCODING_BF16) vf32_store_bf16(to, x);
    if (encoding == ENCODING_F16) vf32_store_f16(to, x);
#endif
    if (encoding == ENCODING_REAL) vbits_store(to, (vbits)x);
}

/* Stores the first `count` lanes. */
TL_INLINE void encode_some(int encoding, char *to, vec x, int64_t count) {
    const bool is_whole = count == LANES;
    if (is_whole && (!TL_SIMD_MASKS || __builtin_constant_p(is_whole))) {
        encode(encoding, to, x);
        return;
    }
    vbits encoded = {0};
    encode(encoding, (char *)&encoded, x);
#if TL_SIMD_MASKS
    _mm512_mask_storeu_epi8(to, first_bytes(count * encoding_size(encoding)), (__m512i)encoded);
#else
    if (encoding == ENCODING_REAL)
        vec_store_some((real *)to, x, count);
    else
        memcpy(to, &encoded, count * encoding_size(encoding));
#endif
}

TL_INLINE void read_run_as(int encoding, const char *from, ptrdiff_t step, int64_t count,
                           real *to) {
    const ptrdiff_t size = encoding_size(encoding);
    int64_t done = 0;
    if (step == size) {
        for (; done + LANES <= count; done += LANES)
            vec_store(to + done, decode(encoding, from + done * size, 0, 0));
        if (done < count)
            vec_store(to + done, decode_some(encoding, from + done * size, (count - done) * size));
        return;
    }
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

#endif
