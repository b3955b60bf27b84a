/* The cpu back end: our own kernels on the host, built for each instruction set. */
#include "cpu.h"
#include "engine/backends/common/growth.h"

#include <stdlib.h>

static bool open_cpu(int index, void **context, tl_device_info *info, tl_error *err) {
    (void)index;
    tl_isa isa;
    if (!tl_isa_choose(&isa, err) ||
        !tl_attrs_set_text(info->properties, "isa", tl_isa_name(isa), err) ||
        !tl_attrs_set_text(info->properties, "compiler", TL_COMPILER, err))
        return false;
    tl_cpu *cpu = malloc(sizeof *cpu);
    if (!cpu) return tl_fail_memory(err);
    cpu->isa = isa;
    *context = cpu;
    return true;
}

static const tl_kernel *const kernels[] = {
    &tl_cpu_eigh,         &tl_cpu_mx_quantize, &tl_cpu_mx_dequantize, &tl_cpu_linear,
    &tl_cpu_adam,         &tl_cpu_adamw,       &tl_cpu_sgd,           &tl_cpu_adagrad,
    &tl_cpu_muon,         &tl_cpu_matmul,      &tl_cpu_pointwise,     &tl_cpu_reduce,
    &tl_cpu_cumsum,       &tl_cpu_softmax,     &tl_cpu_layer_norm,    &tl_cpu_gather,
    &tl_cpu_attention,    &tl_cpu_rope,        &tl_cpu_probe_read,    &tl_cpu_probe_copy,
    &tl_cpu_probe_update, &tl_cpu_probe_fma,   &tl_probe_growth,      NULL};

const tl_backend *tl_backend_entry(void) {
    static const tl_backend backend = {.size = sizeof backend,
                                       .abi = TL_BACKEND_ABI,
                                       .name = "cpu",
                                       .summary = "Trueline's tuned kernels for the host",
                                       .kernels = kernels,
                                       .open = open_cpu,
                                       .close = free,
                                       .graphs = &tl_cpu_graphs,
                                       .teams = &tl_cpu_teams};
    return &backend;
}
