#include "runners/process/paths.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/trueline.h>

const char *tl_path_self(void) {
    static char path[PATH_MAX];
    return path[0] || realpath("/proc/self/exe", path) ? path : "trueline";
}

/* libtrueline lies in PREFIX/lib, in the build tree as in an installation. */
const char *tl_path_installed(const char *name, char path[PATH_MAX]) {
    Dl_info library;
    char prefix[PATH_MAX] = "";
    if (!dladdr(tl_version(), &library) || !realpath(library.dli_fname, prefix)) prefix[0] = '\0';
    for (int level = 0; level < 2 && strrchr(prefix, '/'); level++) *strrchr(prefix, '/') = '\0';
    if (snprintf(path, PATH_MAX, "%s/%s", prefix, name) >= PATH_MAX) path[0] = '\0';
    return path;
}

const char *tl_path_shared(const char *name, char path[PATH_MAX]) {
    char relative[PATH_MAX];
    snprintf(relative, sizeof relative, "share/trueline/%s", name);
    return tl_path_installed(relative, path);
}
