/* One eigh call as the solvers see it. */
#ifndef TL_CPU_EIGH_PROBLEM_H
#define TL_CPU_EIGH_PROBLEM_H

#include "threads.h"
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

    int64_t chunk;      /* Matrices that are solved together. */
    int matrix_threads; /* The most threads that share one matrix. */
} eigh_problem;

static inline void *eigh_item(const eigh_operand *x, int64_t index) {
    if (x->evenly_spaced) return x->base + index * x->spacing;
    return x->base + tl_tensor_batch_offset(x->tensor, x->batch_rank, index) * x->element_bytes;
}

eigh_problem eigh_describe(const tl_op *op);

enum {
    EIGH_GROUPS = 4,   /* The most vectors of matrices in a chunk. */
    EIGH_CLOSED_N = 3, /* The largest n that has a closed form. */
    EIGH_LEAF = 16     /* Rows that are not divided further. A multiple of every level's lanes. */
};

/* Each of `threads` calls `solve` with the same matrices and workspace. It sets the float mode that
 * it needs, and does not restore it. */
typedef struct eigh_solver {
    const char *name;
    size_t (*workspace_bytes)(const eigh_problem *problem); /* NULL if it needs none. */
    void (*solve)(const eigh_problem *problem, int64_t first, int64_t count, void *workspace,
                  eigh_threads threads);
} eigh_solver;

/* The solvers for one dtype and instruction set. */
typedef struct eigh_variant {
    int vector_lanes;
    eigh_solver lanes;  /* A vector holds one entry of several matrices. */
    eigh_solver closed; /* The same, for n of 2 or 3. */
    eigh_solver divide; /* It holds several entries of one. Only this takes several threads. */
} eigh_variant;

extern const eigh_solver eigh_scalar_solver; /* For n of 0 or 1. */

#endif
