/* Finding where a capture reads and writes its temporaries. */
#include "engine/graph/rewrite.h"
#include <stdlib.h>

static int compare_extents(const void *first, const void *second) {
    const tl_extent *a = first, *b = second;
    if (a->base != b->base) return (uintptr_t)a->base < (uintptr_t)b->base ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

int64_t tl_extents_merge(tl_extent *extents, size_t *count) {
    if (*count == 0) return 0;
    qsort(extents, *count, sizeof *extents, compare_extents);
    size_t last = 0;
    for (size_t i = 1; i < *count; i++) {
        if (!tl_extents_overlap(extents[last], extents[i]))
            extents[++last] = extents[i];
        else if (extents[i].end > extents[last].end)
            extents[last].end = extents[i].end;
    }
    *count = last + 1;
    int64_t bytes = 0;
    for (size_t i = 0; i < *count; i++) bytes += extents[i].end - extents[i].begin;
    return bytes;
}

bool tl_temporaries_create(const tl_extent *merged, size_t count, tl_temporaries *temporaries,
                           tl_error *err) {
    *temporaries = (tl_temporaries){.at = calloc(count + 1, sizeof *temporaries->at)};
    if (!temporaries->at) return tl_fail_memory(err);
    for (size_t i = 0; i < count; i++) temporaries->at[i].extent = merged[i];
    temporaries->count = count;
    return true;
}

void tl_temporaries_free(tl_temporaries *temporaries) {
    for (size_t i = 0; i < temporaries->count; i++) free(temporaries->at[i].accesses);
    free(temporaries->at);
}

/* The first that does not lie wholly before `extent`. */
static size_t search(const tl_temporaries *temporaries, tl_extent extent) {
    size_t low = 0, high = temporaries->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const tl_extent known = temporaries->at[middle].extent;
        const tl_extent last_byte = {known.base, known.end - 1, known.end};
        if (compare_extents(&last_byte, &extent) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

tl_temporary *tl_temporaries_find(const tl_temporaries *temporaries, const tl_tensor *tensor) {
    const tl_extent extent = tl_extent_of(tensor);
    const size_t index = search(temporaries, extent);
    if (index == temporaries->count) return NULL;
    tl_temporary *found = &temporaries->at[index];
    return tl_extent_holds(found->extent, extent) && !found->is_pinned ? found : NULL;
}

static bool add_access(tl_temporary *temporary, const tl_access *access, tl_error *err) {
    if (temporary->count == temporary->capacity) {
        const size_t capacity = 2 * temporary->capacity + 2;
        tl_access *grown = realloc(temporary->accesses, capacity * sizeof *grown);
        if (!grown) return tl_fail_memory(err);
        temporary->accesses = grown;
        temporary->capacity = capacity;
    }
    temporary->accesses[temporary->count++] = *access;
    return true;
}

static bool trace_operands(tl_temporaries *temporaries, tl_operands operands, bool reads,
                           tl_access access, tl_error *err) {
    if (access.loop.end == 0) access.loop = (tl_places){access.place, access.place + 1};
    access.reads = reads;
    for (size_t i = 0; i < operands.count; i++) {
        access.extent = tl_extent_of(operands.at[i]);
        access.fills = !reads && tl_tensor_is_dense(operands.at[i]);
        for (size_t index = search(temporaries, access.extent); index < temporaries->count;
             index++) {
            tl_temporary *temporary = &temporaries->at[index];
            if (!tl_extents_overlap(temporary->extent, access.extent)) break;
            if (!tl_extent_holds(temporary->extent, access.extent)) temporary->is_pinned = true;
            if (!add_access(temporary, &access, err)) return false;
        }
    }
    return true;
}

static int64_t count_places(tl_plan *const *plans, size_t count) {
    int64_t places = (int64_t)count;
    for (size_t i = 0; i < count; i++)
        for (int side = 0; side < 2; side++)
            places +=
                count_places(plans[i]->node.blocks[side].plans, plans[i]->node.blocks[side].count);
    return places;
}

/* `loop` is all zeros outside any. */
static bool trace(tl_temporaries *temporaries, const tl_block *block, tl_places loop,
                  int64_t *place, tl_error *err) {
    const tl_places own = {*place, *place + count_places(block->plans, block->count)};
    for (size_t i = 0; i < block->count; i++) {
        const tl_plan *plan = block->plans[i];
        const tl_block *blocks = plan->node.blocks;
        const bool is_loop = plan->node.kind == TL_NODE_WHILE_LOOP;
        tl_access access = {.block = own, .loop = loop};
        if (is_loop && loop.end == 0)
            access.loop = (tl_places){*place, *place + count_places(block->plans + i, 1)};
        if (is_loop && !trace(temporaries, &blocks[0], access.loop, place, err)) return false;
        access.place = (*place)++;
        if (!trace_operands(temporaries, plan->op.inputs, true, access, err) ||
            !trace_operands(temporaries, plan->op.in_place, true, access, err) ||
            !trace_operands(temporaries, plan->op.outputs, false, access, err) ||
            !(is_loop || trace(temporaries, &blocks[0], access.loop, place, err)) ||
            !trace(temporaries, &blocks[1], access.loop, place, err))
            return false;
    }
    return true;
}

bool tl_temporaries_trace(tl_temporaries *temporaries, const tl_block *block, tl_error *err) {
    for (size_t i = 0; i < temporaries->count; i++) temporaries->at[i].count = 0;
    return trace(temporaries, block, (tl_places){0}, &(int64_t){0}, err);
}
