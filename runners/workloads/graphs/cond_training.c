/* The cond workload's training step, as mixed precision has it:
 *
 *     g = grad * unscale; cond(all(isfinite(g)), fused AdamW on g, nothing)
 *
 * A false predicate comes from one infinite gradient; an alternating one from `unscale`, which the
 * step itself makes infinite every other time. */
#include "runners/workloads/graphs/cond.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* PyTorch's defaults. */
static const double LR = 1e-3, BETA1 = 0.9, BETA2 = 0.999, EPS = 1e-8, WEIGHT_DECAY = 1e-2;
static const float UNSCALE = 0x1p-10f, FINITE_LAST = 100;

enum { PARAM, EXP_AVG, EXP_AVG_SQ, STEP, STATES };
static const char *const state_names[STATES] = {"param", "exp_avg", "exp_avg_sq", "step"};

static void cost(double width, double length, double taken, tl_cost *cost) {
    (void)length;
    const double elements = width * width;
    cost->traffic = TL_TRAFFIC_READ;
    cost->flops = elements * (1 + 14 * taken);
    cost->bytes = sizeof(float) * elements * (1 + 6 * taken);
    cost->tensors = sizeof(float) * elements * 7;
    cost->scratch = sizeof(float) * elements * 12;
}

static void flip(tl_case *c) {
    const tl_tensor *grad = tl_case_find(c, "grad");
    float *last = (float *)grad->data + tl_tensor_elements(grad) - 1;
    *last = isinf(*last) ? FINITE_LAST : INFINITY;
}

static void build(tl_cond_builder *b) {
    const int64_t n = b->width;
    tl_tensor *grad = tl_cond_random(b, tl_case_input, "grad", n, n, -1024, 1024);
    tl_tensor *unscale = tl_cond_random(b, b->alternates ? tl_case_state : tl_case_input, "unscale",
                                        0, 0, UNSCALE, UNSCALE);
    tl_tensor *state[STATES]; /* In the operation's order. */
    state[0] = tl_cond_random(b, tl_case_state, state_names[PARAM], n, n, -0.1, 0.1);
    state[1] = tl_cond_random(b, tl_case_state, state_names[STEP], 0, 0, 10, 10);
    state[2] = tl_cond_random(b, tl_case_state, state_names[EXP_AVG], n, n, -0.1, 0.1);
    state[3] = tl_cond_random(b, tl_case_state, state_names[EXP_AVG_SQ], n, n, 0.001, 0.01);
    tl_tensor *g = tl_cond_tensor(b, tl_case_temporary, "g", TL_F32, n, n);
    tl_tensor *finite = tl_cond_tensor(b, tl_case_temporary, "finite", TL_BOOL, n, n);
    tl_tensor *p = tl_cond_tensor(b, tl_case_temporary, "p", TL_BOOL, 0, 0);
    if (b->ok && !b->is_true) flip(b->c);

    tl_cond_pointwise(b, g, "a * b", grad, unscale);
    tl_cond_pointwise(b, finite, "isfinite(a)", g, NULL);
    tl_cond_step(b, (tl_op){.name = "reduce", .inputs = {&finite, 1}, .outputs = {&p, 1}}, "op",
                 "all");
    b->ok = b->ok && tl_case_begin_cond(b->c, p, (tl_operands){0}, b->err);
    tl_cond_step(b, (tl_op){.name = "adamw", .inputs = {&g, 1}, .in_place = {state, STATES}},
                 "fused", "true");
    for (int block = 0; block < 2; block++)
        b->ok = b->ok && tl_case_end_block(b->c, (tl_operands){0}, b->err);
    if (b->alternates)
        tl_cond_pointwise(b, unscale, "where(isinf(a), 0.0009765625, inf)", unscale, NULL);
}

static const float *before(const tl_case *c, const char *name) {
    return tl_case_find(c, name)->data;
}

static void judge_skipped(const tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict) {
    for (int i = 0; i < STATES; i++) {
        const tl_tensor *after = tl_tensor_list_find(outputs, state_names[i]);
        if (memcmp(after->data, before(c, state_names[i]), (size_t)tl_tensor_span(after)) != 0)
            tl_verdict_wrong(verdict, "%s changed, though a gradient is not finite",
                             state_names[i]);
    }
    tl_verdict_measure(verdict, "error", 0, INFINITY, NULL);
}

static bool judge_taken(const tl_case *c, int64_t count, const tl_tensor_list *outputs,
                        tl_verdict *verdict, tl_error *err) {
    double *expected = calloc(STEP * (size_t)count + 1, sizeof *expected);
    if (!expected) return tl_fail_memory(err);
    const float *grad = before(c, "grad"), *param = before(c, "param");
    const float *exp_avg = before(c, "exp_avg"), *exp_avg_sq = before(c, "exp_avg_sq");
    const double step = *before(c, "step") + 1;
    expected[STEP * count] = step;
    const double unscale = *before(c, "unscale");
    const double first_bias = 1 - pow(BETA1, step), second_bias = 1 - pow(BETA2, step);
    for (int64_t i = 0; i < count; i++) {
        const double g = grad[i] * unscale;
        const double mean = BETA1 * exp_avg[i] + (1 - BETA1) * g;
        const double square = BETA2 * exp_avg_sq[i] + (1 - BETA2) * g * g;
        expected[EXP_AVG * count + i] = mean;
        expected[EXP_AVG_SQ * count + i] = square;
        expected[PARAM * count + i] = param[i] * (1 - LR * WEIGHT_DECAY) -
                                      LR * mean / first_bias / (sqrt(square / second_bias) + EPS);
    }
    for (int i = 0; i < STATES; i++)
        tl_cond_compare(outputs, state_names[i], expected + i * count, verdict);
    free(expected);
    return true;
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    const int64_t count = tl_tensor_elements(tl_case_find(c, "grad"));
    const float *grad = before(c, "grad"), unscale = *before(c, "unscale");
    const tl_tensor *next = tl_tensor_list_find(outputs, "unscale");
    if (next && *(float *)next->data != (isinf(unscale) ? UNSCALE : INFINITY))
        tl_verdict_wrong(verdict, "the predicate did not alternate");
    int64_t finite = 0;
    while (finite < count && isfinite(grad[finite] * unscale)) finite++;
    if (finite == count) return judge_taken(c, count, outputs, verdict, err);
    judge_skipped(c, outputs, verdict);
    return true;
}

const tl_cond_body tl_cond_training = {"training", cost, build, judge, flip};
