#include "runners/case/wire.h"
#include "results/records/metrics.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static const char *const role_names[] = {"input", "output", "in_place", "temporary"};

const char *tl_json_line(json_object *message) {
    return json_object_to_json_string_ext(message,
                                          JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

json_object *tl_wire_attrs(const tl_attrs *attrs) {
    json_object *object = json_object_new_object();
    for (size_t i = 0; i < tl_attrs_count(attrs); i++) {
        const tl_attr *attr = tl_attrs_at(attrs, i);
        if (attr->kind == TL_ATTR_BOOL)
            tl_json_set_bool(object, attr->name, attr->as.boolean);
        else if (attr->kind == TL_ATTR_INT)
            tl_json_set_int(object, attr->name, attr->as.integer);
        else if (attr->kind == TL_ATTR_FLOAT)
            tl_json_set_real(object, attr->name, attr->as.real);
        else
            tl_json_set_text(object, attr->name, attr->as.text);
    }
    return object;
}

static bool read_attr(tl_attrs *attrs, const char *name, json_object *value, tl_error *err) {
    switch (json_object_get_type(value)) {
    case json_type_boolean:
        return tl_attrs_set_bool(attrs, name, json_object_get_boolean(value), err);
    case json_type_int: return tl_attrs_set_int(attrs, name, json_object_get_int64(value), err);
    case json_type_double:
        return tl_attrs_set_float(attrs, name, json_object_get_double(value), err);
    default: return tl_attrs_set_text(attrs, name, value ? json_object_get_string(value) : "", err);
    }
}

tl_attrs *tl_wire_read_attrs(json_object *object, tl_error *err) {
    tl_attrs *attrs = tl_attrs_new();
    bool ok = attrs || tl_fail_memory(err);
    json_object_iter member;
    json_object_object_foreachC(object, member) {
        ok = ok && read_attr(attrs, member.key, member.val, err);
    }
    if (ok) return attrs;
    tl_attrs_free(attrs);
    return NULL;
}

void tl_wire_graph_metrics(const tl_graph_info *info, int64_t captures, json_object *metrics) {
    tl_json_set_text(metrics, "graph", info->kind);
    tl_json_set_int(metrics, "captures", captures);
    tl_json_set_real(metrics, TL_METRIC_CAPTURE_SECONDS, info->capture_seconds);
    tl_json_set_int(metrics, TL_METRIC_GRAPH_BREAKS, info->breaks);
    if (info->breaks > 0) tl_json_set_text(metrics, TL_METRIC_FIRST_BREAK, info->first_break);
    tl_json_set_int(metrics, "graph_operations", info->operations);
    tl_json_set_int(metrics, TL_METRIC_GRAPH_KERNELS, info->kernels);
    tl_json_set_int(metrics, "temporary_bytes", info->temporary_bytes);
    tl_json_set_int(metrics, TL_METRIC_BUFFER_BYTES, info->buffer_bytes);
    tl_json_set_int(metrics, TL_METRIC_POOL_PEAK_BYTES, info->peak_bytes);
    tl_json_set_real(metrics, TL_METRIC_FRAGMENTATION, info->fragmentation);
}

static json_object *list_sizes(const int64_t *sizes, int count) {
    json_object *list = json_object_new_array();
    for (int i = 0; i < count; i++) json_object_array_add(list, json_object_new_int64(sizes[i]));
    return list;
}

json_object *tl_wire_tensor(const char *name, tl_role role, const tl_tensor *tensor) {
    json_object *object = json_object_new_object();
    tl_json_set_text(object, "name", name);
    tl_json_set_text(object, "role", role_names[role]);
    tl_json_set_text(object, "dtype", tl_dtype_name(tensor->dtype));
    json_object_object_add(object, "shape", list_sizes(tensor->shape, tensor->rank));
    json_object_object_add(object, "strides", list_sizes(tensor->strides, tensor->rank));
    tl_json_set_int(object, "offset", tensor->offset);
    return object;
}

bool tl_wire_read_tensor(const json_object *object, tl_tensor *tensor, tl_role *role,
                         tl_error *err) {
    const json_object *shape = tl_json_member(object, "shape");
    const json_object *strides = tl_json_member(object, "strides");
    const size_t rank = tl_json_length(shape);
    size_t known = 0;
    while (known < TL_COUNT(role_names) &&
           strcmp(role_names[known], tl_json_string(object, "role")) != 0)
        known++;
    *role = (tl_role)known;
    *tensor = (tl_tensor){
        .size = sizeof *tensor, .rank = (int32_t)rank, .offset = tl_json_int(object, "offset")};
    if (known == TL_COUNT(role_names) || rank > TL_MAX_RANK || tl_json_length(strides) != rank ||
        !tl_dtype_from_name(tl_json_string(object, "dtype"), &tensor->dtype))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "tensor '%s' has an unknown role, shape or dtype",
                       tl_json_string(object, "name"));
    for (size_t dim = 0; dim < rank; dim++) {
        tensor->shape[dim] = json_object_get_int64(json_object_array_get_idx(shape, dim));
        tensor->strides[dim] = json_object_get_int64(json_object_array_get_idx(strides, dim));
    }
    return true;
}

const json_object *tl_wire_only_step(const json_object *request) {
    const json_object *steps = tl_json_member(request, "steps");
    return tl_json_length(steps) == 1 ? json_object_array_get_idx(steps, 0) : NULL;
}

bool tl_wire_map_arena(int fd, const json_object *request, void **arena, size_t *bytes,
                       tl_error *err) {
    *bytes = (size_t)tl_json_int(request, "arena_bytes");
    void *mapped = mmap(NULL, *bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED)
        return tl_fail(err, TL_E_MEMORY, "", "cannot map the tensors: %s", strerror(errno));
    *arena = mapped;
    return true;
}
