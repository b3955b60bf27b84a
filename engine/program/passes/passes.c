/* Running a pass over all blocks, with each storage's `readers` and `writer` known. */
#include "engine/program/passes/passes.h"
#include <string.h>

bool tl_step_has(const tl_step *step, const char *attr, const char *text) {
    return strcmp(tl_attrs_text(step->attrs, attr), text) == 0;
}

bool tl_lie_alike(tl_view a, tl_view b) {
    bool alike = a->dtype == b->dtype && tl_tensor_same_shape(a, b);
    for (int dim = 0; alike && dim < a->rank; dim++)
        alike = a->shape[dim] == 1 || a->strides[dim] == b->strides[dim];
    return alike;
}

tl_step *tl_pass_writer(const tl_lowering *l, tl_view x) {
    const tl_ir_storage *storage = tl_storage_of(x);
    tl_step *step = storage->writer;
    if (!step || storage->is_changed || storage->depth != l->depth) return NULL;
    for (size_t i = 0; i < step->inputs.count; i++)
        if (tl_storage_of(step->inputs.at[i])->is_changed) return NULL;
    return step;
}

static void count_views(tl_views views) {
    for (size_t i = 0; i < views.count; i++) tl_storage_of(views.at[i])->readers++;
}

static void count_readers(const tl_steps *steps) {
    count_views(steps->results);
    for (const tl_step *step = steps->first; step; step = step->next) {
        count_views(step->inputs);
        count_readers(&step->blocks[0]);
        count_readers(&step->blocks[1]);
    }
}

static void run_on_block(tl_lowering *l, tl_pass *pass, tl_steps *steps, int depth) {
    tl_step *next = steps->first;
    steps->first = NULL;
    steps->last = NULL;
    while (next) {
        tl_step *step = next;
        next = step->next;
        run_on_block(l, pass, &step->blocks[0], depth + 1);
        run_on_block(l, pass, &step->blocks[1], depth + 1);
        l->block = steps;
        l->depth = depth;
        l->node = step->node;
        if (step->kind != TL_STEP_OPERATION || !pass(l, step)) tl_steps_append(steps, step);
        for (size_t i = 0; i < steps->last->outputs.count; i++)
            tl_storage_of(steps->last->outputs.at[i])->writer = steps->last;
    }
}

void tl_ir_rewrite_for_cpu(tl_lowering *l) {
    static tl_pass *const passes[] = {tl_pass_find_idioms, tl_pass_pack_weights,
                                      tl_pass_fuse_ending};
    for (size_t i = 0; i < TL_COUNT(passes); i++) {
        for (tl_ir_storage *storage = l->recipe->storages; storage; storage = storage->next) {
            storage->readers = 0;
            storage->writer = NULL;
        }
        tl_recipe_drop_unneeded(l->recipe);
        count_readers(&l->recipe->each);
        run_on_block(l, passes[i], &l->recipe->each, 0);
    }
}
