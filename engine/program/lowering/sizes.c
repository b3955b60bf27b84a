#include "engine/program/lowering/sizes.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define OTHER_SHAPES "give inputs that it was exported for, or export it with other dynamic_shapes"

static json_object *record_of(const json_object *graph, const json_object *argument) {
    return tl_json_member(tl_json_member(graph, "tensor_values"), tl_doc_name(argument));
}

static const char *expression_of(const json_object *size) {
    return tl_json_string(tl_json_member(size, "as_expr"), "expr_str");
}

static double evaluate(const json_object *size, tl_symbols *symbols, double guess) {
    json_object *fixed = tl_json_member(size, "as_int");
    symbols->guess = guess;
    symbols->unknown[0] = '\0';
    return fixed ? (double)json_object_get_int64(fixed)
                 : tl_symbols_evaluate(symbols, expression_of(size));
}

static bool evaluate_all(const json_object *sizes, tl_symbols *symbols, int64_t *values) {
    if (tl_json_length(sizes) > TL_MAX_RANK) return false;
    for (size_t dim = 0; dim < tl_json_length(sizes); dim++) {
        const double value = evaluate(tl_json_item(sizes, dim), symbols, NAN);
        if (!(value >= 0 && value < 0x1p53)) return false;
        values[dim] = (int64_t)value;
    }
    return true;
}

static bool recorded_dtype(const json_object *record, tl_dtype *dtype) {
    return tl_pt2_dtype(json_object_get_int64(tl_json_member(record, "dtype")), dtype,
                        &(tl_error){0});
}

static bool dtype_of(const json_object *graph, const json_object *argument, tl_dtype *dtype) {
    json_object *value;
    const char *kind = tl_doc_kind(argument, &value);
    if (strcmp(kind, "as_tensor") == 0) return recorded_dtype(record_of(graph, argument), dtype);
    *dtype = strstr(kind, "_int") ? TL_I64 : TL_F64;
    if (strstr(kind, "_bool")) *dtype = TL_BOOL;
    return *dtype != TL_F64 || strstr(kind, "_float");
}

static json_object *sizes_of(const json_object *graph, const json_object *argument) {
    return tl_json_member(record_of(graph, argument), "sizes");
}

bool tl_sizes_recorded(const json_object *graph, const char *name, tl_symbols *symbols,
                       tl_tensor *tensor) {
    const json_object *record = tl_json_member(tl_json_member(graph, "tensor_values"), name);
    const json_object *sizes = tl_json_member(record, "sizes"),
                      *strides = tl_json_member(record, "strides");
    int64_t shape[TL_MAX_RANK];
    tl_dtype dtype;
    if (!recorded_dtype(record, &dtype) || !evaluate_all(sizes, symbols, shape) ||
        !tl_tensor_init(tensor, dtype, (int)tl_json_length(sizes), shape, &(tl_error){0}))
        return false;
    tl_tensor strided = *tensor;
    if (tl_json_length(strides) == tl_json_length(sizes) &&
        evaluate_all(strides, symbols, strided.strides) && tl_tensor_is_dense(&strided) &&
        !tl_tensor_is_contiguous(&strided))
        *tensor = strided;
    return true;
}

bool tl_sizes_of_port(const tl_model *model, const tl_port *port, tl_symbols *symbols,
                      tl_tensor *tensor) {
    tl_tensor found = {0};
    return (tl_json_member(port->argument, "as_tensor")
                ? tl_sizes_recorded(model->graph, tl_doc_name(port->argument), symbols, &found)
                : dtype_of(model->graph, port->argument, &found.dtype)) &&
           tl_tensor_init(tensor, found.dtype, found.rank, found.shape, &(tl_error){0});
}

/* If `size` has a symbol without a value, gives it the one that makes `size` equal `wanted`.
 * Export allows only a * symbol + b. */
static bool solve(const json_object *size, double wanted, tl_symbols *symbols, tl_error *err) {
    const double at_zero = evaluate(size, symbols, 0), slope = evaluate(size, symbols, 1) - at_zero;
    if (!symbols->unknown[0] || !(fabs(slope) > 0)) return true;
    return tl_symbols_set(symbols, symbols->unknown, floor((wanted - at_zero) / slope), err);
}

bool tl_model_describe_inputs(const tl_model *model, const int64_t *sizes, size_t count,
                              tl_tensor *inputs, tl_error *err) {
    tl_symbols symbols = {0};
    size_t dynamic = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < model->input_count; i++) {
        const json_object *argument = model->inputs[i].argument;
        const json_object *recorded = sizes_of(model->graph, argument);
        for (size_t dim = 0; ok && dim < tl_json_length(recorded); dim++) {
            const json_object *size = tl_json_item(recorded, dim);
            if (!isnan(evaluate(size, &symbols, NAN))) continue;
            json_object *hint = tl_json_member(tl_json_member(size, "as_expr"), "hint");
            const int64_t exported =
                hint ? json_object_get_int64(tl_json_member(hint, "as_int")) : 2;
            ok = solve(size, (double)(dynamic < count ? sizes[dynamic] : exported), &symbols, err);
            dynamic++;
        }
        ok = ok && (tl_sizes_of_port(model, &model->inputs[i], &symbols, &inputs[i]) ||
                    tl_fail(err, TL_E_INPUT, TL_EXPORT_AGAIN, "%s gives input '%s' no valid shape",
                            model->path, tl_doc_name(argument)));
    }
    tl_symbols_clear(&symbols);
    return ok && (count <= dynamic ||
                  tl_fail(err, TL_E_INPUT, "give fewer sizes", "%s has %zu dynamic sizes, not %zu",
                          model->path, dynamic, count));
}

