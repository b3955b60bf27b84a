/* Replacing each run of pointwise operations with as few as will do its work. */
#include "engine/ops/tensor/fuse.h"
#include "engine/graph/rewrite.h"
#include <stdlib.h>
#include <string.h>

static size_t first_access_from(const tl_temporary *temporary, int64_t place) {
    size_t low = 0, high = temporary->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (temporary->accesses[middle].place < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether what `place` writes to `tensor` may be read from `end` on, or in a loop's next turn. */
static bool is_needed(const tl_temporaries *temporaries, const tl_tensor *tensor, int64_t place,
                      int64_t end) {
    const tl_temporary *temporary = tl_temporaries_find(temporaries, tensor);
    if (!temporary) return true;
    const tl_extent extent = tl_extent_of(tensor);
    const tl_access *accesses = temporary->accesses;
    const tl_places loop = accesses[first_access_from(temporary, place)].loop;
    if (loop.end - loop.begin > 1)
        for (size_t i = first_access_from(temporary, loop.begin);
             i < temporary->count && accesses[i].place <= place; i++)
            if (accesses[i].reads && tl_extents_overlap(accesses[i].extent, extent)) return true;
    for (size_t i = first_access_from(temporary, end); i < temporary->count; i++) {
        if (accesses[i].reads && tl_extents_overlap(accesses[i].extent, extent)) return true;
        const bool is_sure_to_run = accesses[i].block.begin <= place;
        if (accesses[i].fills && is_sure_to_run && tl_extent_holds(accesses[i].extent, extent))
            break;
    }
    return false;
}

static bool append_fused(tl_plans *rewritten, tl_plan *const *plans, const tl_op *const *ops,
                         const bool *unneeded, size_t count, tl_error *err) {
    for (size_t first = 0; first < count;) {
        tl_fused fused;
        if (!tl_pointwise_fuse(ops + first, unneeded + first, count - first, &fused, err))
            return false;
        if (fused.count == 0) {
            if (!tl_plans_share(rewritten, plans[first++], err)) return false;
            continue;
        }
        tl_plan *plan;
        const bool ok = tl_plan_bind_like(plans[first], &fused.op, &plan, err) &&
                        tl_plans_take(rewritten, plan, err);
        first += fused.count;
        tl_fused_free(&fused);
        if (!ok) return tl_fail_within(err, "fusing");
    }
    return true;
}

static bool fuse_chain(tl_plan *const *plans, size_t count, const tl_temporaries *temporaries,
                       int64_t place, tl_plans *rewritten, tl_error *err) {
    const tl_op **ops = calloc(count, sizeof *ops);
    bool *unneeded = calloc(count, sizeof *unneeded);
    for (size_t i = 0; ops && unneeded && i < count; i++) {
        ops[i] = &plans[i]->op;
        unneeded[i] = true;
        for (size_t k = 0; k < ops[i]->outputs.count; k++)
            if (is_needed(temporaries, ops[i]->outputs.at[k], place + (int64_t)i,
                          place + (int64_t)count))
                unneeded[i] = false;
    }
    const bool ok = ops && unneeded ? append_fused(rewritten, plans, ops, unneeded, count, err)
                                    : tl_fail_memory(err);
    free(unneeded);
    free(ops);
    return ok;
}

static bool fuse(const tl_block *block, const tl_temporaries *temporaries, int64_t *place,
                 tl_plans *rewritten, tl_error *err);

static bool fuse_within(tl_plan *plan, const tl_temporaries *temporaries, int64_t *place,
                        tl_plans *rewritten, tl_error *err) {
    const tl_node *node = &plan->node;
    tl_plans blocks[2] = {0};
    *place += node->kind == TL_NODE_COND;
    bool ok = fuse(&node->blocks[0], temporaries, place, &blocks[0], err);
    *place += node->kind != TL_NODE_COND;
    ok = ok && fuse(&node->blocks[1], temporaries, place, &blocks[1], err) &&
         (node->kind == TL_NODE_KERNEL
              ? tl_plans_share(rewritten, plan, err)
              : tl_control_append(rewritten, plan, node->predicate, blocks, err));
    tl_plans_clear(&blocks[0]);
    tl_plans_clear(&blocks[1]);
    return ok;
}

static bool fuse(const tl_block *block, const tl_temporaries *temporaries, int64_t *place,
                 tl_plans *rewritten, tl_error *err) {
    for (size_t first = 0; first < block->count;) {
        tl_plan *const *plans = block->plans + first;
        size_t count = 0;
        while (first + count < block->count && strcmp(plans[count]->op.name, "pointwise") == 0)
            count++;
        if (!(count > 0 ? fuse_chain(plans, count, temporaries, *place, rewritten, err)
                        : fuse_within(plans[0], temporaries, place, rewritten, err)))
            return false;
        *place += (int64_t)count;
        first += count > 0 ? count : 1;
    }
    return true;
}

bool tl_graph_fuse(const tl_block *block, tl_temporaries *temporaries, tl_plans *rewritten,
                   tl_error *err) {
    return tl_temporaries_trace(temporaries, block, err) &&
           fuse(block, temporaries, &(int64_t){0}, rewritten, err);
}
