/* The C API's side of time_python.py. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/mx.h>
#include <trueline/trueline.h>

static tl_error err;

static void require(bool ok) {
    if (ok) return;
    fprintf(stderr, "%s\n", err.cause);
    exit(EXIT_FAILURE);
}

/* Runs mx_quantize or mx_dequantize `calls` times, on row-major operands with x in f32. */
void run_mx(const char *name, const char *format_name, void *x_data, void *block_data,
            void *scale_data, int64_t rows, int64_t cols, int64_t calls) {
    static tl_device *device;
    static tl_stream *stream;
    if (!device)
        require(tl_device_open_named("cpu", &device, &err) &&
                tl_stream_create(device, &stream, &err));
    tl_tensor x, blocks, scales;
    tl_mx_format format;
    tl_attrs *attrs = tl_attrs_new();
    require(attrs && tl_attrs_set_text(attrs, "format", format_name, &err) &&
            tl_mx_format_from_name(format_name, &format) &&
            tl_tensor_init(&x, TL_F32, 2, (int64_t[]){rows, cols}, &err) &&
            tl_mx_describe(&x, format, &blocks, &scales, &err));
    x.data = x_data;
    blocks.data = block_data;
    scales.data = scale_data;

    tl_tensor *tensors[] = {&x, &blocks, &scales};
    const tl_operands plain = {tensors, 1}, packed = {tensors + 1, 2};
    const bool quantizes = strcmp(name, "mx_quantize") == 0;
    const tl_op op = {.size = sizeof op,
                      .name = name,
                      .attrs = attrs,
                      .inputs = quantizes ? plain : packed,
                      .outputs = quantizes ? packed : plain};
    for (int64_t i = 0; i < calls; i++) require(tl_stream_run(stream, &op, &err));
    tl_attrs_free(attrs);
}
