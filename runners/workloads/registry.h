/* The workloads that suites can name: built-in ones, then those of the plug-ins loaded so far. */
#ifndef TL_WORKLOADS_REGISTRY_H
#define TL_WORKLOADS_REGISTRY_H

#include "runners/external/external.h"

extern const tl_workload tl_workload_eigh, tl_workload_probe;
extern const tl_workload tl_workload_optimizer;
extern const tl_workload tl_workload_allocator;
extern const tl_workload tl_workload_collective;
extern const tl_workload tl_workload_cond;
extern const tl_workload tl_workload_mx_quantize, tl_workload_mx_dequantize,
    tl_workload_mx_roundtrip;
extern const tl_workload tl_workload_linear;
extern const tl_workload tl_workload_attention, tl_workload_rope;
extern const tl_workload tl_workload_tensor_op;
extern const tl_workload tl_workload_program;
extern const tl_external_workload tl_workload_command, tl_workload_google_benchmark,
    tl_workload_python;

const tl_workload *tl_workload_at(size_t index); /* NULL past the last. */
const tl_workload *tl_workload_find(const char *name, tl_error *err);
bool tl_workloads_load(const char *path, tl_error *err);

#endif
