/* reduce, cumsum, softmax, layer_norm and gather. */
#include "engine/tests/tensor/tensor_rig.h"

#include <stdio.h>

DEVICE_TEST(rows, known_values, EVERYWHERE) {
    static const struct {
        const char *name, *attrs;
        int count;
        double wanted[6];
    } cases[] = {{"reduce", "", 1, {12}},
                 {"reduce", "op=mean@dims=0", 3, {2.5, 0.5, 3}},
                 {"reduce", "op=prod@dims=-1@keepdim=true", 2, {9, -24}},
                 {"reduce", "op=min@dims=1,0", 1, {-2}},
                 {"reduce", "op=argmax@dims=1", 2, {1, 0}},
                 {"reduce", "op=argmin", 1, {4}},
                 {"reduce", "op=var@dims=0", 3, {4.5, 12.5, 0}},
                 {"reduce", "op=std@dims=0@correction=0", 3, {1.5, 2.5, 0}},
                 {"reduce", "op=all", 1, {1}},
                 {"cumsum", "", 6, {1, 4, 7, 4, 2, 5}},
                 {"layer_norm", "dims=2@rms=true@eps=8", 6, {0.25, 0.75, 0.75, 1, -0.5, 0.75}},
                 {"layer_norm", "dims=2@eps=12", 6, {-0.25, 0.25, 0.25, 0.5, -1, 0.25}}};
    tl_tensor *const *x = TENSORS(tensor_of(TL_F32, "2,3", (double[]){1, 3, 3, 4, -2, 3}));
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        expect_values(run_op(rig, cases[i].name, cases[i].attrs, x, 0).at[0], cases[i].wanted,
                      cases[i].count, cases[i].attrs);
    const double low = -INFINITY;
    tl_tensor *const *odd =
        TENSORS(tensor_of(TL_F32, "3,3", (double[]){900, low, 900, low, low, low, 1, NAN, NAN}));
    expect_values(run_op(rig, "softmax", "", odd, 0).at[0],
                  (double[]){0.5, 0, 0.5, NAN, NAN, NAN, NAN, NAN, NAN}, 9, "softmax");
    expect_values(run_op(rig, "softmax", "safe=true", odd, 0).at[0],
                  (double[]){0.5, 0, 0.5, 0, 0, 0, NAN, NAN, NAN}, 9, "safe");
    expect_values(run_op(rig, "reduce", "op=max@dims=1", odd, 0).at[0], (double[]){900, low, NAN},
                  3, "max");
    expect_values(run_op(rig, "reduce", "op=argmin@dims=1", odd, 0).at[0], (double[]){1, 0, 1}, 3,
                  "argmin");
}

DEVICE_TEST(rows, reductions, TUNED) {
    static const char *const ops[] = {"sum", "prod", "max",  "min", "argmax", "argmin",
                                      "any", "all",  "mean", "var", "std"};
    static const char *const shapes[][2] = {{"", "all"},    {"3,5,7", "0,2"}, {"70,9", "0"},
                                            {"3,520", "0"}, {"2,2100", "1"},  {"4,0", "0"},
                                            {"5,67", "-1"}};
    static const tl_dtype dtypes[] = {TL_F32, TL_F64, TL_BF16, TL_I8, TL_U64, TL_BOOL};
    for (size_t o = 0; o < TL_COUNT(ops); o++) {
        for (size_t s = 0; s < TL_COUNT(shapes); s++) {
            for (size_t d = (o + s) % 2; d < (o < 8 ? TL_COUNT(dtypes) : 3); d += 2) {
                char attrs[64];
                snprintf(attrs, sizeof attrs, "op=%s@dims=%s@keepdim=%d", ops[o], shapes[s][1],
                         (int)(d / 2 % 2));
                tl_tensor *x = tensor_random(dtypes[d], shapes[s][0], (s + d) % 5 % LAYOUTS, s + o);
                const double ulps = o >= 2 && o < 8 ? 0 : dtypes[d] == TL_BF16 ? 1 : 16;
                expect_like_reference(rig, "reduce", attrs, TENSORS(x), d % LAYOUTS, ulps,
                                      o == 0 ? 32 : o >= 8 || o == 1);
            }
        }
    }
    expect_like_reference(rig, "reduce", "op=mean@dims=1", TENSORS(tensor_new(TL_F32, "3,0", 0)), 0,
                          0, 0);
}

