/* Inputs for the optimizers, and the errors of a step. Tensors are on the host. */
#ifndef TL_CHECKS_OPTIMIZER_H
#define TL_CHECKS_OPTIMIZER_H

#include "engine/ops/optimizers/optimizer.h"

/* Units in the last place by which these inputs move every parameter in each of three steps. */
#define TL_OPTIMIZER_LEAST_MOVE 16

#define TL_OPTIMIZER_MODELS "gpt2 resnet50"

/* The shape of a model's parameter `index`. Returns its rank, or 0 past the last. */
int tl_model_shape(const char *model, size_t index, int64_t shape[4]);

/* Fills the parameters, and their state as it might be after `done` steps; above zero, the counts
 * differ a little. The scalars must be set. */
void tl_optimizer_fill_state(const tl_optimizer *o, uint64_t seed, int64_t done);

/* Each `draw` has new sizes. An element's sign stays, so that no average cancels. */
void tl_optimizer_fill_gradients(const tl_optimizer *o, uint64_t seed, int draw);

typedef struct tl_optimizer_worst {
    double value;
    size_t parameter;
    int64_t element;
} tl_optimizer_worst;

typedef struct tl_optimizer_errors {
    /* In units in the last place of the largest of an element's old value, new value and change. */
    tl_optimizer_worst param, state;
    tl_optimizer_worst count; /* Steps. */
    double least_move;        /* Of the right answer, in the units of `param`. */

    /* For Muon, in place of `param`: the root mean square and the largest of a matrix's errors,
     * over the root mean square of its change. `update` is lowered for a side below 16. */
    tl_optimizer_worst update, entry;
} tl_optimizer_errors;

/* Holds `after` against the reference's step from `before`, which is rounded to the dtype. */
bool tl_optimizer_measure(const tl_optimizer *before, const tl_optimizer *after,
                          tl_optimizer_errors *errors, tl_error *err);

/* The same over `steps` steps on one gradient, for a sample of the parameters: the root mean square
 * of their errors over that of their changes. */
bool tl_optimizer_drift(const tl_optimizer *before, const tl_optimizer *after, int steps,
                        double *drift, tl_error *err);

#endif
