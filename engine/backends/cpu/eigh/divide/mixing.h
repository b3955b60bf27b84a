/* The vectors of a merge. That of root x is the sum of each pole's vector times z / (pole - x),
 * scaled to length 1.
 *
 * Over a span of neighbouring roots, the factor of a far pole is a smooth function of x, which its
 * values at a few Chebyshev nodes give to within rounding. So the far poles' vectors are summed
 * once for each node, and each root mixes those sums with the vectors of the near poles. In a large
 * merge that saves most of the product. */
#ifndef TL_CPU_EIGH_DIVIDE_MIXING_H
#define TL_CPU_EIGH_DIVIDE_MIXING_H

#include "engine/backends/cpu/simd/partial.h"
#include "secular.h"

/* Scales a block of roots' vectors to length 1, and finds their outer rows. Returns the scales. */
static vec find_scales(const tridiagonal *t, const merge *m, ptrdiff_t first) {
    const vec origin = vec_load(m->origins + first), offset = vec_load(m->offsets + first);
    vec squares = vec_zero(), top = vec_zero(), bottom = vec_zero();
    for (ptrdiff_t p = 0; p < m->count; p++) {
        const vec entry = m->z[p] / distance_to(m->poles[p], origin, offset);
        squares = vec_fma(entry, entry, squares);
        top = vec_fma(entry, vec_splat(m->top[p]), top);
        bottom = vec_fma(entry, vec_splat(m->bottom[p]), bottom);
    }
    const vec scale = 1 / vec_sqrt(squares);
    top *= scale;
    bottom *= scale;
    for (int lane = 0; lane < smaller(LANES, m->count - first); lane++) {
        t->top[m->columns[first + lane]] = top[lane];
        t->bottom[m->columns[first + lane]] = bottom[lane];
    }
    return scale;
}

/* Some neighbouring roots, as one half of the rows sees them. */
typedef struct root_span {
    index_range roots;
    real base, radius;           /* They lie between base and base + 2 * radius. */
    index_range near;            /* Among the half's poles. */
    ptrdiff_t far, nodes, depth; /* The number of other poles, of nodes, and of a root's factors. */
    vec *factors;      /* For each block of roots, a row for each near pole and each node. */
    real *far_factors; /* For each far pole, one for each node. */
} root_span;

