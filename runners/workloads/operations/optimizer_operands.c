#include "runners/workloads/operations/optimizer_operands.h"
#include "runners/case/case.h"
#include <stdlib.h>

bool tl_optimizer_step_begin(tl_optimizer_step *s, const tl_op_def *def, const tl_attrs *given,
                             tl_error *err) {
    *s = (tl_optimizer_step){.attrs = tl_attrs_complete(given, def->attrs, err)};
    if (!s->attrs || !tl_optimizer_read_attrs(def->name, s->attrs, &s->o, err)) return false;
    s->op = (tl_op){sizeof s->op, def->name, .attrs = s->attrs};
    s->roles = tl_optimizer_roles_of(&s->o);
    return true;
}

void tl_optimizer_step_clear(tl_optimizer_step *s) {
    free(s->operands);
    tl_attrs_free(s->attrs);
}

static bool declare(tl_case *c, tl_case_adder *add, const char *role, const char *label,
                    const tl_tensor *like, tl_error *err) {
    char *name = tl_role_name(role, label, err);
    const bool ok = name && add(c, name, like, err);
    free(name);
    return ok;
}

bool tl_optimizer_step_declare(const tl_optimizer_step *s, tl_case *c, const char *label,
                               const tl_tensor *param, const tl_tensor *grad, tl_error *err) {
    tl_tensor count;
    bool ok = tl_tensor_init(&count, TL_F32, 0, NULL, err) &&
              declare(c, tl_case_input, "grad", label, grad, err);
    for (size_t role = TL_ROLE_PARAM; ok && role < s->roles.count; role++) {
        const tl_optimizer_state *state = &s->roles.at[role];
        ok = declare(c, tl_case_state, state->name, label, state->is_count ? &count : param, err);
    }
    return ok;
}

bool tl_optimizer_declare_scalars(tl_case *c, const bool wanted[TL_OPTIMIZER_SCALARS],
                                  tl_error *err) {
    int count = TL_OPTIMIZER_SCALARS;
    while (count > 0 && !wanted[count - 1]) count--;
    tl_tensor scalar, empty;
    bool ok = tl_tensor_init(&scalar, TL_F32, 0, NULL, err) &&
              tl_tensor_init(&empty, TL_F32, 1, (int64_t[]){0}, err);
    for (int i = 0; ok && i < count; i++)
        ok = tl_case_input(c, tl_optimizer_scalar_names[i], wanted[i] ? &scalar : &empty, err);
    return ok;
}

/* Appends each parameter's tensor of this role to the step's operands, which number `*count`. */
static bool add_role(tl_optimizer_step *s, const tl_case *c, const tl_tensor_list *outputs,
                     const char *role, size_t *count, tl_error *err) {
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++) {
        const char *label = tl_role_label(tl_tensor_list_name(c->inputs, i), "param");
        if (!label) continue;
        tl_tensor *found = tl_role_find(outputs, role, label);
        if (!found) found = tl_role_find(c->inputs, role, label);
        if (!found) return tl_fail(err, TL_E_INPUT, "", "there is no tensor '%s.%s'", role, label);
        s->operands[(*count)++] = found;
    }
    return true;
}

bool tl_optimizer_step_bind(tl_optimizer_step *s, const tl_case *c, const tl_tensor_list *outputs,
                            tl_error *err) {
    s->operands = calloc(tl_tensor_list_count(c->inputs) + 1, sizeof *s->operands);
    if (!s->operands) return tl_fail_memory(err);
    size_t count = 0;
    if (!add_role(s, c, NULL, "grad", &count, err)) return false;
    for (int i = 0; i < TL_OPTIMIZER_SCALARS; i++) {
        tl_tensor *scalar = tl_case_find(c, tl_optimizer_scalar_names[i]);
        if (scalar) s->operands[count++] = scalar;
    }
    const size_t inputs = count;
    for (size_t role = TL_ROLE_PARAM; role < s->roles.count; role++)
        if (!add_role(s, c, outputs, s->roles.at[role].name, &count, err)) return false;
    s->op.inputs = (tl_operands){s->operands, inputs};
    s->op.in_place = (tl_operands){s->operands + inputs, count - inputs};
    return tl_optimizer_read(&s->op, &s->o, err);
}
