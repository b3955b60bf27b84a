/* One eigh call as the solvers see it. */
#ifndef TL_CPU_EIGH_PROBLEM_H
#define TL_CPU_EIGH_PROBLEM_H

#include <trueline/op.h>

typedef struct eigh_operand {
    const tl_tensor *tensor;
    char *base;
    int batch_rank;
    bool evenly_spaced;
    int64_t element_bytes;
    int64_t spacing;       /* Bytes between the items of the batch, if evenly spaced. */
    ptrdiff_t row, column; /* Strides in real numbers, so twice the tensor's if it is complex. */
} eigh_operand;

typedef struct eigh_problem {
    ptrdiff_t n;
    int64_t batch;
    bool vectors;
    bool conjugate; /* `a` is always read below the diagonal; this undoes a transposed view. */
    eigh_operand a, w, info, v;

    bool lanes;    /* A vector holds one entry of several matrices, not several entries of one. */
    int64_t chunk; /* Matrices that are solved together. */
} eigh_problem;

static inline void *eigh_item(const eigh_operand *x, int64_t index) {
    if (x->evenly_spaced) return x->base + index * x->spacing;
    return x->base + tl_tensor_batch_offset(x->tensor, x->batch_rank, index) * x->element_bytes;
}

enum { EIGH_GROUPS = 4 }; /* The most vectors of matrices in a chunk. */

/* Our solver, for one dtype and instruction set. */
typedef struct eigh_variant {
    int lanes;
    size_t (*workspace_bytes)(const eigh_problem *problem);
    void (*solve)(const eigh_problem *problem, int64_t first, int64_t count, void *workspace);
} eigh_variant;

#endif
