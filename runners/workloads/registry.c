#include "runners/workloads/registry.h"
#include "engine/base/map.h"
#include "engine/base/sized.h"
#include "engine/base/suggest.h"
#include "engine/base/typed.h"
#include <assert.h>
#include <dlfcn.h>
#include <stdlib.h>

extern const tl_workload *const tl_builtin_workloads[];

typedef struct plugin {
    size_t count;
    tl_workload workloads[]; /* Copies of its tables, at the size that this release gives them. */
} plugin;

static tl_map plugins; /* By path. */

const tl_workload *tl_workload_at(size_t index) {
    const tl_workload *const *workload = tl_builtin_workloads;
    for (; *workload && index > 0; index--) workload++;
    return *workload;
}

static const tl_workload *find_in(const plugin *p, tl_suggestion *suggestion) {
    for (size_t i = p->count; i > 0; i--) {
        const tl_workload *workload = &p->workloads[i - 1];
        if (tl_same_name(suggestion->typed, workload->name)) return workload;
        tl_suggest_offer(suggestion, workload->name);
    }
    return NULL;
}

const tl_workload *tl_workload_find(const tl_suite *suite, const char *name, tl_error *err) {
    tl_suggestion suggestion = {.typed = name};
    const tl_workload *found = NULL;
    for (const char *const *path = suite->workload_plugins; *path; path++) {
        const plugin *p = tl_map_find(&plugins, *path);
        assert(p);
        const tl_workload *own = find_in(p, &suggestion);
        if (own) found = own; /* The last of a name wins. */
    }
    for (size_t i = 0; !found && tl_builtin_workloads[i]; i++) {
        if (tl_same_name(name, tl_builtin_workloads[i]->name)) found = tl_builtin_workloads[i];
        tl_suggest_offer(&suggestion, tl_builtin_workloads[i]->name);
    }
    if (!found) tl_suggest_error(&suggestion, "workload", err);
    return found;
}

static bool copy_table(const tl_workload *source, const char *path, tl_workload *table,
                       tl_error *err) {
    tl_copy_sized(table, sizeof *table, source);
    if (table->abi > TL_WORKLOAD_ABI)
        return tl_fail(err, TL_E_VERSION, "upgrade Trueline, or rebuild the plug-in against it",
                       "%s needs workload ABI %u; this release has %u", path, (unsigned)table->abi,
                       TL_WORKLOAD_ABI);
    if (!table->abi || !table->name || !table->plan || !table->setup || !table->judge)
        return tl_fail(err, TL_E_INPUT, "see <trueline/workload.h>",
                       "a workload of %s lacks its size, abi, name, plan, setup or judge", path);
    if (table->kind != TL_WORKLOAD_OPERATIONS)
        return tl_fail(err, TL_E_INPUT, "leave its 'kind' zero",
                       "the workload %s of %s is not one of operations", table->name, path);
    return true;
}

static bool add_plugin(const tl_workload *const *tables, const char *path, tl_error *err) {
    size_t count = 0;
    while (tables && tables[count]) count++;
    plugin *p = malloc(sizeof *p + count * sizeof *p->workloads);
    if (!p) return tl_fail_memory(err);
    p->count = count;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = copy_table(tables[i], path, &p->workloads[i], err);
    void **slot = ok ? tl_map_slot(&plugins, path, err) : NULL;
    if (slot)
        *slot = p;
    else
        free(p);
    return slot;
}

bool tl_workloads_load(const char *path, tl_error *err) {
    if (tl_map_find(&plugins, path)) return true;
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return tl_fail(err, TL_E_INPUT, "build it first; --build runs the suite's build steps",
                       "%s", dlerror());
    const tl_workload *const *(*entry)(void);
    *(void **)&entry = dlsym(handle, "tl_workload_entry");
    if (!entry)
        return tl_fail(err, TL_E_INPUT, "export it as <trueline/workload.h> declares it",
                       "%s has no tl_workload_entry", path);
    return add_plugin(entry(), path, err);
}
