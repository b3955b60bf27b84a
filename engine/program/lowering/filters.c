/* Adding the operation `convolution`, which takes packed filters; see engine/ops/convolution.h. */
#include "engine/ops/convolution.h"
#include "engine/program/lowering/lowering.h"

/* Winograd's method saves products, but it has more filters to read, and its transforms cost what
 * a few dozen channels do. So it needs enough of both channels and squares. */
static int64_t choose_tile(tl_view x, tl_view w, const tl_sliding *sliding) {
    enum { FEWEST_CHANNELS = 32, FEWEST_SQUARES = 12 };
    if (w->shape[0] < FEWEST_CHANNELS || w->shape[3] < FEWEST_CHANNELS) return 0;
    int64_t outputs[TL_CONV_AXES];
    for (size_t axis = 0; axis < TL_CONV_AXES; axis++) {
        if (w->shape[1 + axis] != 3 || sliding->stride[axis] != 1 || sliding->dilation[axis] != 1)
            return 0;
        outputs[axis] =
            x->shape[1 + axis] + sliding->padding[2 * axis] + sliding->padding[2 * axis + 1] - 2;
    }
    int64_t best = 0;
    double least = (double)outputs[0] * (double)outputs[1] * 3 * 3 / 1.5; /* Products. */
    for (int64_t tile = 2; tile <= 4; tile += 2) {
        const int64_t down = (outputs[0] + tile - 1) / tile,
                      across = (outputs[1] + tile - 1) / tile;
        const double squares = (double)down * (double)across;
        const double products = squares * (double)((tile + 2) * (tile + 2));
        if (squares * (double)x->shape[0] < FEWEST_SQUARES || products >= least) continue;
        best = tile;
        least = products;
    }
    return best;
}

tl_view tl_ir_for_each_filter(tl_lowering *l, int64_t filters, const char *expr, tl_views inputs) {
    tl_view made = tl_ir_new(l, TL_F32, (tl_sizes){{filters}, 1});
    tl_ir_assign(l, made, expr, inputs);
    return made;
}

tl_step *tl_ir_convolve(tl_lowering *l, tl_view x, tl_view w, tl_view bias,
                        const tl_sliding *sliding) {
    const int64_t filters = w->shape[0];
    const int tile = (int)choose_tile(x, w, sliding);
    if (x->shape[3] > 1 && x->strides[3] != 1) x = tl_ir_row_major(l, x);
    tl_view inputs[TL_CONV_OTHER] = {x};
    tl_step *packing = tl_ir_operation(l, "pack_filters", TL_VIEWS(w), "tile=%d", tile);
    packing->is_packing = true;
    inputs[TL_CONV_PACKED] = packing->outputs.at[0];
    inputs[TL_CONV_SCALE] = tl_ir_for_each_filter(l, filters, "1", TL_NO_VIEWS);
    inputs[TL_CONV_BIAS] = bias ? tl_ir_for_each_filter(l, filters, "a", TL_VIEWS(bias))
                                : tl_ir_for_each_filter(l, filters, "0", TL_NO_VIEWS);
    tl_step *step = tl_ir_operation(
        l, "convolution", (tl_views){inputs, TL_COUNT(inputs)},
        "window=%s\nstride=%s\ndilation=%s\npadding=%s\ntile=%d\ndepthwise=%s",
        tl_ir_list(l, &w->shape[1], TL_CONV_AXES), tl_ir_list(l, sliding->stride, TL_CONV_AXES),
        tl_ir_list(l, sliding->dilation, TL_CONV_AXES),
        tl_ir_list(l, sliding->padding, 2 * TL_CONV_AXES), tile,
        w->shape[3] < x->shape[3] ? "true" : "false");
    step->flops = 2 * (double)tl_tensor_elements(step->outputs.at[0]) *
                  (double)tl_tensor_elements(w) / (double)filters;
    return step;
}
