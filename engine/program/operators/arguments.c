/* Matching a node with a row of the table, and reading its arguments. */
#include "engine/program/operators/operators.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A program runs on one device, in strided tensors. */
static const char PLACEMENT[] = "device layout pin_memory non_blocking memory_format";

/* Whether `word` is among the first `length` characters of a list. */
static bool is_listed(const char *list, size_t length, const char *separator, const char *word) {
    const size_t wanted = strlen(word);
    for (const char *at = list; at < list + length;) {
        const size_t size = strcspn(at, separator);
        if (size == wanted && memcmp(at, word, size) == 0) return true;
        at += size + 1;
    }
    return false;
}

typedef struct params {
    const char *at[TL_MOST_PARAMS];
    size_t count, promoted;
} params;

static params split_params(const char *text) {
    params all = {0};
    while (*text) {
        if (*text == '*')
            all.promoted = all.count;
        else
            all.at[all.count++] = text;
        text += strcspn(text, " ");
        text += *text == ' ';
    }
    if (!all.promoted) all.promoted = all.count;
    return all;
}

static size_t find_param(const params *all, const char *name) {
    size_t index = 0;
    while (index < all->count &&
           !is_listed(all->at[index], strcspn(all->at[index], "= "), "|= ", name))
        index++;
    return index;
}

static bool takes_arguments(const tl_operator *op, const json_object *inputs) {
    const params all = split_params(op->params ? op->params : "");
    for (size_t i = 0; op->params && i < tl_json_length(inputs); i++) {
        const char *name = tl_json_string(tl_json_item(inputs, i), "name");
        if (find_param(&all, name) == all.count &&
            !is_listed(PLACEMENT, strlen(PLACEMENT), " ", name))
            return false;
    }
    return true;
}

static const tl_operator *find_row(const char *name) {
    const tl_operator *op;
    for (size_t i = 0; (op = tl_operator_at(i)); i++)
        if (strstr(op->names, name) && is_listed(op->names, strlen(op->names), " ", name)) break;
    return op;
}

const char *tl_operator_name(const json_object *node) {
    const char *target = tl_json_string(node, "target");
    return target + (strncmp(target, "torch.ops.", 10) == 0 ? 10 : 0);
}

typedef struct aten_name {
    char base[96];
    const char *overload; /* With its dot. */
    bool in_place;
} aten_name;

/* Takes "aten.add_.Tensor" or "aten.__iand__.Tensor" apart. The base is "" outside ATen. */
static aten_name split_name(const char *name) {
    aten_name parts = {.overload = ""};
    if (strncmp(name, "aten.", 5) != 0) return parts;
    name += 5;
    const size_t length = strcspn(name, ".");
    if (length == 0 || length >= sizeof parts.base) return parts;
    memcpy(parts.base, name, length);
    parts.overload = name + length;
    if (strncmp(name, "__i", 3) == 0) {
        memmove(parts.base + 2, parts.base + 3, length - 2);
        parts.in_place = true;
    } else if (strncmp(name, "__", 2) != 0 && name[length - 1] == '_') {
        parts.base[length - 1] = '\0';
        parts.in_place = true;
    }
    return parts;
}

bool tl_operator_is_in_place(const json_object *node) {
    const aten_name parts = split_name(tl_operator_name(node));
    return (parts.in_place && strcmp(parts.base, "detach") != 0) ||
           strstr(parts.overload, ".out") || strstr(parts.overload, "_out");
}

static const tl_operator *find_overload(const aten_name *parts) {
    char whole[256];
    snprintf(whole, sizeof whole, "%s%s", parts->base, parts->overload);
    const tl_operator *op = find_row(whole);
    return op ? op : find_row(parts->base);
}

tl_form tl_operator_find(const json_object *node) {
    const char *name = tl_operator_name(node);
    aten_name parts = split_name(name);
    tl_form form = {.in_place = parts.in_place};
    if (parts.base[0] || strchr(name, '.'))
        form.op = parts.base[0] ? find_overload(&parts) : find_row(name);
    const size_t length = strlen(parts.base);
    if (!form.op && length > 5 && strcmp(parts.base + length - 5, "_copy") == 0) {
        parts.base[length - 5] = '\0';
        form.op = find_overload(&parts);
        form.copies = true;
    }
    if (form.op && !takes_arguments(form.op, tl_json_member(node, "inputs"))) form.op = NULL;
    return form;
}

