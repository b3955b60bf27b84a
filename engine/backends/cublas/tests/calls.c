/* How cuBLAS is called, as a peer and as the cuda back end's candidate, and what its faults do. */
#include "engine/backends/cublas/tests/double.h"
#include "engine/backends/gpu/testing/core/control.h"
#include "engine/base/element.h"
#include "engine/products/tests/rig.h"

static const storage plain[3] = {BY_ROWS, BY_ROWS, BY_ROWS};

static void expect_nothing_left(device_rig *rig) {
    device_rig_close(rig);
    cr_expect_eq(cublas_double.live_handles, 0);
    cr_expect_eq(sim_live_objects(), 0);
}

static float product_with(const device_rig *rig, const char *kernel, const char *precision) {
    operands o = new_linear("f32", 1, 1, 1, false, plain, &(tl_random){0});
    *(float *)o.inputs[0].data = 1 + 0x1p-12f;
    *(float *)o.inputs[1].data = 1;
    o.precision = precision;
    MUST(run_product(rig, &o, kernel, &err));
    const float result = *(float *)o.output.data;
    free_operands(&o);
    return result;
}

Test(cublas, tf32_is_used_only_when_asked_for) {
    device_rig peer = {.name = "cublas"}, ours = {.name = "cuda"};
    device_rig_open(&peer);
    device_rig_open(&ours);
    cr_expect(
        strchr(tl_attrs_text(tl_device_describe(peer.device)->properties, "cublas_version"), '.'));
    cr_expect_eq(product_with(&peer, "auto", NULL), 1 + 0x1p-12f);
    cr_expect_eq(product_with(&peer, "auto", "tf32"), 1);
    cr_expect_eq(product_with(&ours, "cublas", NULL), 1 + 0x1p-12f);
    cr_expect_eq(product_with(&ours, "cublas", "tf32"), 1);
    cr_expect_eq(cublas_double.product_calls, 2 * 2);
    device_rig_close(&ours);
    expect_nothing_left(&peer);
}

Test(cublas, a_batch_is_one_call) {
    device_rig rig = {.name = "cublas"};
    device_rig_open(&rig);
    operands o = {.op = "matmul", .count = 2};
    for (int i = 0; i < 2; i++) {
        o.inputs[i] = new_tensor(TL_BF16, 3, (int64_t[]){7, 4, 4}, BY_ROWS);
        fill_whole(&o.inputs[i], &(tl_random){i});
    }
    o.output = new_tensor(TL_BF16, 3, (int64_t[]){7, 4, 4}, BY_ROWS);
    cr_expect(expect_reference(&rig, &o, "default"));
    cr_expect_eq(cublas_double.product_calls, 1);
    free_operands(&o);
    expect_nothing_left(&rig);
}

/* A product of two square matrices of ones. */
typedef struct squares {
    tl_tensor host, a, c;
    tl_plan *plan;
} squares;

static squares plan_squares(const device_rig *rig, tl_dtype dtype, int64_t order, storage how) {
    squares s = {.host = new_tensor(dtype, 2, (int64_t[]){order, order}, how)};
    for (int64_t i = 0; i < order * order; i++)
        tl_element_write(dtype, tl_element_address(&s.host, i), 1);
    s.a = s.c = s.host;
    tl_tensor *inputs[] = {&s.a, &s.a}, *output = &s.c;
    MUST(tl_tensor_allocate(&s.a, rig->device, &err) &&
         tl_tensor_allocate(&s.c, rig->device, &err) &&
         tl_stream_copy(rig->stream, &s.a, &s.host, &err) &&
         tl_plan_create(
             rig->device,
             &(tl_op){sizeof(tl_op), "matmul", .inputs = {inputs, 2}, .outputs = {&output, 1}},
             &s.plan, &err));
    return s;
}

static void free_squares(squares *s) {
    tl_plan_destroy(s->plan);
    tl_tensor_free(&s->a);
    tl_tensor_free(&s->c);
    free(s->host.data);
}

