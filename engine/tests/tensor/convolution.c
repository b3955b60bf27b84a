/* convolution against its definition, summed in double. */
#include "engine/tests/tensor/tensor_rig.h"
#include <float.h>
#include <stdio.h>

typedef struct problem {
    int images, size[2], channels, filters;
    int window[2], stride[2], dilation[2], padding[4];
    int tile;
    const char *then;
    bool has_other, is_depthwise;
    layout filter_layout;
    tl_tensor *x, *w, *scale, *bias, *other;
} problem;

static int outputs_along(const problem *p, size_t axis) {
    const int padded = p->size[axis] + p->padding[2 * axis] + p->padding[2 * axis + 1];
    return (padded - (p->window[axis] - 1) * p->dilation[axis] - 1) / p->stride[axis] + 1;
}

static tl_tensor *random_images(int a, int b, int c, int d, layout how, uint64_t seed) {
    char shape[64];
    snprintf(shape, sizeof shape, "%d,%d,%d,%d", a, b, c, d);
    return tensor_random(TL_F32, shape, how, seed);
}

static void make_operands(problem *p, uint64_t seed) {
    char filters[16];
    snprintf(filters, sizeof filters, "%d", p->filters);
    const int gap = seed % 3 == 0; /* Between pixels. */
    p->x = random_images(p->images, p->size[0], p->size[1], p->channels + gap, ROW_MAJOR, seed);
    p->x->shape[3] = p->channels;
    p->w = random_images(p->filters, p->window[0], p->window[1], p->is_depthwise ? 1 : p->channels,
                         p->filter_layout, seed + 1);
    p->scale = tensor_random(TL_F32, filters, ROW_MAJOR, seed + 2);
    p->bias = tensor_random(TL_F32, filters, ROW_MAJOR, seed + 3);
    if (p->has_other)
        p->other = random_images(p->images, outputs_along(p, 0), outputs_along(p, 1), p->filters,
                                 ROW_MAJOR, seed + 4);
}

static tl_tensor *convolve(const device_rig *rig, const problem *p) {
    char attrs[200];
    const int used = snprintf(attrs, sizeof attrs, "tile=%d", p->tile);
    tl_tensor *packed = run_op(rig, "pack_filters", attrs, TENSORS(p->w), ROW_MAJOR).at[0];
    snprintf(attrs + used, sizeof attrs - (size_t)used,
             "@window=%d,%d@stride=%d,%d@dilation=%d,%d@padding=%d,%d,%d,%d@then=%s@depthwise=%s",
             p->window[0], p->window[1], p->stride[0], p->stride[1], p->dilation[0], p->dilation[1],
             p->padding[0], p->padding[1], p->padding[2], p->padding[3], p->then,
             p->is_depthwise ? "true" : "false");
    return run_op(rig, "convolution", attrs, TENSORS(p->x, packed, p->scale, p->bias, p->other),
                  ROW_MAJOR)
        .at[0];
}

static double activated(const char *then, double x) {
    if (strcmp(then, "relu") == 0) return x < 0 ? 0 : x;
    if (strcmp(then, "gelu") == 0) return x / 2 * erfc(-x / sqrt(2));
    if (strcmp(then, "gelu_tanh") == 0)
        return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
    return strcmp(then, "silu") == 0 ? x / (1 + exp(-x)) : x;
}

static const float *channels_of(const tl_tensor *t, int64_t a, int64_t b, int64_t c) {
    return (const float *)tl_tensor_address(t) + a * t->strides[0] + b * t->strides[1] +
           c * t->strides[2];
}

static double defined_output(const problem *p, int64_t number) {
    const int64_t filter = number % p->filters, pixel = number / p->filters;
    const int64_t height = outputs_along(p, 0), width = outputs_along(p, 1);
    double sum = 0;
    for (int64_t i = 0; i < p->window[0]; i++)
        for (int64_t j = 0; j < p->window[1]; j++) {
            const int64_t down =
                pixel / width % height * p->stride[0] + i * p->dilation[0] - p->padding[0];
            const int64_t across =
                pixel % width * p->stride[1] + j * p->dilation[1] - p->padding[2];
            if (down < 0 || down >= p->size[0] || across < 0 || across >= p->size[1]) continue;
            const float *x = channels_of(p->x, pixel / width / height, down, across);
            const float *w = channels_of(p->w, filter, i, j);
            if (p->is_depthwise) x += filter;
            for (int c = 0; c < p->w->shape[3]; c++) sum += (double)x[c] * w[c * p->w->strides[3]];
        }
    sum = sum * tensor_get(p->scale, filter) + tensor_get(p->bias, filter);
    return activated(p->then, p->other ? sum + tensor_get(p->other, number) : sum);
}

