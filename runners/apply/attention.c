#include "runners/apply/attention.h"
#include "engine/ops/attention.h"

#include <stdio.h>

bool tl_apply_attention_inputs(const tl_op_def *def, const tl_tensor_list *file, tl_attrs *attrs,
                               const char **names, tl_error *err) {
    char extras[128] = "";
    size_t used = 0;
    for (int i = 0; def->inputs[i]; i++) {
        if (i > TL_AT_V && !tl_tensor_list_find(file, def->inputs[i])) continue;
        *names++ = def->inputs[i];
        if (i > TL_AT_V)
            used += (size_t)snprintf(extras + used, sizeof extras - used, "%s%s", used ? "," : "",
                                     def->inputs[i]);
    }
    *names = NULL;
    const char *given = tl_attrs_text(attrs, "extras");
    if (*given && strcmp(given, extras) != 0)
        return tl_fail(err, TL_E_INPUT, "leave out 'extras'", "the file's extras are '%s'", extras);
    return tl_attrs_set_text(attrs, "extras", extras, err);
}

bool tl_apply_attention_check(const tl_op *op, tl_error *err) {
    tl_attention bound;
    bool ok = tl_attention_bind(op, &bound, err);
    for (int64_t b = 0; ok && bound.tensors[TL_AT_INFO] && b < bound.problem.batch; b++)
        ok = tl_attention_check_sequence(&bound, b, err) == TL_ATTENTION_OK;
    tl_attention_clear(&bound);
    return ok;
}
