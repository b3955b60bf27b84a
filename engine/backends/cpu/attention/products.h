/* Part of variant.c: attention's two products, on a strip of neighbouring queries. */
#include "engine/backends/cpu/product/tile.h"

/* Rows of k or v, as f32. */
typedef struct block {
    const float *first;
    ptrdiff_t pitch;
} block;

/* to[i][:] = to[i][:] * shrink + the sum over n of left[i * pitch + n * step] * right[n][:], where
 * `to` and `right` have a pitch of PITCH. Without `shrink`, what `to` held is dropped. */
typedef struct strip_product {
    const float *left, *right, *shrink;
    ptrdiff_t pitch, step, depth;
} strip_product;

TL_INLINE void multiply_tile(const strip_product *p, const float *left, float *to, int rows,
                             int vectors) {
    tile_sums sums;
    tile_clear(sums, rows, vectors);
    const float *lines[TILE_ROWS];
    TL_UNROLL
    for (int i = 0; i < rows; i++) lines[i] = left + i * p->pitch;
    const ptrdiff_t step = p->step;
    const float *right = p->right, *end = right + p->depth * PITCH;
    for (ptrdiff_t at = 0; right < end; right += PITCH, at += step)
        tile_step(sums, rows, vectors, lines, at, right, false);
    const float *shrink = p->shrink;
    TL_UNROLL
    for (int i = 0; i < rows; i++) {
        TL_UNROLL
        for (int v = 0; v < vectors; v++) {
            float *at = to + i * PITCH + v * LANES;
            vec_store(at, shrink ? vec_fma(vec_load(at), vec_load(shrink + v * LANES), sums[i][v])
                                 : sums[i][v]);
        }
    }
}

TL_INLINE void multiply_rows(const strip_product *p, float *to, ptrdiff_t count, int vectors) {
    ptrdiff_t i = 0;
    for (; i + TILE_ROWS <= count && count - i != 8; i += TILE_ROWS)
        multiply_tile(p, p->left + i * p->pitch, to + i * PITCH, TILE_ROWS, vectors);
    for (; i + 4 <= count; i += 4)
        multiply_tile(p, p->left + i * p->pitch, to + i * PITCH, 4, vectors);
    for (; i < count; i++) multiply_tile(p, p->left + i * p->pitch, to + i * PITCH, 1, vectors);
}

/* A strip is TILE_COLUMNS queries wide, or one vector. */
__attribute__((noinline)) static void multiply_strip(const strip_product *p, float *to,
                                                     ptrdiff_t count, ptrdiff_t width) {
    if (width == TILE_COLUMNS)
        multiply_rows(p, to, count, TILE_VECTORS);
    else
        multiply_rows(p, to, count, 1);
}

/* With very few queries, as in decoding, vectors run along the rows of q, k and v instead. */
static void score_few(const float *q, block k, ptrdiff_t keys, ptrdiff_t dim, float *scores) {
    for (ptrdiff_t key = 0; key < keys; key++) {
        const float *row = k.first + key * k.pitch;
        vec even = vec_zero(), odd = vec_zero();
        ptrdiff_t i = 0;
        for (; i + 2 * LANES <= dim; i += 2 * LANES) {
            even = vec_fma(vec_load(q + i), vec_load(row + i), even);
            odd = vec_fma(vec_load(q + i + LANES), vec_load(row + i + LANES), odd);
        }
        for (; TL_SIMD_MASKS && i < dim; i += LANES)
            even = vec_fma(vec_load_some(q + i, dim - i), vec_load_some(row + i, dim - i), even);
        float sum = vec_sum(even + odd);
        for (; i < dim; i++) sum += q[i] * row[i];
        scores[key * PITCH] = sum;
    }
}

TL_INLINE void weigh_columns(const float *weights, block v, ptrdiff_t keys, float shrink,
                             float *out, int vectors, ptrdiff_t lanes) {
    vec sums[8];
    TL_UNROLL
    for (int n = 0; n < vectors; n++) sums[n] = vec_zero();
    for (ptrdiff_t key = 0; key < keys; key++) {
        const vec weight = vec_splat(weights[key * PITCH]);
        TL_UNROLL
        for (int n = 0; n < vectors; n++)
            sums[n] =
                vec_fma(weight, vec_load_some(v.first + key * v.pitch + n * LANES, lanes), sums[n]);
    }
    TL_UNROLL
    for (int n = 0; n < vectors; n++)
        vec_store_some(out + n * LANES,
                       vec_fma(vec_load_some(out + n * LANES, lanes), vec_splat(shrink), sums[n]),
                       lanes);
}

static void weigh_few(const float *weights, block v, ptrdiff_t keys, ptrdiff_t dim, float shrink,
                      float *out) {
    ptrdiff_t i = 0;
    for (; i + 8 * LANES <= dim; i += 8 * LANES)
        weigh_columns(weights, (block){v.first + i, v.pitch}, keys, shrink, out + i, 8, LANES);
    for (; i + 4 * LANES <= dim; i += 4 * LANES)
        weigh_columns(weights, (block){v.first + i, v.pitch}, keys, shrink, out + i, 4, LANES);
    for (; i + 2 * LANES <= dim; i += 2 * LANES)
        weigh_columns(weights, (block){v.first + i, v.pitch}, keys, shrink, out + i, 2, LANES);
    for (; i < dim; i += LANES)
        weigh_columns(weights, (block){v.first + i, v.pitch}, keys, shrink, out + i, 1, dim - i);
}
