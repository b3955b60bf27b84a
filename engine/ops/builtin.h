/* The built-in operations, and the registry that modules add theirs to. */
#ifndef TL_OPS_BUILTIN_H
#define TL_OPS_BUILTIN_H

#include <trueline/op.h>

extern const tl_op_def tl_op_eigh;
extern const tl_op_def tl_op_pointwise, tl_op_reduce, tl_op_cumsum, tl_op_softmax, tl_op_layer_norm,
    tl_op_gather;
extern const tl_op_def tl_op_adam, tl_op_adamw, tl_op_sgd, tl_op_adagrad, tl_op_muon;
extern const tl_op_def tl_op_mx_quantize, tl_op_mx_dequantize;
extern const tl_op_def tl_op_linear, tl_op_matmul;
extern const tl_op_def tl_op_attention, tl_op_rope;
extern const tl_op_def tl_op_probe_read, tl_op_probe_copy, tl_op_probe_update, tl_op_probe_fma;
extern const tl_op_def tl_op_probe_growth;

/* `defs` is NULL or ends with NULL. A name that is already defined keeps its first definition, so
 * that two builds of one plug-in can be loaded together. */
bool tl_op_defs_add(const tl_op_def *const *defs, tl_error *err);
extern const tl_op_def tl_op_collective;

#endif
