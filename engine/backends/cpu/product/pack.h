/* Brings operands into the two layouts that a tile reads: rows of `left`, and panels of `right` in
 * which TILE_COLUMNS lines lie side by side. */
#ifndef TL_CPU_PRODUCT_PACK_H
#define TL_CPU_PRODUCT_PACK_H

#include "lines.h"
#include "tile.h"

/* Rows of an operand whose lines lie side by side are transposed this many at a time. */
enum { TURNED_GROUP = 48 };

/* Lines [line, line + lines) at depths [first, first + depth). */
typedef struct piece {
    int64_t line, lines, first, depth;
} piece;

TL_INLINE bool lie_side_by_side(const product_lines *lines) {
    return lines->encoding < ENCODING_MX && lines->line == lines->size &&
           lines->step != lines->size;
}

TL_INLINE bool in_pairs(const product_job *job) { return TILE_HAS_PAIRS && job->in_pairs; }

/* Whether a tile can read these lines where they are. */
TL_INLINE bool are_rows(const product_job *job, const product_lines *lines) {
    if (lines->step != lines->size) return false;
    if (!in_pairs(job)) return lines->encoding == ENCODING_REAL;
    return !job->is_odd && ((uintptr_t)lines->first | (uintptr_t)lines->line) % sizeof(real) == 0;
}

static void read_pairs_along(const product_job *job, const product_lines *lines, int64_t line,
                             piece p, real *to) {
    const char *from = lines->first + line * lines->line + 2 * p.first * lines->step;
    const int64_t count = 2 * p.depth - (job->is_odd && p.first + p.depth == job->depth);
    memset(to + p.depth - 1, 0, sizeof *to);
    if (lines->step == 2) memcpy(to, from, 2 * count);
    for (int64_t i = 0; lines->step != 2 && i < count; i++)
        memcpy((char *)to + 2 * i, from + i * lines->step, 2);
}

TL_INLINE void read_along(const product_job *job, const product_lines *lines, int64_t line, piece p,
                          real *to) {
    if (in_pairs(job))
        read_pairs_along(job, lines, line, p, to);
    else
        read_line(lines, line, p.first, p.depth, to);
}

/* `count` neighbouring lines at one depth, in whole vectors. */
TL_INLINE void read_across(const product_job *job, const product_lines *lines, int64_t line,
                           int64_t count, int64_t depth, real *to) {
    typedef uint32_t pairs __attribute__((vector_size(TL_SIMD_BYTES)));
    const char *from = lines->first + line * lines->line + (depth << in_pairs(job)) * lines->step;
    read_run(lines->encoding, from, lines->line, count, to);
    if (!in_pairs(job)) return;
    const bool alone = job->is_odd && depth + 1 == job->depth;
    for (int64_t i = 0; i < count; i += LANES) {
        vec second = vec_zero();
        if (!alone)
            read_run(ENCODING_BF16, from + lines->step + 2 * i, 2, at_most(LANES, count - i),
                     (real *)&second);
        vec_store(to + i, (vec)((pairs)vec_load(to + i) >> 16 | (pairs)second));
    }
}

/* Up to TURNED_GROUP lines, as rows `pitch` apart. */
static void pack_rows(const product_job *job, piece p, real *to, ptrdiff_t pitch) {
    const product_lines *lines = &job->left;
    if (!lie_side_by_side(lines)) {
        for (int64_t i = 0; i < p.lines; i++) read_along(job, lines, p.line + i, p, to + i * pitch);
        return;
    }
    _Alignas(TL_SIMD_BYTES) real across[LANES][TURNED_GROUP] = {{0}};
    for (int64_t d = 0; d < p.depth; d += LANES) {
        for (int64_t i = 0; i < at_most(LANES, p.depth - d); i++)
            read_across(job, lines, p.line, p.lines, p.first + d + i, across[i]);
        transpose(to + d, pitch, across[0], TURNED_GROUP, p.lines);
    }
}

TL_INLINE void copy_panels_as(int encoding, const product_lines *lines, piece p, real *to) {
    enum { DEPTHS = 4 }; /* Read together, so that several of them wait for memory at once. */
    const ptrdiff_t step = lines->step, size = encoding_size(encoding);
    const char *from = lines->first + p.line * size + p.first * step;
    for (int64_t first = 0; first < p.depth; first += DEPTHS)
        for (int64_t j = 0; j < p.lines; j += TILE_COLUMNS)
            for (int64_t d = first; d < at_most(first + DEPTHS, p.depth); d++) {
                TL_UNROLL
                for (int v = 0; v < TILE_VECTORS; v++)
                    vec_store(to + j * p.depth + d * TILE_COLUMNS + v * LANES,
                              decode(encoding, from + d * step + j * size, v, 0));
            }
}

static void pack_side_by_side(const product_job *job, piece p, real *to) {
    const product_lines *lines = &job->right;
    piece whole = p;
    whole.lines = in_pairs(job) ? 0 : p.lines / TILE_COLUMNS * TILE_COLUMNS;
#define COPY(constant) copy_panels_as(constant, lines, whole, to)
    switch (lines->encoding) { PLAIN_ENCODINGS(COPY) }
#undef COPY
    for (int64_t d = 0; whole.lines < p.lines && d < p.depth; d++)
        for (int64_t j = whole.lines; j < p.lines; j += TILE_COLUMNS)
            read_across(job, lines, p.line + j, at_most(TILE_COLUMNS, p.lines - j), p.first + d,
                        to + j * p.depth + d * TILE_COLUMNS);
}

/* The panel of line j begins at j * depth. `spare` has room for LANES rows, `pitch` apart. */
static void pack_panels(const product_job *job, piece p, real *to, real *spare, ptrdiff_t pitch) {
    const product_lines *lines = &job->right;
    if (lie_side_by_side(lines)) {
        pack_side_by_side(job, p, to);
        return;
    }
    for (int64_t j = 0; j < p.lines; j += LANES) {
        real *column = to + j / TILE_COLUMNS * TILE_COLUMNS * p.depth + j % TILE_COLUMNS;
        if (are_rows(job, lines) && j + LANES <= p.lines) {
            const real *rows = (const real *)(lines->first + (p.line + j) * lines->line);
            transpose(column, TILE_COLUMNS, rows + p.first, lines->line / (ptrdiff_t)sizeof(real),
                      p.depth);
            continue;
        }
        for (int64_t i = 0; i < LANES; i++) {
            if (j + i < p.lines)
                read_along(job, lines, p.line + j + i, p, spare + i * pitch);
            else
                memset(spare + i * pitch, 0, p.depth * sizeof(real));
        }
        transpose(column, TILE_COLUMNS, spare, pitch, p.depth);
    }
}

#endif
