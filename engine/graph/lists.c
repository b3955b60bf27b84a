/* Lists of plans, and the memory that their tensors span. */
#include "engine/graph/graph.h"
#include <stdlib.h>

bool tl_plans_share(tl_plans *list, tl_plan *plan, tl_error *err) {
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 4;
        tl_plan **at = realloc(list->at, capacity * sizeof *at);
        if (!at) return tl_fail_memory(err);
        list->at = at;
        list->capacity = capacity;
    }
    plan->owners++;
    list->at[list->count++] = plan;
    return true;
}

bool tl_plans_take(tl_plans *list, tl_plan *plan, tl_error *err) {
    const bool ok = tl_plans_share(list, plan, err);
    tl_plan_destroy(plan);
    return ok;
}

bool tl_plans_share_block(tl_plans *list, const tl_block *block, tl_error *err) {
    for (size_t i = 0; i < block->count; i++)
        if (!tl_plans_share(list, block->plans[i], err)) return false;
    return true;
}

void tl_plans_clear(tl_plans *list) {
    for (size_t i = 0; i < list->count; i++) tl_plan_destroy(list->at[i]);
    free(list->at);
    *list = (tl_plans){0};
}

bool tl_block_issue(const tl_block *block, void *stream, const tl_tensor *predicate,
                    tl_error *err) {
    for (size_t i = 0; i < block->count; i++)
        if (!tl_plan_issue(block->plans[i], stream, predicate, err)) return false;
    return true;
}

int64_t tl_block_count_kernels(const tl_block *block) {
    int64_t count = 0;
    for (size_t i = 0; i < block->count; i++) {
        const tl_node *node = &block->plans[i]->node;
        count += (node->kind == TL_NODE_KERNEL) + tl_block_count_kernels(&node->blocks[0]) +
                 tl_block_count_kernels(&node->blocks[1]);
    }
    return count;
}

tl_extent tl_extent_of(const tl_tensor *tensor) {
    const bool on_host = tl_tensor_on_host(tensor);
    const int64_t begin = (on_host ? (int64_t)(uintptr_t)tensor->data : 0) + tensor->offset +
                          tl_tensor_lowest(tensor);
    return (tl_extent){on_host ? NULL : tensor->data, begin, begin + tl_tensor_span(tensor)};
}

bool tl_same_view(const tl_tensor *a, const tl_tensor *b) {
    const tl_extent first = tl_extent_of(a), second = tl_extent_of(b);
    if (a->dtype != b->dtype || !tl_tensor_same_shape(a, b) || first.base != second.base ||
        first.begin != second.begin)
        return false;
    for (int dim = 0; dim < a->rank; dim++)
        if (a->shape[dim] > 1 && a->strides[dim] != b->strides[dim]) return false;
    return true;
}
