/* Products with constant weights, which are put in order once for a session. */
#include "engine/program/passes/passes.h"
#include <string.h>

/* With fewer rows a product only waits for its weights, and a narrow one wastes most of a panel. */
enum { FEWEST_ROWS = 9, FEWEST_FILTERS = 32 };

static bool is_worth_packing(tl_view x, tl_view w) {
    return x->dtype == TL_F32 && w->dtype == TL_F32 && w->shape[0] >= FEWEST_FILTERS &&
           tl_tensor_elements(x) / w->shape[1] >= FEWEST_ROWS;
}

static void as_convolution(tl_lowering *l, const tl_step *step, tl_view w) {
    const tl_sizes inputs = {{1, 1, -1, w->shape[1]}, 4}, outputs = {{1, 1, -1, w->shape[0]}, 4};
    tl_step *made = tl_ir_convolve(l, tl_ir_reshape(l, step->inputs.at[0], inputs),
                                   tl_ir_unsqueeze(l, tl_ir_unsqueeze(l, w, 1), 1),
                                   step->inputs.count > 2 ? step->inputs.at[2] : NULL,
                                   &(tl_sliding){.stride = {1, 1}, .dilation = {1, 1}});
    made->outputs.at[0] = tl_ir_reshape(l, step->outputs.at[0], outputs);
}

/* The kernels for bf16 read a row's numbers in pairs. The copy takes the weight's place in memory
 * only if nothing else reads that. */
static bool is_worth_turning(tl_view w) {
    return w->dtype == TL_BF16 && w->strides[0] == 1 && w->strides[1] >= w->shape[0] &&
           w->shape[0] >= FEWEST_FILTERS && tl_storage_of(w)->readers == 1;
}

bool tl_pass_pack_weights(tl_lowering *l, tl_step *step) {
    const bool is_linear = strcmp(step->op, "linear") == 0;
    if (!is_linear && strcmp(step->op, "matmul") != 0) return false;
    tl_view given = step->inputs.at[1];
    const tl_ir_storage *storage = tl_storage_of(given);
    if (storage->kind != TL_STORAGE_WEIGHT || storage->is_changed || storage->varies ||
        given->rank != 2 || !tl_tensor_elements(given))
        return false;
    tl_view w = is_linear ? given : tl_ir_transpose(l, given, 0, 1);
    if (is_worth_packing(step->inputs.at[0], w)) {
        as_convolution(l, step, w);
        return true;
    }
    if (!is_worth_turning(w)) return false;
    w = tl_ir_row_major(l, w);
    l->block->last->is_packing = true;
    step->inputs.at[1] = is_linear ? w : tl_ir_transpose(l, w, 0, 1);
    return false;
}
