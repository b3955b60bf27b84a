/* The optimizers: "adam", "adamw", "sgd", "adagrad" and "muon". Each makes one step of PyTorch's
 * optimizer of that name on N parameters, and takes PyTorch's arguments as attributes.
 *
 * In place: the N parameters, then N tensors of each state that the attributes call for.
 *
 *   adam, adamw   step, exp_avg, exp_avg_sq and, with `amsgrad`, max_exp_avg_sq
 *   sgd           with `momentum`: step, momentum_buffer
 *   adagrad       step, sum
 *   muon          momentum_buffer
 *
 * A step is one f32 that counts the steps so far. Other state has its parameter's shape and dtype:
 * f32, f64, bf16 or f16, with any strides.
 *
 * Inputs: the N gradients, then up to three scalars in the order below. Those at the end may be
 * left out, and an empty tensor stands for one that is. Each is one f32, or one f64 if all the
 * parameters are. They are read when the launch runs, so a captured step follows them. */
#ifndef TRUELINE_OPTIMIZER_H
#define TRUELINE_OPTIMIZER_H

#include <trueline/op.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TL_OPTIMIZER_GRAD_SCALE, /* The gradients are read as if divided by it. */
    TL_OPTIMIZER_FOUND_INF,  /* Unless it is zero, the launch changes nothing. */
    TL_OPTIMIZER_LR,         /* Replaces the attribute `lr`. */
    TL_OPTIMIZER_SCALARS
};

enum { TL_OPTIMIZER_MOST_STATES = 4 };

/* Its layout never changes. */
typedef struct tl_optimizer_state {
    const char *name; /* PyTorch's. */
    double initial;   /* What each element must hold before the first step. */
    bool is_count;    /* One f32, and not a tensor like the parameter. */
} tl_optimizer_state;

/* Checks the attributes (NULL: the defaults), and lists the state of each parameter in order. */
bool tl_optimizer_states(const char *name, const tl_attrs *attrs,
                         tl_optimizer_state states[TL_OPTIMIZER_MOST_STATES], size_t *count,
                         tl_error *err);

#ifdef __cplusplus
}
#endif
#endif
