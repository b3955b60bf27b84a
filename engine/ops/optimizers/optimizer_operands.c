/* Finding and checking an optimizer's tensors. */
#include "engine/core/handles.h"
#include "engine/ops/optimizers/optimizer.h"
#include <stdio.h>
#include <stdlib.h>

const char *const tl_optimizer_scalar_names[] = {"grad_scale", "found_inf", "lr"};

bool tl_optimizer_read(const tl_op *op, tl_optimizer *o, tl_error *err) {
    if (!tl_optimizer_read_attrs(op->name, op->attrs, o, err)) return false;
    tl_optimizer_state states[TL_OPTIMIZER_MOST_STATES];
    int slots[TL_OPTIMIZER_MOST_STATES];
    const size_t lists = 1 + tl_optimizer_list_states(o, states, slots);
    const size_t count = o->count = op->in_place.count / lists;
    if (op->in_place.count % lists)
        return tl_fail(err, TL_E_INPUT, "tl_optimizer_states lists a parameter's state",
                       "it takes %zu tensors in place for each parameter, and has %zu in all",
                       lists, op->in_place.count);
    if (op->inputs.count < count || op->inputs.count > count + TL_OPTIMIZER_SCALARS)
        return tl_fail(err, TL_E_INPUT, "give each parameter one gradient",
                       "%zu parameters have %zu inputs", count, op->inputs.count);
    o->slots[TL_SLOT_PARAM] = op->in_place.at;
    o->slots[TL_SLOT_GRAD] = op->inputs.at;
    for (size_t list = 1; count && list < lists; list++)
        *(slots[list - 1] < 0 ? &o->steps : &o->slots[slots[list - 1]]) =
            op->in_place.at + list * count;
    for (size_t i = count; i < op->inputs.count; i++)
        if (tl_tensor_elements(op->inputs.at[i])) o->scalars[i - count] = op->inputs.at[i];
    return true;
}

static bool check_like(const tl_tensor *tensor, const char *name, const tl_tensor *param,
                       tl_error *err) {
    char given[128], wanted[128];
    return (tensor->dtype == param->dtype && tl_tensor_same_shape(tensor, param)) ||
           tl_fail(err, TL_E_INPUT, "give it the parameter's shape and dtype",
                   "its %s is %s, but it is %s", name,
                   tl_tensor_format(tensor, given, sizeof given),
                   tl_tensor_format(param, wanted, sizeof wanted));
}

static bool check_scalar(const tl_tensor *tensor, const char *name, bool may_be_f64,
                         tl_error *err) {
    char text[128];
    return (tl_tensor_elements(tensor) == 1 &&
            (tensor->dtype == TL_F32 || (may_be_f64 && tensor->dtype == TL_F64))) ||
           tl_fail(err, TL_E_INPUT, "give one f32", "%s cannot be %s", name,
                   tl_tensor_format(tensor, text, sizeof text));
}

static bool check_parameter(const tl_optimizer *o, size_t index, tl_error *err) {
    const tl_tensor *param = o->slots[TL_SLOT_PARAM][index];
    const tl_dtype dtype = param->dtype;
    char text[128];
    if (dtype != TL_F32 && dtype != TL_F64 && dtype != TL_BF16 && dtype != TL_F16)
        return tl_fail(err, TL_E_INPUT, "convert it to f32, f64, bf16 or f16",
                       "its dtype cannot be %s", tl_dtype_name(dtype));
    if (o->algorithm == TL_MUON && param->rank != 2)
        return tl_fail(err, TL_E_INPUT, "step other parameters with adamw, or reshape them",
                       "Muon takes 2-D parameters only, and this is %s",
                       tl_tensor_format(param, text, sizeof text));
    tl_optimizer_state states[TL_OPTIMIZER_MOST_STATES];
    int slots[TL_OPTIMIZER_MOST_STATES];
    const size_t count = tl_optimizer_list_states(o, states, slots);
    bool ok = check_like(o->slots[TL_SLOT_GRAD][index], "gradient", param, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = slots[i] < 0 ? check_scalar(o->steps[index], "its step", false, err)
                          : check_like(o->slots[slots[i]][index], states[i].name, param, err);
    return ok;
}

/* Memory that a tensor is sure to cover: all of a dense one, and otherwise its first element. */
typedef struct extent {
    uintptr_t buffer, begin, end;
    size_t parameter;
    bool is_written;
} extent;

static size_t add_extent(extent *next, const tl_tensor *tensor, size_t parameter, bool is_written) {
    if (!tensor->data || tl_tensor_elements(tensor) == 0) return 0;
    const uintptr_t data = (uintptr_t)tensor->data, on_host = tl_tensor_on_host(tensor);
    const uintptr_t begin = (on_host ? data : 0) + (uintptr_t)tensor->offset;
    const size_t bytes =
        tl_tensor_is_dense(tensor) ? (size_t)tl_tensor_span(tensor) : tl_dtype_size(tensor->dtype);
    *next = (extent){on_host ? 0 : data, begin, begin + bytes, parameter, is_written};
    return 1;
}

static int compare_extents(const void *left, const void *right) {
    const extent *a = left, *b = right;
    if (a->buffer != b->buffer) return a->buffer < b->buffer ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static const extent *find_clash(const extent *sorted, size_t count) {
    uintptr_t used_to = 0, written_to = 0;
    for (const extent *e = sorted; e < sorted + count; e++) {
        if (e > sorted && e->buffer != e[-1].buffer) used_to = written_to = 0;
        if (e->begin < (e->is_written ? used_to : written_to)) return e;
        if (e->end > used_to) used_to = e->end;
        if (e->is_written) written_to = e->end;
    }
    return NULL;
}

/* Tied weights that are listed twice would race. */
static bool check_apart(const tl_optimizer *o, size_t *culprit, tl_error *err) {
    extent *extents = calloc(o->count * (TL_STORED_SLOTS + 1) + 1, sizeof *extents);
    if (!extents) return tl_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < o->count; i++) {
        if (o->steps) count += add_extent(extents + count, o->steps[i], i, true);
        for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
            if (o->slots[slot])
                count += add_extent(extents + count, o->slots[slot][i], i, slot != TL_SLOT_GRAD);
    }
    qsort(extents, count, sizeof *extents, compare_extents);
    const extent *clash = find_clash(extents, count);
    const bool apart = !clash;
    if (clash) *culprit = clash->parameter;
    free(extents);
    return apart ||
           tl_fail(err, TL_E_INPUT, "list tied weights once, and give state its own memory",
                   "one of its tensors shares memory with another operand");
}

bool tl_optimizer_check_tensors(const tl_optimizer *o, const char *const *labels, tl_error *err) {
    bool all_f64 = true;
    size_t at = 0;
    for (; at < o->count && check_parameter(o, at, err); at++)
        all_f64 = all_f64 && o->slots[TL_SLOT_PARAM][at]->dtype == TL_F64;
    if (at < o->count || !check_apart(o, &at, err)) {
        if (at == o->count) return false;
        return labels ? tl_fail_within(err, "parameter '%s'", labels[at])
                      : tl_fail_within(err, "parameter %zu", at);
    }
    for (int i = 0; i < TL_OPTIMIZER_SCALARS; i++)
        if (o->scalars[i] &&
            !check_scalar(o->scalars[i], tl_optimizer_scalar_names[i], all_f64, err))
            return false;
    return true;
}