static tl_value read_constant(tl_lowering *l, const char *kind, json_object *json) {
    const json_type type = json_object_get_type(json);
    if (strcmp(kind, "as_none") == 0) return (tl_value){0};
    if (strcmp(kind, "as_bool") == 0 && type == json_type_boolean)
        return tl_value_bool(json_object_get_boolean(json));
    if (strcmp(kind, "as_int") == 0 && type == json_type_int)
        return tl_value_int(json_object_get_int64(json));
    if (strcmp(kind, "as_float") == 0 && (type == json_type_int || type == json_type_double))
        return tl_value_real(json_object_get_double(json));
    const char *text = tl_doc_text(json);
    if (strcmp(kind, "as_float") == 0 && is_listed("Infinity -Infinity NaN", 22, " ", text))
        return tl_value_real(*text == 'N' ? NAN : *text == '-' ? -INFINITY : INFINITY);
    if (strcmp(kind, "as_string") == 0) return (tl_value){TL_VALUE_TEXT, .text = text};
    if (strcmp(kind, "as_graph") == 0)
        return (tl_value){TL_VALUE_GRAPH, .graph = tl_json_member(json, "graph")};
    if (strcmp(kind, "as_complex") == 0) tl_ir_lack(l, "complex arithmetic");
    if (strcmp(kind, "as_scalar_type") != 0)
        tl_ir_refuse(l, "it has an argument '%.40s' that cannot be read", kind);
    tl_dtype dtype;
    tl_ir_must(l, tl_pt2_dtype(json_object_get_int64(json), &dtype, l->err));
    return (tl_value){TL_VALUE_DTYPE, .integer = tl_ir_computed_dtype(l, dtype)};
}

static tl_value read_kind(tl_lowering *l, const char *kind, json_object *json) {
    const size_t length = strlen(kind);
    if (length && kind[length - 1] == 's' && json_object_is_type(json, json_type_array)) {
        const char *each = tl_ir_text(l, "%.*s", (int)length - 1, kind);
        tl_value *items = tl_ir_allocate(l, tl_json_length(json), sizeof *items);
        for (size_t i = 0; i < tl_json_length(json); i++)
            items[i] = read_kind(l, each, tl_json_item(json, i));
        return (tl_value){TL_VALUE_LIST, .items = items, .count = tl_json_length(json)};
    }
    if (strcmp(kind, "as_tensor") == 0) return tl_ir_look_up(l, tl_json_string(json, "name"));
    if (strcmp(kind, "as_name") == 0) return tl_ir_look_up(l, tl_doc_text(json));
    if (strncmp(kind, "as_sym_", 7) == 0 || strcmp(kind, "as_optional_tensor") == 0)
        return tl_ir_read(l, json);
    return read_constant(l, kind, json);
}

tl_value tl_ir_read(tl_lowering *l, const json_object *argument) {
    json_object *json;
    const char *kind = tl_doc_kind(argument, &json);
    return read_kind(l, kind, json);
}

static tl_value read_default(tl_lowering *l, const char *param) {
    const int length = (int)strcspn(param, "= ");
    if (param[length] != '=') tl_ir_refuse(l, "it lacks the argument '%.*s'", length, param);
    const char *text = param + length + 1;
    if (*text == 'N') return (tl_value){0};
    if (*text == 'T' || *text == 'F') return tl_value_bool(*text == 'T');
    if (*text == '\'')
        return (tl_value){TL_VALUE_TEXT,
                          .text = tl_ir_text(l, "%.*s", (int)strcspn(text + 1, "'"), text + 1)};
    char *end;
    const int64_t integer = strtoll(text, &end, 10);
    return *end == '.' || *end == 'e' ? tl_value_real(strtod(text, NULL)) : tl_value_int(integer);
}

