#ifndef TL_REFERENCE_KERNELS_H
#define TL_REFERENCE_KERNELS_H

#include <trueline/backend.h>

extern const tl_kernel tl_reference_eigh;
extern const tl_kernel tl_reference_pointwise, tl_reference_reduce, tl_reference_cumsum,
    tl_reference_softmax, tl_reference_layer_norm, tl_reference_gather;
extern const tl_kernel tl_reference_mx_quantize, tl_reference_mx_dequantize;
extern const tl_kernel tl_reference_attention, tl_reference_rope;
extern const tl_kernel tl_reference_linear, tl_reference_matmul;
extern const tl_kernel tl_reference_adam, tl_reference_adamw, tl_reference_sgd,
    tl_reference_adagrad, tl_reference_muon;
extern const tl_kernel tl_reference_probe_read, tl_reference_probe_copy, tl_reference_probe_update,
    tl_reference_probe_fma;
extern const tl_team_ops tl_reference_teams;

#endif
