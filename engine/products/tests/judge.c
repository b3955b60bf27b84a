/* The judge passes honest sums in the worst order, and no short cut. */
#include "engine/checks/linear.h"
#include "engine/solvers/weights.h"
#include "rig.h"

enum { M = 2, N = 40, K = 4096 };

typedef enum fault { NONE, DROPS_A_TERM, X_AS_BF16, X_AS_TF32, SUMS_AS_F16, ONE_NAN } fault;

static float rounded(float x, int fraction_bits) {
    const int shift = fraction_bits - ilogbf(x);
    return x == 0 ? 0 : ldexpf(nearbyintf(ldexpf(x, shift)), -shift);
}

static float chain(const float *x, const tl_weights *weights, int64_t row, fault how) {
    float sum = 0;
    for (int64_t i = 0; i < K - (how == DROPS_A_TERM); i++) {
        const float factor = how == X_AS_BF16   ? rounded(x[i], 7)
                             : how == X_AS_TF32 ? rounded(x[i], 10)
                                                : x[i];
        sum += factor * (float)tl_weight_read(weights, row, i);
        if (how == SUMS_AS_F16 && i == K / 2) sum = rounded(sum, 10);
    }
    return how == ONE_NAN && row == 7 ? NAN : sum;
}

static void check_judge(const char *weight) {
    operands o = new_linear(weight, M, N, K, false, (storage[3]){BY_ROWS}, &(tl_random){0});
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_text(attrs, "format", o.format, &err));
    tl_tensor *inputs[] = {o.inputs, o.inputs + 1, o.inputs + 2}, *y = &o.output;
    const tl_op op = {sizeof op, "linear", attrs, {inputs, o.count}, .outputs = {&y, 1}};
    double exact[M * N], norms[M * N];
    tl_linear_generate(&op, 9);
    MUST(tl_linear_expect(&op, exact, norms, &err));
    const tl_weights weights = tl_weights_of(&op);
    for (fault how = NONE; how <= ONE_NAN; how++) {
        for (int i = 0; i < M * N; i++)
            ((float *)y->data)[i] =
                chain((float *)inputs[0]->data + i / N * K, &weights, i % N, how);
        const double worst = tl_linear_measure(y, exact, norms, K).worst;
        if (how == NONE)
            cr_expect(worst > 0 && worst < tl_linear_limit(K, false) / 3, "%s: %g", weight, worst);
        else
            cr_expect_not(worst <= tl_linear_limit(K, false), "%s, fault %d: %g", weight, how,
                          worst);
        if (how == X_AS_TF32) cr_expect_lt(worst, tl_linear_limit(K, true));
        if (how == DROPS_A_TERM) cr_expect_gt(worst, tl_linear_limit(K, true));
    }
    tl_attrs_free(attrs);
    free_operands(&o);
}

Test(judge, f32) { check_judge("f32"); }
Test(judge, fp8) { check_judge("f8_e5m2"); }
Test(judge, mxfp6) { check_judge("mxfp6_e2m3"); }

/* A worker that does not know the attribute would ignore it. */
Test(judge, x_must_be_quantized_if_that_was_asked) {
    operands o = new_linear("f32", M, N, K, false, (storage[3]){BY_ROWS}, &(tl_random){0});
    tl_attrs *attrs = tl_attrs_new();
    MUST(tl_attrs_set_text(attrs, "activations", "mxint8", &err));
    tl_tensor *inputs[] = {o.inputs, o.inputs + 1}, *y = &o.output;
    const tl_op op = {sizeof op, "linear", attrs, {inputs, 2}, .outputs = {&y, 1}};
    double exact[M * N], norms[M * N];
    tl_linear_generate(&op, 9);
    MUST(tl_linear_expect(&op, exact, norms, &err));
    const tl_weights weights = tl_weights_of(&op);
    for (int i = 0; i < M * N; i++)
        ((float *)y->data)[i] = chain((float *)inputs[0]->data + i / N * K, &weights, i % N, NONE);
    cr_expect_gt(tl_linear_measure(y, exact, norms, K).worst, 100 * tl_linear_limit(K, false));
    tl_attrs_free(attrs);
    free_operands(&o);
}

Test(judge, a_narrow_result_may_be_rounded_once_only) {
    tl_tensor y = new_tensor(TL_BF16, 1, (int64_t[]){1}, BY_ROWS);
    const double exact = 257.5, norm = 100;
    tl_element_write(TL_BF16, y.data, 258);
    cr_expect_eq(tl_linear_measure(&y, &exact, &norm, 64).worst, 0);
    tl_element_write(TL_BF16, y.data, 256);
    cr_expect_gt(tl_linear_measure(&y, &exact, &norm, 64).worst, tl_linear_limit(64, false));
    free(y.data);
}
