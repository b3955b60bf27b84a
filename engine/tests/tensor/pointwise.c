/* pointwise: values known from mathematics and Python, then every instruction against the
 * reference. */
#include "engine/tests/tensor/tensor_rig.h"

#include <stdio.h>
#include <string.h>

DEVICE_TEST(pointwise, known_values, EVERYWHERE) {
    static const struct {
        const char *attrs;
        tl_dtype dtype;
        double wanted[4];
    } cases[] = {{"expr=a // b", TL_I32, {3, -4, -4, 0}},
                 {"expr=a % b", TL_I32, {1, 1, -1, 0}},
                 {"expr=trunc_div(a, b) * 10 + fmod(a, b)", TL_I32, {31, -31, -29, 0}},
                 {"expr=a / b", TL_F32, {3.5, -3.5, -3.5, INFINITY}},
                 {"expr=c // 2", TL_F32, {1, -2, 0, NAN}},
                 {"expr=c % -2", TL_F32, {-1.5, -1.5, -1.5, NAN}},
                 {"expr=-2 ** 2 + 2 ** 3 ** 2 - a * 0", TL_I32, {508, 508, 508, 508}},
                 {"expr=a >> 1 | 1 << 4 & 0x1F", TL_I32, {19, -4, 19, 18}},
                 {"expr=not a < 0 and b > 0 or a == 5", TL_BOOL, {1, 0, 0, 1}},
                 {"expr=u8(~a)", TL_U8, {248, 6, 248, 250}},
                 {"expr=(i64(a) + 9007199254740993) % 10", TL_I64, {0, 6, 0, 8}},
                 {"expr=u64(a) > 0x7FFFFFFFFFFFFFFF", TL_BOOL, {0, 1, 0, 0}},
                 {"expr=round(c)", TL_F32, {2, -4, 0, NAN}},
                 {"expr=c@dtype=i8", TL_I8, {2, -3, 0, 0}},
                 {"expr=clamp(c, -1, 1)", TL_F32, {1, -1, 0.5, NAN}},
                 {"expr=min(1, c) + max(0, c)", TL_F32, {3.5, -3.5, 1, NAN}},
                 {"expr=sign(c)", TL_F32, {1, -1, 1, 0}},
                 {"expr=isnan(c) + 2 * isinf(a / b) + 4 * isfinite(c)", TL_I64, {4, 4, 4, 3}},
                 {"expr=where(c > 0, a, -inf)", TL_F32, {7, -INFINITY, 7, -INFINITY}},
                 {"expr=t = c * 2; c = t + 1; c * t", TL_F32, {30, 42, 2, NAN}},
                 {"expr=bf16(c + 256) - 256", TL_BF16, {2, -4, 0, NAN}},
                 {"expr=f8_e4m3(c * 200)", TL_F8_E4M3, {448, -448, 96, NAN}},
                 {"expr=exp2(a) + pow(b, 3)", TL_F32, {136, 8.0078125, 120, 32}},
                 {"expr=f64(a) * 0.1", TL_F64, {7 * 0.1, -7 * 0.1, 7 * 0.1, 0.5}},
                 {"expr=sqrt(2)@dtype=f64", TL_F64, {M_SQRT2, M_SQRT2, M_SQRT2, M_SQRT2}}};
    tl_tensor *a = tensor_of(TL_I32, "4", (double[]){7, -7, 7, 5});
    tl_tensor *b = tensor_of(TL_I8, "4", (double[]){2, 2, -2, 0});
    tl_tensor *c = tensor_of(TL_F32, "4", (double[]){2.5, -3.5, 0.5, NAN});
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        const tl_tensor *out =
            run_op(rig, "pointwise", cases[i].attrs, TENSORS(a, b, c), ROW_MAJOR).at[0];
        cr_expect_eq(out->dtype, cases[i].dtype, "%s", cases[i].attrs);
        expect_values(out, cases[i].wanted, 4, cases[i].attrs);
    }
    const results made =
        run_op(rig, "pointwise", "expr=index, i0 == i1@shape=2,3", NULL, COLUMN_MAJOR);
    expect_values(made.at[0], (double[]){0, 1, 2, 3, 4, 5}, 6, "arange");
    expect_values(made.at[1], (double[]){1, 0, 0, 0, 1, 0}, 6, "eye");
}

