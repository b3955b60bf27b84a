/* The probes that move a vector or repeat arithmetic on it. Their results are exact. */
#include "engine/base/random.h"
#include "runners/workloads/params.h"
#include "runners/workloads/probes/kinds.h"
#include "runners/workloads/step.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DOT_TERMS = 4, MOST_DOT_STEPS = 1 << 14 }; /* As probe_dot has them. */

static bool is_kind(const tl_attrs *given, const char *kind) {
    return tl_param_is(given, "kind", kind);
}

/* Narrow operands go to the units for dot products. */
static bool is_dot(const tl_attrs *given) { return tl_dtype_size(tl_param_dtype(given)) < 4; }

static tl_dtype element_dtype(const tl_attrs *given) {
    return is_dot(given) ? TL_F32 : tl_param_dtype(given);
}

static bool plan(const tl_attrs *given, tl_cost *cost, tl_error *err) {
    const double size = (double)tl_attrs_int(given, "size");
    const double steps = (double)tl_attrs_int(given, "steps");
    const double vector = size * (double)tl_dtype_size(element_dtype(given));
    if (is_dot(given) && steps > MOST_DOT_STEPS)
        return tl_fail(err, TL_E_INPUT, "lower steps", "a sum of narrow products has %d at most",
                       MOST_DOT_STEPS);
    cost->items = size;
    cost->tensors = 2 * vector;
    if (is_kind(given, "read")) {
        cost->traffic = TL_TRAFFIC_READ;
        cost->bytes = vector * (double)tl_attrs_int(given, "passes");
        cost->tensors = vector;
    } else if (is_kind(given, "update")) {
        cost->traffic = TL_TRAFFIC_UPDATE;
        cost->bytes = 2 * vector;
        cost->tensors = vector;
        cost->scratch = vector;
    } else if (is_kind(given, "fma")) {
        cost->bytes = 2 * vector;
        cost->flops = 2 * size * steps * (is_dot(given) ? DOT_TERMS : 1);
    } else if (is_kind(given, "copy")) { /* The device's memory is no limit to the other kinds. */
        cost->bytes = 2 * vector;
    }
    return true;
}

/* Small integers of either sign, so that a sum in any order stays exact. Each byte of a random
 * number picks four. */
static void fill(const tl_tensor *x, uint64_t seed) {
    enum { AT_ONCE = 4, PICKS = 8, BLOCK = AT_ONCE * PICKS };
    float picked[256][AT_ONCE];
    for (int byte = 0; byte < 256; byte++)
        for (int k = 0; k < AT_ONCE; k++) picked[byte][k] = 2.0f * (float)(byte >> 2 * k & 3) - 3;
    tl_random random = {seed};
    for (int64_t first = 0; first < x->shape[0]; first += BLOCK) {
        const uint64_t bits = tl_random_next(&random);
        float block[PICKS][AT_ONCE];
        for (int k = 0; k < PICKS; k++)
            memcpy(block[k], picked[bits >> 8 * k & 255], sizeof *block);
        const int64_t count = x->shape[0] - first < BLOCK ? x->shape[0] - first : BLOCK;
        if (x->dtype == TL_F32) memcpy((float *)x->data + first, block, count * sizeof(float));
        for (int64_t i = 0; x->dtype == TL_F64 && i < count; i++)
            ((double *)x->data)[first + i] = block[i / AT_ONCE][i % AT_ONCE];
    }
}

static bool add_dot_step(tl_case *c, tl_op op, tl_error *err) {
    const tl_attrs *given = tl_case_params(c);
    tl_step s;
    const bool ok = tl_step_begin(&s, "probe_dot", given, err) &&
                    tl_attrs_set_text(s.attrs, "operands", tl_attrs_text(given, "dtype"), err);
    op.name = "probe_dot";
    op.attrs = s.attrs;
    const bool added = ok && tl_case_step(c, &op, err);
    tl_step_clear(&s);
    return added;
}

