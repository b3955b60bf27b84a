/* The integer method for several rows. Each lane has a line of its own, so no sum is ever added up
 * across a vector. */
#ifndef TL_CPU_PRODUCT_INTEGERS_H
#define TL_CPU_PRODUCT_INTEGERS_H

#include "integer_row.h"

#if HAS_INTEGERS
enum { INTEGER_ROWS = TL_SIMD_REGISTERS > 16 ? 6 : 4, INTEGER_VECTORS = 2 };
enum { PANEL_LINES = INTEGER_VECTORS * LANES, PANEL_BLOCKS = 16 };

/* The next panel is fetched all through the work on this one: so many cache lines with each square
 * that is unpacked, and with each block of a tile. */
enum { UNPACK_SHARE = LANES * TL_SIMD_BYTES / CACHE_LINE * 3 / 4, TILE_SHARE = LANES / 8 };

/* A block of each of PANEL_LINES lines. */
typedef struct panel_block {
    vbits quads[QUADS][INTEGER_VECTORS];
    vec factors[INTEGER_VECTORS];
} panel_block;

/* Two tiles of four rows keep the units busier than one of six and one of two. */
TL_INLINE int integer_tile_rows(int64_t left) {
    if (left >= INTEGER_ROWS && left != 8) return INTEGER_ROWS;
    if (left >= 4) return 4;
    return left > 1 ? 2 : 1;
}

/* The rows of a tile lie together, block by block. */
static void pack_row_blocks(const product_lines *left, product_task task, int64_t blocks,
                            row_block *to) {
    for (int64_t first = 0, rows; first < task.rows; first += rows) {
        rows = integer_tile_rows(task.rows - first);
        for (int64_t block = 0; block < blocks; block++)
            for (int64_t row = task.row + first; row < task.row + first + rows; row++)
                *to++ = row_block_of(left->first + row * left->line + block * TL_MX_BLOCK,
                                     left->scales[row * left->scale_line + block]);
    }
}

/* Blocks [first, first + blocks) of lines [line, line + lines). */
typedef struct panel_piece {
    int64_t line, lines, first, blocks;
} panel_piece;

/* The next SIMD_BLOCKS blocks of LANES lines. */
TL_INLINE void unpack_codes(const char *from, ptrdiff_t pitch, panel_block *to, int v) {
    vec square[LANES];
    TL_UNROLL
    for (int i = 0; i < LANES; i++) {
        square[i] = (vec)vbits_load(from);
        if (i + 1 < LANES) from = opaque(from + pitch);
    }
    vec_transpose_square(square);
    TL_UNROLL
    for (int word = 0; word < LANES; word++) {
        panel_block *block = &to[word / 4];
        block->quads[word % 4 * 2][v] = offset_weights((vu32)square[word]);
        block->quads[word % 4 * 2 + 1][v] = offset_weights((vu32)square[word] >> 4);
    }
}

/* The end of a line, or the last lines. A copy spares the loads any care for bounds. */
TL_APART void unpack_last_codes(const char *from, ptrdiff_t pitch, int64_t lines, int64_t blocks,
                                panel_block *to, int v) {
    vec copy[LANES] = {{0}};
    for (int64_t i = 0; i < lines; i++)
        for (int64_t block = 0; block < blocks; block++)
            memcpy((char *)&copy[i] + block * FP4_BYTES, from + i * pitch + block * FP4_BYTES,
                   FP4_BYTES);
    unpack_codes((const char *)copy, sizeof *copy, to, v);
}

TL_INLINE void unpack_scales(const product_lines *right, panel_piece p, panel_block *to, int v) {
    /* Where fewer than PANEL_BLOCKS are left, the load begins that much earlier. */
    int64_t earlier = PANEL_BLOCKS - p.blocks;
    const uint8_t *from = right->scales + p.line * right->scale_line + p.first;
    ptrdiff_t pitch = right->scale_line;
    uint8_t copy[LANES][PANEL_BLOCKS];
    if (earlier > p.first || p.lines < LANES) {
        memset(copy, 0, sizeof copy);
        for (int64_t i = 0; i < p.lines; i++) memcpy(copy[i], from + i * pitch, p.blocks);
        from = copy[0];
        pitch = PANEL_BLOCKS;
        earlier = 0;
    }
    const real *lines[LANES];
    TL_UNROLL
    for (int i = 0; i < LANES; i++) lines[i] = (const real *)(from - earlier + i * pitch);
    vec words[BLOCK_LANES];
    vec_gather_block(words, lines, 0);
    for (int64_t block = 0; block < p.blocks; block++) {
        const uint32_t at = (uint32_t)(block + earlier);
        to[block].factors[v] = line_factors((vu32)words[at / 4] >> at % 4 * 8 & 0xFF);
    }
}