static void check(const device_rig *rig, const char *expr, tl_tensor *const *inputs, double ulps,
                  double floor) {
    char attrs[256];
    snprintf(attrs, sizeof attrs, "expr=%s", expr);
    const double worst =
        expect_like_reference(rig, "pointwise", attrs, inputs, ROW_MAJOR, ulps, floor);
    if (ulps && getenv("TRUELINE_TEST_ULPS"))
        fprintf(stderr, "%s %s %s: %g\n", expr, tl_dtype_name(inputs[0]->dtype), rig->name, worst);
}

/* The bounds are those of docs/reference/workloads/tensor-ops.md. TRUELINE_TEST_ULPS=COUNT prints
 * the errors seen. */
DEVICE_TEST(pointwise, floats, TUNED) {
    static const struct {
        const char *expr;
        double ulps;
    } cases[] = {{"a + b, a - b, a * b, 1 - a / b", 0},
                 {"-a, abs(a), sqrt(a), sign(a)", 0},
                 {"floor(a), ceil(a), round(a), trunc(a)", 0},
                 {"a // b, a % b, fmod(a, b), trunc_div(a, b)", 0},
                 {"min(a, b), max(a, b), relu(a), where(a, b, 3)", 0},
                 {"a < b, a <= b, a > b, a >= b", 0},
                 {"a == b, a != b, isinf(a), isfinite(a)", 0},
                 {"exp(a)", 2},
                 {"expm1(a)", 3},
                 {"log(a)", 2},
                 {"log1p(a)", 2},
                 {"sin(a), cos(a)", 3},
                 {"tanh(a)", 3},
                 {"sigmoid(a)", 3},
                 {"erf(a)", 2},
                 {"a ** b, abs(a) ** (b * 40), exp2(a)", 2}};
    const char *count = getenv("TRUELINE_TEST_ULPS") ? getenv("TRUELINE_TEST_ULPS") : "4001";
    for (int dtype = TL_F32; dtype <= TL_F64; dtype++) {
        tl_tensor *const *inputs =
            TENSORS(tensor_any_bits(dtype, count, 1), tensor_any_bits(dtype, count, 2));
        for (size_t i = 0; i < TL_COUNT(cases); i++)
            check(rig, cases[i].expr, inputs, cases[i].ulps, 0);
        check(rig, "gelu(a)", inputs, 8, dtype == TL_F32 ? 1e-36 : 1e-305);
    }
}

DEVICE_TEST(pointwise, integers, TUNED) {
    static const char *const cases[] = {"a + b, a - b, a * b, a ** b",
                                        "a // b, a % b, fmod(a, b), trunc_div(a, b)",
                                        "a & b, a | b, a ^ b, ~a",
                                        "a << b, a >> b, -a, abs(a)",
                                        "a < b, a <= b, a > b, a >= b",
                                        "a == b, a != b, min(a, b), max(a, b)",
                                        "where(a, b, 5), a and b, sign(a), a / 3"};
    static const tl_dtype dtypes[] = {TL_I64, TL_U64, TL_I8, TL_U32, TL_BOOL};
    for (size_t d = 0; d < TL_COUNT(dtypes); d++)
        for (size_t i = 0; i < TL_COUNT(cases); i++)
            check(
                rig, cases[i],
                TENSORS(tensor_any_bits(dtypes[d], "700", 3), tensor_any_bits(dtypes[d], "700", 4)),
                0, 0);
}