Test(cublas, cuda_gives_it_only_large_products_of_16_bits) {
    static const struct {
        tl_dtype dtype;
        int64_t order;
        storage how;
        const char *kernel;
    } cases[] = {{TL_BF16, 512, BY_ROWS, "matmul_cublas_bf16_cublasGemmEx_ieee"},
                 {TL_F16, 512, BY_ROWS, "matmul_cublas_f16_cublasGemmEx_ieee"},
                 {TL_BF16, 511, BY_ROWS, "matmul_tile"},
                 {TL_F32, 512, BY_ROWS, "matmul_tile"},
                 {TL_BF16, 512, BY_COLUMNS, "matmul_tile"}}; /* cuBLAS declines this result. */
    device_rig rig = {.name = "cuda"};
    device_rig_open(&rig);
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        squares s = plan_squares(&rig, cases[i].dtype, cases[i].order, cases[i].how);
        cr_expect(strstr(tl_plan_kernel(s.plan), cases[i].kernel), "%s", tl_plan_kernel(s.plan));
        cr_expect_not(tl_plan_waits_for_device(s.plan), "it could not be timed on a held stream");
        free_squares(&s);
    }
    expect_nothing_left(&rig);
}

Test(cublas, on_cuda_it_breaks_a_graph_and_leaves_a_predicate_to_our_kernel) {
    device_rig rig = {.name = "cuda"};
    device_rig_open(&rig);
    squares s = plan_squares(&rig, TL_BF16, 512, BY_ROWS);
    tl_tensor zero = new_tensor(TL_I32, 0, NULL, BY_ROWS), flag = zero;
    *(int32_t *)zero.data = 0;
    tl_graph *graph;
    MUST(tl_tensor_allocate(&flag, rig.device, &err) &&
         tl_stream_copy(rig.stream, &flag, &zero, &err) &&
         tl_plan_launch_if(s.plan, rig.stream, &flag, &err) &&
         tl_graph_create(rig.device, TL_STANCE_ALLOW_BREAKS, &graph, &err) &&
         tl_graph_begin_capture(graph, rig.stream, &err) &&
         tl_plan_launch(s.plan, rig.stream, &err) && tl_graph_end_capture(graph, &err));
    cr_expect_eq(cublas_double.product_calls, 0);
    cr_expect(strstr(tl_graph_describe(graph)->first_break, "cublasGemmEx"));
    MUST(tl_graph_replay(graph, rig.stream, &err) &&
         tl_stream_copy(rig.stream, &s.host, &s.c, &err));
    cr_expect_eq(cublas_double.product_calls, 1);
    cr_expect_eq(tl_element_read(TL_BF16, s.host.data), 512);
    tl_graph_destroy(graph);
    tl_tensor_free(&flag);
    free(zero.data);
    free_squares(&s);
    expect_nothing_left(&rig);
}

/* The double insists that the workspace serves one stream, and serves it always. */
Test(cublas, plans_share_a_handle_and_streams_no_workspace) {
    device_rig rig = {.name = "cublas"};
    device_rig_open(&rig);
    tl_stream *streams[] = {rig.stream, NULL};
    MUST(tl_stream_create(rig.device, &streams[1], &err));
    squares both[] = {plan_squares(&rig, TL_F16, 3, BY_ROWS),
                      plan_squares(&rig, TL_F32, 5, BY_ROWS)};
    cr_expect_eq(cublas_double.live_handles, 1);
    for (int i = 0; i < 4; i++) {
        squares *s = &both[i / 2];
        MUST(tl_plan_launch(s->plan, streams[i % 2], &err) &&
             tl_stream_copy(streams[i % 2], &s->host, &s->c, &err));
        cr_expect_eq(tl_element_read(s->host.dtype, s->host.data), (double)s->host.shape[0]);
        if (i % 2) free_squares(s);
    }
    tl_stream_destroy(streams[1]);
    expect_nothing_left(&rig);
}

Test(cublas, each_fault_is_named_and_leaks_nothing) {
    device_rig rig = {.name = "cuda"};
    device_rig_open(&rig);
    operands o = new_linear("f32", 2, 3, 4, false, plain, &(tl_random){1});
    tl_error why;
    for (cublas_double.fail_at = 1; !run_product(&rig, &o, "cublas", &why);
         cublas_double.fail_at++) {
        cr_assert(strstr(why.cause, "CUBLAS_STATUS_EXECUTION_FAILED"), "%s", why.cause);
        cr_assert_eq(cublas_double.live_handles, 0);
        cublas_double.calls = 0;
    }
    cr_expect_gt(cublas_double.fail_at, 5);
    free_operands(&o);
    expect_nothing_left(&rig);
}
