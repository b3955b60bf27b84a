/* The integer method for one row, which would not repay transposing. A vector holds SIMD_BLOCKS
 * blocks of one line. */
#ifndef TL_CPU_PRODUCT_INTEGER_ROW_H
#define TL_CPU_PRODUCT_INTEGER_ROW_H

#include "quads.h"

#if HAS_INTEGERS
enum { CODES_AHEAD = 8192, SCALES_AHEAD = CODES_AHEAD / FP4_BYTES }; /* In bytes. */

/* SIMD_BLOCKS blocks of the row. */
typedef struct row_vectors {
    vbits even, odd, start;
    vec factors;
} row_vectors;

static void pack_row_vectors(const product_lines *left, int64_t blocks, row_vectors *to) {
    memset(to, 0, divide_up(blocks, SIMD_BLOCKS) * sizeof *to);
    for (int64_t block = 0; block < blocks; block++) {
        const row_block x = row_block_of(left->first + block * TL_MX_BLOCK, left->scales[block]);
        row_vectors *vectors = &to[block / SIMD_BLOCKS];
        const int64_t first = block % SIMD_BLOCKS * BLOCK_LANES;
        for (int i = 0; i < BLOCK_LANES; i++) {
            vectors->even[first + i] = x.quads[2 * i];
            vectors->odd[first + i] = x.quads[2 * i + 1];
            vectors->factors[first + i] = x.factor;
        }
    }
    /* Each lane has a start of its own, so that nothing has to cancel between lanes. */
    const vbits offsets = vbits_splat(FP4_OFFSET * 0x01010101);
    for (row_vectors *x = to; x < to + divide_up(blocks, SIMD_BLOCKS); x++) {
        x->start = add_quads(x->start, offsets, (vbits) - (vu8)x->even);
        x->start = add_quads(x->start, offsets, (vbits) - (vu8)x->odd);
    }
}

/* Adds the products with `blocks` blocks of a line. */
TL_INLINE vec add_line_blocks(vec sum, const row_vectors *x, const char *codes,
                              const uint8_t *scales, int64_t blocks) {
    const vu32 nibbles = (vu32)decode_some(ENCODING_REAL, codes, blocks * FP4_BYTES);
    vbits exact = add_quads(x->start, offset_weights(nibbles), x->even);
    exact = add_quads(exact, offset_weights(nibbles >> 4), x->odd);
    int32_t bytes = 0;
    memcpy(&bytes, scales, blocks);
    /* Each 16 bytes take one scale. A place with its top bit set gives zero. */
    const vu32 places = (vu32) __builtin_convertvector(vec_lane_numbers(), vbits) / 4 | 0x80808000;
    const vu32 spread = (vu32)X86(shuffle_epi8)((x86_vector)vbits_splat(bytes), (x86_vector)places);
    return vec_fma(finish_quads(exact) * x->factors, line_factors(spread), sum);
}

/* DOT_LINES sums. Lines from `end` on are computed as the one before it. */
TL_INLINE void multiply_lines(const product_lines *right, const row_vectors *x, int64_t blocks,
                              int64_t first, int64_t end, real *to) {
    const char *codes[DOT_LINES];
    const uint8_t *scales[DOT_LINES];
    vec sums[DOT_LINES];
    TL_UNROLL
    for (int j = 0; j < DOT_LINES; j++) {
        const int64_t line = at_most(first + j, end - 1);
        codes[j] = right->first + line * right->line;
        scales[j] = right->scales + line * right->scale_line;
        sums[j] = vec_zero();
    }
    /* Later lines are fetched as one run, as they usually lie. */
    const uintptr_t later_codes = (uintptr_t)codes[0] + DOT_LINES * right->line + CODES_AHEAD;
    const uintptr_t later_scales =
        (uintptr_t)scales[0] + DOT_LINES * right->scale_line + SCALES_AHEAD;
    int64_t block = 0;
    for (; block + SIMD_BLOCKS <= blocks; block += SIMD_BLOCKS, x++) {
        __builtin_prefetch((const void *)(later_scales + block * DOT_LINES));
        TL_UNROLL
        for (int at = 0; at < DOT_LINES * TL_SIMD_BYTES; at += CACHE_LINE)
            __builtin_prefetch((const void *)(later_codes + block * DOT_LINES * FP4_BYTES + at));
        TL_UNROLL
        for (int j = 0; j < DOT_LINES; j++)
            sums[j] = add_line_blocks(sums[j], x, codes[j] + block * FP4_BYTES, scales[j] + block,
                                      SIMD_BLOCKS);
    }
    TL_UNROLL
    for (int j = 0; j < DOT_LINES; j++)
        if (block < blocks)
            sums[j] = add_line_blocks(sums[j], x, codes[j] + block * FP4_BYTES, scales[j] + block,
                                      blocks - block);
    store_sums(to, sums);
}

static size_t integer_row_workspace_bytes(const product_job *job) {
    return divide_up(job->depth, SIMD_BLOCKS * TL_MX_BLOCK) * sizeof(row_vectors) +
           decoded_pitch(job) * sizeof(real);
}

static void run_integer_row(const product_job *job, const product_task *task, void *workspace) {
    const int64_t blocks = tl_mx_block_count(job->depth), end = task->column + task->columns;
    row_vectors *x = workspace;
    real *spare = (real *)(x + divide_up(blocks, SIMD_BLOCKS));
    pack_row_vectors(&job->left, blocks, x);
    for (int64_t line = task->column; line < end; line += DOT_COLUMNS) {
        _Alignas(TL_SIMD_BYTES) real sums[DOT_COLUMNS] = {0};
        const int64_t lines = at_most(DOT_COLUMNS, end - line);
        for (int64_t j = 0; j < lines; j += DOT_LINES)
            multiply_lines(&job->right, x, blocks, line + j, end, sums + j);
        remake_unless_finite(job, 0, line, lines, sums, spare);
        finish(job, (product_task){0, 1, line, lines}, sums, DOT_COLUMNS);
    }
}
#endif

#endif
