/* The optimizers as PyTorch's documentation states them, for the reference back end and the judge.
 * Results come back unrounded but for being doubles; the caller rounds them to the dtype. */
#ifndef TL_REFERENCE_OPTIMIZER_STEP_H
#define TL_REFERENCE_OPTIMIZER_STEP_H

#include "engine/ops/optimizers/optimizer.h"

typedef struct tl_reference_element {
    double slots[TL_STORED_SLOTS];
} tl_reference_element;

/* What a launch reads from the device. */
typedef struct tl_reference_moment {
    double lr, grad_scale;
    double done; /* The parameter's steps so far. */
    bool skipped;
} tl_reference_moment;

/* Of a parameter whose tensors are on the host. */
tl_reference_moment tl_reference_moment_of(const tl_optimizer *o, size_t index);

/* Elements from `first` on, in row-major order. Writing rounds, and leaves the gradient alone. */
void tl_reference_read_elements(const tl_optimizer *o, size_t index, int64_t first, int64_t count,
                                tl_reference_element *elements);
void tl_reference_write_elements(const tl_optimizer *o, size_t index, int64_t first, int64_t count,
                                 const tl_reference_element *elements);

/* Any optimizer but Muon. It computes in double, and for f64 in long double. */
void tl_reference_step(const tl_optimizer *o, tl_dtype dtype, tl_reference_moment now,
                       tl_reference_element *elements, int64_t count);

/* Muon on all the elements of `param`. `work` has room for tl_reference_muon_work doubles. */
size_t tl_reference_muon_work(const tl_tensor *param);
void tl_solve_muon(const tl_optimizer *o, const tl_tensor *param, tl_reference_moment now,
                   tl_reference_element *elements, double *work, int threads);

#endif
