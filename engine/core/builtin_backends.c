#include "engine/core/builtin_backends.h"
#include "engine/core/dlpack_abi.h"
#include <string.h>
#include <trueline/device.h>

static const tl_builtin_backend backends[] = {
    {.name = "reference"},
    {.name = "cpu"},
    {"openblas", .variables = {"OPENBLAS_*"}},
    {"cuda", .runs_gpu_kernels = true, .dlpack_device = TL_DL_CUDA, .vendor = "NVIDIA",
     .pci_vendor = 0x10de, .variables = {"CUDA_*", "NVIDIA_TF32_OVERRIDE"}},
    {"cusolver", .dlpack_device = TL_DL_CUDA},
    {"cusolver-loop", .dlpack_device = TL_DL_CUDA},
    {"hip", .runs_gpu_kernels = true, .dlpack_device = TL_DL_ROCM, .vendor = "AMD",
     .pci_vendor = 0x1002, .has_pci_accelerators = true, .variables = {"HSA_*"}},
    {"level-zero", .runs_gpu_kernels = true, .vendor = "Intel", .pci_vendor = 0x8086,
     .variables = {"ZE_*"}},
    {"opencl", .runs_gpu_kernels = true, .variables = {"OCL_ICD_*", "POCL_*"}},
    {"cublas", .dlpack_device = TL_DL_CUDA}};

const tl_builtin_backend *tl_builtin_backend_at(size_t index) {
    return index < TL_COUNT(backends) ? &backends[index] : NULL;
}

const tl_builtin_backend *tl_builtin_backend_find(const char *name) {
    for (size_t i = 0; i < TL_COUNT(backends); i++)
        if (strcmp(backends[i].name, name) == 0) return &backends[i];
    return NULL;
}

const char *tl_backend_name_at(size_t index) {
    return index < TL_COUNT(backends) ? backends[index].name : NULL;
}

const char *tl_gpu_backend_name_at(size_t index) {
    for (size_t i = 0; i < TL_COUNT(backends); i++) {
        if (!backends[i].runs_gpu_kernels) continue;
        if (index == 0) return backends[i].name;
        index--;
    }
    return NULL;
}
