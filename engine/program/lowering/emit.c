/* Adding steps to a recipe. Every step passes through here, where its operands are checked. */
#include "engine/program/lowering/lowering.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STORAGES = 1 << 20, MOST_OUTPUTS = 8 };

void tl_ir_must(tl_lowering *l, bool succeeded) {
    if (succeeded) return;
    if (l->node) tl_error_prefix(l->err, "%s", l->node);
    longjmp(l->refusal, 1);
}

static _Noreturn void stop(tl_lowering *l, tl_code code, const char *remedy, const char *cause) {
    tl_error_set(l->err, code, remedy, "%s%s%s", l->node ? l->node : "", l->node ? ": " : "",
                 cause);
    longjmp(l->refusal, 1);
}

void tl_ir_refuse(tl_lowering *l, const char *format, ...) {
    char cause[sizeof l->err->cause];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    stop(l, TL_E_INPUT, "check the inputs' shapes, or " TL_EXPORT_AGAIN, cause);
}

void tl_ir_lack(tl_lowering *l, const char *format, ...) {
    char cause[sizeof l->err->cause] = "the engine does not support ";
    const size_t used = strlen(cause);
    va_list args;
    va_start(args, format);
    vsnprintf(cause + used, sizeof cause - used, format, args);
    va_end(args);
    stop(l, TL_E_UNSUPPORTED, TL_RUN_ON_TORCH, cause);
}

static void *must_exist(tl_lowering *l, void *memory) {
    if (!memory) stop(l, TL_E_MEMORY, "free some memory", "out of memory");
    return memory;
}

void *tl_ir_allocate(tl_lowering *l, size_t count, size_t size) {
    return must_exist(l, tl_recipe_allocate(l->recipe, count, size));
}

static char *format_text(tl_lowering *l, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = tl_recipe_allocate(l->recipe, size, 1);
    if (text) vsnprintf(text, size, format, args);
    return text;
}

const char *tl_ir_text(tl_lowering *l, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = format_text(l, format, args);
    va_end(args);
    return must_exist(l, text);
}

const char *tl_ir_format(tl_lowering *l, tl_view x) {
    char text[128];
    return tl_ir_text(l, "%s", tl_tensor_format(x, text, sizeof text));
}

const char *tl_ir_list(tl_lowering *l, const int64_t *numbers, int count) {
    char text[TL_MAX_RANK * 22] = "", *end = text;
    for (int i = 0; i < count; i++) end += sprintf(end, "%s%" PRId64, i ? "," : "", numbers[i]);
    return tl_ir_text(l, "%s", text);
}

tl_value tl_value_list(tl_lowering *l, tl_views tensors) {
    tl_value *items = tl_ir_allocate(l, tensors.count, sizeof *items);
    for (size_t i = 0; i < tensors.count; i++) items[i] = tl_value_of(tensors.at[i]);
    return (tl_value){TL_VALUE_LIST, .items = items, .count = tensors.count};
}

tl_tensor *tl_ir_store(tl_lowering *l, tl_storage_kind kind, const tl_tensor *layout) {
    tl_recipe *recipe = l->recipe;
    if (recipe->storage_count == MOST_STORAGES)
        tl_ir_refuse(l, "a program may compute at most %d tensors", MOST_STORAGES);
    if (tl_tensor_span(layout) >> TL_STORAGE_BITS)
        tl_ir_refuse(l, "%s is past the limit of 1 TiB for a tensor", tl_ir_format(l, layout));
    tl_ir_storage *storage = tl_ir_allocate(l, 1, sizeof *storage);
    *storage = (tl_ir_storage){.next = recipe->storages,
                               .number = recipe->storage_count++,
                               .kind = kind,
                               .bytes = tl_tensor_span(layout),
                               .depth = l->depth,
                               .is_sealed = kind != TL_STORAGE_TEMPORARY};
    recipe->storages = storage;
    tl_tensor *made = tl_ir_alias(l, layout);
    made->device = NULL;
    made->data = storage;
    made->offset = 0;
    return made;
}

tl_tensor *tl_ir_new(tl_lowering *l, tl_dtype dtype, tl_sizes shape) {
    tl_tensor layout;
    tl_ir_must(l, tl_tensor_init(&layout, dtype, shape.count, shape.at, l->err));
    return tl_ir_store(l, TL_STORAGE_TEMPORARY, &layout);
}

