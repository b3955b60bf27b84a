/* Shapes and layouts drawn from a seed, which reach each way of cutting the work. */
#include "engine/tests/tensor/tensor_rig.h"

#include <stdio.h>

static const tl_dtype floats[] = {TL_F32, TL_F64, TL_BF16, TL_F16};

typedef struct drawn {
    int rows, cols;
    char shape[32], row[16], column[16];
    tl_dtype dtype;
    layout in, out;
    uint64_t seed;
} drawn;

static int below(tl_random *random, size_t count) { return (int)tl_random_below(random, count); }

/* The sizes lie about the widths of vectors, panels and buffers. */
static drawn draw(tl_random *random) {
    static const int sizes[] = {1, 2, 3, 4, 5, 8, 13, 16, 17, 33, 48, 49, 65, 130, 257, 530, 4100};
    drawn d = {.dtype = floats[below(random, TL_COUNT(floats))]};
    do {
        d.rows = sizes[below(random, TL_COUNT(sizes))];
        d.cols = sizes[below(random, TL_COUNT(sizes))];
    } while (d.rows * d.cols > 21000);
    d.in = below(random, 5) / 2;
    d.out = below(random, 5) / 2;
    d.seed = tl_random_next(random);
    const char *batch = d.rows * d.cols < 2000 && below(random, 3) == 0 ? "2," : "";
    snprintf(d.shape, sizeof d.shape, "%s%d,%d", batch, d.rows, d.cols);
    snprintf(d.row, sizeof d.row, "%d", d.cols);
    snprintf(d.column, sizeof d.column, "%d,1", d.rows);
    return d;
}

static double ulps_for(tl_dtype dtype) { return tl_dtype_size(dtype) == 2 ? 1 : 16; }

static void plant(tl_tensor *x, tl_random *random, double value) {
    for (int i = 0; i < 3; i++) tensor_set(x, below(random, (size_t)tl_tensor_elements(x)), value);
}

DEVICE_TEST(drawn_shapes, reductions, TUNED) {
    static const char *const ops[] = {"max", "min", "argmax", "argmin", "any",
                                      "all", "sum", "mean",   "var",    "std"};
    enum { EXACT_OPS = 6 };
    tl_random random = {1};
    for (size_t i = 0; i < 200; i++) {
        const drawn d = draw(&random);
        const size_t op = i % TL_COUNT(ops);
        tl_tensor *x = tensor_random(d.dtype, d.shape, d.in, d.seed);
        for (int64_t k = 0; op < EXACT_OPS && k < tl_tensor_elements(x); k++)
            tensor_set(x, k, round(2 * tensor_get(x, k)) + 0.0); /* Ties, and no -0. */
        if (below(&random, 2)) plant(x, &random, NAN);
        if (below(&random, 2)) plant(x, &random, below(&random, 2) ? INFINITY : -INFINITY);
        const int dim = below(&random, 2);
        char attrs[64];
        snprintf(attrs, sizeof attrs, "op=%s@dims=%d", ops[op], dim - 2);
        const double terms = strcmp(ops[op], "sum") == 0 ? 2 * sqrt(dim ? d.cols : d.rows) : 1;
        expect_like_reference(rig, "reduce", attrs, TENSORS(x), d.out,
                              op < EXACT_OPS ? 0 : ulps_for(d.dtype), op < EXACT_OPS ? 0 : terms);
    }
}

DEVICE_TEST(drawn_shapes, whole_rows, TUNED) {
    static const char *const softmaxes[] = {"safe=false", "safe=true", "log=true"};
    tl_random random = {2};
    for (size_t i = 0; i < 90; i++) {
        const drawn d = draw(&random);
        const double ulps = ulps_for(d.dtype);
        const int dim = below(&random, 2);
        tl_tensor *x = tensor_random(d.dtype, d.shape, d.in, d.seed);
        char attrs[64];
        if (i % 3 == 0) {
            snprintf(attrs, sizeof attrs, "dim=%d", dim - 2);
            expect_like_reference(rig, "cumsum", attrs, TENSORS(x), d.out, ulps, 128);
        } else if (i % 3 == 1) {
            for (int k = 0; k < (dim ? d.cols : d.rows); k++)
                tensor_set(x, dim ? k : k * d.cols, -INFINITY);
            plant(x, &random, i % 2 ? NAN : -INFINITY);
            snprintf(attrs, sizeof attrs, "dim=%d@%s", dim - 2, softmaxes[i / 3 % 3]);
            expect_like_reference(rig, "softmax", attrs, TENSORS(x), d.out, ulps, i / 3 % 3 == 2);
        } else {
            tl_tensor *weight = tensor_random(d.dtype, d.row, d.out, 1);
            tl_tensor *bias = dim ? tensor_random(d.dtype, d.row, d.in, 2) : NULL;
            expect_like_reference(rig, "layer_norm",
                                  i % 2 ? "eps=0.1@rms=true" : "eps=0.1@stats=true",
                                  TENSORS(x, weight, bias), d.out, 16, 2);
        }
    }
}

