#include "engine/base/suggest.h"
#include "engine/core/handles.h"
#include "engine/ops/builtin.h"
#include <stdatomic.h>
#include <string.h>

static const tl_op_def *const builtin[] = {
    &tl_op_eigh,         &tl_op_adam,      &tl_op_adamw,        &tl_op_sgd,
    &tl_op_adagrad,      &tl_op_muon,      &tl_op_mx_quantize,  &tl_op_mx_dequantize,
    &tl_op_linear,       &tl_op_matmul,    &tl_op_pointwise,    &tl_op_reduce,
    &tl_op_cumsum,       &tl_op_softmax,   &tl_op_layer_norm,   &tl_op_gather,
    &tl_op_attention,    &tl_op_rope,      &tl_op_probe_read,   &tl_op_probe_copy,
    &tl_op_probe_update, &tl_op_probe_fma, &tl_op_probe_growth, &tl_op_collective};

/* Written under the module loader's lock and published by the count, so readers need none. */
static tl_op_def added[256];
static atomic_size_t added_count;

const tl_op_def *tl_op_def_at(size_t index) {
    if (index < TL_COUNT(builtin)) return builtin[index];
    index -= TL_COUNT(builtin);
    return index < added_count ? &added[index] : NULL;
}

static const tl_op_def *find(const char *name) {
    const tl_op_def *def;
    for (size_t i = 0; (def = tl_op_def_at(i)); i++)
        if (strcmp(def->name, name) == 0) break;
    return def;
}

const tl_op_def *tl_op_def_find(const char *name, tl_error *err) {
    const tl_op_def *def = find(name);
    if (def) return def;
    tl_suggestion suggestion = {.typed = name};
    for (size_t i = 0; (def = tl_op_def_at(i)); i++) tl_suggest_offer(&suggestion, def->name);
    tl_suggest_error(&suggestion, "operation", err);
    return NULL;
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
