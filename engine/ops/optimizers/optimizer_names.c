#include "engine/ops/optimizers/optimizer_names.h"
#include "engine/base/element.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char NAMING[] = "name the tensors param.X and grad.X, for any names X";

tl_optimizer_roles tl_optimizer_roles_of(const tl_optimizer *o) {
    tl_optimizer_roles roles = {
        .at = {[TL_ROLE_GRAD] = {.name = "grad"}, [TL_ROLE_PARAM] = {.name = "param"}}};
    int slots[TL_OPTIMIZER_MOST_STATES];
    roles.count =
        TL_ROLE_FIRST_STATE + tl_optimizer_list_states(o, roles.at + TL_ROLE_FIRST_STATE, slots);
    return roles;
}

char *tl_role_name(const char *role, const char *label, tl_error *err) {
    char *name;
    if (asprintf(&name, "%s.%s", role, label) >= 0) return name;
    (void)tl_fail_memory(err);
    return NULL;
}

const char *tl_role_label(const char *name, const char *role) {
    const size_t length = strlen(role);
    return strncmp(name, role, length) == 0 && name[length] == '.' ? name + length + 1 : NULL;
}

tl_tensor *tl_role_find(const tl_tensor_list *list, const char *role, const char *label) {
    char *name = tl_role_name(role, label, &(tl_error){0});
    tl_tensor *found = name ? tl_tensor_list_find(list, name) : NULL;
    free(name);
    return found;
}

typedef struct arrangement {
    tl_named_operands *named;
    tl_optimizer o;
    tl_optimizer_roles roles;
    const char **labels;
    size_t count;
    bool all_f64;
    bool has_counts; /* Some count of steps was given. */
    bool is_skipped; /* found_inf is set. */
} arrangement;

static bool find_labels(arrangement *a, tl_error *err) {
    const tl_tensor_list *given = a->named->given;
    a->all_f64 = true;
    for (size_t i = 0; i < tl_tensor_list_count(given); i++) {
        const char *label = tl_role_label(tl_tensor_list_name(given, i), "param");
        if (!label) continue;
        if (!tl_role_find(given, "grad", label))
            return tl_fail(err, TL_E_INPUT, "give each parameter its gradient",
                           "parameter '%s': there is no 'grad.%s'", label, label);
        a->labels[a->count++] = label;
        if (tl_tensor_list_at(given, i)->dtype != TL_F64) a->all_f64 = false;
        if (tl_role_find(given, "step", label)) a->has_counts = true;
    }
    return a->count > 0 || tl_fail(err, TL_E_INPUT, NAMING, "there is no parameter");
}

static bool read_number(const tl_tensor *given, const char *name, bool is_signed, double *value,
                        tl_error *err) {
    char text[128];
    if (tl_tensor_elements(given) != 1 || tl_dtype_is_complex(given->dtype))
        return tl_fail(err, TL_E_INPUT, "give one real number", "'%s' cannot be %s", name,
                       tl_tensor_format(given, text, sizeof text));
    *value = tl_element_read(given->dtype, tl_tensor_address(given));
    return is_signed || (*value >= 0 && isfinite(*value)) ||
           tl_fail(err, TL_E_INPUT, "give a finite number of zero or more", "'%s' is %g", name,
                   *value);
}

/* A dtype that no optimizer takes is left at zero here, and refused later. */
static bool add_filled(tl_tensor_list *list, const char *name, const tl_tensor *like, double value,
                       tl_error *err) {
    const tl_tensor *added = tl_tensor_list_add(list, name, like, NULL, err);
    if (!added) return false;
    const int64_t size = (int64_t)tl_dtype_size(added->dtype), bytes = tl_tensor_span(added);
    if (bytes > 0) memset(added->data, 0, (size_t)bytes);
    for (int64_t at = 0; value != 0 && size >= 2 && at < bytes; at += size)
        tl_element_write(added->dtype, (char *)added->data + at, value);
    return true;
}

