/* One shape that several operands step through together, each with its own strides. */
#ifndef TL_OPS_WALK_H
#define TL_OPS_WALK_H

#include <trueline/tensor.h>

enum { TL_WALK_OPERANDS = 16 };

typedef struct tl_walk {
    int rank, operands;
    int64_t shape[TL_MAX_RANK + 1];
    int64_t strides[TL_MAX_RANK + 1][TL_WALK_OPERANDS]; /* By dimension, then operand. */
} tl_walk;

/* Orders the dimensions by an operand's strides, largest first. */
void tl_walk_sort(tl_walk *walk, int operand);

/* Merges neighbouring dimensions where every operand allows it. One dimension always remains. */
void tl_walk_merge(tl_walk *walk);

int64_t tl_walk_count(const tl_walk *walk);

/* Every operand's distance, in elements, to the place that is `index` in row-major order. */
static inline void tl_walk_offsets(const tl_walk *walk, int64_t index, int64_t *offsets) {
    for (int i = 0; i < walk->operands; i++) offsets[i] = 0;
    for (int dim = walk->rank - 1; index > 0 && dim >= 0; dim--) {
        const int64_t rest = dim ? index / walk->shape[dim] : 0;
        const int64_t place = index - rest * walk->shape[dim];
        for (int i = 0; i < walk->operands; i++) offsets[i] += place * walk->strides[dim][i];
        index = rest;
    }
}

/* Widens `shape` as broadcasting with `tensor` does. */
bool tl_broadcast_shape(tl_tensor *shape, const tl_tensor *tensor, tl_error *err);

/* A tensor's stride in dimension `dim` of a broadcast shape of `rank` dimensions. */
static inline int64_t tl_broadcast_stride(const tl_tensor *tensor, int rank, int dim) {
    const int own = dim - (rank - tensor->rank);
    return own < 0 || tensor->shape[own] == 1 ? 0 : tensor->strides[own];
}

/* Reads an attribute such as "4,3" or "[0, -1]" into at most TL_MAX_RANK numbers. */
bool tl_parse_numbers(const char *name, const char *text, int64_t *numbers, int *count,
                      tl_error *err);

/* A dimension of `tensor`, counted from the end if negative. Rank 0 counts as 1, as in PyTorch. */
bool tl_resolve_dim(const tl_tensor *tensor, int64_t given, int *dim, tl_error *err);

#endif