/* Operands lie between -2 and 2, so a scaled sum is about 2 sqrt(depth), and rounding moves it by a
 * few units of that. One wrong product would be a thousand times the limit. */
static void expect_definition(const problem *p, const tl_tensor *y, uint64_t seed) {
    const double typical = 2 * sqrt(p->window[0] * p->window[1] * p->channels) + 4;
    const double limit = (p->tile == 4 ? 256 : 64) * FLT_EPSILON * typical;
    for (int64_t i = 0; i < tl_tensor_elements(y); i++) {
        const double got = ((const float *)tl_tensor_address(y))[i], wanted = defined_output(p, i);
        if (fabs(got - wanted) <= limit || got == wanted || (isnan(got) && isnan(wanted))) continue;
        cr_assert_fail("seed %d, tile %d: output %d is %g, not %g", (int)seed, p->tile, (int)i, got,
                       wanted);
    }
}

static int draw(tl_random *random, int least, int most) {
    return least + (int)(tl_random_next(random) % (uint64_t)(most - least + 1));
}

static problem drawn_problem(uint64_t seed, int tile) {
    static const char *const activations[] = {"none", "relu", "gelu", "gelu_tanh", "silu"};
    tl_random random = {seed};
    problem p = {.tile = tile, .then = activations[seed % TL_COUNT(activations)]};
    p.images = draw(&random, 1, 2);
    p.channels = draw(&random, 1, seed % 2 ? 3 : 36);
    p.filters = draw(&random, 1, seed % 4 ? 70 : 140);
    p.has_other = draw(&random, 0, 1);
    p.filter_layout = (layout)draw(&random, 0, LAYOUTS - 1);
    for (size_t axis = 0; axis < 2; axis++) {
        p.window[axis] = tile ? 3 : draw(&random, 1, 3);
        p.stride[axis] = tile ? 1 : draw(&random, 1, 3);
        p.dilation[axis] = tile ? 1 : draw(&random, 1, 2);
        p.size[axis] = (p.window[axis] - 1) * p.dilation[axis] + draw(&random, 1, 6);
        p.padding[2 * axis] = draw(&random, 0, 1) * draw(&random, 0, 3);
        p.padding[2 * axis + 1] = draw(&random, 0, 1);
    }
    return p;
}

static void check(const device_rig *rig, problem p, uint64_t seed) {
    make_operands(&p, seed);
    expect_definition(&p, convolve(rig, &p), seed);
}

#define STEPS_OF_ONE .stride = {1, 1}, .dilation = {1, 1}

DEVICE_TEST(convolution, drawn_shapes_follow_the_definition, TUNED) {
    for (uint64_t seed = 0; seed < 40; seed++) check(rig, drawn_problem(seed, 0), seed);
    for (uint64_t seed = 0; seed < 10; seed++) {
        check(rig, drawn_problem(seed, 2), seed);
        check(rig, drawn_problem(seed + 10, 4), seed);
    }
}

DEVICE_TEST(convolution, a_depthwise_filter_reads_its_own_channel, TUNED) {
    for (uint64_t seed = 0; seed < 24; seed++) {
        problem p = drawn_problem(seed, 0);
        p.is_depthwise = true;
        p.channels = p.filters;
        check(rig, p, seed);
    }
    check(rig,
          (problem){1, {9, 20}, 66, 66, {9, 9}, STEPS_OF_ONE, .then = "relu", .is_depthwise = true},
          1);
}

/* One is too deep for any cache's block, and the other has too many places in its window. */
DEVICE_TEST(convolution, a_long_sum_is_made_in_parts, TUNED) {
    check(rig,
          (problem){1, {1, 6}, 8500, 65, {1, 2}, STEPS_OF_ONE, .then = "relu", .has_other = true},
          1);
    check(rig, (problem){1, {8, 9}, 3, 64, {8, 9}, STEPS_OF_ONE, {1, 0, 2, 2}, .then = "silu"}, 2);
}

