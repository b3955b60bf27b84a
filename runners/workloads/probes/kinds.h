/* The kinds of probe. Each has the three functions of a workload. */
#ifndef TL_WORKLOADS_PROBES_KINDS_H
#define TL_WORKLOADS_PROBES_KINDS_H

#include <trueline/workload.h>

typedef struct tl_probe_kind {
    const char *dtypes; /* Those that it takes, with spaces between them. */
    bool (*plan)(const tl_attrs *params, tl_cost *cost, tl_error *err);
    bool (*setup)(tl_case *c, tl_error *err);
    bool (*judge)(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err);
} tl_probe_kind;

/* The first two are of vectors.c. */
extern const tl_probe_kind tl_probe_moves, tl_probe_arithmetic, tl_probe_chase, tl_probe_product;

#endif
