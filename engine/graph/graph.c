/* The life of a graph: capture, replay and reset. */
#include "engine/base/clock.h"
#include "engine/graph/rewrite.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tl_graph {
    tl_device *device;
    tl_stance stance;
    tl_stream *capturing;
    double capture_began;
    bool is_ready;
    tl_plans captured; /* Kept, since rewritten plans may use the memory of these. */
    tl_plans pieces;
    tl_pool *pool; /* Private. It holds the temporaries that share memory. */
    tl_extent *temporaries;
    size_t temporary_count, temporary_capacity;
    tl_graph_info info;
};

bool tl_stance_from_name(const char *name, tl_stance *stance, tl_error *err) {
    static const tl_attr_spec specs[] = {
        {.name = "stance", .kind = TL_ATTR_TEXT, .choices = TL_STANCE_NAMES}, {0}};
    tl_attrs *attrs = tl_attrs_new();
    const bool ok =
        (attrs || tl_fail_memory(err)) && tl_attrs_parse(attrs, specs, "stance", name, err);
    const char *choice = tl_attrs_text(attrs, "stance");
    *stance = strcmp(choice, "fail_on_break") == 0        ? TL_STANCE_FAIL_ON_BREAK
              : strcmp(choice, "eager_on_recapture") == 0 ? TL_STANCE_EAGER_ON_RECAPTURE
                                                          : TL_STANCE_ALLOW_BREAKS;
    tl_attrs_free(attrs);
    return ok;
}

bool tl_graph_create(tl_device *device, tl_stance stance, tl_graph **graph, tl_error *err) {
    if ((unsigned)stance > TL_STANCE_EAGER_ON_RECAPTURE)
        return tl_fail(err, TL_E_INPUT, "use a TL_STANCE constant", "there is no stance %d",
                       (int)stance);
    tl_graph *made = malloc(sizeof *made);
    if (!made) return tl_fail_memory(err);
    *made = (tl_graph){.device = device, .stance = stance, .info.size = sizeof made->info};
    *graph = made;
    return true;
}

void tl_graph_reset(tl_graph *graph) {
    if (graph->capturing) graph->capturing->capture = NULL;
    tl_plans_clear(&graph->pieces);
    tl_plans_clear(&graph->captured);
    tl_pool_destroy(graph->pool);
    free(graph->temporaries);
    *graph = (tl_graph){
        .device = graph->device, .stance = graph->stance, .info.size = sizeof graph->info};
}

void tl_graph_destroy(tl_graph *graph) {
    if (graph) tl_graph_reset(graph);
    free(graph);
}

static bool check_stream(const tl_graph *graph, const tl_stream *stream, const char *what,
                         tl_error *err) {
    if (stream->device != graph->device)
        return tl_fail(err, TL_E_INPUT, "create both on one device",
                       "the graph and the stream belong to different devices");
    return tl_stream_check_running(stream, what, err);
}

static bool check_capturing(const tl_graph *graph, tl_error *err) {
    return graph->capturing || tl_fail(err, TL_E_INPUT, "call tl_graph_begin_capture first",
                                       "the graph is not capturing");
}

static bool record(tl_graph *graph, tl_plan *plan, const tl_tensor *predicate, tl_error *err) {
    if (!predicate) return tl_plans_share(&graph->captured, plan, err);
    const tl_block only = {.plans = &plan, .count = 1};
    tl_plan *cond;
    return tl_plan_create_cond(graph->device, predicate, &only, NULL, (tl_operands){0}, &cond,
                               err) &&
           tl_plans_take(&graph->captured, cond, err);
}

bool tl_graph_begin_capture(tl_graph *graph, tl_stream *stream, tl_error *err) {
    if (!check_stream(graph, stream, "tl_graph_begin_capture", err)) return false;
    if (graph->capturing || graph->is_ready)
        return tl_fail(err, TL_E_INPUT, "call tl_graph_reset first",
                       "the graph holds a capture already");
    graph->capturing = stream;
    graph->capture_began = tl_now();
    static const tl_capture_ops ops = {.record = record, .abandon = tl_graph_reset};
    stream->capture = graph;
    stream->capture_ops = &ops;
    return true;
}

