#include "engine/backends/common/openblas_core.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <strings.h>
#include <trueline/error.h>

#ifdef __x86_64__
const char *tl_openblas_better_core(const char *core) {
    static const char *const without_avx2[] = {
        "Unknown",   "Katmai",       "Coppermine", "Northwood",  "Prescott", "Banias",
        "Atom",      "Core2",        "Penryn",     "Dunnington", "Nehalem",  "Athlon",
        "Opteron",   "Opteron_SSE3", "Barcelona",  "Nano",       "Bobcat",   "Sandybridge",
        "Bulldozer", "Piledriver",   "Steamroller"};
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return NULL;
    const bool has_avx512 = __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq");
    const char *best = has_avx512 ? "SkylakeX" : "Haswell";
    for (size_t i = 0; i < TL_COUNT(without_avx2); i++)
        if (strcasecmp(core, without_avx2[i]) == 0) return best;
    const bool is_avx2 = strcasecmp(core, "Haswell") == 0 || strcasecmp(core, "Zen") == 0;
    return has_avx512 && is_avx2 ? best : NULL;
}
#else
const char *tl_openblas_better_core(const char *core) {
    (void)core;
    return NULL;
}
#endif

/* OpenBLAS reads the variable only while it chooses. A build for a single core cannot choose. */
void tl_openblas_improve_core(void *library) {
    const char *(*core_name)(void) = dlsym(library, "openblas_get_corename");
    void (*forget_core)(void) = dlsym(library, "gotoblas_dynamic_quit");
    void (*choose_core)(void) = dlsym(library, "gotoblas_dynamic_init");
    if (getenv(TL_OPENBLAS_CORE_VARIABLE) || !core_name || !forget_core || !choose_core) return;
    const char *better = tl_openblas_better_core(core_name());
    if (!better || setenv(TL_OPENBLAS_CORE_VARIABLE, better, false) != 0) return;
    forget_core();
    choose_core();
    unsetenv(TL_OPENBLAS_CORE_VARIABLE);
}

void *tl_openblas_load(const char *name) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    if (library) return library;
    library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library) tl_openblas_improve_core(library);
    return library;
}