tl_view tl_ir_new_like(tl_lowering *l, tl_dtype dtype, tl_view x) {
    tl_tensor *made = tl_ir_new(l, dtype, tl_ir_shape(x));
    for (int dim = 0; dim < x->rank; dim++)
        if (x->shape[dim] == 0 || (x->shape[dim] > 1 && x->strides[dim] == 0)) return made;
    for (int dim = 0; dim < x->rank; dim++) {
        made->strides[dim] = 1;
        for (int other = 0; other < x->rank; other++) {
            const int64_t gap = llabs(x->strides[dim]) - llabs(x->strides[other]);
            if (gap > 0 || (gap == 0 && other > dim)) made->strides[dim] *= x->shape[other];
        }
    }
    return made;
}

static void check_bounds(tl_lowering *l, tl_view x) {
    tl_tensor checked;
    tl_ir_must(l, tl_tensor_init(&checked, x->dtype, x->rank, x->shape, l->err));
    if (tl_tensor_elements(x) == 0) return;
    const double width = (double)tl_dtype_size(x->dtype); /* Exact up to any storage's size. */
    double lowest = (double)x->offset, end = lowest + width;
    for (int dim = 0; dim < x->rank; dim++)
        *(x->strides[dim] < 0 ? &lowest : &end) +=
            (double)(x->shape[dim] - 1) * (double)x->strides[dim] * width;
    if (lowest < 0 || end > (double)tl_storage_of(x)->bytes)
        tl_ir_refuse(l, "a view %s reaches outside its tensor", tl_ir_format(l, x));
}

void tl_ir_seal(tl_lowering *l, tl_views read) {
    for (size_t i = 0; i < read.count; i++) {
        check_bounds(l, read.at[i]);
        tl_storage_of(read.at[i])->is_sealed = true;
    }
}

static tl_views copy_views(tl_lowering *l, tl_views views) {
    tl_view *at = tl_ir_allocate(l, views.count, sizeof *at);
    for (size_t i = 0; i < views.count; i++) at[i] = views.at[i];
    return (tl_views){at, views.count};
}

static void note_precision(tl_recipe *recipe, tl_dtype dtype) {
    static const int coarseness[TL_DTYPE_COUNT] = {[TL_F32] = 1, [TL_F16] = 2, [TL_BF16] = 3};
    dtype = tl_dtype_real(dtype);
    if (coarseness[dtype] > coarseness[recipe->narrowest]) recipe->narrowest = dtype;
}

tl_step *tl_ir_add_step(tl_lowering *l, const tl_step *step) {
    tl_step *made = tl_ir_allocate(l, 1, sizeof *made);
    *made = *step;
    made->node = l->node ? l->node : "the outputs";
    made->inputs = copy_views(l, step->inputs);
    made->outputs = copy_views(l, step->outputs);
    tl_ir_seal(l, made->inputs);
    bool has_work = step->kind != TL_STEP_OPERATION;
    for (size_t i = 0; i < step->outputs.count; i++) {
        tl_view output = step->outputs.at[i];
        tl_ir_storage *storage = tl_storage_of(output);
        check_bounds(l, output);
        storage->is_changed |=
            storage->is_sealed || storage->depth != l->depth || step->kind != TL_STEP_OPERATION;
        storage->is_sealed |= step->outputs.count > 1;
        storage->packed = NULL;
        storage->widens = NULL;
        note_precision(l->recipe, output->dtype);
        has_work |= tl_tensor_elements(output) > 0;
    }
    if (has_work) tl_steps_append(l->block, made);
    return made;
}

static tl_attrs *parse_attrs(tl_lowering *l, const tl_op_def *def, char *lines) {
    tl_attrs *given = must_exist(l, tl_recipe_keep_attrs(l->recipe, tl_attrs_new()));
    for (char *value; (value = strsep(&lines, "\n"));) {
        const char *name = strsep(&value, "=");
        tl_ir_must(l, tl_attrs_parse(given, def->attrs, name, value, l->err));
    }
    tl_attrs *complete = tl_attrs_complete(given, def->attrs, l->err);
    tl_ir_must(l, complete);
    return must_exist(l, tl_recipe_keep_attrs(l->recipe, complete));
}

/* Fills the step's attributes and gives the number of its outputs. */
static size_t describe(tl_lowering *l, tl_step *step, char *attrs, tl_tensor *layouts) {
    const tl_op_def *def = tl_op_def_find(step->op, l->err);
    tl_ir_must(l, def);
    for (size_t i = 0; i < step->inputs.count; i++) check_bounds(l, step->inputs.at[i]);
    step->attrs = parse_attrs(l, def, attrs);
    const tl_op op = {sizeof op, step->op, step->attrs,
                      .inputs = {(tl_tensor *const *)step->inputs.at, step->inputs.count}};
    size_t count = MOST_OUTPUTS;
    tl_ir_must(l, def->describe(&op, layouts, &count, l->err));
    return count;
}

