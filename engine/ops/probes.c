/* Probes: operations that run at a device's limits, so that those can be measured.
 *
 *   probe_read    x[n]        -> sum[1]  the sum of `passes` readings, in any order
 *   probe_copy    x[n]        -> y[n]    y = x
 *   probe_update  x[n], in place         x = -x
 *   probe_fma     x[n]        -> y[n]    `steps` times y = y * 0.5 + 1, starting from x
 *   probe_dot     x[n]        -> y[n]    `steps` times y = y + 1*1 + 1*1 + 1*1 + 1*1, likewise
 *   probe_chase   x[n]; at[1], in place  `steps` times at = x[at], or until `at` is no index of x
 *
 * Tensors are contiguous and f32, but probe_fma also takes f64, and probe_chase takes only i32.
 * probe_fma does 2 * n * steps operations, and probe_dot four times as many. */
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

static bool is_indices(const tl_tensor *t) {
    return t->rank == 1 && t->dtype == TL_I32 && tl_tensor_is_contiguous(t);
}

static bool describe_chase(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    (void)outputs;
    *count = 0;
    if (op->inputs.count == 1 && is_indices(op->inputs.at[0]) && op->in_place.count == 1 &&
        is_indices(op->in_place.at[0]) && op->in_place.at[0]->shape[0] == 1)
        return true;
    return tl_fail(err, TL_E_INPUT, "",
                   "probe_chase works on one contiguous i32 vector, and one i32 in place");
}

static const char *const none[] = {NULL}, *const x_only[] = {"x", NULL},
                         *const y_only[] = {"y", NULL}, *const sum_only[] = {"sum", NULL};

static const tl_attr_spec fma_attrs[] = {
    {"steps", TL_ATTR_INT, "1024", "multiply-adds on each element", .min = 0, .max = 1 << 30}, {0}};

static const tl_attr_spec read_attrs[] = {
    {"passes", TL_ATTR_INT, "1", "times that the vector is read", .min = 1, .max = 1 << 20}, {0}};

/* With more steps, a sum would not fit in 16 bits. */
static const tl_attr_spec dot_attrs[] = {
    {"steps", TL_ATTR_INT, "1024", "dot products on each element", .min = 0, .max = 1 << 14},
    {"operands", TL_ATTR_TEXT, "bf16", "the dtype that is multiplied", .choices = "bf16 i8"},
    {0}};

static const tl_attr_spec chase_attrs[] = {
    {"steps", TL_ATTR_INT, "1024", "loads", .min = 0, .max = 1 << 30}, {0}};

const tl_op_def tl_op_probe_read = {.size = sizeof(tl_op_def),
                                    .name = "probe_read",
                                    .summary = "sums a vector, to measure read bandwidth",
                                    .attrs = read_attrs,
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

const tl_op_def tl_op_probe_dot = {
    .size = sizeof(tl_op_def),
    .name = "probe_dot",
    .summary = "repeats a dot product in registers, to measure the peak of narrow products",
    .attrs = dot_attrs,
    .inputs = x_only,
    .outputs = y_only,
    .describe = describe_copy};

const tl_op_def tl_op_probe_chase = {
    .size = sizeof(tl_op_def),
    .name = "probe_chase",
    .summary = "follows a chain of indices, to measure the latency of a load",
    .attrs = chase_attrs,
    .inputs = x_only,
    .outputs = none,
    .describe = describe_chase};
