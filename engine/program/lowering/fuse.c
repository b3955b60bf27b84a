/* Fusing a recipe's pointwise chains before memory is given out, so that a value which stays within
 * a chain never gets any. */
#include "engine/ops/tensor/fuse.h"
#include "engine/program/lowering/recipe.h"
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 48, MOST_OPERANDS = TL_POINTWISE_MAX_INPUTS + 1 };

/* The fuser tells overlap from addresses, so each storage is given a range of its own. */
typedef struct stand_in {
    tl_tensor tensor;
    const tl_tensor *original;
} stand_in;

typedef struct chain {
    size_t count;
    tl_op ops[LONGEST];
    const tl_op *pointers[LONGEST];
    bool is_temporary[LONGEST];
    stand_in tensors[LONGEST][MOST_OPERANDS];
    tl_tensor *operands[LONGEST][MOST_OPERANDS];
} chain;

static bool is_pointwise(const tl_step *step) {
    return step && step->kind == TL_STEP_OPERATION && strcmp(step->op, "pointwise") == 0;
}

static void add_link(chain *c, const tl_step *step) {
    const size_t link = c->count++, inputs = step->inputs.count;
    for (size_t i = 0; i <= inputs; i++) {
        const tl_tensor *original = i < inputs ? step->inputs.at[i] : step->outputs.at[0];
        stand_in *made = &c->tensors[link][i];
        *made = (stand_in){*original, original};
        made->tensor.data = (void *)((tl_storage_of(original)->number + 1) << TL_STORAGE_BITS);
        c->operands[link][i] = &made->tensor;
    }
    c->ops[link] = (tl_op){sizeof(tl_op),
                           step->op,
                           step->attrs,
                           {c->operands[link], inputs},
                           .outputs = {c->operands[link] + inputs, 1}};
    c->pointers[link] = &c->ops[link];
}

static void gather_chain(chain *c, const tl_step *first, int depth) {
    const tl_step *last = first;
    c->count = 0;
    for (const tl_step *step = first; is_pointwise(step) && c->count < LONGEST; step = step->next)
        add_link(c, last = step);
    for (size_t link = 0; link < c->count; link++, first = first->next) {
        const tl_ir_storage *written = tl_storage_of(first->outputs.at[0]);
        c->is_temporary[link] = written->kind == TL_STORAGE_TEMPORARY && !written->is_kept &&
                                written->depth == depth && written->last_use->order <= last->order;
    }
}

static bool take_originals(tl_recipe *recipe, tl_operands operands, tl_views *views) {
    *views =
        (tl_views){tl_recipe_allocate(recipe, operands.count, sizeof *views->at), operands.count};
    for (size_t i = 0; views->at && i < operands.count; i++)
        views->at[i] = ((const stand_in *)operands.at[i])->original;
    return views->at;
}

static bool replace(tl_recipe *recipe, tl_steps *steps, tl_step *first, tl_fused *fused) {
    for (size_t link = 1; link < fused->count; link++) tl_steps_remove(steps, first->next);
    first->attrs = tl_recipe_keep_attrs(recipe, fused->attrs);
    return first->attrs && take_originals(recipe, fused->op.inputs, &first->inputs) &&
           take_originals(recipe, fused->op.outputs, &first->outputs);
}

static bool fuse_block(tl_recipe *recipe, tl_steps *steps, int depth, chain *c, tl_error *err) {
    for (tl_step *step = steps->first; step; step = step->next) {
        if (!fuse_block(recipe, &step->blocks[0], depth + 1, c, err) ||
            !fuse_block(recipe, &step->blocks[1], depth + 1, c, err))
            return false;
        if (!is_pointwise(step) || !is_pointwise(step->next)) continue;
        tl_fused fused;
        gather_chain(c, step, depth);
        if (!tl_pointwise_fuse(c->pointers, c->is_temporary, c->count, &fused, err)) return false;
        if (fused.count && !replace(recipe, steps, step, &fused)) return tl_fail_memory(err);
    }
    return true;
}

bool tl_recipe_fuse(tl_recipe *recipe, tl_error *err) {
    chain *c = malloc(sizeof *c);
    tl_recipe_find_last_uses(recipe);
    const bool ok = c ? fuse_block(recipe, &recipe->each, 0, c, err) : tl_fail_memory(err);
    free(c);
    return ok;
}
