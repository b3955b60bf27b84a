#include "runners/workloads/registry.h"
#include "engine/base/suggest.h"
#include "engine/core/handles.h"
#include <dlfcn.h>
#include <strings.h>

static const tl_workload *const builtin[] = {
    &tl_workload_eigh,           &tl_workload_optimizer,
    &tl_workload_mx_quantize,    &tl_workload_mx_dequantize,
    &tl_workload_mx_roundtrip,   &tl_workload_linear,
    &tl_workload_attention,      &tl_workload_rope,
    &tl_workload_tensor_op,      &tl_workload_probe,
    &tl_workload_allocator,      &tl_workload_cond,
    &tl_workload_program,        &tl_workload_collective,
    &tl_workload_command.common, &tl_workload_google_benchmark.common,
    &tl_workload_python.common};

static struct {
    const tl_workload *source;
    tl_workload table;
} added[256];
static size_t added_count;

const tl_workload *tl_workload_at(size_t index) {
    if (index < TL_COUNT(builtin)) return builtin[index];
    index -= TL_COUNT(builtin);
    return index < added_count ? &added[index].table : NULL;
}

/* The last of a name wins, so that a later built-in workload never displaces a user's own. */
const tl_workload *tl_workload_find(const char *name, tl_error *err) {
    tl_suggestion suggestion = {.typed = name};
    const tl_workload *found = NULL, *each;
    for (size_t i = 0; (each = tl_workload_at(i)); i++)
        if (strcasecmp(each->name, name) == 0) found = each;
    for (size_t i = 0; !found && (each = tl_workload_at(i)); i++)
        tl_suggest_offer(&suggestion, each->name);
    if (!found) tl_suggest_error(&suggestion, "workload", err);
    return found;
}

static bool add(const tl_workload *source, const char *path, tl_error *err) {
    for (size_t i = 0; i < added_count; i++)
        if (added[i].source == source) return true;
    tl_workload table;
    tl_copy_sized(&table, sizeof table, source);
    if (table.abi > TL_WORKLOAD_ABI)
        return tl_fail(err, TL_E_VERSION, "upgrade Trueline, or rebuild the plug-in against it",
                       "%s needs workload ABI %u; this release has %u", path, (unsigned)table.abi,
                       TL_WORKLOAD_ABI);
    if (!table.abi || !table.name || !table.plan || !table.setup || !table.judge)
        return tl_fail(err, TL_E_INPUT, "see <trueline/workload.h>",
                       "a workload of %s lacks its size, abi, name, plan, setup or judge", path);
    if (added_count == TL_COUNT(added))
        return tl_fail(err, TL_E_INPUT, "load fewer plug-ins",
                       "plug-ins may add at most %zu workloads", TL_COUNT(added));
    added[added_count].source = source;
    added[added_count++].table = table;
    return true;
}

bool tl_workloads_load(const char *path, tl_error *err) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return tl_fail(err, TL_E_INPUT, "build it first; --build runs the suite's build steps",
                       "%s", dlerror());
    const tl_workload *const *(*entry)(void);
    *(void **)&entry = dlsym(handle, "tl_workload_entry");
    if (!entry)
        return tl_fail(err, TL_E_INPUT, "export it as <trueline/workload.h> declares it",
                       "%s has no tl_workload_entry", path);
    for (const tl_workload *const *each = entry(); each && *each; each++)
        if (!add(*each, path, err)) return false;
    return true;
}
