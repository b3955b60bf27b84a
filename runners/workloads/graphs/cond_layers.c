/* The cond workload's bodies on one vector: a choice of layers, a loop over one, and a chain. */
#include "runners/workloads/graphs/cond.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct layer {
    const char *weight, *bias;
} layer;

static const layer FIRST = {"w", "bias"}, IF_TRUE = {"w_true", "bias_true"},
                   IF_FALSE = {"w_false", "bias_false"};

/* Weights of this size shrink a difference, so that a loop does not amplify rounding. */
static void add_layer(tl_cond_builder *b, layer names, tl_tensor *x, tl_tensor *y) {
    const double bound = 0.5 / sqrt((double)b->width);
    tl_tensor *w =
        tl_cond_random(b, tl_case_input, names.weight, b->width, b->width, -bound, bound);
    tl_tensor *bias = tl_cond_random(b, tl_case_input, names.bias, 0, b->width, 0.1, 0.3);
    tl_cond_step(
        b,
        (tl_op){.name = "linear", .inputs = {(tl_tensor *[]){x, w, bias}, 3}, .outputs = {&y, 1}},
        NULL, NULL);
}

static void apply_layer(const tl_case *c, layer names, int64_t width, const double *x, double *y) {
    const float *w = tl_case_find(c, names.weight)->data, *bias = tl_case_find(c, names.bias)->data;
    for (int64_t row = 0; row < width; row++) {
        y[row] = bias[row];
        for (int64_t i = 0; i < width; i++) y[row] += w[row * width + i] * x[i];
    }
}

static tl_tensor *add_x(tl_cond_builder *b) {
    return tl_cond_random(b, tl_case_input, "x", 1, b->width, -1, 1);
}

static tl_tensor *add_row(tl_cond_builder *b, tl_case_adder *role, const char *name) {
    return tl_cond_tensor(b, role, name, TL_F32, 1, b->width);
}

/* x as doubles, and room for as many again. */
static double *read_x(const tl_case *c, int64_t *width, tl_error *err) {
    const tl_tensor *x = tl_case_find(c, "x");
    *width = tl_tensor_elements(x);
    double *values = calloc(2 * (size_t)*width, sizeof *values);
    if (!values) (void)tl_fail_memory(err);
    for (int64_t i = 0; values && i < *width; i++) values[i] = ((const float *)x->data)[i];
    return values;
}

static void set_layers_cost(double width, double calls, double read, double held, tl_cost *cost) {
    const double layer_bytes = sizeof(float) * width * (width + 1);
    cost->traffic = TL_TRAFFIC_READ;
    cost->flops = calls * 2 * width * width;
    cost->bytes = read * layer_bytes;
    cost->tensors = held * layer_bytes;
    cost->scratch = cost->tensors;
}

/* y = cond(p, true_layer(h), false_layer(h)), where h = layer(x). */

static void cost_layers(double width, double length, double taken, tl_cost *cost) {
    (void)length;
    (void)taken;
    set_layers_cost(width, 2, 2, 3, cost);
}

static void build_layers(tl_cond_builder *b) {
    tl_tensor *p =
        tl_cond_tensor(b, b->alternates ? tl_case_state : tl_case_input, "p", TL_BOOL, 0, 0);
    if (p) *(bool *)p->data = b->is_true;
    tl_tensor *x = add_x(b), *h = add_row(b, tl_case_temporary, "h");
    tl_tensor *y = add_row(b, tl_case_output, "y");
    const tl_operands results = {&y, 1};
    add_layer(b, FIRST, x, h);
    b->ok = b->ok && tl_case_begin_cond(b->c, p, results, b->err);
    add_layer(b, IF_TRUE, h, y);
    b->ok = b->ok && tl_case_end_block(b->c, results, b->err);
    add_layer(b, IF_FALSE, h, y);
    b->ok = b->ok && tl_case_end_block(b->c, results, b->err);
    if (b->alternates) tl_cond_pointwise(b, p, "not a", p, NULL);
}

static bool judge_layers(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                         tl_error *err) {
    int64_t width;
    double *x = read_x(c, &width, err);
    if (!x) return false;
    const uint8_t p = *(uint8_t *)tl_case_find(c, "p")->data;
    const tl_tensor *next = tl_tensor_list_find(outputs, "p");
    if (next && *(uint8_t *)next->data != !p)
        tl_verdict_wrong(verdict, "the predicate did not alternate");
    apply_layer(c, FIRST, width, x, x + width);
    apply_layer(c, p ? IF_TRUE : IF_FALSE, width, x + width, x);
    tl_cond_compare(outputs, "y", x, verdict);
    free(x);
    return true;
}

static void flip_layers(tl_case *c) { *(uint8_t *)tl_case_find(c, "p")->data ^= 1; }