bool tl_graph_mark_temporary(tl_graph *graph, const tl_tensor *tensor, tl_error *err) {
    if (!check_capturing(graph, err)) return false;
    if (tl_tensor_elements(tensor) == 0) return true;
    if (!tensor->data || (tl_device_is_host(graph->device) ? !tl_tensor_on_host(tensor)
                                                           : tensor->device != graph->device))
        return tl_fail(err, TL_E_INPUT, "allocate it there first",
                       "the temporary has no memory on the graph's device");
    if (graph->temporary_count == graph->temporary_capacity) {
        const size_t capacity = 2 * graph->temporary_capacity + 16;
        tl_extent *grown = realloc(graph->temporaries, capacity * sizeof *grown);
        if (!grown) return tl_fail_memory(err);
        graph->temporaries = grown;
        graph->temporary_capacity = capacity;
    }
    graph->temporaries[graph->temporary_count++] = tl_extent_of(tensor);
    return true;
}

static bool rewrite(tl_graph *graph, tl_plans *rewritten, tl_error *err) {
    tl_temporaries temporaries;
    tl_plans fused = {0};
    const tl_block captured = tl_plans_block(&graph->captured);
    bool ok =
        tl_temporaries_create(graph->temporaries, graph->temporary_count, &temporaries, err) &&
        tl_graph_fuse(&captured, &temporaries, &fused, err);
    const tl_block block = tl_plans_block(&fused);
    const tl_pool_options options = {.size = sizeof options, .keeps_memory = true};
    ok = ok && tl_pool_create(graph->device, &options, &graph->pool, err) &&
         tl_graph_reuse_buffers(graph->pool, &block, &temporaries, rewritten,
                                &graph->info.buffer_bytes, err);
    tl_pool_stats stats = {.size = sizeof stats};
    if (ok) tl_pool_read_stats(graph->pool, &stats);
    graph->info.peak_bytes = stats.peak_allocated;
    graph->info.fragmentation = stats.fragmentation;
    tl_plans_clear(&fused);
    tl_temporaries_free(&temporaries);
    return ok;
}

static bool compile(tl_graph *graph, tl_error *err) {
    const tl_graph_ops ops = tl_graph_ops_of(graph->device);
    tl_graph_info *info = &graph->info;
    snprintf(info->kind, sizeof info->kind, "%s",
             ops.kind ? ops.kind(graph->device->context) : "list of plans");
    info->buffer_bytes = info->temporary_bytes =
        tl_extents_merge(graph->temporaries, &graph->temporary_count);
    tl_plans rewritten = {0};
    bool ok = !ops.rewrites || rewrite(graph, &rewritten, err);
    const tl_block captured = tl_plans_block(&graph->captured),
                   block = ops.rewrites ? tl_plans_block(&rewritten) : captured;
    info->operations = tl_block_count_kernels(&captured);
    info->kernels = tl_block_count_kernels(&block);
    ok = ok && tl_graph_cut(&block, graph->device, &graph->pieces, info, err);
    tl_plans_clear(&rewritten);
    if (!ok) return false;
    return info->breaks == 0 || graph->stance != TL_STANCE_FAIL_ON_BREAK ||
           tl_fail(err, TL_E_DEVICE, "allow it with the stance allow_breaks", "graph break: %s",
                   info->first_break);
}

bool tl_graph_end_capture(tl_graph *graph, tl_error *err) {
    if (!check_capturing(graph, err)) return false;
    graph->capturing->capture = NULL;
    graph->capturing = NULL;
    if (!compile(graph, err)) {
        tl_graph_reset(graph);
        return false;
    }
    graph->info.capture_seconds = tl_now() - graph->capture_began;
    graph->is_ready = true;
    return true;
}

bool tl_graph_replay(tl_graph *graph, tl_stream *stream, tl_error *err) {
    if (!check_stream(graph, stream, "tl_graph_replay", err)) return false;
    if (!graph->is_ready)
        return tl_fail(err, TL_E_INPUT, "begin and end a capture first",
                       "the graph has nothing to replay");
    const tl_block pieces = tl_plans_block(&graph->pieces);
    return tl_block_issue(&pieces, stream->native, NULL, err);
}

const tl_graph_info *tl_graph_describe(const tl_graph *graph) { return &graph->info; }