static bool add_number(tl_tensor_list *list, const char *name, tl_dtype dtype, double value,
                       tl_error *err) {
    tl_tensor layout;
    return tl_tensor_init(&layout, dtype, 0, NULL, err) &&
           add_filled(list, name, &layout, value, err);
}

/* PyTorch's SGD keeps no count: having a buffer means that a step was made. */
static bool has_sgd_buffer(const arrangement *a, const char *label) {
    return a->o.algorithm == TL_SGD && tl_role_find(a->named->given, "momentum_buffer", label);
}

static bool add_count(const arrangement *a, const char *name, const char *label, tl_error *err) {
    const tl_tensor *given = tl_tensor_list_find(a->named->given, name);
    double steps = has_sgd_buffer(a, label);
    if (given && !read_number(given, "step", false, &steps, err)) return false;
    if (steps != floor(steps))
        return tl_fail(err, TL_E_INPUT, "give a whole number", "'step' is %g", steps);
    return add_number(a->named->in_place, name, TL_F32, steps, err);
}

static bool add_tensor(const arrangement *a, size_t role, const char *name, const char *label,
                       tl_error *err) {
    const tl_optimizer_state *state = &a->roles.at[role];
    if (state->is_count) return add_count(a, name, label, err);
    tl_tensor_list *list = role == TL_ROLE_GRAD ? a->named->inputs : a->named->in_place;
    const tl_tensor *given = tl_tensor_list_find(a->named->given, name);
    if (given) return tl_tensor_list_add_view(list, name, given, err);
    return add_filled(list, name, tl_role_find(a->named->given, "param", label), state->initial,
                      err);
}

static bool add_tensors(const arrangement *a, tl_error *err) {
    for (size_t role = 0; role < a->roles.count; role++) {
        for (size_t i = 0; i < a->count; i++) {
            char *name = tl_role_name(a->roles.at[role].name, a->labels[i], err);
            const bool ok = name && add_tensor(a, role, name, a->labels[i], err);
            free(name);
            if (!ok) return tl_fail_within(err, "parameter '%s'", a->labels[i]);
        }
    }
    return true;
}

static void note_partial_state(const arrangement *a, const char *label) {
    const char *missing = NULL;
    bool has_state = false;
    for (size_t role = TL_ROLE_FIRST_STATE; role < a->roles.count; role++) {
        if (tl_role_find(a->named->given, a->roles.at[role].name, label))
            has_state = true;
        else
            missing = a->roles.at[role].name;
    }
    if (has_state && missing && !has_sgd_buffer(a, label))
        a->named->note("there is no '%s.%s', so it starts afresh", missing, label);
}

/* An empty tensor stands for a scalar that is left out before a later one. */
static bool add_scalars(arrangement *a, tl_error *err) {
    bool is_given[TL_OPTIMIZER_SCALARS] = {0};
    double values[TL_OPTIMIZER_SCALARS] = {0};
    int count = 0;
    for (int i = 0; i < TL_OPTIMIZER_SCALARS; i++) {
        const char *name = tl_optimizer_scalar_names[i];
        const tl_tensor *given = tl_tensor_list_find(a->named->given, name);
        if (!given || tl_tensor_elements(given) == 0) continue;
        if (!read_number(given, name, i != TL_OPTIMIZER_LR, &values[i], err)) return false;
        is_given[i] = true;
        count = i + 1;
    }
    a->is_skipped = values[TL_OPTIMIZER_FOUND_INF] != 0;
    const double scale = values[TL_OPTIMIZER_GRAD_SCALE];
    if (is_given[TL_OPTIMIZER_GRAD_SCALE] && !a->is_skipped && !isnormal(scale))
        return tl_fail(err, TL_E_INPUT, "give a finite scale other than zero, or set 'found_inf'",
                       "'grad_scale' is %g", scale);
    if (is_given[TL_OPTIMIZER_LR])
        a->named->note("the file's 'lr' of %g replaces the option", values[TL_OPTIMIZER_LR]);

    const tl_dtype dtype = a->all_f64 ? TL_F64 : TL_F32;
    tl_tensor empty;
    bool ok = tl_tensor_init(&empty, TL_F32, 1, (int64_t[]){0}, err);
    for (int i = 0; ok && i < count; i++) {
        const char *name = tl_optimizer_scalar_names[i];
        ok = is_given[i] ? add_number(a->named->inputs, name, dtype, values[i], err)
                         : add_filled(a->named->inputs, name, &empty, 0, err);
    }
    return ok;
}

