/* probe_growth: buffers that grow by being copied, as a cache of keys does under torch.cat.
 *
 *   x[buffers, n] -> y[buffers, n], peaks[2]
 *
 * In step s of `steps`, each buffer in turn is replaced by a new one of n * s / steps elements: its
 * old content, then the next of its row of x. So y = x, unless a live block was ever damaged.
 * `peaks` are the most bytes that were allocated and reserved. */
#include "engine/ops/growth.h"

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    const tl_tensor *x = op->inputs.count == 1 ? op->inputs.at[0] : NULL;
    if (!x || x->rank != 2 || x->dtype != TL_F32 || !tl_tensor_is_contiguous(x) ||
        (op->outputs.count && !tl_tensor_is_contiguous(op->outputs.at[0])))
        return tl_fail(err, TL_E_INPUT, "", "%s works on one contiguous f32 matrix", op->name);
    *count = 2;
    return tl_tensor_init(&outputs[0], TL_F32, 2, x->shape, err) &&
           tl_tensor_init(&outputs[1], TL_I64, 1, (int64_t[]){2}, err);
}

static const tl_attr_spec attrs[] = {TL_GROWTH_SEGMENTS_ATTR, TL_GROWTH_ATTRS, {0}};

const tl_op_def tl_op_probe_growth = {.size = sizeof(tl_op_def),
                                      .name = "probe_growth",
                                      .summary =
                                          "grows buffers in a pool, to measure fragmentation",
                                      .attrs = attrs,
                                      .inputs = (const char *const[]){"x", NULL},
                                      .outputs = (const char *const[]){"y", "peaks", NULL},
                                      .describe = describe};
