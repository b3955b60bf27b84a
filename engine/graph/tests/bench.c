#include "engine/graph/tests/bench.h"
#include <stdio.h>

void bench_open(bench *b, const device_rig *rig) {
    *b = (bench){.rig = rig, .tensors = tl_tensor_list_new()};
    MUST(tl_graph_create(rig->device, TL_STANCE_ALLOW_BREAKS, &b->graph, &err));
}

void bench_close(bench *b) {
    MUST(tl_stream_synchronize(b->rig->stream, &err));
    tl_graph_destroy(b->graph);
    for (size_t i = 0; i < b->plan_count; i++) tl_plan_destroy(b->plans[i]);
    tl_tensor_list_free(b->tensors);
}

tl_tensor *bench_vector(bench *b, tl_dtype dtype, int64_t length) {
    char name[32];
    snprintf(name, sizeof name, "%zu", tl_tensor_list_count(b->tensors));
    tl_tensor like, *made = NULL;
    MUST(tl_tensor_init(&like, dtype, 1, &length, &err) &&
         (made = tl_tensor_list_add(b->tensors, name, &like, b->rig->device, &err)));
    return made;
}

tl_tensor *bench_number(bench *b, float value) {
    tl_tensor *number = bench_vector(b, TL_F32, 1);
    bench_write(b, number, &value);
    return number;
}

static tl_tensor on_host(const tl_tensor *like, const void *data) {
    tl_tensor host;
    MUST(tl_tensor_init(&host, like->dtype, like->rank, like->shape, &err));
    host.data = (void *)data;
    return host;
}

void bench_write(bench *b, const tl_tensor *tensor, const void *from) {
    const tl_tensor host = on_host(tensor, from);
    MUST(tl_stream_copy(b->rig->stream, tensor, &host, &err));
}

void bench_read(bench *b, const tl_tensor *tensor, void *to) {
    const tl_tensor host = on_host(tensor, to);
    MUST(tl_stream_copy(b->rig->stream, &host, tensor, &err));
}

float bench_value(bench *b, const tl_tensor *number) {
    float value = 0;
    bench_read(b, number, &value);
    return value;
}

static tl_plan **next_plan(bench *b) {
    cr_assert_lt(b->plan_count, BENCH_CAPACITY);
    return &b->plans[b->plan_count++];
}

tl_plan *bench_plan(bench *b, const tl_op *op) {
    tl_plan **plan = next_plan(b);
    MUST(tl_plan_create(b->rig->device, op, plan, &err));
    return *plan;
}

tl_plan *bench_pointwise(bench *b, tl_tensor *out, const char *expr, tl_operands inputs) {
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_text(attrs, "expr", expr, &err));
    tl_plan *plan =
        bench_plan(b, &(tl_op){sizeof(tl_op), "pointwise", attrs, inputs, .outputs = {&out, 1}});
    tl_attrs_free(attrs);
    return plan;
}

tl_plan *bench_cond(bench *b, const tl_tensor *predicate, const tl_block *if_true,
                    const tl_block *if_false, tl_operands outputs) {
    tl_plan **plan = next_plan(b);
    MUST(tl_plan_create_cond(b->rig->device, predicate, if_true, if_false, outputs, plan, &err));
    return *plan;
}

tl_plan *bench_loop(bench *b, const tl_block *test, const tl_block *body, tl_operands carried) {
    tl_plan **plan = next_plan(b);
    MUST(tl_plan_create_while_loop(b->rig->device, test, body, carried, plan, &err));
    return *plan;
}

void bench_launch(bench *b, const tl_block *block) {
    for (size_t i = 0; i < block->count; i++)
        MUST(tl_plan_launch(block->plans[i], b->rig->stream, &err));
}

const tl_graph_info *bench_capture(bench *b, const tl_block *block) {
    MUST(tl_stream_synchronize(b->rig->stream, &err));
    tl_graph_reset(b->graph);
    MUST(tl_graph_begin_capture(b->graph, b->rig->stream, &err));
    bench_launch(b, block);
    for (size_t i = 0; i < block->results.count; i++)
        MUST(tl_graph_mark_temporary(b->graph, block->results.at[i], &err));
    MUST(tl_graph_end_capture(b->graph, &err));
    return tl_graph_describe(b->graph);
}

void bench_replay(bench *b) { MUST(tl_graph_replay(b->graph, b->rig->stream, &err)); }