DEVICE_TEST(pointwise, casts, TUNED) {
    static const char *const cases[] = {
        "f32(a), f64(a), f16(a), bf16(a)", "i8(a), i16(a), i32(a), i64(a)",
        "u8(a), u16(a), u32(a), u64(a)", "bool(a), f8_e4m3(a), f8_e5m2(a), f8_e8m0(a)",
        "f8_e4m3fnuz(a), f8_e5m2fnuz(a), f32(f16(a)), f32(i16(a))"};
    for (int dtype = 0; dtype <= TL_F8_E8M0; dtype++)
        for (size_t i = 0; !tl_dtype_is_complex(dtype) && i < TL_COUNT(cases); i++)
            check(rig, cases[i], TENSORS(tensor_any_bits(dtype, "1000", 5)), 0, 0);
}

DEVICE_TEST(pointwise, layouts, TUNED) {
    static const char *const shapes[][2] = {{"", ""},
                                            {"0,3", "3"},
                                            {"128", "128"},
                                            {"1100", ""},
                                            {"3,200", "200"},
                                            {"70,33", "70,1"},
                                            {"400,3", "3"},
                                            {"2,1,64", "5,1"},
                                            {"3,2,5,7", "2,1,7"},
                                            {"20,130", "20,130"}};
    static const tl_dtype copied[] = {TL_F4X2, TL_BF16, TL_F32, TL_C64, TL_C128};
    for (size_t s = 0; s < TL_COUNT(shapes); s++) {
        for (int how = 0; how < LAYOUTS * LAYOUTS; how += s % 2 + 1) {
            tl_tensor *a =
                tensor_random(how == 4 ? TL_F16 : TL_F32, shapes[s][0], how % LAYOUTS, s);
            tl_tensor *b = tensor_random(how % 3 ? TL_I16 : TL_F32, shapes[s][1], how / LAYOUTS, 9);
            expect_like_reference(rig, "pointwise",
                                  how % 2 ? "expr=a * 2 - b, index, b" : "expr=a * 2 - b",
                                  TENSORS(a, b), how / LAYOUTS, 0, 0);
            a = tensor_random(copied[(s + how) % TL_COUNT(copied)], shapes[s][0], how % LAYOUTS, s);
            expect_like_reference(rig, "pointwise", "expr=a", TENSORS(a, b), how / LAYOUTS, 0, 0);
        }
    }
}

/* Random programs keep values in and out of vector registers in every order. */
DEVICE_TEST(pointwise, random_programs, TUNED) {
    static const char *const forms[] = {"%c + %c",
                                        "%c - %c",
                                        "%c * %c",
                                        "2 - %c * %c",
                                        "max(%c, %c)",
                                        "-%c + floor(%c)",
                                        "where(%c > 0, %c, 1)",
                                        "f32(%c < %c)"};
    tl_tensor *const *inputs =
        TENSORS(tensor_random(TL_F32, "128", 0, 1), tensor_random(TL_F32, "128", 0, 2),
                tensor_random(TL_F32, "128", 0, 3));
    for (uint64_t seed = 0; seed < 60; seed++) {
        tl_random random = {seed};
        char text[1024], *end = stpcpy(text, "expr=");
        for (uint64_t i = 0; i <= seed % 12; i++) {
            const uint64_t r = tl_random_next(&random);
            end += sprintf(end, "%c = ", (int)('a' + r % 3));
            end += sprintf(end, forms[r / 27 % TL_COUNT(forms)], (int)('a' + r / 3 % 3),
                           (int)('a' + r / 9 % 3));
            end = stpcpy(end, "; ");
        }
        stpcpy(end, seed % 2 ? "c, a, b" : "a");
        expect_like_reference(rig, "pointwise", text, inputs, ROW_MAJOR, 0, 0);
    }
}

