#include "runners/case/operands.h"
#include <trueline/tensor_file.h>

size_t tl_count_names(const char *const *names) {
    size_t count = 0;
    while (names[count]) count++;
    return count;
}

static bool find_inputs(tl_named_operands *named, const tl_op_def *def, const char *source,
                        tl_error *err) {
    size_t count = tl_count_names(def->inputs);
    const size_t required = count > def->optional_inputs ? count - def->optional_inputs : 1;
    while (count > required && !tl_tensor_list_find(named->given, def->inputs[count - 1])) count--;
    if (count == 1) {
        const tl_tensor *only = tl_tensor_file_pick(named->given, source, def->inputs[0], err);
        return only && tl_tensor_list_add_view(named->inputs, def->inputs[0], only, err);
    }
    for (size_t i = 0; i < count; i++) {
        const tl_tensor *given = tl_tensor_list_find(named->given, def->inputs[i]);
        if (!given && i >= required && def->arrange) continue;
        if (!given)
            return tl_fail(err, TL_E_INPUT, "give a .npz file with every input by name",
                           "%s has no tensor '%s'", source, def->inputs[i]);
        if (!tl_tensor_list_add_view(named->inputs, def->inputs[i], given, err)) return false;
    }
    return true;
}

bool tl_operands_find(tl_named_operands *named, const tl_op_def *def, const char *source,
                      tl_error *err) {
    named->size = sizeof *named;
    named->op = def->name;
    named->inputs = tl_tensor_list_new();
    named->in_place = tl_tensor_list_new();
    named->results = tl_tensor_list_new();
    if (!named->inputs || !named->in_place || !named->results) return tl_fail_memory(err);
    if (!find_inputs(named, def, source, err)) return false;
    return !def->arrange || def->arrange(named, err) ||
           tl_fail_within(err, "%s on %s", def->name, source);
}

void tl_operands_clear(tl_named_operands *named) {
    tl_tensor_list_free(named->results);
    tl_tensor_list_free(named->in_place);
    tl_tensor_list_free(named->inputs);
}