/* How many of the half's poles are less than `limit` above `base`. */
TL_INLINE ptrdiff_t poles_below(const merge *m, const merge_half *half, real base, real limit) {
    ptrdiff_t low = 0, high = half->count;
    while (low < high) {
        const ptrdiff_t middle = (low + high) / 2;
        if (m->poles[half->poles[middle]] - base < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A pole is far if it is two radii from the centre. Nodes are used only where they leave fewer
 * factors, so a span always fits the room of one factor for each root and pole. */
static root_span span_at(const merge *m, const merge_half *half, ptrdiff_t first) {
    const ptrdiff_t end = smaller(first + SPAN_ROOTS, m->count), blocks = blocks_of(end - first);
    const real base = m->poles[first];
    root_span span = {.roots = {first, end},
                      .base = base,
                      .radius = ((m->origins[end - 1] - base) + m->offsets[end - 1]) / 2,
                      .near = {0, half->count},
                      .depth = half->count,
                      .factors = half->factors + first / LANES * half->count};
    if (m->count <= SPAN_ROOTS) return span;
    const index_range near = {poles_below(m, half, base, -span.radius),
                              poles_below(m, half, base, 3 * span.radius)};
    const ptrdiff_t far = half->count - (near.end - near.first), roots = end - first;
    if (2 * (roots + far) * NODES > roots * far) return span;
    span.near = near;
    span.far = far;
    span.nodes = NODES;
    span.depth = near.end - near.first + NODES;
    span.far_factors = (real *)(span.factors + blocks * span.depth);
    return span;
}

static void find_nodes(chebyshev_nodes *nodes) {
    for (int node = 0; node < NODES; node++)
        nodes->places[node] = (real)(1 + cos(M_PI * (2 * node + 1) / (2 * NODES)));
    for (int node = 0; node < NODES; node++) {
        double product = 1;
        for (int other = 0; other < NODES; other++)
            if (other != node) product *= (double)nodes->places[node] - nodes->places[other];
        nodes->weights[node] = (real)(1 / product);
    }
}

/* Sets each node's Lagrange polynomial at x, times `scale`. */
TL_INLINE void interpolate(const chebyshev_nodes *nodes, vec x, vec scale, vec weights[NODES]) {
    vec before = scale, after = vec_splat(1);
    for (int node = 0; node < NODES; node++) {
        weights[node] = before * nodes->weights[node];
        before *= x - nodes->places[node];
    }
    for (int node = NODES - 1; node >= 0; node--) {
        weights[node] *= after;
        after *= x - nodes->places[node];
    }
}

static void find_factors(const tridiagonal *t, const merge *m, const merge_half *half,
                         const root_span *span, const vec *scales) {
    vec *factors = span->factors;
    for (ptrdiff_t first = span->roots.first; first < span->roots.end; first += LANES) {
        const vec origin = vec_load(m->origins + first), offset = vec_load(m->offsets + first);
        const vec scale = *scales++;
        for (ptrdiff_t i = span->near.first; i < span->near.end; i++) {
            const int32_t p = half->poles[i];
            *factors++ = m->z[p] / distance_to(m->poles[p], origin, offset) * scale;
        }
        if (span->nodes == 0) continue;
        interpolate(t->nodes, ((origin - span->base) + offset) / span->radius, scale, factors);
        factors += NODES;
    }
    for (ptrdiff_t i = 0; i < span->far; i++) {
        const int32_t p =
            half->poles[i < span->near.first ? i : i - span->near.first + span->near.end];
        for (int node = 0; node < NODES; node += LANES) {
            const vec places = vec_load_some(t->nodes->places + node, NODES - node) * span->radius;
            vec_store_some(span->far_factors + i * NODES + node,
                           m->z[p] / ((m->poles[p] - span->base) - places), NODES - node);
        }
    }
}

/* Finds all that the roots from `first` need, up to the next span. */
static void prepare_span(const tridiagonal *t, const merge *m, ptrdiff_t first) {
    vec scales[SPAN_ROOTS / LANES];
    for (ptrdiff_t b = 0; b < blocks_of(smaller(SPAN_ROOTS, m->count - first)); b++)
        scales[b] = find_scales(t, m, first + b * LANES);
    if (!t->vectors) return;
    for (const merge_half *half = m->halves; half < m->halves + 2; half++) {
        const root_span span = span_at(m, half, first);
        find_factors(t, m, half, &span, scales);
    }
}

/* `panel` has some blocks of rows of the half's poles' vectors. */
static void mix_span(const tridiagonal *t, const merge *m, const root_span *span, ptrdiff_t block,
                     int vectors) {
    vec node_sums[NODES][TILE_VECTORS];
    const index_range near = span->near;
    tile_product product = {.runs = {{t->panel, near.first},
                                     {t->panel + near.end * TILE_VECTORS, span->far - near.first}},
                            .left_step = NODES,
                            .vectors = vectors};
    for (ptrdiff_t first = 0; first < span->nodes; first += TILE_ROWS) {
        for (int i = 0; i < TILE_ROWS; i++) {
            product.left[i] = span->far_factors + first + i;
            product.result[i] = node_sums[first + i];
        }
        multiply_tile(&product);
    }
    product.runs[0] = (row_run){t->panel + near.first * TILE_VECTORS, near.end - near.first};
    product.runs[1] = (row_run){node_sums[0], span->nodes};
    product.left_step = LANES;
    const ptrdiff_t roots = span->roots.end - span->roots.first;
    for (ptrdiff_t first = 0; first < roots; first += TILE_ROWS) {
        for (int i = 0; i < TILE_ROWS; i++) {
            const size_t root = smaller(first + i, roots - 1);
            product.left[i] =
                (const real *)(span->factors + root / LANES * span->depth) + root % LANES;
            product.result[i] = (vec *)vector_at(t, m->columns[span->roots.first + root]) + block;
        }
        multiply_tile(&product);
    }
}

/* Replaces some blocks of rows of the poles' vectors by those of the roots. Deflated vectors are
 * never moved. */
static void mix_rows(const tridiagonal *t, const merge *m, const merge_half *half, ptrdiff_t block,
                     int vectors) {
    for (ptrdiff_t i = 0; i < half->count; i++) {
        const vec *from = (vec *)vector_at(t, m->columns[half->poles[i]]) + block;
        TL_UNROLL
        for (int v = 0; v < TILE_VECTORS; v++)
            if (v < vectors) t->panel[i * TILE_VECTORS + v] = from[v];
    }
    for (ptrdiff_t first = 0; first < m->count; first += SPAN_ROOTS) {
        const root_span span = span_at(m, half, first);
        mix_span(t, m, &span, block, vectors);
    }
}

static void rotate_columns(const tridiagonal *t, const merge *m, index_range blocks) {
    for (const column_rotation *by = m->rotations; by < m->rotations + m->rotation_count; by++) {
        vec *deflated = (vec *)vector_at(t, by->deflated), *kept = (vec *)vector_at(t, by->kept);
        const vec cosine = vec_splat(by->cosine), sine = vec_splat(by->sine);
        for (ptrdiff_t b = blocks.first; b < blocks.end; b++) {
            const vec x = deflated[b], y = kept[b];
            deflated[b] = vec_fma(sine, y, cosine * x);
            kept[b] = vec_fnma(sine, x, cosine * y);
        }
    }
}

static void update_half(const tridiagonal *t, const merge *m, const merge_half *half,
                        eigh_threads threads) {
    const ptrdiff_t top = half->rows.first / LANES;
    const index_range part = threads_part(threads, blocks_of(half->rows.end) - top);
    const index_range own = {top + part.first, top + part.end};
    rotate_columns(t, m, own);
    for (ptrdiff_t block = own.first; block < own.end;) {
        const int vectors = next_piece(own.end - block, TILE_VECTORS);
        mix_rows(t, m, half, block, vectors);
        block += vectors;
    }
}

#endif
