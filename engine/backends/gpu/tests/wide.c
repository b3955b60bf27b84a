/* The kernels for common cases, against the reference. Each test also looks at the kernel's name,
 * since the general kernel would give the same answers. */
#include "engine/products/tests/rig.h"
#include "engine/tests/mx/mx_rig.h"
#include "engine/tests/tensor/tensor_rig.h"
#include <stdio.h>

#define WIDE_TEST(test) DEVICE_TEST(wide, test, "opencl")

static const tl_dtype dtypes[] = {TL_F32, TL_BF16, TL_F16};

/* Plans the operation on operands that have the host's strides and offsets. */
static void expect_kernel(const device_rig *rig, const tl_op *op, const char *words) {
    tl_tensor there[16], *listed[16];
    const size_t inputs = op->inputs.count, count = inputs + op->outputs.count;
    for (size_t i = 0; i < count; i++) {
        const tl_tensor *host = i < inputs ? op->inputs.at[i] : op->outputs.at[i - inputs];
        there[i] = *host;
        MUST(tl_tensor_allocate(&there[i], rig->device, &err));
        there[i].offset = host->offset;
        listed[i] = &there[i];
    }
    tl_op moved = *op;
    moved.inputs.at = listed;
    moved.outputs.at = listed + inputs;
    tl_plan *plan;
    MUST(tl_plan_create(rig->device, &moved, &plan, &err));
    cr_expect(strstr(tl_plan_kernel(plan), words), "%s, not %s", tl_plan_kernel(plan), words);
    tl_plan_destroy(plan);
    for (size_t i = 0; i < count; i++) tl_tensor_free(&there[i]);
}

static void check(const device_rig *rig, const char *kernel, const char *name, const char *attrs,
                  tl_tensor *const *inputs, double ulps, double floor) {
    tl_op *op;
    MUST((op = op_new(name, attrs, inputs, ROW_MAJOR, &err)));
    expect_kernel(rig, op, kernel);
    expect_like_reference(rig, name, attrs, inputs, ROW_MAJOR, ulps, floor);
}

static void check_expression(const device_rig *rig, const char *attrs, tl_tensor *const *inputs,
                             double ulps) {
    check(rig, "pointwise_quads", "pointwise", attrs, inputs, ulps, 0);
}

/* `count` columns of a matrix, from column `first` on. */
static tl_tensor *columns_of(tl_tensor *matrix, int64_t first, int64_t count) {
    matrix->offset += first * (int64_t)tl_dtype_size(matrix->dtype);
    matrix->shape[1] = count;
    return matrix;
}

/* Every number of the dtype; and in f32 each midpoint between two, with its two neighbours. */
WIDE_TEST(conversions_are_exact) {
    enum { NUMBERS = 1 << 16 };
    for (size_t d = 1; d < TL_COUNT(dtypes); d++) {
        tl_tensor *narrow = tensor_new(dtypes[d], "65536", ROW_MAJOR);
        tl_tensor *wide = tensor_new(TL_F32, "65536,3", ROW_MAJOR);
        for (int i = 0; i < NUMBERS; i++) ((uint16_t *)narrow->data)[i] = (uint16_t)i;
        for (int i = 1; i <= NUMBERS; i++) {
            const double own = tensor_get(narrow, i - 1), next = tensor_get(narrow, i % NUMBERS);
            const double gap = isinf(next) ? own - tensor_get(narrow, i - 2) : next - own;
            float *three = (float *)wide->data + 3 * (i - 1);
            three[0] = (float)(own + gap / 2);
            three[1] = nextafterf(three[0], 0);
            three[2] = nextafterf(three[0], 2 * three[0]);
        }
        check_expression(rig, "dtype=f32", TENSORS(narrow), 0);
        check_expression(rig, dtypes[d] == TL_F16 ? "dtype=f16" : "dtype=bf16", TENSORS(wide), 0);
    }
}

WIDE_TEST(pointwise_reaches_every_end) {
    static const char *const sizes[] = {"2", "255", "770", "1024", "1797", "2051"};
    for (size_t i = 0; i < TL_COUNT(sizes); i++)
        for (size_t d = 0; d < TL_COUNT(dtypes); d++)
            check_expression(rig, "expr=a + b, a * 3 - b",
                             TENSORS(tensor_any_bits(dtypes[d], sizes[i], i),
                                     tensor_random(dtypes[(d + i) % 3], sizes[i], ROW_MAJOR, d)),
                             1);
}

