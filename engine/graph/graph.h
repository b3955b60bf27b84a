/* What the parts of graph capture share.
 *
 * A capture is a list of plans, among which cond and while_loop hold further lists. Ending it
 * rewrites the lists (fuse.c, buffers.c), and has the back end make a graph of each piece between
 * two breaks (pieces.c). No step changes a plan: each makes new ones where it needs to. */
#ifndef TL_GRAPH_GRAPH_H
#define TL_GRAPH_GRAPH_H

#include "engine/graph/extent.h"
#include "engine/plan/plan.h"

/* A list that has a share in each of its plans. It starts as zeros. */
typedef struct tl_plans {
    tl_plan **at;
    size_t count, capacity;
} tl_plans;

bool tl_plans_share(tl_plans *list, tl_plan *plan, tl_error *err);
bool tl_plans_take(tl_plans *list, tl_plan *plan, tl_error *err); /* Even if it fails. */
bool tl_plans_share_block(tl_plans *list, const tl_block *block, tl_error *err);
void tl_plans_clear(tl_plans *list);

static inline tl_block tl_plans_block(const tl_plans *list) {
    return (tl_block){.plans = list->at, .count = list->count};
}

int64_t tl_block_count_kernels(const tl_block *block); /* Within control flow too. */

/* Tensors that a plan has allocated for itself. */
typedef struct tl_staging {
    tl_tensor *at;
    size_t count;
} tl_staging;

/* Appends plans that copy each of `from` to its place in `to`, as if all at once. */
bool tl_copies_append(tl_plans *list, tl_device *device, tl_operands to, tl_operands from,
                      tl_staging *staging, tl_error *err);
void tl_staging_free(tl_staging *staging);

/* Appends `plan` with these blocks and this predicate in place of its own. It may empty `blocks`.
 */
bool tl_control_append(tl_plans *list, tl_plan *plan, const tl_tensor *predicate,
                       tl_plans blocks[2], tl_error *err);

/* Appends to `pieces` the plans that a replay of `block` launches, and counts its breaks. */
bool tl_graph_cut(const tl_block *block, tl_device *device, tl_plans *pieces, tl_graph_info *info,
                  tl_error *err);

/* The back end's table at this release's size; all zeros if it has none. */
tl_graph_ops tl_graph_ops_of(const tl_device *device);

#endif
