/* The C API's side of calls.py: one operation on `cpu`, with outputs that exist already. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/trueline.h>

enum { MOST_OPERANDS = 8 };

static tl_error err;
static tl_device *device;
static tl_stream *stream;
static tl_tensor inputs[MOST_OPERANDS], outputs[MOST_OPERANDS];
static tl_tensor *input_list[MOST_OPERANDS], *output_list[MOST_OPERANDS];
static tl_attrs *attrs;
static const tl_op_def *def;
static tl_op op;
static tl_plan *plan;

static void require(bool ok) {
    if (ok) return;
    fprintf(stderr, "%s; %s\n", err.cause, err.remedy);
    exit(EXIT_FAILURE);
}

/* Forgets the last operation, and begins to describe another. */
void begin(const char *name) {
    if (!device)
        require(tl_device_open_named("cpu", &device, &err) &&
                tl_stream_create(device, &stream, &err));
    tl_plan_destroy(plan);
    for (size_t i = 0; i < op.outputs.count; i++) tl_tensor_free(&outputs[i]);
    tl_attrs_free(attrs);
    attrs = tl_attrs_new();
    def = tl_op_def_find(name, &err);
    require(attrs && def);
    op = (tl_op){sizeof op, def->name, attrs, .inputs.at = input_list, .outputs.at = output_list};
}

void add_attribute(const char *name, const char *text) {
    require(tl_attrs_parse(attrs, def->attrs, name, text, &err));
}

void add_input(const char *dtype_name, int rank, const int64_t *shape, const int64_t *strides,
               void *data) {
    tl_tensor *input = &inputs[op.inputs.count];
    tl_dtype dtype;
    require(tl_dtype_from_name(dtype_name, &dtype) &&
            tl_tensor_init(input, dtype, rank, shape, &err));
    memcpy(input->strides, strides, (size_t)rank * sizeof *strides);
    input->data = data;
    input_list[op.inputs.count++] = input;
}

/* Allocates the outputs, and makes the plan. */
void finish(void) {
    tl_attrs *complete = tl_attrs_complete(attrs, def->attrs, &err);
    tl_op described = op;
    described.attrs = complete;
    require(complete && def->describe(&described, outputs, &op.outputs.count, &err));
    tl_attrs_free(complete);
    for (size_t i = 0; i < op.outputs.count; i++) {
        require(tl_tensor_allocate(&outputs[i], device, &err));
        output_list[i] = &outputs[i];
    }
    require(tl_plan_create(device, &op, &plan, &err));
}

void launch(int64_t calls) {
    for (int64_t i = 0; i < calls; i++) require(tl_plan_launch(plan, stream, &err));
}

void run(int64_t calls) {
    for (int64_t i = 0; i < calls; i++) require(tl_stream_run(stream, &op, &err));
}
