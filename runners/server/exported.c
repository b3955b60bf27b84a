#include "runners/server/exported.h"
#include "engine/program/model/truth.h"
#include "results/records/metrics.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tl_exported {
    tl_model *model;
    tl_session *session;
    tl_binding *binding;
    tl_tensor *shared, **inputs;
    size_t count;
    char kernel[160];
};

bool tl_exported_is_asked(const json_object *request) {
    return strcmp(tl_json_string(tl_wire_only_step(request), "op"), "program") == 0;
}

static bool read_tensors(tl_exported *e, void *arena, const json_object *tensors, tl_error *err) {
    e->count = tl_json_length(tensors);
    if (e->count != tl_model_input_count(e->model) + tl_model_output_count(e->model))
        return tl_fail(err, TL_E_INPUT, "leave the file as it is during a run",
                       "the case's tensors are not the program's inputs and outputs");
    e->shared = calloc(e->count, sizeof *e->shared);
    e->inputs = calloc(e->count, sizeof *e->inputs);
    if (!e->shared || !e->inputs) return tl_fail_memory(err);
    for (size_t i = 0; i < e->count; i++) {
        tl_role role;
        if (!tl_wire_read_tensor(json_object_array_get_idx(tensors, i), &e->shared[i], &role, err))
            return false;
        e->shared[i].data = arena;
        e->inputs[i] = &e->shared[i];
    }
    return true;
}

static bool bind(tl_exported *e, tl_device *device, tl_stream *stream, const json_object *attrs,
                 tl_error *err) {
    const bool is_eager = strcmp(tl_json_string(attrs, "mode"), "eager") == 0;
    const tl_operands inputs = {e->inputs, tl_model_input_count(e->model)};
    tl_stance stance;
    if (!tl_stance_from_name(tl_json_string(attrs, "stance"), &stance, err) ||
        !tl_session_create(e->model, device, is_eager ? TL_MODE_EAGER : TL_MODE_GRAPH, stance,
                           &e->session, err) ||
        !tl_session_bind(e->session, stream, inputs, &e->binding, err))
        return false;
    const tl_binding_info *info = tl_binding_describe(e->binding);
    snprintf(e->kernel, sizeof e->kernel, "program, %s%s",
             info->graph ? info->graph->kind : "eager",
             info->packed_products ? ", packed MX weights" : "");
    return true;
}

tl_exported *tl_exported_load(tl_device *device, tl_stream *stream, void *arena,
                              const json_object *request, tl_error *err) {
    const json_object *attrs = tl_json_object(tl_wire_only_step(request), "attrs");
    tl_exported *e = calloc(1, sizeof *e);
    if (!e) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    const bool is_loaded = tl_model_load(tl_json_string(attrs, "file"), &e->model, err);
    const double dither = tl_json_real(attrs, "dither"); /* Only the judge's cases have one. */
    if (is_loaded && !isnan(dither)) tl_model_widen(e->model, dither);
    if (is_loaded && read_tensors(e, arena, tl_json_member(request, "tensors"), err) &&
        bind(e, device, stream, attrs, err))
        return e;
    tl_exported_free(e);
    return NULL;
}

void tl_exported_free(tl_exported *exported) {
    if (!exported) return;
    tl_session_destroy(exported->session);
    tl_model_free(exported->model);
    free(exported->shared);
    free(exported->inputs);
    free(exported);
}

tl_binding *tl_exported_binding(const tl_exported *exported) { return exported->binding; }

const char *tl_exported_kernel(const tl_exported *exported) { return exported->kernel; }

void tl_exported_add_metrics(const tl_exported *exported, json_object *metrics) {
    const tl_binding_info *info = tl_binding_describe(exported->binding);
    if (info->graph) tl_wire_graph_metrics(info->graph, 1, metrics);
    /* The binding reuses its memory itself, and marks nothing as the graph's. */
    json_object_object_del(metrics, "temporary_bytes");
    json_object_object_del(metrics, TL_METRIC_BUFFER_BYTES);
    tl_json_set_real(metrics, "bind_seconds", info->bind_seconds);
    tl_json_set_int(metrics, "operations", info->operations);
    tl_json_set_int(metrics, "constant_operations", info->constant_operations);
    tl_json_set_int(metrics, "packed_products", info->packed_products);
    tl_json_set_int(metrics, "tensor_bytes", info->tensor_bytes);
    tl_json_set_int(metrics, TL_METRIC_POOL_PEAK_BYTES, info->peak_bytes);
    tl_json_set_int(metrics, "weight_bytes", info->weight_bytes);
    tl_json_set_real(metrics, TL_METRIC_FRAGMENTATION, info->fragmentation);
}

bool tl_exported_copy(tl_exported *exported, tl_stream *stream, bool upload, tl_error *err) {
    const size_t inputs = tl_model_input_count(exported->model);
    for (size_t i = 0; i < exported->count; i++) {
        const tl_tensor *shared = &exported->shared[i];
        const tl_tensor *own = i < inputs ? tl_binding_input(exported->binding, i)
                                          : tl_binding_output(exported->binding, i - inputs);
        if (!tl_stream_copy(stream, upload ? own : shared, upload ? shared : own, err))
            return false;
    }
    return !upload || tl_session_reset(exported->session, stream, err);
}
