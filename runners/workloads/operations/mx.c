/* The workloads mx-quantize and mx-dequantize. See docs/reference/workloads/mx.md. */
#include "runners/workloads/operations/mx_common.h"

static const tl_attr_spec params_spec[] = {TL_MX_PARAMS, {0}};

static bool setup_quantize(tl_case *c, tl_error *err) {
    tl_tensor *x = tl_mx_case_original(c, tl_case_input, err), *packed[2];
    return x && tl_mx_case_packed(c, tl_case_output, "", packed, err) &&
           tl_mx_case_quantize(c, x, packed, false, err);
}

static bool judge_quantize(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                           tl_error *err) {
    if (!tl_mx_case_expect(c, err)) return false;
    int64_t differences = tl_mx_case_compare(c, "scales", tl_tensor_list_find(outputs, "scales"),
                                             "its scales", verdict);
    differences += tl_mx_case_compare(c, "blocks", tl_tensor_list_find(outputs, "blocks"),
                                      "its blocks", verdict);
    tl_mx_case_measure(c, differences, verdict);
    return true;
}

static bool setup_dequantize(tl_case *c, tl_error *err) {
    tl_tensor *x = tl_mx_case_original(c, tl_case_private, err), *packed[2];
    if (!x || !tl_mx_case_packed(c, tl_case_input, "", packed, err)) return false;
    tl_mx_case_reference(tl_case_params(c), true, x, packed);
    return tl_mx_case_dequantize(c, packed, false, err);
}

static bool judge_dequantize(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                             tl_error *err) {
    if (!tl_mx_case_expect(c, err)) return false;
    tl_mx_case_measure(
        c, tl_mx_case_compare(c, "y", tl_tensor_list_find(outputs, "y"), "its values", verdict),
        verdict);
    return true;
}

const tl_workload tl_workload_mx_quantize = {
    .size = sizeof(tl_workload),
    .abi = TL_WORKLOAD_ABI,
    .name = "mx-quantize",
    .summary = "a matrix to the blocks and scales of an MX format",
    .params = params_spec,
    .axis = "rows",
    .item = "element",
    .plan = tl_mx_case_plan,
    .setup = setup_quantize,
    .judge = judge_quantize,
    .figures = TL_MX_FIGURES};

const tl_workload tl_workload_mx_dequantize = {
    .size = sizeof(tl_workload),
    .abi = TL_WORKLOAD_ABI,
    .name = "mx-dequantize",
    .summary = "the blocks and scales of an MX format to a matrix",
    .params = params_spec,
    .axis = "rows",
    .item = "element",
    .plan = tl_mx_case_plan,
    .setup = setup_dequantize,
    .judge = judge_dequantize,
    .figures = TL_MX_FIGURES};
