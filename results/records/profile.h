/* The stacks of a change's profile: a tree of calls, kept as a JSON array in which each call comes
 * before those that it makes. */
#ifndef TL_RESULTS_RECORDS_PROFILE_H
#define TL_RESULTS_RECORDS_PROFILE_H

#include "results/base/members.h"
#include "results/records/comparison.h"

typedef struct tl_stack_node {
    int depth; /* The number of its callers. */
    const char *name;
    double base_seconds, head_seconds; /* Its own, in one call of the case. Base's may be NaN. */
    int direction; /* 1 or -1 if its function grew or shrank by more than noise, and else 0. */
} tl_stack_node;

void tl_stacks_add(json_object *stacks, const tl_stack_node *node);

/* The name belongs to `stacks`. What a damaged store lacks is 0, "" or NaN. */
tl_stack_node tl_stacks_at(const json_object *stacks, size_t index);

/* Says whether any change has stacks. */
bool tl_comparison_has_stacks(const tl_comparison *comparison);

#endif
