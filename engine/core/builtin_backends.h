/* The built-in back ends, whether or not they were built, and the GPU vendors behind them. */
#ifndef TL_CORE_BUILTIN_BACKENDS_H
#define TL_CORE_BUILTIN_BACKENDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TL_BACKEND_VARIABLES = 2 };

typedef struct tl_builtin_backend {
    const char *name;      /* Its module is lib/trueline/NAME.so. */
    bool runs_gpu_kernels; /* It has our own kernels, on GPUs. Suites call all of these `gpus`. */
    int32_t dlpack_device; /* DLPack's type for its memory, or 0 if that is not plain pointers. */

    /* These globs match the environment variables that steer it, which each run records. */
    const char *variables[TL_BACKEND_VARIABLES];

    /* A vendor's own back end has these, by which a machine's GPUs are named from the PCI bus. */
    const char *vendor;
    int pci_vendor;
    bool has_pci_accelerators; /* Some of its GPUs have that class, and not that of a display. */
} tl_builtin_backend;

/* Each returns NULL if there is no such back end. */
const tl_builtin_backend *tl_builtin_backend_at(size_t index);
const tl_builtin_backend *tl_builtin_backend_find(const char *name);

/* Returns the names of those that run our GPU kernels one by one, and NULL past the last. */
const char *tl_gpu_backend_name_at(size_t index);

#endif
