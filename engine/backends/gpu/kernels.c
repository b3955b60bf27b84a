/* The operations that our GPU kernels serve. */
#include "engine/backends/common/growth.h"
#include "engine/backends/gpu/layer.h"

const tl_kernel *const tl_gpu_kernels[] = {&tl_gpu_eigh,
                                           &tl_gpu_muon,
                                           &tl_gpu_cond_flags,
                                           &tl_gpu_mx_quantize,
                                           &tl_gpu_mx_dequantize,
                                           &tl_gpu_adam,
                                           &tl_gpu_adamw,
                                           &tl_gpu_sgd,
                                           &tl_gpu_adagrad,
                                           &tl_gpu_linear,
                                           &tl_gpu_matmul,
                                           &tl_gpu_pointwise,
                                           &tl_gpu_reduce,
                                           &tl_gpu_cumsum,
                                           &tl_gpu_softmax,
                                           &tl_gpu_layer_norm,
                                           &tl_gpu_gather,
                                           &tl_gpu_attention,
                                           &tl_gpu_rope,
                                           &tl_gpu_probe_read,
                                           &tl_gpu_probe_copy,
                                           &tl_gpu_probe_update,
                                           &tl_gpu_probe_fma,
                                           &tl_probe_growth,
                                           NULL};
