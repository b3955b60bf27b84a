/* An optimizer's operation, taken apart for kernels, judges and the command. Its meaning stands in
 * <trueline/optimizer.h>. */
#ifndef TL_OPS_OPTIMIZER_H
#define TL_OPS_OPTIMIZER_H

#include "engine/formulas/optimizer_stages.h"
#include <trueline/optimizer.h>

typedef enum tl_algorithm { TL_ADAM, TL_SGD, TL_ADAGRAD, TL_MUON } tl_algorithm;

typedef struct tl_optimizer {
    tl_algorithm algorithm;
    double lr, weight_decay, eps, beta1, beta2, momentum, dampening, lr_decay, initial_sum;
    bool fused, decoupled, amsgrad, maximize, nesterov;
    double ns_coefficients[3];
    int ns_steps;
    bool match_rms_adamw, spectral_unclamped;

    /* Set by tl_optimizer_read alone. Each list has `count` tensors, or is NULL. */
    size_t count;
    tl_tensor *const *slots[TL_STORED_SLOTS], *const *steps;
    const tl_tensor *scalars[TL_OPTIMIZER_SCALARS]; /* NULL where one is left out. */
} tl_optimizer;

extern const char *const tl_optimizer_scalar_names[TL_OPTIMIZER_SCALARS];

/* Both check what they read. `attrs` must be complete. */
bool tl_optimizer_read_attrs(const char *name, const tl_attrs *attrs, tl_optimizer *o,
                             tl_error *err);
bool tl_optimizer_read(const tl_op *op, tl_optimizer *o, tl_error *err);

/* The state's names, and in `slots` each one's slot; -1 for the count of steps. */
size_t tl_optimizer_list_states(const tl_optimizer *o, tl_optimizer_state *states, int *slots);

/* Of a checked operation. `labels` (may be NULL) name the parameters in errors. */
bool tl_optimizer_check_tensors(const tl_optimizer *o, const char *const *labels, tl_error *err);

/* For the tuned kernels: the stages of the step, and the numbers that it needs. */
int tl_optimizer_stages(const tl_optimizer *o, double hyper[TL_HYPERS]);

/* What Muon multiplies the learning rate by for a parameter. */
double tl_muon_stretch(const tl_optimizer *o, const tl_tensor *param);

/* A parameter's elements in the order of its memory, with as few dimensions as all its tensors
 * allow. The fastest comes first, and there is one at least. */
typedef struct tl_optimizer_dim {
    int64_t size, strides[TL_STORED_SLOTS];
} tl_optimizer_dim;

/* Returns how many it filled, or 0 if the elements lie side by side in every tensor. */
int tl_optimizer_dims(const tl_optimizer *o, size_t index, tl_optimizer_dim dims[TL_MAX_RANK]);

/* The attributes that are parameters of the workload too. */
/* clang-format off */
#define TL_OPTIMIZER_PATH_ATTRS \
    {"fused", TL_ATTR_BOOL, "true", .help = "one pass over memory, and not one for each operation"}, \
    {"foreach", TL_ATTR_BOOL, "true", .help = "for PyTorch, unless fused: foreach, not its for-loop"}
/* clang-format on */

#endif
