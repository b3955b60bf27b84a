/* A walk whose last two dimensions, the rows and the columns, are cut into blocks. */
#ifndef TL_CPU_POINTWISE_BLOCKS_H
#define TL_CPU_POINTWISE_BLOCKS_H

#include "engine/formulas/bounds.h"
#include "engine/ops/tensor/walk.h"
#include <string.h>

typedef struct blocks {
    int64_t rows, columns, block_rows, block_columns, count;
    int64_t row_strides[TL_WALK_OPERANDS], strides[TL_WALK_OPERANDS];
    tl_walk walk; /* From block to block. */
} blocks;

typedef struct block {
    int64_t rows, columns, offsets[TL_WALK_OPERANDS];
} block;

static inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

static inline void walk_swap(tl_walk *walk, int a, int b) {
    const int64_t size = walk->shape[a];
    walk->shape[a] = walk->shape[b];
    walk->shape[b] = size;
    for (int i = 0; i < walk->operands; i++) {
        const int64_t stride = walk->strides[a][i];
        walk->strides[a][i] = walk->strides[b][i];
        walk->strides[b][i] = stride;
    }
}

/* Makes a walk of one dimension a single row. */
static inline void walk_give_rows(tl_walk *walk) {
    if (walk->rank > 1) return;
    walk->shape[walk->rank++] = 1;
    memset(walk->strides[1], 0, sizeof *walk->strides);
    walk_swap(walk, 0, 1);
}

/* A block gets at most `rows` rows and `columns` columns. */
static inline void blocks_cut(blocks *all, const tl_walk *walk, int64_t rows, int64_t columns) {
    const int last = walk->rank - 1;
    all->rows = walk->shape[last - 1];
    all->columns = walk->shape[last];
    all->block_rows = tl_greater(1, tl_lesser(rows, all->rows));
    all->block_columns = tl_greater(1, tl_lesser(columns, all->columns));
    all->walk = *walk;
    all->walk.shape[last - 1] = divide_up(all->rows, all->block_rows);
    all->walk.shape[last] = divide_up(all->columns, all->block_columns);
    all->count = tl_walk_count(&all->walk);
    for (int i = 0; i < walk->operands; i++) {
        all->row_strides[i] = walk->strides[last - 1][i];
        all->strides[i] = walk->strides[last][i];
        all->walk.strides[last - 1][i] *= all->block_rows;
        all->walk.strides[last][i] *= all->block_columns;
    }
}

static inline void blocks_find(const blocks *all, int64_t index, block *found) {
    const int64_t across = all->walk.shape[all->walk.rank - 1];
    const int64_t down = all->walk.shape[all->walk.rank - 2];
    const int64_t row = index ? index / across % down : 0, column = index ? index % across : 0;
    found->rows = tl_lesser(all->block_rows, all->rows - row * all->block_rows);
    found->columns = tl_lesser(all->block_columns, all->columns - column * all->block_columns);
    memset(found->offsets, 0, sizeof found->offsets);
    tl_walk_offsets(&all->walk, index, found->offsets);
}

#endif
