/* Fusing neighbouring pointwise operations into one that gives the same bits, NaNs' payloads aside.
 * The result is an ordinary pointwise operation, so every back end can run it. */
#ifndef TL_POINTWISE_FUSE_H
#define TL_POINTWISE_FUSE_H

#include <trueline/op.h>
#include <trueline/tensor_ops.h>

/* `op` points into this struct and at the chain's tensors: plan it before either moves. */
typedef struct tl_fused {
    size_t count; /* How many of the chain's first operations `op` stands for. */
    tl_op op;
    tl_attrs *attrs;
    tl_tensor *inputs[TL_POINTWISE_MAX_INPUTS], *outputs[TL_POINTWISE_MAX_OUTPUTS];
} tl_fused;

/* Fuses as many of the first of `count` valid operations as it can. It stops at one that is not
 * pointwise, has another shape, overlaps an earlier operand other than as the very same view, or
 * would pass a limit. If fewer than two remain, `fused->count` is 0 and there is nothing to free.
 *
 * `temporary[i]` says that nothing after the whole chain reads what chain[i] writes; NULL means
 * that all may be read. A result is not stored if it is overwritten within the fused part, or is
 * temporary and not read by the rest of the chain. Fails only for want of memory. */
bool tl_pointwise_fuse(const tl_op *const *chain, const bool *temporary, size_t count,
                       tl_fused *fused, tl_error *err);
void tl_fused_free(tl_fused *fused);

#endif
