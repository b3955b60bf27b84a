/* A view from another library has its offset in the pointer. A GPU faults on a wide load that is
 * not aligned, where a CPU may not, so these tests look at the kernel that is chosen. */
#include "engine/backends/gpu/tests/rig.h"
#include "engine/tests/tensor/tensor_rig.h"

enum { ROOM = 4096 }; /* Bytes for each operand. */

static void expect_kernel(const device_rig *rig, const char *name, const char *attrs,
                          tl_tensor *const *inputs, int64_t in_pointer, int64_t offset,
                          const char *kernel) {
    tl_op *op;
    tl_tensor memory;
    MUST((op = op_new(name, attrs, inputs, ROW_MAJOR, &err)) &&
         tl_tensor_init(&memory, TL_U8, 2, (int64_t[]){8, ROOM}, &err) &&
         tl_tensor_allocate(&memory, rig->device, &err));
    tl_tensor views[8], *operands[8];
    const size_t count = op->inputs.count;
    for (size_t i = 0; i < count + op->outputs.count; i++) {
        views[i] = *(i < count ? op->inputs.at[i] : op->outputs.at[i - count]);
        views[i].device = rig->device;
        views[i].data = (char *)memory.data + i * ROOM + in_pointer;
        views[i].offset = offset;
        operands[i] = &views[i];
    }
    tl_op moved = *op;
    moved.inputs.at = operands;
    moved.outputs.at = operands + count;
    tl_plan *plan;
    MUST(tl_plan_create(rig->device, &moved, &plan, &err));
    cr_expect_str_eq(tl_plan_kernel(plan), kernel);
    tl_plan_destroy(plan);
    tl_tensor_free(&memory);
}

static device_rig open_with_addresses(void) {
    device_rig rig = gpu_open();
    cr_assert_not(tl_attrs_bool(tl_device_describe(rig.device)->properties, "buffers_move"));
    return rig;
}

Test(alignment, counts_the_pointer_with_the_offset) {
    device_rig rig = open_with_addresses();
    tl_tensor *x = tensor_new(TL_F32, "1,1,2,32", ROW_MAJOR);
    expect_kernel(&rig, "mx_quantize", "format=mxfp4", TENSORS(x), 4, 0, "mx_quantize_strided");
    expect_kernel(&rig, "mx_quantize", "format=mxfp4", TENSORS(x), 4, 12, "mx_quantize_flat");
    expect_kernel(&rig, "attention", "", TENSORS(x, x, x), 4, 0,
                  "attention_16x8_f32_stages2_unaligned");
    expect_kernel(&rig, "attention", "", TENSORS(x, x, x), 4, 12, "attention_16x8_f32_stages2");
    device_rig_close(&rig);
}

/* These choose for themselves. PoCL optimises them, into moves that do fault. */
Test(alignment, probes_take_any_pointer) {
    device_rig rig = open_with_addresses();
    gpu_job *job = gpu_probe_job(&rig, "probe_copy", TL_F32, 2 * 4096, 1);
    tl_tensor views[] = {job->device[0], job->device[1]};
    for (size_t i = 0; i < TL_COUNT(views); i++) {
        views[i].data = tl_tensor_address(&views[i]);
        views[i].offset = 0;
        job->operands[i] = &views[i];
    }
    MUST(tl_stream_run(rig.stream, &job->op, &err) &&
         tl_stream_copy(rig.stream, &job->host[1], &job->device[1], &err));
    cr_expect_arr_eq(job->host[1].data, job->host[0].data, (size_t)tl_tensor_span(job->host));
    gpu_job_free(job);
    device_rig_close(&rig);
}
