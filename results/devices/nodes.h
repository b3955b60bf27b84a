/* The nodes of one Slurm target, each held against its like. */
#ifndef TL_RESULTS_DEVICES_NODES_H
#define TL_RESULTS_DEVICES_NODES_H

#include "results/records/records.h"
#include <trueline/error.h>

/* A device is behind if, at some kind of work, it has less than this share of the median speed of
 * the same device in the target's other nodes. */
#define TL_LEAST_NODE_SPEED 0.9

/* A lag is one device of one node, at the kind of work where it is furthest behind. */
typedef struct tl_lag {
    const tl_run *run;
    const char *device;
    const char *work;  /* NULL if the node got nothing right on a device that most others have. */
    tl_interval speed; /* It is NaN if the node got none of this work right, though most did. */
    bool is_sure;      /* Otherwise noise could explain it. */
    size_t work_count; /* The kinds of work at which it is behind. */
    unsigned cautions;
} tl_lag;

/* A group is the nodes of one target that ran one suite. */
typedef struct tl_node_group {
    const char *target, *suite;
    size_t node_count, nodes_behind;
    const tl_run *typical; /* That of the node with the median speed. */
    tl_lag *lags;          /* The gravest first. */
    size_t lag_count;
} tl_node_group;

/* Makes a group wherever two nodes of a target have the same case. The runs come newest first and
 * must outlive the result. The caller frees it even after a failure. */
bool tl_node_groups_make(tl_run *const *runs, size_t run_count, tl_node_group **all, size_t *count,
                         tl_error *err);
void tl_node_groups_free(tl_node_group *all, size_t count);

/* Returns the first group of a run's target, or NULL if the run is not of one of several nodes. */
const tl_node_group *tl_node_group_of(const tl_node_group *all, size_t count, const tl_run *run);

#endif
