/* The one loop of `run`, `gate`, `time` and `tune`: choose the next trials, run them, judge them
 * and store them. The commands differ only in their policy. */
#ifndef TL_MEASURE_LOOP_H
#define TL_MEASURE_LOOP_H

#include "runners/measure/group.h"

/* Each function gets `context`. */
typedef struct tl_policy {
    void *context;
    tl_live_run *runs; /* Those that the trials belong to. Each round has fresh workers. */
    size_t run_count;
    size_t most_trials; /* In one group. */
    bool keeps_trials;  /* They join their outcomes and, once a run has a store, are committed. */

    /* Returns false when measuring is over. */
    bool (*begin_round)(void *context);

    /* Describes the next group, or returns false when the round is over. The group is zeroed but
     * for the room for its trials, which tl_group_put fills. */
    bool (*choose)(void *context, tl_group *group);

    /* These two may be NULL. The first sees the trials before they are kept, and may change their
     * status. Neither is called for a group that an interruption cut short. */
    bool (*judge)(void *context, tl_group *group, tl_error *err);
    bool (*after_storing)(void *context, const tl_group *group, tl_error *err);
} tl_policy;

/* Puts a trial at its place in a group that has its width. `outcome` may be NULL. */
tl_group_trial *tl_group_put(tl_group *group, size_t side, size_t member, tl_live_run *run,
                             tl_outcome *outcome);

/* Fails if the harness, the store or the policy does. An interruption only ends it early. */
bool tl_loop(const tl_policy *policy, tl_error *err);

#endif