static bool check_type(const tl_model *model, const json_object *argument, const tl_tensor *given,
                       tl_error *err) {
    const size_t rank = tl_json_length(sizes_of(model->graph, argument));
    tl_dtype dtype;
    tl_tensor checked;
    char text[128];
    if (!dtype_of(model->graph, argument, &dtype))
        return tl_fail(err, TL_E_INPUT, TL_EXPORT_AGAIN, "input '%s' has no known dtype",
                       tl_doc_name(argument));
    if (!tl_tensor_init(&checked, given->dtype, given->rank, given->shape, err)) return false;
    return (given->dtype == dtype && (size_t)given->rank == rank) ||
           tl_fail(err, TL_E_INPUT, OTHER_SHAPES,
                   "input '%s' must be %s with %zu dimensions, not %s", tl_doc_name(argument),
                   tl_dtype_name(dtype), rank, tl_tensor_format(given, text, sizeof text));
}

/* One dimension of one input. */
typedef struct extent {
    const char *input;
    int dim;
    int64_t given;
    const json_object *recorded;
} extent;

typedef bool extent_visitor(const tl_model *model, const extent *e, tl_symbols *symbols,
                            tl_error *err);

static bool bind_plain(const tl_model *model, const extent *e, tl_symbols *symbols, tl_error *err) {
    (void)model;
    char name[256];
    snprintf(name, sizeof name, "%s.%d", e->input, e->dim);
    return tl_symbols_set(symbols, name, (double)e->given, err) &&
           (strncmp(expression_of(e->recorded), "Symbol(", 7) != 0 ||
            solve(e->recorded, (double)e->given, symbols, err));
}

static bool check_size(const tl_model *model, const extent *e, tl_symbols *symbols, tl_error *err) {
    (void)model;
    if (!solve(e->recorded, (double)e->given, symbols, err)) return false;
    const double wanted = evaluate(e->recorded, symbols, NAN);
    if (isnan(wanted))
        return tl_fail(err, TL_E_INPUT, TL_EXPORT_AGAIN,
                       "dimension %d of input '%s' has a size that is not arithmetic", e->dim,
                       e->input);
    return wanted == (double)e->given ||
           tl_fail(err, TL_E_INPUT, OTHER_SHAPES,
                   "dimension %d of input '%s' is %" PRId64 ", but must be %.0f%s", e->dim,
                   e->input, e->given, wanted,
                   *expression_of(e->recorded) ? " to agree with the other dynamic sizes" : "");
}

static bool check_range(const tl_model *model, const extent *e, tl_symbols *symbols,
                        tl_error *err) {
    tl_symbols nothing = {0};
    evaluate(e->recorded, &nothing, 1);
    const double *value = tl_map_find(&symbols->values, nothing.unknown);
    const json_object *range =
        tl_json_member(tl_json_member(model->root, "range_constraints"), nothing.unknown);
    json_object *min = tl_json_member(range, "min_val"), *max = tl_json_member(range, "max_val");
    const double least = min ? json_object_get_double(min) : 0;
    const double most = max ? json_object_get_double(max) : INFINITY;
    if (!value || (*value >= least && *value <= most)) return true;
    return tl_fail(err, TL_E_INPUT, OTHER_SHAPES,
                   "dimension %d of input '%s' is %" PRId64
                   ", outside the exported range of %.0f to %.0f",
                   e->dim, e->input, e->given, evaluate(e->recorded, &nothing, least),
                   evaluate(e->recorded, &nothing, most));
}

static bool visit_extents(const tl_model *model, tl_operands inputs, extent_visitor *visit,
                          tl_symbols *symbols, tl_error *err) {
    for (size_t i = 0; i < inputs.count; i++) {
        const json_object *argument = model->inputs[i].argument;
        for (int dim = 0; dim < inputs.at[i]->rank; dim++) {
            const extent e = {tl_doc_name(argument), dim, inputs.at[i]->shape[dim],
                              tl_json_item(sizes_of(model->graph, argument), (size_t)dim)};
            if (!visit(model, &e, symbols, err)) return false;
        }
    }
    return true;
}

/* Guards on anything but sizes evaluate to NaN, and pass. */
static bool check_guards(const tl_model *model, tl_symbols *symbols, tl_error *err) {
    const json_object *guards = tl_json_member(model->root, "guards_code");
    symbols->guess = NAN;
    for (size_t i = 0; i < tl_json_length(guards); i++) {
        const char *guard = tl_doc_text(tl_json_item(guards, i));
        if (tl_symbols_evaluate(symbols, guard) == 0)
            return tl_fail(err, TL_E_INPUT, OTHER_SHAPES, "it was exported only for inputs with %s",
                           guard);
    }
    return true;
}

bool tl_sizes_bind(const tl_model *model, tl_operands inputs, tl_symbols *symbols, tl_error *err) {
    if (inputs.count != model->input_count)
        return tl_fail(err, TL_E_INPUT, "give each of its inputs", "it takes %zu inputs, not %zu",
                       model->input_count, inputs.count);
    for (size_t i = 0; i < inputs.count; i++)
        if (!check_type(model, model->inputs[i].argument, inputs.at[i], err)) return false;
    return visit_extents(model, inputs, bind_plain, symbols, err) &&
           visit_extents(model, inputs, check_size, symbols, err) &&
           visit_extents(model, inputs, check_range, symbols, err) &&
           check_guards(model, symbols, err);
}
