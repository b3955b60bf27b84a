/* Moving temporaries into the graph's pool, where those that never live at once share memory. */
#include "engine/graph/rewrite.h"
#include <stdlib.h>

/* A temporary keeps its address modulo this, so that kernels choose the same code. */
enum { KEPT_ALIGNMENT = 256 };

typedef struct change {
    int64_t place;
    bool is_birth;
    tl_temporary *temporary;
} change;

/* A life ends at the place after its last use, so deaths come first. */
static int compare_changes(const void *first, const void *second) {
    const change *a = first, *b = second;
    if (a->place != b->place) return a->place < b->place ? -1 : 1;
    if (a->is_birth != b->is_birth) return a->is_birth - b->is_birth;
    return (a->temporary > b->temporary) - (a->temporary < b->temporary);
}

static size_t list_changes(const tl_temporaries *temporaries, change *changes) {
    size_t count = 0;
    for (size_t i = 0; i < temporaries->count; i++) {
        tl_temporary *each = &temporaries->at[i];
        if (each->is_pinned || each->count == 0) continue;
        changes[count++] = (change){each->accesses[0].loop.begin, true, each};
        changes[count++] = (change){each->accesses[each->count - 1].loop.end, false, each};
    }
    qsort(changes, count, sizeof *changes, compare_changes);
    return count;
}

static int64_t bytes_of(const tl_temporary *temporary) {
    return temporary->extent.end - temporary->extent.begin;
}

static int64_t bytes_saved(const change *changes, size_t count) {
    int64_t total = 0, live = 0, peak = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t bytes = bytes_of(changes[i].temporary);
        total += changes[i].is_birth ? bytes : 0;
        live += changes[i].is_birth ? bytes : -bytes;
        if (live > peak) peak = live;
    }
    return total - peak;
}

static bool find_homes(tl_pool *pool, const change *changes, size_t count, tl_error *err) {
    for (size_t i = 0; i < count; i++) {
        tl_temporary *temporary = changes[i].temporary;
        tl_tensor freed = temporary->home;
        const int64_t bytes = temporary->extent.begin % KEPT_ALIGNMENT + bytes_of(temporary);
        if (!(changes[i].is_birth ? tl_tensor_init(&temporary->home, TL_U8, 1, &bytes, err) &&
                                        tl_pool_allocate(pool, NULL, &temporary->home, err)
                                  : tl_pool_free(pool, &freed, err)))
            return false;
    }
    return true;
}

static bool move_view(const tl_temporaries *temporaries, tl_tensor *view) {
    const tl_temporary *temporary = tl_temporaries_find(temporaries, view);
    if (!temporary || !temporary->home.data) return false;
    const int64_t begin = temporary->extent.begin;
    const int64_t first_element = tl_extent_of(view).begin - tl_tensor_lowest(view);
    view->data = temporary->home.data;
    view->offset = temporary->home.offset + begin % KEPT_ALIGNMENT + (first_element - begin);
    return true;
}

static bool move_kernel(tl_plan *plan, const tl_temporaries *temporaries, tl_plans *rewritten,
                        tl_error *err) {
    tl_tensor *views = calloc(plan->operand_count + 1, sizeof *views);
    tl_tensor **operands = calloc(plan->operand_count + 1, sizeof *operands);
    bool ok = (views && operands) || tl_fail_memory(err), has_moved = false;
    for (size_t i = 0; ok && i < plan->operand_count; i++) {
        views[i] = plan->tensors[i];
        operands[i] = &views[i];
        if (move_view(temporaries, &views[i])) has_moved = true;
    }
    if (has_moved) {
        tl_op op = plan->op;
        op.inputs.at = operands;
        op.outputs.at = op.inputs.at + op.inputs.count;
        op.in_place.at = op.outputs.at + op.outputs.count;
        tl_plan *moved;
        ok = tl_plan_bind_like(plan, &op, &moved, err) && tl_plans_take(rewritten, moved, err);
    } else {
        ok = ok && tl_plans_share(rewritten, plan, err);
    }
    free(operands);
    free(views);
    return ok;
}

static bool move_block(const tl_block *block, const tl_temporaries *temporaries,
                       tl_plans *rewritten, tl_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && i < block->count; i++) {
        const tl_node *node = &block->plans[i]->node;
        if (node->kind == TL_NODE_KERNEL) {
            ok = move_kernel(block->plans[i], temporaries, rewritten, err);
            continue;
        }
        tl_plans blocks[2] = {0};
        tl_tensor predicate = *node->predicate;
        move_view(temporaries, &predicate);
        ok = move_block(&node->blocks[0], temporaries, &blocks[0], err) &&
             move_block(&node->blocks[1], temporaries, &blocks[1], err) &&
             tl_control_append(rewritten, block->plans[i], &predicate, blocks, err);
        tl_plans_clear(&blocks[0]);
        tl_plans_clear(&blocks[1]);
    }
    return ok;
}

bool tl_graph_reuse_buffers(tl_pool *pool, const tl_block *block, tl_temporaries *temporaries,
                            tl_plans *rewritten, int64_t *bytes, tl_error *err) {
    if (!tl_temporaries_trace(temporaries, block, err)) return false;
    change *changes = calloc(2 * temporaries->count + 1, sizeof *changes);
    if (!changes) return tl_fail_memory(err);
    const size_t count = list_changes(temporaries, changes);
    const int64_t saved = bytes_saved(changes, count);
    *bytes = -saved;
    for (size_t i = 0; i < temporaries->count; i++)
        if (temporaries->at[i].count > 0) *bytes += bytes_of(&temporaries->at[i]);
    const bool ok = saved > 0 ? find_homes(pool, changes, count, err) &&
                                    move_block(block, temporaries, rewritten, err)
                              : tl_plans_share_block(rewritten, block, err);
    free(changes);
    return ok;
}
