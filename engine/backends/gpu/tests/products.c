/* Matrix products on devices with small limits, and under a predicate. */
#include "engine/backends/gpu/tests/rig.h"
#include "engine/products/tests/rig.h"

static const storage plain[3] = {BY_ROWS, BY_ROWS, BY_ROWS};

Test(products, more_groups_than_a_launch_takes) {
    device_rig rig = gpu_open_altered(CRAMPED);
    operands o = new_linear("f16", 5, 130, 9, true, plain, &(tl_random){1});
    cr_expect(expect_reference(&rig, &o, "vector"));
    cr_expect(expect_reference(&rig, &o, "tile64"));
    free_operands(&o);
    device_rig_close(&rig);
}

/* One tile and a long sum, which is therefore split and joined by two kernels. */
Test(products, a_false_predicate_writes_nothing) {
    device_rig rig = gpu_open();
    operands host = new_linear("f32", 1, 1, 512, false, plain, &(tl_random){2}), o = host;
    for (int i = 0; i < 2 * 512; i++) ((float *)host.inputs[i / 512].data)[i % 512] = 1;
    tl_tensor host_flag = new_tensor(TL_I32, 0, NULL, BY_ROWS), flag = host_flag;
    const tl_tensor *from[] = {&host.inputs[0], &host.inputs[1], &host.output, &host_flag};
    tl_tensor *to[] = {&o.inputs[0], &o.inputs[1], &o.output, &flag};
    for (size_t i = 0; i < TL_COUNT(to); i++)
        MUST(tl_tensor_allocate(to[i], rig.device, &err) &&
             tl_stream_copy(rig.stream, to[i], from[i], &err));
    tl_plan *plan;
    MUST(plan_product(rig.device, &o, "tile64", &plan, &err));
    for (int32_t runs = 0; runs < 2; runs++) {
        *(int32_t *)host_flag.data = runs;
        MUST(tl_stream_copy(rig.stream, &flag, &host_flag, &err) &&
             tl_plan_launch_if(plan, rig.stream, &flag, &err) &&
             tl_stream_copy(rig.stream, &host.output, &o.output, &err));
        cr_expect(runs ? *(float *)host.output.data == 512 : *(int32_t *)host.output.data == -1);
    }
    tl_plan_destroy(plan);
    for (size_t i = 0; i < TL_COUNT(to); i++) tl_tensor_free(to[i]);
    free(host_flag.data);
    free_operands(&host);
    device_rig_close(&rig);
}