DEVICE_TEST(rows, long_rows, TUNED) {
    tl_tensor *x = tensor_random(TL_F32, "140001", ROW_MAJOR, 1);
    for (int64_t i = 0; i < x->shape[0]; i++) tensor_set(x, i, tensor_get(x, i) + 1e4);
    expect_like_reference(rig, "reduce", "op=mean", TENSORS(x), 0, 4, 0);
    expect_like_reference(rig, "reduce", "op=var", TENSORS(x), 0, 16, 0);
    expect_like_reference(rig, "reduce", "op=argmax", TENSORS(x), 0, 0, 0);
    for (int64_t i = 0; i < 5000; i++) tensor_set(x, i, 1e4 + 50); /* Its start misleads. */
    expect_like_reference(rig, "reduce", "op=var", TENSORS(x), 0, 16, 0);
    tensor_set(x, 140000, NAN);
    expect_values(run_op(rig, "reduce", "op=min", TENSORS(x), 0).at[0], (double[]){NAN}, 1, "min");
}

DEVICE_TEST(rows, whole_rows, TUNED) {
    static const char *const shapes[][2] = {
        {"3,1", "1"}, {"4,37", "37"}, {"2,2100", "2100"}, {"0,5", "5"}, {"2,3,64", "64"}};
    static const tl_dtype dtypes[] = {TL_F32, TL_F64, TL_F16};
    for (size_t s = 0; s < TL_COUNT(shapes); s++) {
        for (size_t d = 0; d < TL_COUNT(dtypes); d++) {
            const layout how = (s + d) % 4 % LAYOUTS;
            const double ulps = dtypes[d] == TL_F16 ? 1 : 12;
            tl_tensor *x = tensor_random(dtypes[d], shapes[s][0], how, s);
            tl_tensor *weight = tensor_random(dtypes[d], shapes[s][1], d, 7),
                      *bias = tensor_random(dtypes[d], shapes[s][1], 0, 8);
            expect_like_reference(rig, "softmax", "", TENSORS(x), how, ulps, 0);
            expect_like_reference(rig, "softmax", "log=true@dim=0", TENSORS(x), d, ulps, 1);
            expect_like_reference(rig, "cumsum", "", TENSORS(x), how, 4 * ulps, 64);
            expect_like_reference(
                rig, "cumsum", "dim=0",
                TENSORS(tensor_random(d ? TL_I16 : TL_BOOL, shapes[s][0], how, s)), d, 0, 0);
            expect_like_reference(rig, "layer_norm", "stats=true", TENSORS(x, weight, bias), how,
                                  12, 2);
            expect_like_reference(rig, "layer_norm", "rms=true", TENSORS(x, weight), d, ulps, 0);
            expect_like_reference(rig, "layer_norm", "dims=2", TENSORS(x), how, ulps, 1);
        }
    }
}

CPU_TEST(threads_change_no_bit) {
    static const char *const cases[][2] = {{"pointwise", "expr=exp(a) + index"},
                                           {"pointwise", ""},
                                           {"reduce", ""},
                                           {"reduce", "dims=0"},
                                           {"softmax", ""},
                                           {"gather", ""}};
    tl_tensor *x = tensor_random(TL_F32, "131,1100", ROW_MAJOR, 1),
              *index = tensor_random(TL_U8, "99", 0, 2);
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        tl_tensor *const *inputs = TENSORS(x, i + 1 == TL_COUNT(cases) ? index : NULL);
        tl_device_set_threads(rig->device, 1);
        const results alone = run_op(rig, cases[i][0], cases[i][1], inputs, i % 2);
        tl_device_set_threads(rig->device, 3);
        const results shared = run_op(rig, cases[i][0], cases[i][1], inputs, i % 2);
        for (size_t k = 0; k < alone.count; k++)
            expect_close(shared.at[k], alone.at[k], 0, 0, cases[i][0]);
    }
}

