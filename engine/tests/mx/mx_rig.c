#include "engine/tests/mx/mx_rig.h"
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/solvers/mx_codec.h"
#include <string.h>

enum { MARGIN = 64 };

static size_t bytes_of(const tl_tensor *tensor) {
    return (size_t)tl_tensor_span(tensor) + 2 * MARGIN;
}

static void allocate(tl_tensor *tensor, mx_layout layout) {
    const int64_t width = (int64_t)tl_dtype_size(tensor->dtype);
    tensor->offset = MARGIN + (layout == MX_MISALIGNED ? width : 0);
    for (int64_t dim = 0, stride = 1; dim < tensor->rank; stride *= tensor->shape[dim++]) {
        if (layout == MX_COLUMN_MAJOR) tensor->strides[dim] = stride;
        if (layout != MX_GAPS_BACKWARDS || tl_tensor_elements(tensor) == 0) continue;
        tensor->strides[dim] *= dim % 2 ? 2 : -2;
        if (dim % 2 == 0) tensor->offset -= tensor->strides[dim] * (tensor->shape[dim] - 1) * width;
    }
    if (posix_memalign(&tensor->data, 64, bytes_of(tensor)) != 0) abort();
    memset(tensor->data, 0, bytes_of(tensor));
}

mx_problem mx_new(tl_mx_format format, tl_mx_rule rule, tl_dtype dtype, const int64_t shape[3],
                  mx_layout layout) {
    mx_problem p = {.format = format, .rule = rule};
    MUST(tl_tensor_init(&p.x, dtype, 3, shape, &err) &&
         tl_mx_describe(&p.x, format, &p.blocks, &p.scales, &err));
    allocate(&p.x, layout);
    allocate(&p.blocks, layout);
    allocate(&p.scales, layout);
    return p;
}

void mx_free(mx_problem *p) {
    free(p->x.data);
    free(p->blocks.data);
    free(p->scales.data);
}

/* Without a rig, the reference codec runs. */
static void run(const device_rig *rig, mx_problem *p, bool quantizes) {
    tl_tensor *plain[] = {&p->x}, *packed[] = {&p->blocks, &p->scales};
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_text(attrs, "format", tl_mx_format_info(p->format)->name, &err));
    tl_op op = {sizeof op, "mx_quantize", attrs, .inputs = {plain, 1}, .outputs = {packed, 2}};
    if (quantizes) {
        MUST(tl_attrs_set_text(attrs, "scale", tl_mx_rule_name(p->rule), &err));
    } else {
        op = (tl_op){sizeof op, "mx_dequantize", attrs, .inputs = op.outputs, .outputs = op.inputs};
        MUST(tl_attrs_set_int(attrs, "cols", p->x.shape[2], &err) &&
             tl_attrs_set_text(attrs, "dtype", tl_dtype_name(p->x.dtype), &err));
    }
    const tl_mx_operands operands = tl_mx_operands_of(&op);
    if (rig)
        MUST(device_rig_run(rig, &op, &err));
    else
        (quantizes ? tl_solve_mx_quantize : tl_solve_mx_dequantize)(&operands, 0,
                                                                    tl_tensor_elements(&p->scales));
    tl_attrs_free(attrs);
}

void mx_quantize(const device_rig *rig, mx_problem *p) { run(rig, p, true); }
void mx_dequantize(const device_rig *rig, mx_problem *p) { run(rig, p, false); }

/* Poisons an output, and gives `twin` memory of its own that is the same. */
static void poison(const tl_tensor *output, tl_tensor *twin) {
    if (!(twin->data = malloc(bytes_of(output)))) abort();
    memset(twin->data, 0xA5, bytes_of(output));
    memset(output->data, 0xA5, bytes_of(output));
}

static void compare(const device_rig *rig, const mx_problem *p, const tl_tensor *got,
                    const tl_tensor *twin) {
    const uint8_t *a = got->data, *b = twin->data;
    char text[2][128];
    for (size_t i = 0; i < bytes_of(got); i++)
        if (a[i] != b[i])
            cr_assert_fail("%s, %s, %s, x %s: byte %td of %s is %#x, not %#x", rig->name,
                           tl_mx_format_info(p->format)->name, tl_mx_rule_name(p->rule),
                           tl_tensor_format(&p->x, text[0], sizeof text[0]),
                           (ptrdiff_t)i - got->offset,
                           tl_tensor_format(got, text[1], sizeof text[1]), a[i], b[i]);
    free(twin->data);
}

void mx_check_quantize(const device_rig *rig, mx_problem *p) {
    mx_problem expected = *p;
    poison(&p->blocks, &expected.blocks);
    poison(&p->scales, &expected.scales);
    run(NULL, &expected, true);
    run(rig, p, true);
    compare(rig, p, &p->scales, &expected.scales);
    compare(rig, p, &p->blocks, &expected.blocks);
}

void mx_check_dequantize(const device_rig *rig, mx_problem *p) {
    mx_problem expected = *p;
    poison(&p->x, &expected.x);
    run(NULL, &expected, false);
    run(rig, p, false);
    compare(rig, p, &p->x, &expected.x);
}

void mx_fill_random_bytes(const tl_tensor *tensor, uint64_t seed) {
    tl_random random = {seed};
    for (size_t i = 0; i < bytes_of(tensor); i++)
        ((uint8_t *)tensor->data)[i] = (uint8_t)tl_random_next(&random);
}