static bool check_orphans(const arrangement *a, tl_error *err) {
    const tl_tensor_list *given = a->named->given;
    for (size_t i = 0; i < tl_tensor_list_count(given); i++) {
        const char *name = tl_tensor_list_name(given, i);
        for (size_t role = 0; role < a->roles.count; role++) {
            const char *label = tl_role_label(name, a->roles.at[role].name);
            if (label && !tl_role_find(given, "param", label))
                return tl_fail(err, TL_E_INPUT, NAMING, "'%s' belongs to no parameter", name);
        }
    }
    return true;
}

/* `describe` checks the same, but can only number the parameters. */
static bool check_tensors(const arrangement *a, tl_error *err) {
    const tl_named_operands *named = a->named;
    const size_t inputs = tl_tensor_list_count(named->inputs);
    const size_t in_place = tl_tensor_list_count(named->in_place);
    tl_tensor **all = calloc(inputs + in_place, sizeof *all);
    if (!all) return tl_fail_memory(err);
    for (size_t i = 0; i < inputs; i++) all[i] = tl_tensor_list_at(named->inputs, i);
    for (size_t i = 0; i < in_place; i++) all[inputs + i] = tl_tensor_list_at(named->in_place, i);
    const tl_op op = {sizeof op, named->op, named->attrs, .inputs = {all, inputs},
                      .in_place = {all + inputs, in_place}};
    tl_optimizer o;
    const bool ok =
        tl_optimizer_read(&op, &o, err) && tl_optimizer_check_tensors(&o, a->labels, err);
    free(all);
    return ok;
}

/* SGD's state goes back as PyTorch has it: no count, and no buffer until a step was made. */
static bool is_result(const arrangement *a, size_t role, const char *label) {
    if (a->o.algorithm != TL_SGD || a->has_counts || role == TL_ROLE_PARAM) return true;
    return !a->roles.at[role].is_count && (!a->is_skipped || has_sgd_buffer(a, label));
}

static bool list_results(const arrangement *a, tl_error *err) {
    const tl_tensor_list *in_place = a->named->in_place;
    for (size_t i = 0; i < a->count; i++) {
        for (size_t role = TL_ROLE_PARAM; role < a->roles.count; role++) {
            const size_t at = (role - TL_ROLE_PARAM) * a->count + i;
            if (is_result(a, role, a->labels[i]) &&
                !tl_tensor_list_add_view(a->named->results, tl_tensor_list_name(in_place, at),
                                         tl_tensor_list_at(in_place, at), err))
                return false;
        }
    }
    return true;
}

bool tl_optimizer_arrange(tl_named_operands *named, tl_error *err) {
    arrangement a = {.named = named};
    if (!tl_optimizer_read_attrs(named->op, named->attrs, &a.o, err)) return false;
    a.roles = tl_optimizer_roles_of(&a.o);
    a.labels = calloc(tl_tensor_list_count(named->given) + 1, sizeof *a.labels);
    if (!a.labels) return tl_fail_memory(err);
    const bool ok = find_labels(&a, err) && add_tensors(&a, err) && add_scalars(&a, err) &&
                    check_orphans(&a, err) && check_tensors(&a, err) && list_results(&a, err);
    for (size_t i = 0; ok && i < a.count; i++) note_partial_state(&a, a.labels[i]);
    free(a.labels);
    return ok;
}
