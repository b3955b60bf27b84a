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

extern const tl_kernel *const tl_cpu_kernels[]; /* See CMakeLists.txt. */
extern const tl_graph_ops tl_cpu_graphs;
extern const tl_team_ops tl_cpu_teams;

#endif
