/* What stands behind a plan. */
#ifndef TL_CORE_PLAN_H
#define TL_CORE_PLAN_H

#include "engine/core/handles.h"

struct tl_plan {
    tl_call call;
    tl_kernel kernel;
    tl_node node;
    tl_op op;
    tl_op_def def;
    tl_attrs *attrs;
    tl_tensor *tensors;   /* Copies of the inputs, outputs and in-place tensors, */
    tl_tensor **operands; /* and what `op` points into. */
    size_t operand_count;
    _Atomic int owners; /* The caller, and the graphs and blocks that share it. */
};

const tl_kernel *tl_kernel_find(const tl_backend *backend, const char *op); /* Or NULL. */

/* tl_plan_create, for a given definition and kernel. The definition may lack `describe`. */
bool tl_plan_bind(tl_device *device, const tl_op *op, const tl_op_def *def, const tl_kernel *kernel,
                  tl_plan **plan, tl_error *err);

/* The same, with the device, threads, definition and kernel of `model`. */
bool tl_plan_bind_like(const tl_plan *model, const tl_op *op, tl_plan **plan, tl_error *err);

/* Launches on a back end's own stream, with a predicate that has been checked. */
bool tl_plan_issue(tl_plan *plan, void *stream, const tl_tensor *predicate, tl_error *err);

/* Whether the host has to launch it each time, outside any graph. */
static inline bool tl_plan_needs_host(const tl_plan *plan) {
    return plan->call.waits_for_device || plan->call.breaks_graphs;
}

/* Its kernels have finished when they return, so their results can be read at once. */
static inline bool tl_device_is_immediate(const tl_device *device) {
    return !device->backend->allocate && !device->backend->stream_create;
}

#endif