WIDE_TEST(pointwise_runs_every_instruction) {
    static const char *const exact[] = {"expr=a / b, min(a, b), max(a, 0.5), -a",
                                        "expr=sqrt(a), abs(a), floor(a), fmod(a, b)",
                                        "expr=where(a > b, a, 2), f32(bf16(a - b)), 1 - a"};
    tl_tensor *a = tensor_any_bits(TL_F32, "1100", 1), *b = tensor_any_bits(TL_F32, "1100", 2);
    for (size_t i = 0; i < TL_COUNT(exact); i++) check_expression(rig, exact[i], TENSORS(a, b), 0);
    a = tensor_random(TL_F32, "1100", ROW_MAJOR, 3);
    check_expression(rig, "expr=exp(a), tanh(a), sigmoid(a), sin(a)", TENSORS(a), 3);
    check_expression(rig, "expr=gelu(a)", TENSORS(a), 8);
}

WIDE_TEST(pointwise_broadcasts_and_skips_gaps) {
    for (size_t d = 0; d < TL_COUNT(dtypes); d++) {
        tl_tensor *part = columns_of(tensor_random(dtypes[d], "37,48", ROW_MAJOR, 1), 8, 36);
        tl_tensor *row = tensor_random(dtypes[d], "36", ROW_MAJOR, 2);
        tl_tensor *column = tensor_random(dtypes[d], "37,1", ROW_MAJOR, 3);
        check_expression(rig, "expr=max(a, b) * c", TENSORS(part, row, column), 0);
        check(rig, "pointwise_f32", "pointwise", "expr=a + b",
              TENSORS(columns_of(part, 1, 36), row), 0, 0);
    }
}

WIDE_TEST(a_copy_keeps_every_bit) {
    static const tl_dtype copied[] = {TL_U8, TL_I16, TL_I32, TL_I64};
    for (size_t d = 0; d < TL_COUNT(copied); d++)
        check_expression(rig, "",
                         TENSORS(columns_of(tensor_any_bits(copied[d], "41,80", d), 16, 48)), 0);
}

/* The lengths take part of a subgroup, all of one, several, and more than a group can hold. */
WIDE_TEST(rows_of_every_length) {
    static const char *const shapes[][2] = {{"70,4", "4"},
                                            {"9,132", "132"},
                                            {"9,1024", "1024"},
                                            {"3,2052", "2052"},
                                            {"2,8204", "8204"}};
    for (size_t i = 0; i < TL_COUNT(shapes); i++) {
        for (size_t d = 0; d < TL_COUNT(dtypes); d++) {
            tl_tensor *x = tensor_random(dtypes[d], shapes[i][0], ROW_MAJOR, i);
            tl_tensor *weight = tensor_random(dtypes[(d + i) % 3], shapes[i][1], ROW_MAJOR, 7);
            tl_tensor *bias = tensor_random(dtypes[d], shapes[i][1], ROW_MAJOR, 8);
            const double ulps = dtypes[d] == TL_F32 ? 12 : 1;
            check(rig, "rows_sum_quads", "reduce", "dims=1", TENSORS(x), ulps, 32);
            check(rig, "rows_norm_quads", "reduce", "op=std@dims=1", TENSORS(x), ulps, 0);
            check(rig, "rows_softmax_quads", "softmax", "", TENSORS(x), ulps, 0);
            check(rig, "rows_softmax_quads", "softmax", "log=true", TENSORS(x), ulps, 1);
            check(rig, "rows_norm_quads", "layer_norm", "", TENSORS(x, weight, bias), ulps, 2);
            check(rig, "rows_norm_quads", "layer_norm", "rms=true", TENSORS(x, weight), ulps, 0);
        }
    }
}

