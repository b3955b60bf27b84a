/* Transposing, a square of LANES by LANES at a time. */
#ifndef TL_CPU_PRODUCT_TURN_H
#define TL_CPU_PRODUCT_TURN_H

#include "engine/backends/cpu/simd/transpose.h"
#include "lines.h"

/* Lane j of x[i] changes places with lane i of x[j]. */
TL_INLINE void vec_transpose_square(vec x[LANES]) {
    TL_UNROLL
    for (int block = 0; block < SIMD_BLOCKS; block++) vec_transpose_blocks(x + block * BLOCK_LANES);
    TL_UNROLL
    for (int i = 0; i < BLOCK_LANES; i++) {
        vec *row = x + i;
#if TL_SIMD_BYTES == 64 && !defined(TL_SIMD_PORTABLE)
        const __m512i a = (__m512i)row[0], b = (__m512i)row[BLOCK_LANES];
        const __m512i c = (__m512i)row[2 * BLOCK_LANES], d = (__m512i)row[3 * BLOCK_LANES];
        const __m512i ab_even = _mm512_shuffle_i32x4(a, b, 0x88);
        const __m512i ab_odd = _mm512_shuffle_i32x4(a, b, 0xDD);
        const __m512i cd_even = _mm512_shuffle_i32x4(c, d, 0x88);
        const __m512i cd_odd = _mm512_shuffle_i32x4(c, d, 0xDD);
        row[0] = (vec)_mm512_shuffle_i32x4(ab_even, cd_even, 0x88);
        row[BLOCK_LANES] = (vec)_mm512_shuffle_i32x4(ab_odd, cd_odd, 0x88);
        row[2 * BLOCK_LANES] = (vec)_mm512_shuffle_i32x4(ab_even, cd_even, 0xDD);
        row[3 * BLOCK_LANES] = (vec)_mm512_shuffle_i32x4(ab_odd, cd_odd, 0xDD);
#elif TL_SIMD_BYTES == 32 && !defined(TL_SIMD_PORTABLE)
        const __m256i a = (__m256i)row[0], b = (__m256i)row[BLOCK_LANES];
        row[0] = (vec)_mm256_permute2x128_si256(a, b, 0x20);
        row[BLOCK_LANES] = (vec)_mm256_permute2x128_si256(a, b, 0x31);
#else
        for (int p = 0; p < SIMD_BLOCKS; p++)
            for (int q = 0; q < p; q++)
                for (int lane = 0; lane < BLOCK_LANES; lane++) {
                    const real kept = row[p * BLOCK_LANES][q * BLOCK_LANES + lane];
                    row[p * BLOCK_LANES][q * BLOCK_LANES + lane] =
                        row[q * BLOCK_LANES][p * BLOCK_LANES + lane];
                    row[q * BLOCK_LANES][p * BLOCK_LANES + lane] = kept;
                }
#endif
    }
}

/* `lines` lines of which `bytes` bytes are there. What is missing loads as zero. */
TL_INLINE void load_square(vec x[LANES], int encoding, const char *from, ptrdiff_t pitch,
                           int64_t lines, ptrdiff_t bytes) {
    TL_UNROLL
    for (int i = 0; i < LANES; i++) {
        x[i] = i < lines ? decode_some(encoding, from, bytes) : vec_zero();
        if (i + 1 < lines) from = opaque(from + pitch);
    }
}

TL_INLINE void store_square(real *to, ptrdiff_t pitch, const vec x[LANES], int64_t count) {
    TL_UNROLL
    for (int i = 0; i < LANES; i++) {
        if (i < count) vec_store(to, x[i]);
        if (i + 1 < count) to = (real *)opaque(to + pitch);
    }
}

/* Up to LANES contiguous lines, each of `bytes` bytes. */
typedef struct slab {
    int encoding;
    const char *first;
    ptrdiff_t pitch;
    int64_t lines;
    ptrdiff_t bytes;
} slab;

/* LANES lines of BLOCK_LANES numbers or a few more, which a square would mostly fill with zeros.
 * The last block overlaps the one before it. */
TL_INLINE void turn_short_lines(const char *from, ptrdiff_t from_pitch, int64_t count, real *to,
                                ptrdiff_t pitch) {
    for (int64_t done = 0; done < count; done += BLOCK_LANES) {
        const int64_t at = at_most(done, count - BLOCK_LANES);
        const real *lines[LANES] = {(const real *)from + at};
        TL_UNROLL
        for (int i = 1; i < LANES; i++) lines[i] = opaque((const char *)lines[i - 1] + from_pitch);
        vec x[BLOCK_LANES];
        vec_gather_block(x, lines, 0);
        TL_UNROLL
        for (int i = 0; i < BLOCK_LANES; i++) vec_store(to + (at + i) * pitch, x[i]);
    }
}

TL_INLINE void turn_as(int encoding, slab from, real *to, ptrdiff_t pitch) {
    const ptrdiff_t size = encoding_size(encoding), whole = LANES * size;
    const bool are_short = from.bytes >= SIMD_BLOCK_BYTES && from.bytes <= whole / 2;
    const bool are_numbers = ((uintptr_t)from.first | (uintptr_t)from.bytes) % size == 0;
    if (encoding == ENCODING_REAL && from.lines == LANES && are_short && are_numbers) {
        turn_short_lines(from.first, from.pitch, from.bytes / size, to, pitch);
        return;
    }
    vec x[LANES];
    ptrdiff_t at = 0;
    for (; from.lines == LANES && at + whole <= from.bytes; at += whole) {
        load_square(x, encoding, from.first + at, from.pitch, LANES, whole);
        vec_transpose_square(x);
        store_square(to + at / size * pitch, pitch, x, LANES);
    }
    for (; at < from.bytes; at += whole) {
        const ptrdiff_t bytes = at_most(whole, from.bytes - at);
        load_square(x, encoding, from.first + at, from.pitch, from.lines, bytes);
        vec_transpose_square(x);
        store_square(to + at / size * pitch, pitch, x, (bytes + size - 1) / size);
    }
}

/* Element j of line i goes to to[j * pitch + i], in whole vectors that are filled with zeros. The
 * encoding is one of WIDE_ENCODINGS. */
TL_APART void turn(const slab *from, real *to, ptrdiff_t pitch) {
#define TURN(constant) turn_as(constant, *from, to, pitch)
    switch (from->encoding) { WIDE_ENCODINGS(TURN) }
#undef TURN
}

static void turn_reals(const real *from, ptrdiff_t from_pitch, int64_t lines, int64_t count,
                       real *to, ptrdiff_t pitch) {
    const ptrdiff_t size = sizeof(real);
    turn(&(slab){ENCODING_REAL, (const char *)from, from_pitch * size, lines, count * size}, to,
         pitch);
}

#endif
