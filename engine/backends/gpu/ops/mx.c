/* The host side of mx_quantize and mx_dequantize. */
#include "engine/ops/mx.h"
#include "engine/backends/gpu/kernels/mx_layout.h"
#include "engine/backends/gpu/layer.h"
#include "engine/formulas/mx.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct codec {
    tl_mx_operands operands;
    void *function, *layout;
    int64_t groups;
} codec;

static bool is_flat(const tl_gpu *gpu, const tl_mx_operands *o) {
    return o->cols % TL_MX_BLOCK == 0 && tl_tensor_is_contiguous(o->x) &&
           tl_tensor_is_contiguous(o->blocks) && tl_tensor_is_contiguous(o->scales) &&
           tl_gpu_is_aligned(gpu, o->x, 16) && tl_gpu_is_aligned(gpu, o->blocks, 8);
}

static tl_mx_encoder encoder_of(tl_mx_format format, tl_mx_rule rule) {
    enum { F16_BIAS = 15, F16_FRACTION = 10, F32_FRACTION = 23 };
    const int fraction = tl_mx_fraction_bits(format), shift = tl_mx_bias(format) - F16_BIAS;
    const float lift = tl_mx_power_of_two(F32_FRACTION - fraction);
    const float largest = tl_mx_finite_float(format, (u32)tl_mx_max_code(format));
    return (tl_mx_encoder){.format = format,
                           .width = tl_mx_bits(format),
                           .shift = shift,
                           .unused_bits = F16_FRACTION - fraction,
                           .carry = tl_mx_rule_carry(format, rule),
                           .closing = (1u << tl_mx_bits(format)) - (1u << 16),
                           .lift = lift,
                           .least_lifted = tl_mx_power_of_two(1 - F16_BIAS) * lift,
                           .largest = largest * tl_mx_power_of_two(shift)};
}

static tl_mx_layout layout_of(const tl_mx_operands *o) {
    const int last = o->x->rank - 1;
    const int64_t width = (int64_t)tl_dtype_size(o->x->dtype);
    tl_mx_layout layout = {.encoder = encoder_of(o->format, o->rule),
                           .cols = o->cols,
                           .col_stride = o->x->strides[last] * width,
                           .byte_stride = o->blocks->strides[last + 1]};
    for (int dim = last; dim >= 0; dim--)
        if (dim == last || o->scales->shape[dim] > 1)
            layout.dims[layout.rank++] = (tl_mx_dim){
                o->scales->shape[dim], o->x->strides[dim] * width * (dim == last ? TL_MX_BLOCK : 1),
                o->blocks->strides[dim], o->scales->strides[dim]};
    return layout;
}

static bool prepare(tl_call *call, tl_error *err) {
    tl_gpu *gpu = call->context;
    codec *c = tl_gpu_begin(call, TL_MX_GROUP, sizeof *c, err);
    if (!c) return false;
    const tl_mx_operands *o = &c->operands;
    c->operands = tl_mx_operands_of(call->op);
    const bool flat = is_flat(gpu, o);
    const int items = flat ? TL_MX_ITEMS : 1;
    const int64_t runs = o->rows * o->row_blocks * (o->quantizes ? 4 : 8);
    c->groups = tl_gpu_min(tl_gpu_divide_up(runs, TL_MX_GROUP * items), gpu->limits.groups);
    snprintf(call->kernel, sizeof call->kernel, "%s_%s", call->op->name, flat ? "flat" : "strided");
    char function[sizeof call->kernel + 16];
    if (flat && o->quantizes)
        snprintf(function, sizeof function, "%s_%s", call->kernel, tl_dtype_name(o->x->dtype));
    else
        snprintf(function, sizeof function, "%s", call->kernel);
    const tl_mx_layout layout = layout_of(o);
    return tl_gpu_function(gpu, "mx", function, &c->function, err) &&
           tl_gpu_buffer_from(gpu, &layout, sizeof layout, &c->layout, err);
}

static bool launch(const tl_call *call, tl_error *err) {
    const codec *c = call->state;
    const tl_mx_operands *o = &c->operands;
    const tl_dtype dtype = o->x->dtype;
    const tl_gpu_arg args[] = {tl_gpu_buffer(o->x->data),
                               tl_gpu_i64(o->x->offset),
                               tl_gpu_buffer(o->blocks->data),
                               tl_gpu_i64(o->blocks->offset),
                               tl_gpu_buffer(o->scales->data),
                               tl_gpu_i64(o->scales->offset),
                               tl_gpu_buffer(c->layout),
                               tl_gpu_i64(o->rows * o->row_blocks),
                               tl_gpu_i32(o->format),
                               tl_gpu_i32(dtype == TL_F32    ? TL_MX_X_F32
                                          : dtype == TL_BF16 ? TL_MX_X_BF16
                                                             : TL_MX_X_F16)};
    const tl_gpu_launch whole = {.function = c->function,
                                 .groups = c->groups,
                                 .group_size = TL_MX_GROUP,
                                 .args = args,
                                 .arg_count = TL_COUNT(args)};
    return c->groups == 0 ||
           tl_gpu_submit(call->context, call->stream, call->predicate, &whole, err);
}

static void release(tl_call *call) {
    codec *c = call->state;
    if (c) tl_gpu_release(call->context, c->layout);
    free(c);
}

const tl_kernel tl_gpu_mx_quantize = {sizeof(tl_kernel), "mx_quantize", prepare, launch, release};
const tl_kernel tl_gpu_mx_dequantize = {sizeof(tl_kernel), "mx_dequantize", prepare, launch,
                                        release};