WIDE_TEST(a_long_sum_is_split) {
    tl_tensor *x = tensor_new(TL_F32, "2,20004", ROW_MAJOR);
    for (int64_t i = 0; i < tl_tensor_elements(x); i++) tensor_set(x, i, (double)(i * i % 101));
    check(rig, "rows_sum_quads", "reduce", "dims=1", TENSORS(x), 0, 0);
    check(rig, "rows_sum_quads", "reduce", "op=mean", TENSORS(x), 3, 0);
}

WIDE_TEST(rows_with_gaps_offsets_and_extremes) {
    static const double planted[] = {NAN, INFINITY, -INFINITY, 80};
    tl_tensor *x = columns_of(tensor_random(TL_F32, "6,48", ROW_MAJOR, 1), 4, 40);
    for (int64_t i = 0; i < 40; i++) {
        tensor_set(x, 4 * 40 + i, -INFINITY);
        tensor_set(x, 5 * 40 + i, 1000 + (double)(i % 8));
    }
    for (int64_t row = 0; row < 4; row++) tensor_set(x, row * 41, planted[row]);
    check(rig, "rows_softmax_quads", "softmax", "", TENSORS(x), 12, 1e-3);
    check(rig, "rows_softmax_quads", "softmax", "safe=true", TENSORS(x), 12, 1e-3);
    check(rig, "rows_norm_quads", "layer_norm", "stats=true", TENSORS(x), 12, 1);
    check(rig, "rows_sum_quads", "reduce", "dims=1", TENSORS(x), 12, 8);
    check(rig, "rows_f32", "softmax", "", TENSORS(columns_of(x, 1, 40)), 12, 1e-3);
}

/* Each block begins with the leader, which fixes its scale. The rest are the 65,536 patterns in
 * turn, of which those that are larger become zero. bf16's leaders lie around the ends of the quick
 * path. */
WIDE_TEST(mx_quantizes_every_number_of_16_bits) {
    static const struct {
        tl_dtype dtype;
        uint16_t bits;
    } leaders[] = {{TL_F16, 0x7BFF},  {TL_F16, 0x03FF},  {TL_BF16, 0x3FFF}, {TL_BF16, 0x117F},
                   {TL_BF16, 0x17FF}, {TL_BF16, 0x77FF}, {TL_BF16, 0x7F7F}};
    enum { BLOCKS = (1 << 16) / (TL_MX_BLOCK - 1) + 1 };
    for (tl_mx_format format = TL_MXFP4; format <= TL_MXINT8; format++) {
        for (size_t l = 0; l < TL_COUNT(leaders); l++) {
            const int64_t shape[] = {1, BLOCKS, TL_MX_BLOCK};
            mx_problem p = mx_new(format, TL_MX_FLOOR, leaders[l].dtype, shape, MX_ROW_MAJOR);
            uint16_t *x = tl_tensor_address(&p.x);
            for (int i = 0; i < BLOCKS * TL_MX_BLOCK; i++) {
                const uint16_t pattern = (uint16_t)(i - i / TL_MX_BLOCK - 1);
                x[i] = (pattern & 0x7FFF) <= leaders[l].bits ? pattern : 0;
                if (i % TL_MX_BLOCK == 0) x[i] = leaders[l].bits;
            }
            mx_check_quantize(rig, &p);
            mx_free(&p);
        }
    }
}

static void check_one_row(const device_rig *rig, operands *o) {
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_text(attrs, "format", o->format, &err));
    tl_tensor *inputs[] = {&o->inputs[0], &o->inputs[1], &o->inputs[2], &o->inputs[3]},
              *y = &o->output;
    expect_kernel(
        rig,
        &(tl_op){sizeof(tl_op), "linear", attrs, .inputs = {inputs, o->count}, .outputs = {&y, 1}},
        "linear_row_mxfp4");
    tl_attrs_free(attrs);
    cr_expect(expect_reference(rig, o, "default"));
}

static void narrow_x_and_y(operands *o, tl_dtype dtype) {
    tl_tensor *x = &o->inputs[0], wide = *x;
    *x = new_tensor(dtype, wide.rank, wide.shape, BY_ROWS);
    for (int64_t i = 0; i < tl_tensor_elements(x); i++) tensor_set(x, i, tensor_get(&wide, i));
    free(wide.data);
    o->output.dtype = dtype; /* Its memory is large enough. */
}

