/* Loading back ends. Modules stay loaded, since their kernels and threads may outlive any user. */
#include "engine/base/suggest.h"
#include "engine/core/builtin_backends.h"
#include "engine/core/handles.h"
#include "engine/ops/registry.h"
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct module {
    void *handle;
    tl_backend table;
    struct module *next;
} module;

static module *modules;
static pthread_mutex_t modules_lock = PTHREAD_MUTEX_INITIALIZER;

static bool find_builtin(const char *name, char path[PATH_MAX], tl_error *err) {
    if (!tl_builtin_backend_find(name)) {
        tl_suggestion suggestion = {.typed = name};
        for (size_t i = 0; tl_backend_name_at(i); i++)
            tl_suggest_offer(&suggestion, tl_backend_name_at(i));
        return tl_fail_unknown(&suggestion, "back end", err);
    }
    Dl_info library = {0};
    const char *slash = dladdr(&modules, &library) ? strrchr(library.dli_fname, '/') : NULL;
    snprintf(path, PATH_MAX, "%.*strueline/%s.so", slash ? (int)(slash + 1 - library.dli_fname) : 0,
             slash ? library.dli_fname : "", name);
    return access(path, F_OK) == 0 ||
           tl_fail(err, TL_E_ABSENT, "install its toolchain and build Trueline again",
                   "this build of Trueline has no %s back end", name);
}

static bool all_or_none(int given, int total) { return given == 0 || given == total; }

static bool has_graph_functions(const tl_graph_ops *graphs) {
    return graphs->size && graphs->kind && graphs->create && graphs->replay && graphs->destroy;
}

/* Returns what a table must have and does not, or NULL. */
static const char *find_lack(const tl_backend *table) {
    const int memory = !!table->allocate + !!table->release + !!table->upload + !!table->download;
    const int streams =
        !!table->stream_create + !!table->stream_destroy + !!table->stream_synchronize;
    const int events = !!table->event_create + !!table->event_destroy + !!table->event_record +
                       !!table->event_elapsed;
    if (!table->abi) return "size or abi";
    if (!table->name) return "name";
    if (!table->kernels) return "kernels";
    if (!all_or_none(memory, 4)) return "some of the memory functions";
    if (!all_or_none(streams, 3)) return "some of the stream functions";
    if (!all_or_none(events, 4)) return "some of the event functions";
    if (!table->hold != !table->resume) return "hold or resume";
    if (table->graphs && !has_graph_functions(table->graphs)) return "some of the graph functions";
    return NULL;
}

static bool check_table(const tl_backend *table, const char *path, tl_error *err) {
    if (table->abi > TL_BACKEND_ABI)
        return tl_fail(err, TL_E_VERSION, "upgrade Trueline, or rebuild the module against it",
                       "%s needs back-end ABI %u; this release has %u", path, (unsigned)table->abi,
                       TL_BACKEND_ABI);
    const char *lacking = find_lack(table);
    return !lacking || tl_fail(err, TL_E_INPUT, "see <trueline/backend.h>",
                               "the back-end table of %s lacks %s", path, lacking);
}

static bool add_module(void *handle, const char *path, const tl_backend **backend, tl_error *err) {
    for (module *known = modules; known; known = known->next) {
        if (known->handle == handle) {
            *backend = &known->table;
            return true;
        }
    }
    const tl_backend *(*entry)(void);
    *(void **)&entry = dlsym(handle, "tl_backend_entry");
    const tl_backend *table = entry ? entry() : NULL;
    if (!table)
        return tl_fail(err, TL_E_INPUT, "export it as <trueline/backend.h> declares it",
                       "%s is not a back end: it has no tl_backend_entry that returns a table",
                       path);
    module *added = malloc(sizeof *added);
    if (!added) return tl_fail_memory(err);
    *added = (module){.handle = handle, .next = modules};
    tl_copy_sized(&added->table, sizeof added->table, table);
    if (!check_table(&added->table, path, err) || !tl_op_defs_add(added->table.ops, err)) {
        free(added);
        return false;
    }
    modules = added;
    *backend = &added->table;
    return true;
}

/* A plug-in that is there but broken must not pass for absent, which a suite would only skip. */
static bool fail_to_open(const char *path, bool is_plugin, tl_error *err) {
    const char *why = dlerror();
    if (is_plugin && why && !strstr(why, "cannot open shared object") && access(path, F_OK) == 0)
        return tl_fail(err, TL_E_INPUT, "rebuild it as a shared library, linked with all it uses",
                       "%s", why);
    return tl_fail(err, TL_E_ABSENT, "build the module and install the libraries that it needs",
                   "%s", why ? why : path);
}

bool tl_backend_load(const char *name_or_path, const tl_backend **backend, tl_error *err) {
    char builtin[PATH_MAX];
    const bool is_path = strchr(name_or_path, '/');
    if (!is_path && !find_builtin(name_or_path, builtin, err)) return false;
    const char *path = is_path ? name_or_path : builtin;
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) return fail_to_open(path, is_path, err);
    pthread_mutex_lock(&modules_lock);
    const bool ok = add_module(handle, path, backend, err);
    pthread_mutex_unlock(&modules_lock);
    return ok;
}
