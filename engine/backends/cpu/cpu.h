/* What the kernels of the cpu back end share. */
#ifndef TL_CPU_H
#define TL_CPU_H

#include "isa.h"
#include <trueline/backend.h>

typedef struct tl_cpu {
    tl_isa isa;
} tl_cpu;

static inline tl_isa tl_cpu_isa(const tl_call *call) {
    return ((const tl_cpu *)call->context)->isa;
}

extern const tl_kernel tl_cpu_adam, tl_cpu_adamw, tl_cpu_sgd, tl_cpu_adagrad, tl_cpu_muon;

extern const tl_kernel tl_cpu_eigh, tl_cpu_probe_read, tl_cpu_probe_copy, tl_cpu_probe_update,
    tl_cpu_probe_fma;
extern const tl_kernel tl_cpu_attention, tl_cpu_rope;
extern const tl_kernel tl_cpu_linear, tl_cpu_matmul;
extern const tl_kernel tl_cpu_pointwise, tl_cpu_reduce, tl_cpu_cumsum, tl_cpu_softmax,
    tl_cpu_layer_norm, tl_cpu_gather;

extern const tl_kernel tl_cpu_mx_quantize, tl_cpu_mx_dequantize;
extern const tl_graph_ops tl_cpu_graphs;
extern const tl_team_ops tl_cpu_teams;

#endif
