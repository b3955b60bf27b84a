#include "runners/workloads/operations/optimizer_operands.h"
#include "runners/case/case.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *tl_label_in(const char *name, const char *role) {
    const size_t length = strlen(role);
    return strncmp(name, role, length) == 0 && name[length] == '.' ? name + length + 1 : NULL;
}

static char *name_for(const char *role, const char *label) {
    char *name;
    return asprintf(&name, "%s.%s", role, label) < 0 ? NULL : name;
}

tl_tensor *tl_find_labelled(const tl_tensor_list *list, const char *role, const char *label) {
    char *name = name_for(role, label);
    tl_tensor *found = name ? tl_tensor_list_find(list, name) : NULL;
    free(name);
    return found;
}

bool tl_named_step_begin(tl_named_step *s, const char *name, const tl_attrs *attrs, tl_error *err) {
    *s = (tl_named_step){
        .op = {sizeof(tl_op), name, .attrs = attrs},
        .roles = {[TL_ROLE_GRAD] = {.name = "grad"}, [TL_ROLE_PARAM] = {.name = "param"}}};
    if (!tl_optimizer_read_attrs(name, attrs, &s->o, err)) return false;
    int slots[TL_OPTIMIZER_MOST_STATES];
    s->role_count = 2 + tl_optimizer_list_states(&s->o, s->roles + 2, slots);
    return true;
}

void tl_named_step_free(tl_named_step *s) { free(s->operands); }

tl_tensor *tl_named_step_declare(const tl_named_step *s, tl_case *c, size_t role, const char *label,
                                 const tl_tensor *like, tl_error *err) {
    tl_tensor layout = *like, *declared = NULL;
    char *name = name_for(s->roles[role].name, label);
    if ((name || tl_fail_memory(err)) &&
        (!s->roles[role].is_count || tl_tensor_init(&layout, TL_F32, 0, NULL, err)))
        declared = (role == TL_ROLE_GRAD ? tl_case_input : tl_case_state)(c, name, &layout, err);
    free(name);
    return declared;
}

bool tl_named_step_declare_scalars(tl_case *c, const tl_dtype dtypes[TL_OPTIMIZER_SCALARS],
                                   tl_error *err) {
    int count = TL_OPTIMIZER_SCALARS;
    while (count > 0 && dtypes[count - 1] == TL_DTYPE_COUNT) count--;
    for (int i = 0; i < count; i++) {
        const bool is_gap = dtypes[i] == TL_DTYPE_COUNT;
        tl_tensor layout;
        if (!tl_tensor_init(&layout, is_gap ? TL_F32 : dtypes[i], is_gap, (int64_t[]){0}, err) ||
            !tl_case_input(c, tl_optimizer_scalar_names[i], &layout, err))
            return false;
    }
    return true;
}

static bool add_role(const tl_case *c, const tl_tensor_list *outputs, const char *role,
                     tl_tensor ***next, tl_error *err) {
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++) {
        const char *label = tl_label_in(tl_tensor_list_name(c->inputs, i), "param");
        if (!label) continue;
        tl_tensor *found = tl_find_labelled(outputs, role, label);
        if (!found && !(found = tl_find_labelled(c->inputs, role, label)))
            return tl_fail(err, TL_E_INPUT, "", "there is no tensor '%s.%s'", role, label);
        *(*next)++ = found;
    }
    return true;
}

bool tl_named_step_bind(tl_named_step *s, const tl_case *c, const tl_tensor_list *outputs,
                        tl_error *err) {
    free(s->operands);
    tl_tensor **next = s->operands = calloc(tl_tensor_list_count(c->inputs) + 1, sizeof *next);
    if (!next) return tl_fail_memory(err);
    if (!add_role(c, NULL, "grad", &next, err)) return false;
    for (int i = 0; i < TL_OPTIMIZER_SCALARS; i++)
        if ((*next = tl_case_find(c, tl_optimizer_scalar_names[i]))) next++;
    tl_tensor **in_place = next;
    for (size_t role = TL_ROLE_PARAM; role < s->role_count; role++)
        if (!add_role(c, outputs, s->roles[role].name, &next, err)) return false;
    s->op.inputs = (tl_operands){s->operands, (size_t)(in_place - s->operands)};
    s->op.in_place = (tl_operands){in_place, (size_t)(next - in_place)};
    return tl_optimizer_read(&s->op, &s->o, err);
}