DEVICE_TEST(drawn_shapes, long_layer_norms, TUNED) {
    for (size_t i = 0; i < TL_COUNT(floats); i++) {
        const char *length = i % 2 ? "4101" : "8209", *shape = i % 2 ? "3,4101" : "2,8209";
        expect_like_reference(rig, "layer_norm", "",
                              TENSORS(tensor_random(floats[i], shape, ROW_MAJOR, 1),
                                      tensor_random(floats[i], length, ROW_MAJOR, 2),
                                      tensor_random(floats[i], length, ROW_MAJOR, 3)),
                              ROW_MAJOR, ulps_for(floats[i]), 2);
    }
}

DEVICE_TEST(drawn_shapes, expressions, TUNED) {
    static const char *const texts[] = {"expr=a",
                                        "expr=f32(a)",
                                        "expr=a + b",
                                        "expr=a * c",
                                        "expr=d - a",
                                        "expr=max(a, 1)",
                                        "expr=floor(a)",
                                        "expr=a < b",
                                        "expr=abs(c) + 1",
                                        "expr=where(a > 0, c, d)",
                                        "expr=where(index % 3 == 0, a, b)"};
    tl_random random = {3};
    for (size_t i = 0; i < 110; i++) {
        const drawn d = draw(&random);
        tl_tensor *const *inputs = TENSORS(tensor_random(d.dtype, d.shape, d.in, d.seed),
                                           tensor_random(d.dtype, d.shape, d.out, 1),
                                           tensor_random(d.dtype, d.row, ROW_MAJOR, 2),
                                           tensor_random(d.dtype, d.column, ROW_MAJOR, 3));
        expect_like_reference(rig, "pointwise", texts[i % TL_COUNT(texts)], inputs, d.out, 0, 0);
    }
}

DEVICE_TEST(drawn_shapes, gathers, TUNED) {
    tl_random random = {4};
    for (size_t i = 0; i < 60; i++) {
        const drawn d = draw(&random);
        const int dim = below(&random, 2), size = dim ? d.cols : d.rows;
        const bool is_along = i % 3 == 0;
        tl_tensor *x = tensor_random(d.dtype, d.shape, d.in, d.seed);
        tl_tensor *index = tensor_new(i % 4 ? TL_I64 : TL_I32, is_along ? d.shape : d.row, d.out);
        for (int64_t k = 0; k < tl_tensor_elements(index); k++)
            tensor_set(index, k, below(&random, 2 * (size_t)size) - size);
        if (i % 5 == 0) plant(index, &random, i % 2 ? size : -size - 1);
        char attrs[64];
        snprintf(attrs, sizeof attrs, "dim=%d@along=%d@negative=%d", dim - 2, is_along, i % 7 != 0);
        expect_like_reference(rig, "gather", attrs, TENSORS(x, index), d.out, 0, 0);
    }
}

DEVICE_TEST(drawn_shapes, ropes, TUNED) {
    static const tl_dtype dtypes[] = {TL_F32, TL_BF16, TL_F16};
    tl_random random = {5};
    for (size_t i = 0; i < 36; i++) {
        const int dim = 2 + 2 * below(&random, 40), seq = 1 + below(&random, 6000 / dim);
        const int turned = i % 4 ? 0 : 2 + 2 * below(&random, (size_t)dim / 2);
        char shape[32], attrs[96];
        snprintf(shape, sizeof shape, "%d", seq);
        tl_tensor *positions = i % 5 < 2 ? tensor_random(TL_I64, shape, ROW_MAJOR, i) : NULL;
        snprintf(shape, sizeof shape, "%d,2,%d,%d", seq * dim < 3000 ? 3 : 1, seq, dim);
        snprintf(attrs, sizeof attrs, "pairing=%s@rotary_dim=%d@offset=%d",
                 below(&random, 2) ? "half" : "interleaved", turned, below(&random, 1000));
        const layout how = below(&random, 7) / 3;
        tl_tensor *x = tensor_random(dtypes[i % 3], shape, how, i);
        expect_like_reference(rig, "rope", attrs, TENSORS(x, positions), how, i % 3 ? 1 : 4, 2);
    }
}

/* AVX-512 has a polynomial for each piece of this range. */
DEVICE_TEST(drawn_shapes, gelu_and_erf_in_every_piece, TUNED) {
    enum { COUNT = 20000 };
    tl_tensor *x = tensor_new(TL_F32, "20000", ROW_MAJOR);
    for (int i = 0; i < COUNT; i++) tensor_set(x, i, 13.0 * i / COUNT - 6.5);
    expect_like_reference(rig, "pointwise", "expr=gelu(a)", TENSORS(x), ROW_MAJOR, 8, 1e-36);
    expect_like_reference(rig, "pointwise", "expr=erf(a)", TENSORS(x), ROW_MAJOR, 2, 0);
}
