#include "engine/backends/reference/reference.h"
#include "engine/solvers/mx_codec.h"

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const tl_mx_operands operands = tl_mx_operands_of(call->op);
    const int64_t count = operands.rows * operands.row_blocks;
    if (operands.quantizes)
        tl_solve_mx_quantize(&operands, 0, count);
    else
        tl_solve_mx_dequantize(&operands, 0, count);
    return true;
}

const tl_kernel tl_reference_mx_quantize = {sizeof(tl_kernel), "mx_quantize", .launch = launch};
const tl_kernel tl_reference_mx_dequantize = {sizeof(tl_kernel), "mx_dequantize", .launch = launch};
