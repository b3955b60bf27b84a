/* Products with constant weights, as convolutions with a window of one. */
#include "engine/program/passes/passes.h"
#include <string.h>
#include <trueline/linear.h>

/* With fewer rows a product only waits for its weights, and a narrow one wastes most of a panel. */
enum { FEWEST_ROWS = 9, FEWEST_FILTERS = 32 };

static bool is_worth_packing(tl_view x, tl_view w) {
    const tl_ir_storage *storage = tl_storage_of(w);
    return storage->kind == TL_STORAGE_WEIGHT && !storage->is_changed && x->dtype == TL_F32 &&
           w->dtype == TL_F32 && w->shape[0] >= FEWEST_FILTERS && w->shape[1] > 0 &&
           tl_tensor_elements(x) / w->shape[1] >= FEWEST_ROWS;
}

bool tl_pass_pack_weights(tl_lowering *l, tl_step *step) {
    const bool is_linear = strcmp(step->op, "linear") == 0;
    if ((!is_linear && strcmp(step->op, "matmul") != 0) || step->inputs.at[1]->rank != 2)
        return false;
    tl_view x = step->inputs.at[0], y = step->outputs.at[0];
    tl_view w = is_linear ? step->inputs.at[1] : tl_ir_transpose(l, step->inputs.at[1], 0, 1);
    if (!is_worth_packing(x, w)) return false;
    const int64_t filters = w->shape[0], channels = w->shape[1];
    tl_step *made = tl_ir_convolve(l, tl_ir_reshape(l, x, (tl_sizes){{1, 1, -1, channels}, 4}),
                                   tl_ir_unsqueeze(l, tl_ir_unsqueeze(l, w, 1), 1),
                                   step->inputs.count > 2 ? step->inputs.at[2] : NULL,
                                   &(tl_sliding){.stride = {1, 1}, .dilation = {1, 1}});
    made->outputs.at[0] = tl_ir_reshape(l, y, (tl_sizes){{1, 1, -1, filters}, 4});
    return true;
}
