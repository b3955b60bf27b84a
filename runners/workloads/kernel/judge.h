/* Holding a kernel's outputs against the reference's. */
#ifndef TL_WORKLOADS_KERNEL_JUDGE_H
#define TL_WORKLOADS_KERNEL_JUDGE_H

#include "runners/workloads/kernel/reference.h"

/* Each is a share of what the rule allows, so its limit is 1. */
#define TL_KERNEL_FIGURES "worst_error norm_error bias_error mismatches"

/* Judges the outputs for what the case's inputs hold. `expected` must be for those. `inputs` begins
 * the reason of a wrong result. */
bool tl_kernel_judge(const tl_case *c, const tl_tensor_list *outputs, const tl_expected *expected,
                     const char *inputs, tl_verdict *verdict, tl_error *err);

#endif
