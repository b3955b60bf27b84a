/* A recipe's memory, and the passes that need to know nothing of its operations. */
#include "engine/program/lowering/recipe.h"
#include <stdlib.h>

typedef struct tl_owned {
    struct tl_owned *next;
    tl_attrs *attrs;
    max_align_t bytes[];
} owned;

void *tl_recipe_allocate(tl_recipe *recipe, size_t count, size_t size) {
    owned *piece = count <= SIZE_MAX / 2 / size ? calloc(1, sizeof *piece + count * size) : NULL;
    if (!piece) return NULL;
    piece->next = recipe->owned;
    recipe->owned = piece;
    return piece->bytes;
}

tl_attrs *tl_recipe_keep_attrs(tl_recipe *recipe, tl_attrs *attrs) {
    if (attrs && tl_recipe_allocate(recipe, 0, 1)) {
        recipe->owned->attrs = attrs;
        return attrs;
    }
    tl_attrs_free(attrs);
    return NULL;
}

void tl_recipe_free(tl_recipe *recipe) {
    while (recipe && recipe->owned) {
        owned *piece = recipe->owned;
        recipe->owned = piece->next;
        tl_attrs_free(piece->attrs);
        free(piece);
    }
    free(recipe);
}

void tl_steps_append(tl_steps *steps, tl_step *step) {
    step->previous = steps->last;
    step->next = NULL;
    *(steps->last ? &steps->last->next : &steps->first) = step;
    steps->last = step;
}

void tl_steps_remove(tl_steps *steps, tl_step *step) {
    *(step->previous ? &step->previous->next : &steps->first) = step->next;
    *(step->next ? &step->next->previous : &steps->last) = step->previous;
}

static void need(tl_views views) {
    for (size_t i = 0; i < views.count; i++) tl_storage_of(views.at[i])->is_needed = true;
}

static void drop_unneeded(tl_steps *steps) {
    need(steps->results);
    for (tl_step *step = steps->last; step; step = step->previous) {
        bool is_needed = step->kind != TL_STEP_OPERATION;
        for (size_t i = 0; i < step->outputs.count; i++) {
            const tl_ir_storage *written = tl_storage_of(step->outputs.at[i]);
            is_needed |= written->is_needed || written->is_changed;
        }
        if (!is_needed) {
            tl_steps_remove(steps, step);
            continue;
        }
        need(step->inputs);
        need(step->outputs);
        drop_unneeded(&step->blocks[1]);
        drop_unneeded(&step->blocks[0]);
    }
}

static bool any_varies(tl_views views) {
    bool varies = false;
    for (size_t i = 0; i < views.count; i++) varies |= tl_storage_of(views.at[i])->varies;
    return varies;
}

/* One pass is enough: a storage that is not `is_changed` gets all its writes before any read. */
static void find_varying(const tl_steps *steps) {
    for (const tl_step *step = steps->first; step; step = step->next) {
        const bool varies = any_varies(step->inputs) || any_varies(step->outputs);
        for (size_t i = 0; i < step->outputs.count; i++)
            tl_storage_of(step->outputs.at[i])->varies = varies;
        find_varying(&step->blocks[0]);
        find_varying(&step->blocks[1]);
    }
}

static void keep_constants(tl_views views) {
    for (size_t i = 0; i < views.count; i++)
        tl_storage_of(views.at[i])->is_kept |= !tl_storage_of(views.at[i])->varies;
}

static void move_constants(tl_steps *steps, tl_steps *once) {
    for (tl_step *step = steps->first, *next; step; step = next) {
        next = step->next;
        if (step->kind == TL_STEP_OPERATION && !any_varies(step->outputs)) {
            tl_steps_remove(steps, step);
            tl_steps_append(once, step);
            continue;
        }
        keep_constants(step->inputs);
        move_constants(&step->blocks[0], once);
        move_constants(&step->blocks[1], once);
    }
    keep_constants(steps->results);
}

void tl_recipe_drop_unneeded(tl_recipe *recipe) {
    for (tl_ir_storage *storage = recipe->storages; storage; storage = storage->next)
        storage->is_needed = false;
    drop_unneeded(&recipe->each);
}

void tl_recipe_simplify(tl_recipe *recipe) {
    tl_recipe_drop_unneeded(recipe);
    for (tl_ir_storage *storage = recipe->storages; storage; storage = storage->next)
        storage->varies |= storage->is_changed || storage->kind == TL_STORAGE_INPUT;
    find_varying(&recipe->each);
    move_constants(&recipe->each, &recipe->once);
    for (tl_ir_storage *storage = recipe->storages; storage; storage = storage->next)
        if (!storage->varies) storage->depth = 0;
}

typedef struct walk {
    tl_step *within[TL_RECIPE_DEEPEST + 1]; /* The present step of each open block. */
    size_t order;
} walk;

/* What a cond or a loop uses stays alive until all of it has run. */
static void note_uses(const walk *w, tl_views views, int depth) {
    for (size_t i = 0; i < views.count; i++) {
        tl_ir_storage *storage = tl_storage_of(views.at[i]);
        storage->last_use = w->within[storage->depth < depth ? storage->depth : depth];
    }
}

static void walk_uses(walk *w, const tl_steps *steps, int depth) {
    for (tl_step *step = steps->first; step; step = step->next) {
        w->within[depth] = step;
        step->released = NULL;
        for (size_t i = 0; step->kind != TL_STEP_OPERATION && i < TL_COUNT(step->blocks); i++) {
            walk_uses(w, &step->blocks[i], depth + 1);
            note_uses(w, step->blocks[i].results, depth);
        }
        note_uses(w, step->inputs, depth);
        note_uses(w, step->outputs, depth);
        step->order = w->order++;
    }
}

void tl_recipe_find_last_uses(tl_recipe *recipe) {
    for (tl_ir_storage *storage = recipe->storages; storage; storage = storage->next)
        storage->last_use = NULL;
    walk w = {0};
    walk_uses(&w, &recipe->once, 0);
    walk_uses(&w, &recipe->each, 0);
    for (tl_ir_storage *storage = recipe->storages; storage; storage = storage->next) {
        if (storage->kind != TL_STORAGE_TEMPORARY || storage->is_kept || !storage->last_use)
            continue;
        storage->next_released = storage->last_use->released;
        storage->last_use->released = storage;
    }
}
