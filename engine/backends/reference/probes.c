/* What the probes compute. These loops are far from any limit of the machine. */
#include "engine/backends/common/chase.h"
#include "engine/backends/reference/reference.h"

static bool probe_read(const tl_call *call, tl_error *err) {
    (void)err;
    const float *x = tl_tensor_address(call->op->inputs.at[0]);
    double sum = 0;
    for (int64_t i = 0; i < call->op->inputs.at[0]->shape[0]; i++) sum += x[i];
    sum *= (double)tl_attrs_int(call->op->attrs, "passes");
    *(float *)tl_tensor_address(call->op->outputs.at[0]) = (float)sum;
    return true;
}

static bool probe_copy(const tl_call *call, tl_error *err) {
    return tl_tensor_copy_host(call->op->outputs.at[0], call->op->inputs.at[0], err);
}

static bool probe_update(const tl_call *call, tl_error *err) {
    (void)err;
    float *x = tl_tensor_address(call->op->in_place.at[0]);
    for (int64_t i = 0; i < call->op->in_place.at[0]->shape[0]; i++) x[i] = -x[i];
    return true;
}

static long double repeat_fma(long double y, int64_t steps) {
    for (int64_t step = 0; step < steps; step++) y = y * 0.5L + 1;
    return y;
}

static bool probe_fma(const tl_call *call, tl_error *err) {
    (void)err;
    const tl_tensor *input = call->op->inputs.at[0];
    const void *x = tl_tensor_address(input);
    void *y = tl_tensor_address(call->op->outputs.at[0]);
    const int64_t steps = tl_attrs_int(call->op->attrs, "steps");
    for (int64_t i = 0; i < input->shape[0]; i++) {
        if (input->dtype == TL_F32)
            ((float *)y)[i] = (float)repeat_fma(((const float *)x)[i], steps);
        else
            ((double *)y)[i] = (double)repeat_fma(((const double *)x)[i], steps);
    }
    return true;
}

static bool probe_dot(const tl_call *call, tl_error *err) {
    (void)err;
    const float *x = tl_tensor_address(call->op->inputs.at[0]);
    float *y = tl_tensor_address(call->op->outputs.at[0]);
    const float added = 4 * (float)tl_attrs_int(call->op->attrs, "steps");
    for (int64_t i = 0; i < call->op->inputs.at[0]->shape[0]; i++) y[i] = x[i] + added;
    return true;
}

const tl_kernel tl_reference_probe_read = {sizeof(tl_kernel), "probe_read", .launch = probe_read};
const tl_kernel tl_reference_probe_copy = {sizeof(tl_kernel), "probe_copy", .launch = probe_copy};
const tl_kernel tl_reference_probe_update = {sizeof(tl_kernel), "probe_update",
                                             .launch = probe_update};
const tl_kernel tl_reference_probe_fma = {sizeof(tl_kernel), "probe_fma", .launch = probe_fma};
const tl_kernel tl_reference_probe_dot = {sizeof(tl_kernel), "probe_dot", .launch = probe_dot};
const tl_kernel tl_reference_probe_chase = {sizeof(tl_kernel), "probe_chase",
                                            .launch = tl_host_chase};
