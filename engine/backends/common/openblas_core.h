/* OpenBLAS chooses its kernels, its "core", by the CPU's model number. Some releases take a model
 * that they do not know for a very old one: 0.3.21 gives Intel's Raptor Lake and later the SSE3
 * kernels of Prescott, which are several times slower. */
#ifndef TL_BACKENDS_OPENBLAS_CORE_H
#define TL_BACKENDS_OPENBLAS_CORE_H

#define TL_OPENBLAS_CORE_VARIABLE "OPENBLAS_CORETYPE"

/* Returns the core that suits this CPU's instructions if `core` uses fewer of them, or else NULL.
 */
const char *tl_openblas_better_core(const char *core);

/* Makes OpenBLAS take the better core, unless the user has chosen one. `library` is a handle for
 * dlsym. No other thread may be calling OpenBLAS. */
void tl_openblas_improve_core(void *library);

/* Loads OpenBLAS, with the better core unless it was in use already. NULL if it is absent. */
void *tl_openblas_load(const char *name);

#endif
