/* One fresh process of a case, run under the sampler. */
#ifndef TL_PROFILE_SAMPLED_RUN_H
#define TL_PROFILE_SAMPLED_RUN_H

#include "runners/profile/call_tree.h"
#include "runners/profile/profile.h"

typedef struct tl_sampled_run {
    const tl_profiled *profiled;
    int side;
    double seconds;  /* For which a case that repeats its calls is to make them. */
    double deadline; /* By tl_now. The run fails there. */
} tl_sampled_run;

/* Adds the run's samples to the tree. TL_E_UNSUPPORTED means that the case cannot be profiled. */
bool tl_run_sampled(const tl_sampled_run *run, tl_call_tree *tree, tl_error *err);

#endif
