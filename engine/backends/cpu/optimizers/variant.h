/* What the optimizers' loops, compiled for each precision and instruction set, are given. */
#ifndef TL_CPU_OPTIMIZERS_VARIANT_H
#define TL_CPU_OPTIMIZERS_VARIANT_H

#include "engine/backends/cpu/isa.h"
#include "engine/ops/optimizers/optimizer.h"
#include "pace.h"

/* A parameter with its gradient and state. */
typedef struct optimizer_piece {
    char *at[TL_STORED_SLOTS];
    float *step; /* Or NULL. */
    int64_t count;
    tl_dtype dtype;
    int rank; /* 0: the elements lie side by side. */
    tl_optimizer_dim *dims;
} optimizer_piece;

/* One thread's view of one launch. */
typedef struct optimizer_job {
    int stages;
    const double *hyper;
    double lr, grad_scale;
    optimizer_walk walk;

    /* For an unfused step, room for `scratch_count` doubles or floats in each slot; else NULL. */
    char *scratch;
    int64_t scratch_count;

    /* The factors are kept from tensor to tensor while these stay the same. */
    const void *factors_owner;
    float factors_done;
    double factors[16];
} optimizer_job;

enum { OPTIMIZER_GRAIN = 64 }; /* Elements. Scratch comes in multiples, and threads part at them. */

typedef struct optimizer_loops {
    void (*step)(optimizer_job *job, const optimizer_piece *piece, int64_t first, int64_t end);

    /* Muon's elementwise parts. `matrix` is bf16, with an element for each of the piece's. The
     * first gives the sum of the squares of what it wrote. */
    double (*muon_begin)(optimizer_job *job, const optimizer_piece *piece, int64_t first,
                         int64_t end, bool nesterov, uint16_t *matrix);
    void (*muon_normalise)(uint16_t *matrix, int64_t count, double norm, double eps);
    void (*muon_finish)(optimizer_job *job, const optimizer_piece *piece, int64_t first,
                        int64_t end, double stretch, const uint16_t *matrix);
} optimizer_loops;

const optimizer_loops *tl_cpu_optimizer_loops(tl_dtype dtype, tl_isa isa);

/* Without its dims. */
optimizer_piece tl_cpu_optimizer_piece(const tl_optimizer *o, size_t index);

/* Reads the scalars. False if the step is to be skipped. */
bool tl_cpu_optimizer_begin(const tl_optimizer *o, optimizer_job *job);

#endif