DEVICE_TEST(convolution, nan_and_inf_reach_only_their_own_windows, TUNED) {
    for (int tile = 0; tile <= 4; tile += 2)
        for (int is_nan = 0; is_nan < 2; is_nan++) {
            problem p = {1,    {9, 10},       5, 18, {3, 3}, STEPS_OF_ONE, {1, 1, 1, 1},
                         tile, .then = "relu"};
            make_operands(&p, 1);
            tensor_set(p.x, is_nan ? 9 * 10 * 5 - 1 : 222, is_nan ? NAN : INFINITY);
            expect_definition(&p, convolve(rig, &p), 1);
        }
}

DEVICE_TEST(convolution, holes_and_huge_values_reach_only_their_own_windows, TUNED) {
    for (int tile = 2; tile <= 4; tile += 2)
        for (int is_hole = 0; is_hole < 2; is_hole++) {
            problem p = {1, {10, 10}, 5, 18, {3, 3}, STEPS_OF_ONE, .tile = tile, .then = "none"};
            make_operands(&p, 1);
            for (int64_t i = 0; i < tl_tensor_elements(p.x); i++)
                if (i / 5 % 10 >= 5) tensor_set(p.x, i, is_hole ? 0 : -1e9);
            const tl_tensor *y = convolve(rig, &p);
            for (int64_t i = 0; i < tl_tensor_elements(y); i++) {
                const int64_t column = i / 18 % 8;
                if (is_hole ? column >= 5 : column < 3)
                    cr_assert_leq(fabs(tensor_get(y, i) - defined_output(&p, i)),
                                  is_hole ? 0 : 1e-4);
            }
        }
}

DEVICE_TEST(convolution, filters_of_ones_count_exactly, TUNED) {
    problem p = {1, {10, 10}, 5, 18, {3, 3}, STEPS_OF_ONE, .tile = 4, .then = "none"};
    make_operands(&p, 1);
    for (int64_t i = 0; i < tl_tensor_elements(p.w); i++) tensor_set(p.w, i, 1);
    for (int64_t i = 0; i < tl_tensor_elements(p.x); i++)
        tensor_set(p.x, i, tensor_get(p.x, i) > 0);
    for (int64_t i = 0; i < p.filters; i++) {
        tensor_set(p.scale, i, 1);
        tensor_set(p.bias, i, 0);
    }
    const tl_tensor *y = convolve(rig, &p);
    for (int64_t i = 0; i < tl_tensor_elements(y); i++)
        cr_assert_eq(tensor_get(y, i), defined_output(&p, i));
}

DEVICE_TEST(convolution, threads_change_no_bit, TUNED) {
    for (int tile = 0; tile <= 4; tile += 4) {
        problem p = {2, {17, 18}, 8, 70, {3, 3}, STEPS_OF_ONE, {1, 1, 1, 1}, tile, .then = "none"};
        make_operands(&p, 4);
        tl_device_set_threads(rig->device, 1);
        const tl_tensor *alone = convolve(rig, &p);
        expect_definition(&p, alone, 4);
        tl_device_set_threads(rig->device, 3);
        cr_expect_arr_eq(convolve(rig, &p)->data, alone->data, (size_t)tl_tensor_span(alone));
    }
}

#define PLAIN "window=1,1@stride=1,1@dilation=1,1@padding=0,0,0,0@"

Test(convolution, operands_that_do_not_fit_are_refused) {
    tl_tensor *x = tensor_new(TL_F32, "1,4,4,2", ROW_MAJOR),
              *each = tensor_new(TL_F32, "3", ROW_MAJOR);
    tl_tensor *packed = tensor_new(TL_F32, "1,2,64", ROW_MAJOR);
    expect_refusal("convolution", PLAIN "window=2,2", TENSORS(x, packed, each, each),
                   "f32[4,2,64]");
    expect_refusal("convolution", PLAIN "window=5,1", TENSORS(x, packed, each, each),
                   "no window of 5");
    expect_refusal("convolution", PLAIN "stride=0,1", TENSORS(x, packed, each, each),
                   "'stride' takes 2");
    expect_refusal("convolution", PLAIN, TENSORS(x, packed, each, each, x), "f32[1,4,4,3]");
    expect_refusal("convolution", PLAIN "window=3,3@stride=2,2@tile=2",
                   TENSORS(x, packed, each, each), "a stride and a dilation of 1");
    expect_refusal("pack_filters", "tile=4", TENSORS(x), "3 by 3");
}
