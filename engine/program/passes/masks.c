/* Constant masks that say no more than `none` or `causal` does. Models compute theirs from ranges
 * of positions, so only the values tell. Attention then skips what is hidden, and reads no mask. */
#include "engine/base/element.h"
#include "engine/program/passes/passes.h"

enum { QUERIES, KEYS, MASK = 3 };

/* A floating mask is added to the scores. */
static bool says(const tl_tensor *mask, const char *element, bool is_seen) {
    if (mask->dtype == TL_BOOL) return (*element != 0) == is_seen;
    return tl_element_read(mask->dtype, element) == (is_seen ? 0 : -INFINITY);
}

/* `mask` is [batch, heads, queries, keys], and on the host. */
static bool is_plain(const tl_tensor *mask, bool is_causal) {
    const int64_t queries = mask->shape[2], keys = mask->shape[3];
    const int64_t step = mask->strides[3] * (int64_t)tl_dtype_size(mask->dtype);
    for (int64_t row = 0; row < tl_tensor_batch_count(mask, 3); row++) {
        const char *first = tl_element_address(mask, row * keys);
        for (int64_t key = 0; key < keys; key++)
            if (!says(mask, first + key * step, !is_causal || key <= row % queries)) return false;
    }
    return true;
}

static bool simplify_mask(tl_step *step, tl_error *err) {
    const tl_ir_storage *storage = tl_storage_of(step->inputs.at[MASK]);
    if (storage->varies || !storage->data) return true;
    tl_tensor mask = *step->inputs.at[MASK];
    mask.data = storage->data;
    mask.offset += storage->offset;
    for (int dim = 0; dim < 2; dim++)
        if (mask.strides[dim] == 0) mask.shape[dim] = 1;
    const bool sees_all = is_plain(&mask, false);
    const bool is_whole = mask.shape[2] == step->inputs.at[QUERIES]->shape[2] &&
                          mask.shape[3] == step->inputs.at[KEYS]->shape[2];
    if (!sees_all && !(is_whole && is_plain(&mask, true))) return true;
    step->inputs.count = MASK;
    return tl_attrs_set_text(step->attrs, "extras", "", err) &&
           tl_attrs_set_text(step->attrs, "mask", sees_all ? "none" : "causal", err);
}

bool tl_simplify_masks(const tl_steps *steps, tl_error *err) {
    for (tl_step *step = steps->first; step; step = step->next) {
        if (!tl_simplify_masks(&step->blocks[0], err) || !tl_simplify_masks(&step->blocks[1], err))
            return false;
        if (tl_step_has(step, "extras", "attn_mask") && !simplify_mask(step, err)) return false;
    }
    return true;
}
