/* The streaming kernels reach the speed of memory only if they issue few instructions. These tests
 * count the PTX that the CUDA test driver executes, over all threads, for each element. */
#include "engine/backends/gpu/testing/core/control.h"
#include "engine/products/tests/rig.h"
#include "engine/tests/mx/mx_rig.h"
#include "engine/tests/optimizers/optimizer_rig.h"
#include "engine/tests/tensor/tensor_rig.h"
#include <stdio.h>

#define BUDGET_TEST(test) RIG_TEST(budgets, test, device_rig_list("cuda", true))

static const tl_dtype dtypes[] = {TL_F32, TL_BF16, TL_F16};

/* Judges what has run since the last call. An element takes one instruction at the very least. */
static void expect_within(double budget, int64_t elements, const char *what, const char *detail) {
    const double each = (double)sim_counted.instructions / (double)elements;
    printf("%6.1f of %2g  %s, %s\n", each, budget, what, detail);
    cr_expect(each >= 1 && each <= budget, "%s, %s: %.1f instructions for each element", what,
              detail, each);
    cr_expect_eq(sim_counted.stack_accesses, 0, "%s, %s uses the stack", what, detail);
    sim_counted = (sim_counts){0};
}

static void expect_op_within(const device_rig *rig, double budget, const char *name,
                             const char *attrs, tl_tensor *const *inputs) {
    char what[64], first[128];
    run_op(rig, name, attrs, inputs, ROW_MAJOR);
    snprintf(what, sizeof what, "%s %s", name, attrs);
    expect_within(budget, tl_tensor_elements(inputs[0]), what,
                  tl_tensor_format(inputs[0], first, sizeof first));
}

BUDGET_TEST(tensor_operations) {
    static const char *const shapes[][2] = {{"64,768", "768"}, {"16,4096", "4096"}};
    for (size_t i = 0; i < TL_COUNT(shapes); i++) {
        for (size_t d = 0; d < TL_COUNT(dtypes); d++) {
            tl_tensor *x = tensor_random(dtypes[d], shapes[i][0], ROW_MAJOR, 1);
            tl_tensor *row = tensor_random(dtypes[d], shapes[i][1], ROW_MAJOR, 2);
            expect_op_within(rig, 20, "pointwise", "expr=a + b", TENSORS(x, x));
            expect_op_within(rig, 15, "reduce", "dims=1", TENSORS(x));
            expect_op_within(rig, 15, "reduce", "dims=all", TENSORS(x));
            expect_op_within(rig, 60, "softmax", "dim=1", TENSORS(x));
            expect_op_within(rig, 40, "layer_norm", "dims=1", TENSORS(x, row, row));
        }
    }
}

BUDGET_TEST(adamw) {
    for (size_t d = 0; d < TL_COUNT(dtypes); d++) {
        const parameter list = {dtypes[d], 16, 4096, PLAIN};
        problem *p = problem_new("adamw", &list, 1, 1000, false);
        problem_step(rig, p);
        expect_within(85, list.rows * list.columns, "adamw", tl_dtype_name(dtypes[d]));
        problem_free(p);
    }
}

BUDGET_TEST(mx_quantize_from_bf16) {
    for (tl_mx_format format = TL_MXFP4; format <= TL_MXINT8; format++) {
        mx_problem p = mx_new(format, TL_MX_FLOOR, TL_BF16, (int64_t[]){1, 16, 4096}, MX_ROW_MAJOR);
        fill_fractions(&p.x, &(tl_random){format});
        mx_quantize(rig, &p);
        expect_within(22, tl_tensor_elements(&p.x), "mx_quantize", tl_mx_format_info(format)->name);
        mx_free(&p);
    }
}

BUDGET_TEST(one_row_through_mxfp4) {
    enum { N = 64, K = 4096 };
    const storage plain[] = {BY_ROWS, BY_ROWS, BY_ROWS};
    operands o = new_linear("mxfp4", 1, N, K, false, plain, &(tl_random){1});
    MUST(run_product(rig, &o, "default", &err));
    expect_within(5, N * K, "linear", "one row through mxfp4");
    free_operands(&o);
}
