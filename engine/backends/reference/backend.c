/* The reference back end: one thread, higher precision, and no kernel code shared with others. */
#include "engine/backends/common/growth.h"
#include "engine/backends/reference/kernels.h"

static const tl_kernel *const kernels[] = {
    &tl_reference_eigh,       &tl_reference_mx_quantize, &tl_reference_mx_dequantize,
    &tl_reference_linear,     &tl_reference_matmul,      &tl_reference_pointwise,
    &tl_reference_adam,       &tl_reference_adamw,       &tl_reference_sgd,
    &tl_reference_adagrad,    &tl_reference_muon,        &tl_reference_reduce,
    &tl_reference_cumsum,     &tl_reference_softmax,     &tl_reference_layer_norm,
    &tl_reference_gather,     &tl_reference_attention,   &tl_reference_rope,
    &tl_reference_probe_read, &tl_reference_probe_copy,  &tl_reference_probe_update,
    &tl_reference_probe_fma,  &tl_probe_growth,          NULL};

const tl_backend *tl_backend_entry(void) {
    static const tl_backend backend = {.size = sizeof(tl_backend),
                                       .abi = TL_BACKEND_ABI,
                                       .name = "reference",
                                       .summary = "plain C in higher precision",
                                       .kernels = kernels,
                                       .teams = &tl_reference_teams};
    return &backend;
}
