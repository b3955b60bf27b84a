/* The cpu back end: our own kernels on the host, built for each instruction set. */
#include "cpu.h"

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

const tl_backend *tl_backend_entry(void) {
    static const tl_backend backend = {.size = sizeof backend,
                                       .abi = TL_BACKEND_ABI,
                                       .name = "cpu",
                                       .summary = "Trueline's tuned kernels for the host",
                                       .kernels = tl_cpu_kernels,
                                       .open = open_cpu,
                                       .close = free,
                                       .graphs = &tl_cpu_graphs,
                                       .teams = &tl_cpu_teams};
    return &backend;
}
