#include "engine/ops/registry.h"
#include "engine/base/sized.h"
#include "engine/base/suggest.h"
#include <stdatomic.h>
#include <string.h>

extern const tl_op_def *const tl_builtin_ops[]; /* See operations.cmake. */

/* Written under the module loader's lock and published by the count, so readers need none. */
static tl_op_def added[256];
static atomic_size_t added_count;

const tl_op_def *tl_op_def_at(size_t index) {
    for (const tl_op_def *const *def = tl_builtin_ops; *def; def++, index--)
        if (index == 0) return *def;
    return index < added_count ? &added[index] : NULL;
}

static const tl_op_def *find(const char *name) {
    for (size_t i = 0; tl_op_def_at(i); i++)
        if (strcmp(tl_op_def_at(i)->name, name) == 0) return tl_op_def_at(i);
    return NULL;
}

const tl_op_def *tl_op_def_find(const char *name, tl_error *err) {
    const tl_op_def *def = find(name);
    if (def) return def;
    tl_suggestion suggestion = {.typed = name};
    for (size_t i = 0; tl_op_def_at(i); i++) tl_suggest_offer(&suggestion, tl_op_def_at(i)->name);
    tl_suggest_error(&suggestion, "operation", err);
    return NULL;
}

bool tl_op_def_on(const tl_backend *backend, const char *name, tl_op_def *def, tl_error *err) {
    const tl_op_def *const *own = backend ? backend->ops : NULL;
    while (own && *own && strcmp((*own)->name, name) != 0) own++;
    const tl_op_def *found = own && *own ? *own : tl_op_def_find(name, err);
    if (found) tl_copy_sized(def, sizeof *def, found);
    return found;
}

bool tl_op_defs_add(const tl_op_def *const *defs, tl_error *err) {
    for (; defs && *defs; defs++) {
        tl_op_def def;
        tl_copy_sized(&def, sizeof def, *defs);
        if (!def.name || !def.inputs || !def.outputs || !def.describe)
            return tl_fail(err, TL_E_INPUT, "see <trueline/op.h>",
                           "an operation lacks its size, name, inputs, outputs or describe");
        if (find(def.name)) continue;
        if (added_count == TL_COUNT(added))
            return tl_fail(err, TL_E_INPUT, "load fewer plug-ins",
                           "plug-ins may add at most %zu operations", TL_COUNT(added));
        added[added_count] = def;
        added_count++;
    }
    return true;
}