static void expect_gathered(const device_rig *rig, const char *attrs, tl_tensor *const *inputs,
                            const double *wanted, int count, int info) {
    tl_op *op;
    MUST((op = op_new("gather", attrs, inputs, COLUMN_MAJOR, &err)) &&
         device_rig_run(rig, op, &err));
    expect_values(op->outputs.at[TL_GATHER_Y], wanted, count, attrs);
    expect_values(op->outputs.at[TL_GATHER_INFO], (double[]){info}, 1, attrs);
    tl_error why;
    cr_expect_eq(tl_op_def_find("gather", &why)->status(op, &why), info == TL_GATHER_OK);
}

DEVICE_TEST(gather, known_values, EVERYWHERE) {
    tl_tensor *x = tensor_of(TL_F32, "2,3", (double[]){1, 2, 3, 4, 5, 6});
    tl_tensor *row = tensor_of(TL_I64, "2", (double[]){1, -2}),
              *column = tensor_of(TL_I32, "2,1", (double[]){2, 0});
    tl_tensor *far = tensor_of(TL_I64, "3", (double[]){3, 0x1p62, -0x1p63});
    expect_gathered(rig, "negative=true", TENSORS(x, row), (double[]){4, 5, 6, 1, 2, 3}, 6, 0);
    expect_gathered(rig, "", TENSORS(x, row), (double[]){4, 5, 6, 0, 0, 0}, 6, 1);
    expect_gathered(rig, "dim=-1", TENSORS(x, column), (double[]){3, 1, 6, 4}, 4, 0);
    expect_gathered(rig, "dim=1@along=true", TENSORS(x, column), (double[]){3, 4}, 2, 0);
    expect_gathered(rig, "negative=true", TENSORS(x, row, column), (double[]){6, 3, 4, 1}, 4, 0);
    expect_gathered(rig, "dim=1@negative=true", TENSORS(x, far), (double[6]){0}, 6, 1);
    expect_gathered(rig, "", TENSORS(tensor_new(TL_F32, "0", 0), row), (double[2]){0}, 2, 1);
    expect_gathered(rig, "", TENSORS(x, tensor_new(TL_I64, "0", 0)), NULL, 0, 0);
}

DEVICE_TEST(gather, layouts, TUNED) {
    static const tl_dtype dtypes[] = {TL_U8, TL_F16, TL_F32, TL_I64, TL_C128};
    for (size_t d = 0; d < TL_COUNT(dtypes); d++) {
        tl_tensor *x = tensor_random(dtypes[d], "2,90,95", d % LAYOUTS, d);
        tl_tensor *many = tensor_random(TL_I8, "2,3,600", d / 2, 1),
                  *few = tensor_random(TL_I64, "3,1", 2 - d / 2, 2);
        expect_like_reference(rig, "gather", "dim=1@negative=true", TENSORS(x, few), d / 2, 0, 0);
        expect_like_reference(rig, "gather", "dim=2@along=true", TENSORS(x, many), d / 2, 0, 0);
        expect_like_reference(rig, "gather", "dim=1@negative=true", TENSORS(x, few, many), 0, 0, 0);
    }
}

Test(rows, faults_are_named) {
    tl_tensor *x = tensor_new(TL_F32, "2,3", 0), *whole = tensor_new(TL_I32, "4", 0);
    expect_refusal("reduce", "dims=2", TENSORS(x), "f32[2,3] has no dimension 2");
    expect_refusal("reduce", "dims=1,-1", TENSORS(x), "dimension 1 twice");
    expect_refusal("reduce", "op=max", TENSORS(tensor_new(TL_F32, "0", 0)), "has no max");
    expect_refusal("softmax", "", TENSORS(whole), "softmax cannot take i32");
    expect_refusal("cumsum", "", NULL, "exactly one input");
    expect_refusal("layer_norm", "dims=3", TENSORS(x), "has no dimension");
    expect_refusal("layer_norm", "", TENSORS(x, x), "weight must be shaped like f32[3]");
    expect_refusal("gather", "", TENSORS(x, x), "an index cannot be f32");
    expect_refusal("gather", "dim=1", TENSORS(x, whole, whole), "no dimension 2 to index");
    expect_refusal("gather", "along=true", TENSORS(x, whole), "cannot index along");
}
