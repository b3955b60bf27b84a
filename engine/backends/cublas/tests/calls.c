/* How cuBLAS is called, as a peer and as the cuda back end's candidate, and what its faults do. */
#include "engine/backends/cublas/tests/double.h"
#include "engine/backends/gpu/testing/core/control.h"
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
