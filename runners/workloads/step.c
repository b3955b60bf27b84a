#include "runners/workloads/step.h"
#include <assert.h>

bool tl_step_begin(tl_step *s, const char *op, const tl_attrs *params, tl_error *err) {
    *s = (tl_step){.def = tl_op_def_find(op, err)};
    if (!s->def) return false;
    s->attrs = tl_attrs_complete(NULL, s->def->attrs, err);
    if (!s->attrs) return false;
    s->op = (tl_op){sizeof s->op, s->def->name, s->attrs, .inputs.at = s->inputs.at,
                    .outputs.at = s->outputs.at};
    for (const tl_attr_spec *spec = s->def->attrs; spec && spec->name; spec++) {
        const tl_attr *param = tl_attrs_find(params, spec->name);
        if (param && !tl_attrs_set(s->attrs, param, err)) return false;
    }
    return true;
}

void tl_step_clear(tl_step *s) { tl_attrs_free(s->attrs); }

tl_tensor *tl_step_add_input(tl_step *s, const char *name) {
    const size_t at = s->op.inputs.count++;
    assert(at < TL_STEP_OPERANDS);
    s->inputs.names[at] = name;
    s->inputs.at[at] = &s->inputs.layouts[at];
    return s->inputs.at[at];
}

bool tl_step_describe(tl_step *s, tl_error *err) {
    size_t count = 0;
    for (; s->def->outputs[count]; count++) {
        assert(count < TL_STEP_OPERANDS);
        s->outputs.names[count] = s->def->outputs[count];
        s->outputs.at[count] = &s->outputs.layouts[count];
    }
    if (!s->def->describe(&s->op, s->outputs.layouts, &count, err)) return false;
    s->op.outputs.count = count;
    return true;
}

static double bytes_of(tl_operands operands) {
    double bytes = 0;
    for (size_t i = 0; i < operands.count; i++) bytes += (double)tl_tensor_span(operands.at[i]);
    return bytes;
}

double tl_step_input_bytes(const tl_step *s) { return bytes_of(s->op.inputs); }

double tl_step_output_bytes(const tl_step *s) { return bytes_of(s->op.outputs); }

bool tl_step_declare(tl_step *s, tl_case *c, tl_error *err) {
    for (size_t i = 0; i < s->op.inputs.count; i++) {
        s->inputs.at[i] = tl_case_input(c, s->inputs.names[i], &s->inputs.layouts[i], err);
        if (!s->inputs.at[i]) return false;
    }
    for (size_t i = 0; i < s->op.outputs.count; i++) {
        s->outputs.at[i] = tl_case_output(c, s->outputs.names[i], &s->outputs.layouts[i], err);
        if (!s->outputs.at[i]) return false;
    }
    return tl_case_step(c, &s->op, err);
}

void tl_step_bind(tl_step *s, const tl_case *c) {
    for (size_t i = 0; i < s->op.inputs.count; i++)
        s->inputs.at[i] = tl_case_find(c, s->inputs.names[i]);
}

bool tl_step_add(tl_case *c, const tl_op *op, tl_error *err) {
    tl_step s;
    bool ok = tl_step_begin(&s, op->name, tl_case_params(c), err);
    tl_op completed = *op;
    completed.attrs = s.attrs;
    ok = ok && tl_case_step(c, &completed, err);
    tl_step_clear(&s);
    return ok;
}
