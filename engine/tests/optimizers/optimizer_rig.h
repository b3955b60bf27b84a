/* Lists of parameters for the optimizers' tests. */
#ifndef TL_TESTS_OPTIMIZER_RIG_H
#define TL_TESTS_OPTIMIZER_RIG_H

#include "engine/checks/optimizer.h"
#include "engine/tests/device_rig.h"

#define OPTIMIZER_DEVICES "reference " CPU_LEVELS
#define OPTIMIZER_TEST(test) DEVICE_TEST(optimizers, test, OPTIMIZER_DEVICES)

typedef enum arrangement {
    PLAIN,
    UNALIGNED,       /* Each tensor starts another few elements into its memory. */
    TRANSPOSED_GRAD, /* The gradient is column-major, */
    ALL_TRANSPOSED,  /* or all are. */
    SPARSE           /* With gaps, and rows that run backwards. */
} arrangement;

typedef struct parameter {
    tl_dtype dtype;
    int64_t rows, columns;
    arrangement how;
} parameter;

/* It points into itself, so it never moves. */
typedef struct problem {
    tl_op op;
    tl_optimizer o;
    tl_attrs *attrs;
    tl_tensor *tensors, **operands;
    int64_t *bytes; /* Of each tensor's memory, its surroundings included. */
    size_t count;
} problem;

/* `words` is like "adam lr=0.1 amsgrad=true". The state is as after `done` steps. With `scaled` it
 * has grad_scale 8, found_inf 0 and an lr of 0.25. */
problem *problem_new(const char *words, const parameter *list, size_t count, int64_t done,
                     bool scaled);
void problem_free(problem *p);

/* Moves each tensor to an allocation of its own on the device, and returns the problem. */
problem *problem_on_device(const device_rig *rig, problem *p);
void problem_fetch_and_free(const device_rig *rig, problem *on_device, const problem *to);

void problem_step(const device_rig *rig, const problem *p);
bool problem_same_bytes(const problem *a, const problem *b);

/* Within the elements, `after` is a right step from `before`; around them it is the same. */
void problem_expect_right(const problem *before, const problem *after, const char *what);

void tensor_fill(const tl_tensor *tensor, double value);
double tensor_at(const tl_tensor *tensor, int64_t index);

#endif