tl_call_site tl_call_site_read(tl_lowering *l, const tl_operator *op, const json_object *node) {
    const json_object *inputs = tl_json_member(node, "inputs");
    const params all = split_params(op->params ? op->params : "");
    const size_t count = op->params ? all.count : tl_json_length(inputs);
    tl_value *args = tl_ir_allocate(l, count + TL_MOST_PARAMS, sizeof *args);
    tl_call_site site = {op, op->detail, args, count, .promoted = all.promoted};
    bool is_given[TL_MOST_PARAMS] = {0};
    for (size_t i = 0; op->lower != tl_lower_nothing && i < tl_json_length(inputs); i++) {
        const json_object *input = tl_json_item(inputs, i),
                          *argument = tl_json_member(input, "arg");
        const size_t index = op->params ? find_param(&all, tl_json_string(input, "name")) : i;
        json_object *format = tl_json_member(argument, "as_memory_format");
        if (format) site.memory_format = json_object_get_int64(format);
        if (index < count) args[index] = tl_ir_read(l, argument);
        if (index < all.count) is_given[index] = true;
    }
    for (size_t i = 0; i < all.count; i++)
        if (!is_given[i]) args[i] = read_default(l, all.at[i]);
    return site;
}

static const tl_value *of_kind(tl_lowering *l, const tl_call_site *n, size_t index,
                               tl_value_kind kind, const char *wanted) {
    if (n->args[index].kind == kind) return &n->args[index];
    const params all = split_params(n->op->params ? n->op->params : "");
    if (index >= all.count) tl_ir_refuse(l, "argument %zu must be %s", index, wanted);
    tl_ir_refuse(l, "'%.*s' must be %s", (int)strcspn(all.at[index], "|= "), all.at[index], wanted);
}

tl_view tl_arg_tensor(tl_lowering *l, const tl_call_site *n, size_t index) {
    return of_kind(l, n, index, TL_VALUE_TENSOR, "a tensor")->tensor;
}

tl_view tl_arg_optional(tl_lowering *l, const tl_call_site *n, size_t index) {
    return tl_arg_given(n, index) ? tl_arg_tensor(l, n, index) : NULL;
}

tl_views tl_arg_tensors(tl_lowering *l, const tl_call_site *n, size_t index) {
    const tl_value *list = of_kind(l, n, index, TL_VALUE_LIST, "a list of tensors");
    tl_view *at = tl_ir_allocate(l, list->count, sizeof *at);
    if (!list->count) tl_ir_refuse(l, "its list of tensors is empty");
    for (size_t i = 0; i < list->count; i++)
        if (!(at[i] = list->items[i].tensor)) tl_ir_refuse(l, "item %zu is not a tensor", i);
    return (tl_views){at, list->count};
}

int64_t tl_value_to_int(tl_lowering *l, const tl_value *value) {
    if (value->tensor) tl_ir_lack(l, "a size or position that depends on data");
    if (value->kind != TL_VALUE_INT && value->kind != TL_VALUE_BOOL)
        tl_ir_refuse(l, "an argument is not an integer");
    return value->integer;
}

int64_t tl_arg_int(tl_lowering *l, const tl_call_site *n, size_t index) {
    return tl_value_to_int(l, &n->args[index]);
}

double tl_arg_real(tl_lowering *l, const tl_call_site *n, size_t index) {
    if (n->args[index].tensor) tl_ir_lack(l, "a number that depends on data here");
    return tl_value_is_number(&n->args[index])
               ? n->args[index].real
               : of_kind(l, n, index, TL_VALUE_FLOAT, "a number")->real;
}

const char *tl_arg_text(tl_lowering *l, const tl_call_site *n, size_t index) {
    return of_kind(l, n, index, TL_VALUE_TEXT, "text")->text;
}

tl_sizes tl_arg_sizes(tl_lowering *l, const tl_call_site *n, size_t index) {
    const tl_value *value = &n->args[index];
    if (value->kind == TL_VALUE_TENSOR) return tl_ir_shape(value->tensor);
    tl_sizes sizes = {0};
    if (value->kind != TL_VALUE_LIST && value->kind != TL_VALUE_NONE)
        tl_sizes_append(l, &sizes, tl_value_to_int(l, value));
    for (size_t i = 0; i < value->count; i++)
        tl_sizes_append(l, &sizes, tl_value_to_int(l, &value->items[i]));
    return sizes;
}

int tl_arg_dim(tl_lowering *l, const tl_call_site *n, size_t index, int rank) {
    return tl_ir_dim(l, tl_arg_int(l, n, index), rank);
}

tl_dtype tl_arg_dtype(tl_lowering *l, const tl_call_site *n, size_t index, tl_dtype otherwise) {
    if (!tl_arg_given(n, index)) return otherwise;
    if (n->args[index].tensor) return n->args[index].tensor->dtype;
    return (tl_dtype)of_kind(l, n, index, TL_VALUE_DTYPE, "a dtype")->integer;
}
