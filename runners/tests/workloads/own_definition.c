/* A plug-in with its own meaning for a built-in name, and a linear that always gives zeros. */
#include <string.h>
#include <trueline/backend.h>

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    *count = 1;
    return tl_tensor_init(outputs, TL_F32, 1, op->inputs.at[0]->shape, err);
}

/* y = gain * x + shift */
static bool launch_softmax(const tl_call *call, tl_error *err) {
    (void)err;
    const tl_op *op = call->op;
    const float *x = tl_tensor_address(op->inputs.at[0]);
    const float *shift = op->inputs.count > 1 ? tl_tensor_address(op->inputs.at[1]) : NULL;
    float *y = tl_tensor_address(op->outputs.at[0]);
    for (int64_t i = 0; i < op->outputs.at[0]->shape[0]; i++)
        y[i] = (float)tl_attrs_float(op->attrs, "gain") * x[i] + (shift ? shift[i] : 0);
    return true;
}

static bool launch_linear(const tl_call *call, tl_error *err) {
    (void)err;
    const tl_tensor *y = call->op->outputs.at[0];
    memset(tl_tensor_address(y), 0, (size_t)tl_tensor_span(y));
    return true;
}

static const tl_attr_spec attrs[] = {{"gain", TL_ATTR_FLOAT, "1", .help = "multiplies x"}, {0}};

static const tl_op_def definition = {.size = sizeof definition,
                                     .name = "softmax",
                                     .attrs = attrs,
                                     .inputs = (const char *const[]){"x", "shift", NULL},
                                     .outputs = (const char *const[]){"y", NULL},
                                     .describe = describe,
                                     .optional_inputs = 1,
                                     .lookalikes =
                                         (const tl_lookalike[]){{"shift", "off* b"}, {0}}};

const tl_backend *tl_backend_entry(void) {
    static const tl_kernel softmax = {sizeof softmax, "softmax", .launch = launch_softmax};
    static const tl_kernel linear = {sizeof linear, "linear", .launch = launch_linear};
    static const tl_kernel *const kernels[] = {&softmax, &linear, NULL};
    static const tl_op_def *const ops[] = {&definition, NULL};
    static const tl_backend table = {sizeof table,      TL_BACKEND_ABI, "own",
                                     "its own softmax", kernels,        .ops = ops};
    return &table;
}
