/* The linear workload's operation, which `trueline tune` also has to describe. */
#ifndef TL_WORKLOADS_OPERATIONS_LINEAR_H
#define TL_WORKLOADS_OPERATIONS_LINEAR_H

#include "runners/workloads/step.h"

extern const tl_workload tl_workload_linear;

/* Describes a case's step. Clear the step afterwards, even if this fails. */
bool tl_linear_describe(const tl_attrs *params, tl_step *s, tl_error *err);

#endif
