/* The general tensor operations on devices with limits. */
#include "engine/backends/gpu/tests/rig.h"
#include "engine/tests/tensor/tensor_rig.h"

Test(tensor_ops, without_f64) {
    device_rig rig = gpu_open_altered(WITHOUT_F64);
    tl_tensor *const *x = TENSORS(tensor_random(TL_F32, "3,40", ROW_MAJOR, 1));
    expect_like_reference(&rig, "pointwise", "expr=sin(a * 0.1)", x, ROW_MAJOR, 3, 0);
    expect_like_reference(&rig, "softmax", "", x, ROW_MAJOR, 12, 0);
    tl_error why;
    cr_expect_not(
        device_rig_run(&rig, op_new("pointwise", "expr=f32(f64(a) / 3)", x, 0, &why), &why));
    cr_expect_eq(why.code, TL_E_UNSUPPORTED);
    device_rig_close(&rig);
}

Test(tensor_ops, more_groups_than_a_launch_has) {
    device_rig rig = gpu_open_altered(CRAMPED);
    tl_tensor *x = tensor_random(TL_F32, "110,50", ROW_MAJOR, 1);
    expect_like_reference(&rig, "pointwise", "expr=a + index", TENSORS(x), ROW_MAJOR, 0, 0);
    expect_like_reference(&rig, "softmax", "", TENSORS(x), ROW_MAJOR, 12, 0);
    expect_like_reference(&rig, "reduce", "op=argmin", TENSORS(x), ROW_MAJOR, 0, 0);
    expect_like_reference(&rig, "gather", "", TENSORS(x, tensor_random(TL_I32, "9", 0, 2)), 0, 0,
                          0);
    device_rig_close(&rig);
}