static bool setup(tl_case *c, tl_error *err) {
    const tl_attrs *given = tl_case_params(c);
    const bool in_place = is_kind(given, "update");
    char name[32];
    snprintf(name, sizeof name, "probe_%s", tl_attrs_text(given, "kind"));
    const int64_t size = tl_attrs_int(given, "size");
    tl_tensor like;
    if (!tl_tensor_init(&like, element_dtype(given), 1, &size, err)) return false;
    tl_tensor *x = in_place ? tl_case_state(c, "x", &like, err) : tl_case_input(c, "x", &like, err);
    if (!x) return false;
    fill(x, tl_case_seed(c));
    if (in_place) return tl_step_add(c, &(tl_op){sizeof(tl_op), name, .in_place = {&x, 1}}, err);
    if (is_kind(given, "read")) like.shape[0] = 1;
    tl_tensor *y = tl_case_output(c, "y", &like, err);
    if (!y) return false;
    const tl_op op = {sizeof op, name, .inputs = {&x, 1}, .outputs = {&y, 1}};
    if (is_dot(given)) return add_dot_step(c, op, err);
    /* Transfers and launches are no operations of the engine's, but a worker's own steps. */
    const bool is_operation = tl_op_def_find(name, &(tl_error){0});
    return is_operation ? tl_step_add(c, &op, err) : tl_case_step(c, &op, err);
}

/* Many passes may take a sum beyond the integers that f32 holds. One pass allows less than 1. */
static bool is_right_sum(const tl_tensor *x, double passes, float given) {
    int64_t sum = 0;
    for (int64_t i = 0; i < x->shape[0]; i++) sum += (int)((const float *)x->data)[i];
    const double slack = (passes - 1) * sqrt((double)x->shape[0]) * 0x1p-16;
    return fabs(given - passes * (double)sum) <= slack;
}

static int64_t count_unequal(const float *x, const float *y, int64_t count, float sign) {
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++) wrong += y[i] != sign * x[i];
    return wrong;
}

static bool judge_move(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                       tl_error *err) {
    (void)err;
    const tl_attrs *given = tl_case_params(c);
    const tl_tensor *x = tl_case_find(c, "x");
    const float *y = tl_tensor_list_at(outputs, 0)->data;
    const float sign = is_kind(given, "update") ? -1 : 1;
    const int64_t wrong = is_kind(given, "read")
                              ? !is_right_sum(x, (double)tl_attrs_int(given, "passes"), *y)
                              : count_unequal(x->data, y, x->shape[0], sign);
    tl_verdict_measure(verdict, "elements", (double)wrong, 0, NULL);
    return true;
}

static double element(const tl_tensor *x, int64_t i) {
    return x->dtype == TL_F64 ? ((const double *)x->data)[i] : ((const float *)x->data)[i];
}

static bool judge_arithmetic(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                             tl_error *err) {
    (void)err;
    const tl_attrs *given = tl_case_params(c);
    const tl_tensor *x = tl_case_find(c, "x"), *y = tl_tensor_list_at(outputs, 0);
    const int steps = (int)tl_attrs_int(given, "steps");
    double scale = 1, shift = DOT_TERMS * steps, slack = 0;
    if (!is_dot(given)) { /* Each step halves the distance to 2. */
        scale = ldexp(1, -steps);
        shift = 2 - 2 * scale;
        slack = x->dtype == TL_F64 ? 0x1p-50 : 0x1p-21;
    }
    int64_t wrong = 0;
    for (int64_t i = 0; i < x->shape[0]; i++)
        wrong += !(fabs(element(y, i) - (scale * element(x, i) + shift)) <= slack);
    tl_verdict_measure(verdict, "elements", (double)wrong, 0, NULL);
    return true;
}

const tl_probe_kind tl_probe_moves = {"f32", plan, setup, judge_move};
const tl_probe_kind tl_probe_arithmetic = {"f32 f64 bf16 i8", plan, setup, judge_arithmetic};
