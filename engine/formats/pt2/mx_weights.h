/* MX weights in a .pt2. The weight X is stored as X.blocks (u8 [..., B, bytes of a block]) and
 * X.scales (f8_e8m0 [..., B]), and decoded by consecutive nodes at the start of the top graph:
 *
 *   codes   = _to_copy(X.blocks, dtype=int64)
 *   codes   = view(codes, [groups, 3])              These four for FP6 alone. Each of three bytes
 *   codes   = add.Tensor(codes, [0, 256, 512])      looks up its share of four codes.
 *   codes   = embedding(shares[768, 4], codes)
 *   codes   = sum.dim_IntList(codes, [1])
 *   values  = embedding(table, codes)               f32 [256, 2] for FP4, [64, 1] or [256, 1]
 *   values  = view(values, [blocks, 32])
 *   factors = _to_copy(X.scales, dtype=float32)
 *   factors = view(factors, [blocks, 1])
 *   X       = mul.Tensor(values, factors)
 *   X       = view(X, [..., 32 B])
 *   X       = slice.Tensor(X, -1, 0, length)        These two if the length is not 32 B.
 *   X       = clone(X, memory_format=contiguous)
 *
 * PyTorch before 2.12 cannot load f8_e8m0. Unless the archive has the schema of 2.13 or later,
 * X.scales is u8, and `factors` is embedding(table, _to_copy(X.scales, dtype=int64)), with a table
 * of f32 [256, 1]. Blocks and scales are then buffers, even if X was a parameter.
 *
 * That gives row-major f32. Where the weight had another dtype or order of dimensions, ordinary
 * nodes (_to_copy; permute, clone, permute) follow and restore it. */
#ifndef TL_FORMATS_PT2_MX_WEIGHTS_H
#define TL_FORMATS_PT2_MX_WEIGHTS_H

#include <trueline/pt2.h>

typedef struct tl_pt2_mx_weight {
    const char *format;          /* "mxfp4", ... */
    const char *blocks, *scales; /* For tl_pt2_tensor_load. */
    const char *value;           /* The graph's name for the decoded tensor. */
    tl_tensor decoded;           /* Its layout. */
    size_t first_node, node_count;
} tl_pt2_mx_weight;

/* Finds the runs of nodes that are exactly the above, tables included, and whose inner values
 * nothing else uses. So a caller may skip a run and decode `value` its own way. They come in the
 * graph's order. The caller frees `*weights`; the names belong to the archive. */
bool tl_pt2_mx_weights(tl_pt2_model *model, tl_pt2_mx_weight **weights, size_t *count,
                       tl_error *err);

#endif