/* A vector of moderate numbers takes a shorter way than one that holds a large number. */
CPU_TEST(neighbours_change_no_bit) {
    for (int wide = 0; wide < 2; wide++) {
        const char *attrs = "expr=exp(a), gelu(a / 6), erf(a / 9)";
        tl_tensor *a = tensor_new(wide ? TL_F64 : TL_F32, "4096", ROW_MAJOR);
        for (int i = 0; i < 4096; i++) tensor_set(a, i, (i - 2048) / 31.7);
        const results calm = run_op(rig, "pointwise", attrs, TENSORS(a), ROW_MAJOR);
        for (int i = 0; i < 4096; i += 2) tensor_set(a, i, 1000);
        const results mixed = run_op(rig, "pointwise", attrs, TENSORS(a), ROW_MAJOR);
        for (size_t r = 0; r < calm.count; r++)
            for (int i = 1; i < 4096; i += 2)
                cr_assert(tensor_get(calm.at[r], i) == tensor_get(mixed.at[r], i), "%zu, %d", r, i);
    }
}

DEVICE_TEST(pointwise, lone_steps, TUNED) {
    tl_tensor *a = tensor_random(TL_F32, "20,192", ROW_MAJOR, 1),
              *row = tensor_random(TL_F32, "192", ROW_MAJOR, 2);
    expect_like_reference(rig, "pointwise", "expr=a + b", TENSORS(a, row), ROW_MAJOR, 0, 0);
    expect_like_reference(rig, "pointwise", "expr=b * a", TENSORS(a, row), ROW_MAJOR, 0, 0);
    expect_like_reference(rig, "pointwise", "expr=a", TENSORS(a), COLUMN_MAJOR, 0, 0);
}

CPU_TEST(outputs_may_be_the_inputs) {
    tl_tensor *a = tensor_random(TL_F32, "192", 0, 1), *b = tensor_random(TL_F32, "192", 0, 2);
    tl_op *op;
    MUST(op = op_new("pointwise", "expr=b, a", TENSORS(a, b), ROW_MAJOR, &err));
    op->outputs.at = op->inputs.at;
    MUST(device_rig_run(rig, op, &err));
    expect_close(a, tensor_random(TL_F32, "192", 0, 2), 0, 0, "a");
    expect_close(b, tensor_random(TL_F32, "192", 0, 1), 0, 0, "b");
}

Test(pointwise, faults_are_named) {
    static const char *const cases[][2] = {
        {"expr=", "expected a value, but the text ends"},
        {"expr=a + * a", "at character 5: expected a value, not '*'"},
        {"expr=tanhh(a)", "'tanh'"},
        {"expr=a + b", "unknown variable 'b'"},
        {"expr=max(a)", "max takes 2 arguments, not 1"},
        {"expr=(a", "expected ')'"},
        {"expr=a a", "expected an operator"},
        {"expr=2x", "'2x' is not a number"},
        {"expr=a & 1", "bit operations take integers"},
        {"expr=0 < a < 1", "cannot be chained"},
        {"expr=a && a", "write and, or, not"},
        {"expr=a if a else 0", "write where"},
        {"expr=t = a", "';' and then the result"},
        {"expr=a \u00d7 2", "not '\u00d7'"},
        {"expr=a,a,a,a,a", "more than 4 results"},
        {"expr=i1", "unknown variable"},
        {"dtype=f33", "unknown dtype"},
        {"dtype=c64", "cannot give c64"},
        {"shape=4", "f32[3] does not broadcast with [4]"},
        {"shape=3x3", "not a valid value"}};
    tl_tensor *const *inputs = TENSORS(tensor_new(TL_F32, "3", ROW_MAJOR));
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        expect_refusal("pointwise", cases[i][0], inputs, cases[i][1]);
    static const char *const endless[][2] = {{"(", "nested more than"},
                                             {"-", "nested more than"},
                                             {"a**", "nested more than"},
                                             {"a+", "more than 2048 steps"},
                                             {"t=a;", "more than 1024 names"}};
    static char text[500000];
    for (size_t i = 0; i < TL_COUNT(endless); i++) {
        char *end = stpcpy(text, "expr=");
        for (int n = 0; n < 100000; n++) end = stpcpy(end, endless[i][0]);
        expect_refusal("pointwise", text, inputs, endless[i][1]);
    }
}
