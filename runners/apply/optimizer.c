#include "runners/apply/optimizer.h"
#include "engine/base/element.h"
#include "runners/apply/unused.h"
#include "runners/host/progress.h"
#include "runners/workloads/operations/optimizer_operands.h"
#include <stdlib.h>
#include <string.h>

/* Marks a case whose counts of steps came from the file. */
static const char COUNTED[] = "counted";

static const char NAMING[] = "name the tensors param.X and grad.X, for any names X";

static bool read_number(const tl_tensor *stored, const char *name, bool is_signed, double *value,
                        tl_error *err) {
    char text[128];
    if (tl_tensor_elements(stored) != 1 || tl_dtype_is_complex(stored->dtype))
        return tl_fail(err, TL_E_INPUT, "give one real number", "'%s' cannot be %s", name,
                       tl_tensor_format(stored, text, sizeof text));
    *value = tl_element_read(stored->dtype, tl_tensor_address(stored));
    return is_signed || (*value >= 0 && isfinite(*value)) ||
           tl_fail(err, TL_E_INPUT, "give a finite number of zero or more", "'%s' is %g", name,
                   *value);
}

static void fill_with(const tl_tensor *tensor, double value) {
    const int64_t size = (int64_t)tl_dtype_size(tensor->dtype), bytes = tl_tensor_span(tensor);
    memset(tensor->data, 0, (size_t)bytes);
    for (int64_t at = 0; value != 0 && size >= 2 && at < bytes; at += size)
        tl_element_write(tensor->dtype, (char *)tensor->data + at, value);
}

static bool take_count(const tl_tensor *count, const tl_tensor *stored, tl_error *err) {
    double value;
    if (!read_number(stored, "step", false, &value, err)) return false;
    fill_with(count, value);
    return value == floor(value) ||
           tl_fail(err, TL_E_INPUT, "give a whole number", "'step' is %g", value);
}

static bool take_parameter(tl_case *c, const tl_named_step *s, const tl_tensor_list *file,
                           const char *label, tl_error *err) {
    const tl_tensor *param = tl_find_labelled(file, "param", label);
    if (!tl_find_labelled(file, "grad", label))
        return tl_fail(err, TL_E_INPUT, "give each parameter its gradient", "there is no 'grad.%s'",
                       label);
    /* PyTorch's SGD keeps no count: having a buffer means that a step was made. */
    const bool has_buffer =
        s->o.algorithm == TL_SGD && tl_find_labelled(file, "momentum_buffer", label);
    const char *missing = NULL;
    bool has_state = false;
    for (size_t role = 0; role < s->role_count; role++) {
        const tl_optimizer_state *kind = &s->roles[role];
        const tl_tensor *stored = tl_find_labelled(file, kind->name, label);
        const tl_tensor *own =
            tl_named_step_declare(s, c, role, label, stored ? stored : param, err);
        if (!own || (stored && !(kind->is_count ? take_count(own, stored, err)
                                                : tl_tensor_copy_host(own, stored, err))))
            return false;
        if (!stored) fill_with(own, kind->is_count ? has_buffer : kind->initial);
        if (!stored && !has_buffer) missing = kind->name;
        has_state = has_state || (stored && role > TL_ROLE_PARAM);
        if (stored && kind->is_count && !tl_tensor_list_set_metadata(c->inputs, COUNTED, "", err))
            return false;
    }
    if (has_state && missing)
        tl_progress_say(&(tl_progress){0}, "note: there is no '%s.%s', so it starts afresh",
                        missing, label);
    return true;
}