WIDE_TEST(narrow_x_with_any_weight) {
    static const storage plain[3] = {BY_ROWS, BY_ROWS, BY_ROWS};
    static const char *const weights[] = {"f32", "bf16", "f16", "mxfp8_e4m3"};
    for (size_t i = 0; i < 2 * TL_COUNT(weights); i++) {
        operands o = new_linear(weights[i / 2], 3, 5, 64, true, plain, &(tl_random){i});
        narrow_x_and_y(&o, i % 2 ? TL_BF16 : TL_F16);
        cr_expect(expect_reference(rig, &o, "vector"));
        cr_expect(expect_reference(rig, &o, "tile64"));
        o.then = "relu";
        cr_expect_not(expect_reference(rig, &o, "tile64"), "an epilogue must be refused");
        free_operands(&o);
    }
}

WIDE_TEST(one_row_through_mxfp4) {
    static const storage plain[3] = {BY_ROWS, BY_ROWS, BY_ROWS};
    static const int64_t sizes[][2] = {{8, 32}, {13, 544}, {17, 4128}};
    for (size_t i = 0; i < TL_COUNT(sizes); i++) {
        operands o =
            new_linear("mxfp4", 1, sizes[i][0], sizes[i][1], i % 2, plain, &(tl_random){i});
        narrow_x_and_y(&o, dtypes[i]);
        check_one_row(rig, &o);
        free_operands(&o);
    }
}

/* Every weight is 6 times its scale. A sum that is scaled afterwards would overflow with the first
 * pair, and miss the overflow of the weights with the second. */
WIDE_TEST(one_row_with_extreme_scales) {
    static const storage plain[3] = {BY_ROWS, BY_ROWS, BY_ROWS};
    static const struct {
        float x;
        int scale;
    } pairs[] = {{0x1p126f, 60}, {0x1p-60f, 254}, {0x1p60f, 0},
                 {1, 255},       {INFINITY, 127}, {0x1p-100f, 252}};
    operands o = new_linear("mxfp4", 1, 8, 64, false, plain, &(tl_random){1});
    memset(o.inputs[1].data, 0x77, (size_t)tl_tensor_span(&o.inputs[1]));
    for (size_t i = 0; i < TL_COUNT(pairs); i++) {
        for (int k = 0; k < 64; k++) ((float *)o.inputs[0].data)[k] = pairs[i].x;
        memset(o.inputs[2].data, pairs[i].scale, (size_t)tl_tensor_span(&o.inputs[2]));
        check_one_row(rig, &o);
    }
    free_operands(&o);
}

/* Two key heads at most, so that even a device of one compute unit splits the keys. */
WIDE_TEST(decoding_splits_the_keys) {
    for (size_t d = 0; d < TL_COUNT(dtypes); d++) {
        tl_tensor *q = tensor_random(dtypes[d], "1,4,2,8", ROW_MAJOR, 1);
        tl_tensor *k = tensor_random(dtypes[d], "1,2,421,8", ROW_MAJOR, 2);
        tl_tensor *v = tensor_random(dtypes[d], "1,2,421,12", ROW_MAJOR, 3);
        const double ulps = dtypes[d] == TL_F32 ? 8 : 1;
        check(rig, "_split", "attention", "", TENSORS(q, k, v), ulps, 1);
        check(rig, "_split", "attention", "align=end@window=300", TENSORS(q, k, v), ulps, 1);
    }
}

/* Some splits then have no keys, or all have none, or the sequence has failed. */
WIDE_TEST(splits_follow_the_length_of_each_sequence) {
    static const double lengths[][2] = {{320, 3}, {0, 161}, {321, 17}};
    tl_tensor *q = tensor_random(TL_F32, "2,3,1,8", ROW_MAJOR, 1);
    tl_tensor *pool = tensor_random(TL_F32, "4,1,160,8", ROW_MAJOR, 2);
    tl_tensor *pages = tensor_of(TL_I32, "2,2", (double[]){2, 0, 1, 3});
    for (size_t i = 0; i < TL_COUNT(lengths); i++)
        check(rig, "_split", "attention", "extras=pages,lengths",
              TENSORS(q, pool, pool, pages, tensor_of(TL_I32, "2", lengths[i])), 8, 1);
}
