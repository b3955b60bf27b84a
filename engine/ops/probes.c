/* Probes: operations that run at a device's limits, so that those can be measured.
 *
 *   probe_read    x[n]        -> sum[1]  the sum, in any order; exact for small integers
 *   probe_copy    x[n]        -> y[n]    y = x
 *   probe_update  x[n], in place         x = -x
 *   probe_fma     x[n]        -> y[n]    `steps` times y = y * 0.5 + 1, starting from x
 *
 * Tensors are contiguous and f32; probe_fma also takes f64, and does 2 * n * steps flops. */
#include <trueline/op.h>

static bool check_vector(const tl_op *op, tl_operands operands, bool allow_f64, tl_error *err) {
    const tl_tensor *x = operands.count == 1 ? operands.at[0] : NULL;
    if (x && x->rank == 1 && tl_tensor_is_contiguous(x) &&
        (x->dtype == TL_F32 || (allow_f64 && x->dtype == TL_F64)) &&
        (op->outputs.count == 0 || tl_tensor_is_contiguous(op->outputs.at[0])))
        return true;
    return tl_fail(err, TL_E_INPUT, "", "%s works on one contiguous %s vector", op->name,
                   allow_f64 ? "f32 or f64" : "f32");
}

static bool describe_read(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    *count = 1;
    return check_vector(op, op->inputs, false, err) &&
           tl_tensor_init(outputs, TL_F32, 1, (int64_t[]){1}, err);
}

static bool describe_like_input(const tl_op *op, bool allow_f64, tl_tensor *outputs, size_t *count,
                                tl_error *err) {
    *count = 1;
    return check_vector(op, op->inputs, allow_f64, err) &&
           tl_tensor_init(outputs, op->inputs.at[0]->dtype, 1, op->inputs.at[0]->shape, err);
}

static bool describe_copy(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    return describe_like_input(op, false, outputs, count, err);
}

static bool describe_fma(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    return describe_like_input(op, true, outputs, count, err);
}

static bool describe_update(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    (void)outputs;
    *count = 0;
    return check_vector(op, op->in_place, false, err);
}

static const char *const none[] = {NULL}, *const x_only[] = {"x", NULL},
                         *const y_only[] = {"y", NULL}, *const sum_only[] = {"sum", NULL};

static const tl_attr_spec fma_attrs[] = {
    {"steps", TL_ATTR_INT, "1024", "multiply-adds on each element", .min = 0, .max = 1 << 30}, {0}};

const tl_op_def tl_op_probe_read = {.size = sizeof(tl_op_def),
                                    .name = "probe_read",
                                    .summary = "sums a vector, to measure read bandwidth",
                                    .inputs = x_only,
                                    .outputs = sum_only,
                                    .describe = describe_read};

const tl_op_def tl_op_probe_copy = {.size = sizeof(tl_op_def),
                                    .name = "probe_copy",
                                    .summary = "copies a vector, to measure copy bandwidth",
                                    .inputs = x_only,
                                    .outputs = y_only,
                                    .describe = describe_copy};

const tl_op_def tl_op_probe_update = {.size = sizeof(tl_op_def),
                                      .name = "probe_update",
                                      .summary =
                                          "negates a vector in place, to measure update bandwidth",
                                      .inputs = none,
                                      .outputs = none,
                                      .describe = describe_update};

const tl_op_def tl_op_probe_fma = {
    .size = sizeof(tl_op_def),
    .name = "probe_fma",
    .summary = "repeats a multiply-add in registers, to measure peak arithmetic",
    .attrs = fma_attrs,
    .inputs = x_only,
    .outputs = y_only,
    .describe = describe_fma};
