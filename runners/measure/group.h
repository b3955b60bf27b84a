/* A group of trials that run back to back and are judged and stored together: one trial of `run`,
 * a pair of the gate, or a round of `time`. */
#ifndef TL_MEASURE_GROUP_H
#define TL_MEASURE_GROUP_H

#include "runners/measure/live_run.h"

enum { TL_BASE, TL_HEAD, TL_SIDES };

/* A trial, with the case and back end that it is of. */
typedef struct tl_group_trial {
    tl_live_run *run;
    tl_outcome *outcome;
    const char *output; /* Unless NULL, the file in which a program leaves its output. */
    const char *kernel; /* Unless NULL, the kernel that the case's one step must use. */
    tl_error no_limit;  /* Its code is not TL_OK if the case's limit could not be measured. */
    tl_trial trial;
} tl_group_trial;

/* How two workers share their pairs of one case. Start as {0}; the first pair fills it. */
typedef struct tl_alternation {
    int64_t calls[TL_SIDES]; /* In a sample. */
    double sample_seconds;   /* Of the slower side. */
} tl_alternation;

/* Its trials are all of programs or all of workers. */
typedef struct tl_group {
    /* The sides run in random order. Each has `width` trials in a row, which are members of one
     * program if there are several. A trial without an outcome is one that its side lacks. */
    tl_group_trial *trials;
    size_t sides, width;

    double seconds;      /* Of sampling, for each trial. With 0 they are only checked. */
    double sustain;      /* Of running on, for each trial of a worker; or 0. */
    bool is_pinned;      /* Programs run on one CPU. */
    bool is_one_process; /* Programs are known to start no others, whose memory would count. */
    bool needs_limits;   /* Workers' results are to have the machine's limits beside them. */
    bool frees_inputs;   /* No later trial needs them. */
    /* Unless NULL, the two sides' workers hold the case at once and alternate. */
    tl_alternation *alternation;
} tl_group;

static inline tl_group_trial *tl_group_at(const tl_group *group, size_t side, size_t member) {
    return &group->trials[side * group->width + member];
}

/* Runs the trials. It fails only if the harness does; what a trial finds is in its status. */
bool tl_group_run(tl_group *group, tl_error *err);

/* The part of tl_group_run for a group with an alternation. */
void tl_group_alternate(tl_group *group);

#endif
