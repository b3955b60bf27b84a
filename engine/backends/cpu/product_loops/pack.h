/* Brings operands into the two layouts that the loops read: rows of `left`, and panels of `right`
 * in which up to TILE_COLUMNS lines lie side by side. */
#ifndef TL_CPU_PRODUCT_PACK_H
#define TL_CPU_PRODUCT_PACK_H

#include "ahead.h"
#include "turn.h"

/* Lines [line, line + lines) at depths [first, first + depth). */
typedef struct piece {
    int64_t line, lines, first, depth;
} piece;

TL_INLINE bool in_pairs(const product_job *job) { return TILE_HAS_PAIRS && job->in_pairs; }

/* Of a line, counting each half of a pair. */
TL_INLINE int64_t elements_in(const product_job *job, piece p) {
    if (!in_pairs(job)) return p.depth;
    return 2 * p.depth - (job->is_odd && p.first + p.depth == job->depth);
}

/* The piece's first element, or the MX block that holds it. */
TL_INLINE const char *corner_of(const product_job *job, const product_lines *lines, piece p) {
    const int64_t steps =
        lines->encoding >= ENCODING_MX ? p.first / TL_MX_BLOCK : p.first << in_pairs(job);
    return lines->first + p.line * lines->line + steps * lines->step;
}

/* The bytes of a piece, if they lie in runs. */
TL_INLINE wanted wanted_piece(const product_job *job, const product_lines *lines, piece p) {
    if (p.lines <= 0 || p.depth <= 0) return (wanted){0};
    const int64_t steps =
        lines->encoding >= ENCODING_MX ? tl_mx_block_count(p.depth) : elements_in(job, p);
    const char *corner = corner_of(job, lines, p);
    if (lie_side_by_side(lines))
        return wanted_runs(corner, steps, p.lines * lines->size, lines->step);
    if (lines->step != lines->size) return (wanted){0};
    return wanted_runs(corner, p.lines, steps * lines->size, lines->line);
}

/* Whether the loops can read these lines where they are. */
TL_INLINE bool are_rows(const product_job *job, const product_lines *lines) {
    if (lines->step != lines->size) return false;
    if (!in_pairs(job)) return lines->encoding == ENCODING_REAL;
    return !job->is_odd && ((uintptr_t)lines->first | (uintptr_t)lines->line) % sizeof(real) == 0;
}

static void read_pairs_along(const product_job *job, const product_lines *lines, piece p,
                             real *to) {
    const char *from = corner_of(job, lines, p);
    const int64_t count = elements_in(job, p);
    if (lines->step == 2) {
        for (ptrdiff_t at = 0; at < 2 * count; at += TL_SIMD_BYTES)
            vbits_store((char *)to + at,
                        load_bytes(from + at, at_most(TL_SIMD_BYTES, 2 * count - at)));
        return;
    }
    memset(to + p.depth - 1, 0, sizeof *to);
    for (int64_t i = 0; i < count; i++) memcpy((char *)to + 2 * i, from + i * lines->step, 2);
}

/* Each line on its own, as rows `pitch` apart. */
static void read_along(const product_job *job, const product_lines *lines, piece p, real *to,
                       ptrdiff_t pitch) {
    for (const int64_t end = p.line + p.lines; p.line < end; p.line++, to += pitch) {
        if (in_pairs(job))
            read_pairs_along(job, lines, p, to);
        else
            read_line(lines, p.line, p.first, p.depth, to);
    }
}

/* What lies side by side at one depth: the `bytes` at `from`, and if they are the first halves of
 * pairs, those at `second`, which may be NULL. */
TL_INLINE vec read_across(int encoding, bool pairs, const char *from, const char *second,
                          ptrdiff_t bytes) {
    typedef uint32_t words __attribute__((vector_size(TL_SIMD_BYTES)));
    const vec first = decode_some(encoding, from, bytes);
    if (!pairs) return first;
    return (vec)((words)first >> 16 |
                 (words)(second ? decode_some(encoding, second, bytes) : vec_zero()));
}

/* The width of the panel that begins where this many lines are left. */
TL_INLINE ptrdiff_t panel_width(int64_t lines) {
    return round_up(at_most(lines, TILE_COLUMNS), LANES);
}