static bool take_scalars(tl_case *c, const tl_tensor_list *file, bool all_f64, tl_error *err) {
    tl_dtype dtypes[TL_OPTIMIZER_SCALARS];
    double values[TL_OPTIMIZER_SCALARS] = {0};
    for (int i = 0; i < TL_OPTIMIZER_SCALARS; i++) {
        const char *name = tl_optimizer_scalar_names[i];
        const tl_tensor *stored = tl_tensor_list_find(file, name);
        const bool given = stored && tl_tensor_elements(stored) > 0;
        dtypes[i] = !given ? TL_DTYPE_COUNT : all_f64 ? TL_F64 : TL_F32;
        if (given && !read_number(stored, name, i != TL_OPTIMIZER_LR, &values[i], err))
            return false;
    }
    const double scale = values[TL_OPTIMIZER_GRAD_SCALE];
    if (dtypes[TL_OPTIMIZER_GRAD_SCALE] != TL_DTYPE_COUNT && values[TL_OPTIMIZER_FOUND_INF] == 0 &&
        !isnormal(scale))
        return tl_fail(err, TL_E_INPUT, "give a finite scale other than zero, or set 'found_inf'",
                       "'grad_scale' is %g", scale);
    if (dtypes[TL_OPTIMIZER_LR] != TL_DTYPE_COUNT)
        tl_progress_say(&(tl_progress){0}, "note: the file's 'lr' of %g replaces the option",
                        values[TL_OPTIMIZER_LR]);
    if (!tl_named_step_declare_scalars(c, dtypes, err)) return false;
    for (int i = 0; i < TL_OPTIMIZER_SCALARS; i++)
        if (dtypes[i] != TL_DTYPE_COUNT)
            fill_with(tl_case_find(c, tl_optimizer_scalar_names[i]), values[i]);
    return true;
}

static bool check_leftovers(const tl_case *c, const tl_named_step *s, const tl_tensor_list *file,
                            tl_error *err) {
    for (size_t i = 0; i < tl_tensor_list_count(file); i++) {
        const char *name = tl_tensor_list_name(file, i);
        if (tl_case_find(c, name)) continue;
        for (size_t role = 0; role < s->role_count; role++)
            if (tl_label_in(name, s->roles[role].name))
                return tl_fail(err, TL_E_INPUT, NAMING, "'%s' belongs to no parameter", name);
    }
    return tl_unused_check(tl_op_def_find(s->op.name, err), file, c, true, err);
}

static bool load(tl_case *c, tl_named_step *s, const tl_tensor_list *file, const char **labels,
                 tl_error *err) {
    size_t count = 0;
    bool all_f64 = true;
    for (size_t i = 0; i < tl_tensor_list_count(file); i++) {
        const char *label = tl_label_in(tl_tensor_list_name(file, i), "param");
        if (!label) continue;
        labels[count++] = label;
        all_f64 = all_f64 && tl_tensor_list_at(file, i)->dtype == TL_F64;
        if (!take_parameter(c, s, file, label, err))
            return tl_fail_within(err, "parameter '%s'", label);
    }
    if (count == 0) return tl_fail(err, TL_E_INPUT, NAMING, "there is no parameter");
    return take_scalars(c, file, all_f64, err) && check_leftovers(c, s, file, err) &&
           tl_named_step_bind(s, c, NULL, err) && tl_optimizer_check_tensors(&s->o, labels, err) &&
           tl_case_step(c, &s->op, err);
}

bool tl_apply_optimizer_load(tl_case *c, const char *op, const tl_tensor_list *file,
                             tl_error *err) {
    tl_named_step s;
    const char **labels = calloc(tl_tensor_list_count(file) + 1, sizeof *labels);
    const bool ok = tl_named_step_begin(&s, op, c->params, err) &&
                    (labels || tl_fail_memory(err)) && load(c, &s, file, labels, err);
    tl_named_step_free(&s);
    free(labels);
    return ok;
}

/* SGD's state is written as PyTorch has it: no count, and no buffer until a step was made. */
static bool is_withheld(const tl_case *c, const char *op, const char *name) {
    if (strcmp(op, "sgd") != 0 || tl_tensor_list_metadata(c->inputs, COUNTED)) return false;
    const char *label = tl_label_in(name, "momentum_buffer");
    const tl_tensor *count = label ? tl_find_labelled(c->outputs, "step", label) : NULL;
    return count ? *(const float *)count->data == 0 : tl_label_in(name, "step") != NULL;
}

tl_tensor_list *tl_apply_optimizer_results(const tl_case *c, const char *op, tl_error *err) {
    tl_tensor_list *results = tl_tensor_list_new();
    bool ok = results || tl_fail_memory(err);
    for (size_t i = 0; ok && i < tl_tensor_list_count(c->outputs); i++) {
        const char *name = tl_tensor_list_name(c->outputs, i);
        ok = is_withheld(c, op, name) ||
             tl_tensor_list_add_view(results, name, tl_tensor_list_at(c->outputs, i), err);
    }
    if (ok) return results;
    tl_tensor_list_free(results);
    return NULL;
}