tl_step *tl_ir_operation(tl_lowering *l, const char *op, tl_views inputs, const char *attrs, ...) {
    va_list args;
    va_start(args, attrs);
    char *lines = format_text(l, attrs, args);
    va_end(args);
    tl_tensor layouts[MOST_OUTPUTS];
    tl_view outputs[MOST_OUTPUTS];
    tl_step step = {.op = op, .inputs = inputs};
    step.outputs = (tl_views){outputs, describe(l, &step, must_exist(l, lines), layouts)};
    for (size_t i = 0; i < step.outputs.count; i++)
        outputs[i] = tl_ir_store(l, TL_STORAGE_TEMPORARY, &layouts[i]);
    return tl_ir_add_step(l, &step);
}

static void check_arithmetic(tl_lowering *l, tl_dtype dtype) {
    if (tl_dtype_is_complex(dtype) || dtype == TL_F4X2)
        tl_ir_lack(l, "arithmetic on %s", tl_dtype_name(dtype));
}

void tl_ir_assign(tl_lowering *l, tl_view out, const char *expr, tl_views inputs) {
    if (strcmp(expr, "a") != 0 || inputs.count != 1 || inputs.at[0]->dtype != out->dtype) {
        check_arithmetic(l, out->dtype);
        for (size_t i = 0; i < inputs.count; i++) check_arithmetic(l, inputs.at[i]->dtype);
    }
    tl_tensor layouts[MOST_OUTPUTS];
    tl_step step = {.op = "pointwise", .inputs = inputs, .outputs = TL_VIEWS(out)};
    describe(l, &step,
             (char *)tl_ir_text(l, "expr=%s\ndtype=%s\nshape=%s", expr, tl_dtype_name(out->dtype),
                                tl_ir_list(l, out->shape, out->rank)),
             layouts);
    if (!tl_tensor_same_shape(&layouts[0], out))
        tl_ir_refuse(l, "%s does not fit into %s", tl_ir_format(l, &layouts[0]),
                     tl_ir_format(l, out));
    tl_ir_add_step(l, &step);
}

tl_view tl_ir_compute(tl_lowering *l, tl_dtype dtype, const char *expr, tl_views inputs) {
    const tl_sizes shape = tl_ir_broadcast(l, inputs);
    tl_view out = NULL;
    for (size_t i = 0; !out && i < inputs.count; i++)
        if (inputs.at[i]->rank == shape.count &&
            memcmp(inputs.at[i]->shape, shape.at, (size_t)shape.count * sizeof *shape.at) == 0)
            out = tl_ir_new_like(l, dtype, inputs.at[i]);
    if (!out) out = tl_ir_new(l, dtype, shape);
    tl_ir_assign(l, out, expr, inputs);
    return out;
}

tl_view tl_ir_cast(tl_lowering *l, tl_view x, tl_dtype dtype) {
    return x->dtype == dtype ? x : tl_ir_compute(l, dtype, "a", TL_VIEWS(x));
}

tl_view tl_ir_clone(tl_lowering *l, tl_view x) {
    return tl_ir_compute(l, x->dtype, "a", TL_VIEWS(x));
}

tl_view tl_ir_row_major(tl_lowering *l, tl_view x) {
    tl_view copy = tl_ir_new(l, x->dtype, tl_ir_shape(x));
    tl_ir_assign(l, copy, "a", TL_VIEWS(x));
    return copy;
}

tl_view tl_ir_reduce(tl_lowering *l, const char *op, tl_view x, const char *dims, bool keep) {
    check_arithmetic(l, x->dtype);
    return tl_ir_operation(l, "reduce", TL_VIEWS(x), "op=%s\ndims=%s\nkeepdim=%s", op, dims,
                           keep ? "true" : "false")
        ->outputs.at[0];
}

void tl_ir_check(tl_lowering *l, tl_view failed, const char *cause) {
    tl_recipe *recipe = l->recipe;
    tl_tensor flag = {.size = sizeof flag, .dtype = TL_I32};
    if (!recipe->faults) recipe->faults = tl_storage_of(tl_ir_store(l, TL_STORAGE_FAULTS, &flag));
    tl_check *check = tl_ir_allocate(l, 1, sizeof *check);
    *check =
        (tl_check){recipe->checks, recipe->checks ? recipe->checks->slot + 1 : 0, l->node, cause};
    recipe->checks = check;
    flag.data = recipe->faults;
    flag.offset = (int64_t)(check->slot * sizeof(int32_t));
    recipe->faults->bytes = flag.offset + (int64_t)sizeof(int32_t);
    if (failed->rank) failed = tl_ir_reduce(l, "any", failed, "all", false);
    tl_view slot = tl_ir_alias(l, &flag);
    tl_ir_assign(l, slot, "a != 0 or b != 0", TL_VIEWS(slot, failed));
}