TL_INLINE void copy_panels_as(int encoding, bool pairs, const product_job *job,
                              const product_lines *lines, piece p, real *to) {
    enum { DEPTHS = 4 }; /* Read together, so that several of them wait for memory at once. */
    const ptrdiff_t step = lines->step, size = encoding_size(encoding);
    const char *corner = corner_of(job, lines, p);
    const int64_t elements = elements_in(job, p), whole = p.lines / TILE_COLUMNS * TILE_COLUMNS;
    const ptrdiff_t width = panel_width(p.lines - whole);
    for (int64_t first = 0; first < p.depth; first += DEPTHS) {
        const int64_t end = at_most(first + DEPTHS, p.depth);
        for (int64_t j = 0; j < whole; j += TILE_COLUMNS)
            for (int64_t d = first; d < end; d++) {
                const char *from = corner + (d << pairs) * step + j * size;
                const bool has_second = 2 * d + 1 < elements;
                TL_UNROLL
                for (int v = 0; v < TILE_VECTORS; v++, from += LANES * size)
                    vec_store(to + j * p.depth + d * TILE_COLUMNS + v * LANES,
                              read_across(encoding, pairs, from, has_second ? from + step : NULL,
                                          LANES * size));
            }
        for (int64_t j = whole; j < p.lines; j += LANES) {
            const ptrdiff_t bytes = at_most(LANES, p.lines - j) * size;
            for (int64_t d = first; d < end; d++) {
                const char *from = corner + (d << pairs) * step + j * size;
                vec_store(to + whole * p.depth + d * width + j - whole,
                          read_across(encoding, pairs, from,
                                      2 * d + 1 < elements ? from + step : NULL, bytes));
            }
        }
    }
}

/* Panels of lines that lie side by side. */
static void copy_panels(const product_job *job, const product_lines *lines, piece p, real *to) {
    if (in_pairs(job)) {
        copy_panels_as(ENCODING_BF16, true, job, lines, p, to);
        return;
    }
#define COPY(constant) copy_panels_as(constant, false, job, lines, p, to)
    switch (lines->encoding) { PLAIN_ENCODINGS(COPY) }
#undef COPY
}

/* A piece as rows `pitch` apart, each with room for whole MX blocks. */
static void pack_rows(const product_job *job, const product_lines *lines, piece whole, real *to,
                      ptrdiff_t pitch) {
    if (!lie_side_by_side(lines)) {
        read_along(job, lines, whole, to, pitch);
        return;
    }
    const bool is_direct = !in_pairs(job) && lines->encoding <= ENCODING_F16;
    for (int64_t d = 0; d < whole.depth; d += LANES) {
        piece p = {whole.line, whole.lines, whole.first + d, at_most(LANES, whole.depth - d)};
        if (is_direct) {
            turn(&(slab){lines->encoding, corner_of(job, lines, p), lines->step, p.depth,
                         p.lines * lines->size},
                 to + d, pitch);
            continue;
        }
        for (int64_t i = 0; i < whole.lines; i += TILE_COLUMNS) {
            _Alignas(TL_SIMD_BYTES) real panel[LANES * TILE_COLUMNS];
            p.line = whole.line + i;
            p.lines = at_most(TILE_COLUMNS, whole.lines - i);
            copy_panels(job, lines, p, panel);
            turn_reals(panel, panel_width(p.lines), p.depth, p.lines, to + i * pitch + d, pitch);
        }
    }
}

/* The panel of line j begins at j * depth. `spare` has room for LANES rows, `pitch` apart. */
static void pack_panels(const product_job *job, piece whole, real *to, real *spare,
                        ptrdiff_t pitch) {
    const product_lines *lines = &job->right;
    if (lie_side_by_side(lines)) {
        copy_panels(job, lines, whole, to);
        return;
    }
    const bool is_direct = lines->encoding <= ENCODING_F16 && lines->step == lines->size;
    for (int64_t j = 0; j < whole.lines; j += LANES) {
        const int64_t panel = j - j % TILE_COLUMNS;
        const ptrdiff_t width = panel_width(whole.lines - panel);
        real *column = to + panel * whole.depth + j % TILE_COLUMNS;
        const piece p = {whole.line + j, at_most(LANES, whole.lines - j), whole.first, whole.depth};
        if (is_direct) {
            turn(&(slab){in_pairs(job) ? ENCODING_REAL : lines->encoding, corner_of(job, lines, p),
                         lines->line, p.lines, elements_in(job, p) * lines->size},
                 column, width);
        } else {
            read_along(job, lines, p, spare, pitch);
            turn_reals(spare, pitch, p.lines, p.depth, column, width);
        }
    }
}

#endif