TL_APART void unpack_panel(const product_lines *right, panel_piece whole, panel_block *to,
                           wanted *next) {
    wanted own = *next;
    for (int v = 0; v < INTEGER_VECTORS; v++) {
        panel_piece p = whole;
        p.line += at_most(v * LANES, whole.lines - 1);
        p.lines = at_most(LANES, whole.line + whole.lines - p.line);
        unpack_scales(right, p, to, v);
        const char *from = right->first + p.line * right->line + p.first * FP4_BYTES;
        for (int64_t block = 0; block < p.blocks; block += SIMD_BLOCKS) {
            const int64_t blocks = at_most(SIMD_BLOCKS, p.blocks - block);
            fetch_ahead(&own, UNPACK_SHARE);
            if (blocks == SIMD_BLOCKS && p.lines == LANES)
                unpack_codes(from + block * FP4_BYTES, right->line, to + block, v);
            else
                unpack_last_codes(from + block * FP4_BYTES, right->line, p.lines, blocks,
                                  to + block, v);
        }
    }
    *next = own;
}

TL_INLINE void multiply_integers_as(int rows, const row_block *x, const panel_block *w,
                                    int64_t blocks, real *to, wanted *next) {
    wanted own = *next;
    vec sums[INTEGER_ROWS][INTEGER_VECTORS];
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        TL_UNROLL
        for (int v = 0; v < INTEGER_VECTORS; v++)
            sums[i][v] = vec_load(to + i * PANEL_LINES + v * LANES);
    }
    for (const panel_block *end = w + blocks; w < end; w++, x += rows) {
        fetch_ahead(&own, TILE_SHARE);
        vbits exact[INTEGER_ROWS][INTEGER_VECTORS];
        TL_UNROLL
        for (int quad = 0; quad < QUADS; quad++) {
            TL_UNROLL
            for (int i = 0; i < rows; i++) {
                const vbits four = vbits_splat(x[i].quads[quad]);
                TL_UNROLL
                for (int v = 0; v < INTEGER_VECTORS; v++)
                    exact[i][v] = add_quads(quad ? exact[i][v] : vbits_splat(x[i].start),
                                            w->quads[quad][v], four);
            }
        }
        TL_UNROLL
        for (int i = 0; i < rows; i++) {
            TL_UNROLL
            for (int v = 0; v < INTEGER_VECTORS; v++)
                sums[i][v] = vec_accumulate(finish_quads(exact[i][v]) * x[i].factor, w->factors[v],
                                            sums[i][v]);
        }
    }
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        TL_UNROLL
        for (int v = 0; v < INTEGER_VECTORS; v++)
            vec_store(to + i * PANEL_LINES + v * LANES, sums[i][v]);
    }
    *next = own;
}

TL_APART void multiply_integers(int rows, const row_block *x, const panel_block *w, int64_t blocks,
                                real *to, wanted *next) {
    if (rows == INTEGER_ROWS)
        multiply_integers_as(INTEGER_ROWS, x, w, blocks, to, next);
    else if (rows == 4)
        multiply_integers_as(4, x, w, blocks, to, next);
    else if (rows == 2)
        multiply_integers_as(2, x, w, blocks, to, next);
    else
        multiply_integers_as(1, x, w, blocks, to, next);
}

static size_t integers_workspace_bytes(const product_job *job, product_task largest) {
    if (job->rows == 1) return integer_row_workspace_bytes(job);
    const size_t row =
        PANEL_LINES * sizeof(real) + tl_mx_block_count(job->depth) * sizeof(row_block);
    return PANEL_BLOCKS * sizeof(panel_block) + decoded_pitch(job) * sizeof(real) +
           largest.rows * row;
}

static void run_integers(const product_job *job, const product_task *given, void *workspace) {
    if (job->rows == 1) {
        run_integer_row(job, given, workspace);
        return;
    }
    const product_task task = *given;
    const product_lines *right = &job->right;
    const int64_t blocks = tl_mx_block_count(job->depth), end = task.column + task.columns;
    panel_block *panel = workspace;
    real *sums = (real *)(panel + PANEL_BLOCKS), *spare = sums + task.rows * PANEL_LINES;
    row_block *x = (row_block *)(spare + decoded_pitch(job));
    pack_row_blocks(&job->left, task, blocks, x);
    for (int64_t line = task.column; line < end; line += PANEL_LINES) {
        const int64_t lines = at_most(PANEL_LINES, end - line);
        const int64_t later = at_most(PANEL_LINES, end - line - lines),
                      following = later ? line + lines : line;
        wanted next = wanted_runs(right->first + following * right->line, later, blocks * FP4_BYTES,
                                  right->line);
        wanted next_scales = wanted_runs(right->scales + following * right->scale_line, later,
                                         blocks, right->scale_line);
        memset(sums, 0, task.rows * PANEL_LINES * sizeof(real));
        for (int64_t first = 0; first < blocks; first += PANEL_BLOCKS) {
            const panel_piece p = {line, lines, first, at_most(PANEL_BLOCKS, blocks - first)};
            fetch_ahead(&next_scales, PANEL_LINES * PANEL_BLOCKS / CACHE_LINE + 1);
            unpack_panel(right, p, panel, &next);
            for (int64_t row = 0, rows; row < task.rows; row += rows) {
                rows = integer_tile_rows(task.rows - row);
                multiply_integers((int)rows, x + row * blocks + first * rows, panel, p.blocks,
                                  sums + row * PANEL_LINES, &next);
            }
        }
        const product_task part = {task.row, task.rows, line, lines};
        for (int64_t i = 0; i < task.rows; i++)
            remake_unless_finite(job, task.row + i, line, lines, sums + i * PANEL_LINES, spare);
        finish(job, part, sums, PANEL_LINES);
    }
}

#endif

#endif
