/* The back-end ABI can wait only for one stream, so this goes to the driver itself. OpenCL and
 * Level Zero have no such wait. */
#include "runners/server/whole_device.h"
#include "engine/base/clock.h"
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <trueline/error.h>

static const double IDLE_WAIT_SECONDS = 1e-4; /* What a wait for an idle device may take. */

static const struct {
    const char *library, *function;
} drivers[] = {{"/libcuda.so", "cuCtxSynchronize"}, {"/libamdhip64.so", "hipDeviceSynchronize"}};

typedef int wait_function(void);

typedef struct search {
    const char *path, *function;
} search;

static int look_at(struct dl_phdr_info *loaded, size_t size, void *context) {
    (void)size;
    for (size_t i = 0; i < TL_COUNT(drivers); i++) {
        if (!strstr(loaded->dlpi_name, drivers[i].library)) continue;
        *(search *)context = (search){loaded->dlpi_name, drivers[i].function};
        return true;
    }
    return false;
}

/* The library stays open, so that the function does not go away. */
static wait_function *find_wait(void) {
    search found;
    if (!dl_iterate_phdr(look_at, &found)) return NULL;
    void *library = dlopen(found.path, RTLD_NOW | RTLD_NOLOAD);
    wait_function *wait = NULL;
    if (library) *(void **)&wait = dlsym(library, found.function);
    return wait;
}

double tl_wait_for_whole_device(void) {
    static wait_function *wait;
    if (!wait) wait = find_wait();
    if (!wait) return 0;
    const double start = tl_now();
    (void)wait(); /* The wait for the case's own stream, which follows, reports any error. */
    const double seconds = tl_now() - start;
    return seconds > IDLE_WAIT_SECONDS ? seconds : 0;
}