const tl_cond_body tl_cond_layers = {"layers", cost_layers, build_layers, judge_layers,
                                     flip_layers};

/* h, y, left = x, x, turns; while left > 0: h = tanh(layer(h)); y += h; left -= 1.
 * h soon settles, but y shows every turn. */

static void cost_loop(double width, double length, double taken, tl_cost *cost) {
    (void)taken;
    set_layers_cost(width, length, 1, 1, cost);
}

static void build_loop(tl_cond_builder *b) {
    tl_tensor *x = add_x(b), *turns = tl_cond_tensor(b, tl_case_input, "turns", TL_I32, 0, 0);
    if (turns) *(int32_t *)turns->data = (int32_t)b->length;
    tl_tensor *h = add_row(b, tl_case_temporary, "h"), *z = add_row(b, tl_case_temporary, "z");
    tl_tensor *y = add_row(b, tl_case_output, "y");
    tl_tensor *left = tl_cond_tensor(b, tl_case_temporary, "left", TL_I32, 0, 0);
    tl_tensor *more = tl_cond_tensor(b, tl_case_temporary, "more", TL_BOOL, 0, 0);
    const tl_operands carried = {(tl_tensor *[]){h, y, left}, 3};
    tl_cond_pointwise(b, h, "a", x, NULL);
    tl_cond_pointwise(b, y, "a", x, NULL);
    tl_cond_pointwise(b, left, "a", turns, NULL);
    b->ok = b->ok && tl_case_begin_while_loop(b->c, carried, b->err);
    tl_cond_pointwise(b, more, "a > 0", left, NULL);
    b->ok = b->ok && tl_case_end_block(b->c, (tl_operands){&more, 1}, b->err);
    add_layer(b, FIRST, h, z);
    tl_cond_pointwise(b, h, "tanh(a)", z, NULL);
    tl_cond_pointwise(b, y, "a + b", y, h);
    tl_cond_pointwise(b, left, "a - 1", left, NULL);
    b->ok = b->ok && tl_case_end_block(b->c, carried, b->err);
}

/* y is rounded as the program rounds it, since thousands of like terms would drift from their sum.
 */
static bool judge_loop(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                       tl_error *err) {
    int64_t width;
    double *h = read_x(c, &width, err), *y = read_x(c, &width, err);
    const bool ok = h && y;
    for (int32_t left = *(int32_t *)tl_case_find(c, "turns")->data; ok && left > 0; left--) {
        apply_layer(c, FIRST, width, h, h + width);
        for (int64_t i = 0; i < width; i++) {
            h[i] = tanh(h[width + i]);
            y[i] = (float)(y[i] + h[i]);
        }
    }
    if (ok) tl_cond_compare(outputs, "y", y, verdict);
    free(y);
    free(h);
    return ok;
}

const tl_cond_body tl_cond_loop = {"loop", cost_loop, build_loop, judge_loop, NULL};

/* These four in turn, where b is x. Each leaves its mark on the end, and rounds at most once. */
static const char *const links[] = {"a * 0.96875", "a + b", "abs(a)", "a - 0.25"};

static double follow_link(int64_t index, double a, double b) {
    const double results[] = {a * 0.96875, a + b, fabs(a), a - 0.25};
    return (float)results[index % (int64_t)TL_COUNT(links)];
}

static void cost_chain(double width, double length, double taken, tl_cost *cost) {
    (void)taken;
    cost->flops = width * length;
    cost->tensors = 2 * sizeof(float) * width;
    cost->bytes = cost->tensors;
    cost->scratch = (length + 4) * sizeof(float) * width;
}

static void build_chain(tl_cond_builder *b) {
    tl_tensor *x = add_x(b), *last = x;
    for (int64_t i = 0; i < b->length; i++) {
        const size_t link = (size_t)i % TL_COUNT(links);
        char name[32];
        snprintf(name, sizeof name, "t%lld", (long long)i);
        tl_tensor *next = i + 1 < b->length ? add_row(b, tl_case_temporary, name)
                                            : add_row(b, tl_case_output, "y");
        tl_cond_pointwise(b, next, links[link], last, link == 1 ? x : NULL);
        last = next;
    }
}

static bool judge_chain(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                        tl_error *err) {
    int64_t width;
    double *x = read_x(c, &width, err);
    if (!x) return false;
    const int64_t length = tl_attrs_int(tl_case_params(c), "length");
    for (int64_t i = 0; i < width; i++) {
        double value = x[i];
        for (int64_t link = 0; link < length; link++) value = follow_link(link, value, x[i]);
        x[i] = value;
    }
    tl_cond_compare(outputs, "y", x, verdict);
    free(x);
    return true;
}

const tl_cond_body tl_cond_chain = {"chain", cost_chain, build_chain, judge_chain, NULL};
