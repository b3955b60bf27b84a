/* What a plan promises: refusals, one launch, no allocation, and replay from a graph. */
#include "engine/tests/optimizers/optimizer_rig.h"
#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static const parameter pair[] = {{TL_F32, 3, 5000, PLAIN}, {TL_F32, 4, 5, PLAIN}};

static void expect_refused(const device_rig *rig, problem *p, const char *words) {
    const double before = tensor_at(p->o.slots[TL_SLOT_PARAM][0], 0);
    tl_error why;
    cr_assert_not(tl_stream_run(rig->stream, &p->op, &why), "%s", words);
    cr_expect(why.code == TL_E_INPUT && strstr(why.cause, words), "%s", why.cause);
    cr_expect_eq(tensor_at(p->o.slots[TL_SLOT_PARAM][0], 0), before);
    problem_free(p);
}

RIG_TEST(optimizer_plans, refusals, device_rig_list("cpu", true)) {
    static const char *const attributes[][4] = {
        {"adam", "lr", "-0.1", "'lr'"},          {"adam", "betas", "0.9,1", "beta2"},
        {"adamw", "betas", "-0.1,0.5", "beta1"}, {"adam", "betas", "0.9", "2 numbers"},
        {"adam", "betas", "0,0,0", "2 numbers"}, {"adagrad", "eps", "-1", "'eps'"},
        {"sgd", "nesterov", "true", "momentum"}, {"muon", "ns_coefficients", "1,2,x", "3 numbers"}};
    problem *p;
    for (size_t i = 0; i < TL_COUNT(attributes); i++) {
        p = problem_new(attributes[i][0], pair, 2, 0, false);
        MUST(tl_attrs_set_text(p->attrs, attributes[i][1], attributes[i][2], &err));
        expect_refused(rig, p, attributes[i][3]);
    }
    (p = problem_new("adam", pair, 2, 0, false))->op.inputs.count = 1;
    expect_refused(rig, p, "2 parameters have 1 inputs");
    (p = problem_new("adam", pair, 2, 0, false))->o.slots[TL_SLOT_GRAD][1]->shape[0] = 3;
    expect_refused(rig, p, "parameter 1: its gradient is f32[3,5]");
    (p = problem_new("adam", pair, 2, 0, false))->o.slots[TL_SLOT_MEAN][1]->dtype = TL_BF16;
    expect_refused(rig, p, "its exp_avg is bf16");
    (p = problem_new("adam", pair, 2, 0, false))->o.steps[1]->dtype = TL_I32;
    expect_refused(rig, p, "its step cannot be i32");
    (p = problem_new("muon", pair, 2, 0, false))->o.slots[TL_SLOT_PARAM][1]->rank = 1;
    expect_refused(rig, p, "2-D parameters only");
    p = problem_new("sgd", (parameter[]){pair[1], pair[1]}, 2, 0, false);
    p->operands[3] = p->operands[2];
    expect_refused(rig, p, "shares memory");
}

OPTIMIZER_TEST(a_graph_follows_the_count_and_the_learning_rate) {
    problem *eager = problem_new("adam", pair, 2, 0, true);
    problem *replayed = problem_new("adam", pair, 2, 0, true),
            *there = problem_on_device(rig, problem_new("adam", pair, 2, 0, true));
    tl_plan *plan;
    tl_graph *graph;
    MUST(tl_plan_create(rig->device, &there->op, &plan, &err) &&
         tl_graph_create(rig->device, TL_STANCE_FAIL_ON_BREAK, &graph, &err) &&
         tl_graph_begin_capture(graph, rig->stream, &err) &&
         tl_plan_launch(plan, rig->stream, &err) && tl_graph_end_capture(graph, &err));
    if (!tl_device_is_host(rig->device) &&
        !tl_attrs_bool(tl_device_describe(rig->device)->properties, "buffers_move"))
        cr_expect_str_eq(tl_plan_kernel(plan), "adam_fused_1_launch");
    for (int step = 1; step <= 4; step++) {
        tensor_fill(eager->o.scalars[TL_OPTIMIZER_LR], 0.1 * step);
        MUST(tl_stream_copy(rig->stream, there->o.scalars[TL_OPTIMIZER_LR],
                            eager->o.scalars[TL_OPTIMIZER_LR], &err) &&
             tl_graph_replay(graph, rig->stream, &err));
        problem_step(rig, eager);
    }
    tl_graph_destroy(graph);
    tl_plan_destroy(plan);
    problem_fetch_and_free(rig, there, replayed);
    cr_expect(problem_same_bytes(eager, replayed));
    cr_expect_eq(tensor_at(replayed->o.steps[0], 0), 4);
    problem_free(eager);
    problem_free(replayed);
}

#ifndef __SANITIZE_ADDRESS__ /* It has an allocator of its own. */
static atomic_long allocations;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-*)
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_memalign(size_t, size_t);
void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}
void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}
void *aligned_alloc(size_t to, size_t size) {
    allocations++;
    return __libc_memalign(to, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-*)

RIG_TEST(optimizer_plans, a_step_allocates_nothing, device_rig_list("cpu", true)) {
    static const char *const kinds[] = {"adam", "adam fused=false", "muon"};
    const parameter list[] = {{TL_BF16, 8, 5000, SPARSE}, pair[0]};
    for (size_t i = 0; i < 2 * TL_COUNT(kinds); i++) {
        problem *p = problem_new(kinds[i / 2], list, 2, 0, true);
        tl_plan *plan;
        tl_device_set_threads(rig->device, 1 + (int)i % 2);
        const long at_first = allocations;
        /* The first launch starts OpenMP's threads. */
        MUST(tl_plan_create(rig->device, &p->op, &plan, &err) &&
             tl_plan_launch(plan, rig->stream, &err));
        const long planned = allocations;
        MUST(tl_plan_launch(plan, rig->stream, &err));
        const long launched = allocations;
        cr_expect(planned > at_first && launched == planned, "%s: %ld", kinds[i / 2],
                  launched - planned);
        tl_plan_destroy(plan);
        problem_free(p);
    }
}
#endif

/* Timing repeats one gradient, for a small case many thousands of times. */
RIG_TEST(optimizer_plans, the_state_stays_normal_while_it_is_timed, device_rig_list("cpu", true)) {
    static const char *const kinds[] = {"adam lr=0.1",
                                        "adam lr=0.1 weight_decay=0.3 amsgrad=true",
                                        "adamw lr=0.1",
                                        "adagrad lr=0.1",
                                        "sgd lr=0.1 momentum=0.9",
                                        "sgd lr=0.1 momentum=0.9 weight_decay=0.3"};
    const parameter list[] = {
        {TL_F32, 1, 32, PLAIN}, {TL_BF16, 1, 32, PLAIN}, {TL_F16, 1, 32, PLAIN}};
    for (size_t k = 0; k < TL_COUNT(kinds); k++) {
        problem *p = problem_new(kinds[k], list, TL_COUNT(list), 0, false);
        tl_plan *plan;
        MUST(tl_plan_create(rig->device, &p->op, &plan, &err));
        for (int step = 0; step < 100000; step++) MUST(tl_plan_launch(plan, rig->stream, &err));
        for (size_t t = 0; t < p->count; t++) {
            for (int64_t i = 0; i < tl_tensor_elements(&p->tensors[t]); i++) {
                const double size = fabs(tensor_at(&p->tensors[t], i));
                if (size != 0 && !(size >= FLT_MIN && size < 1e6))
                    cr_expect_fail("%s: %g in operand %zu", kinds[k], size, t);
            }
        }
        tl_plan_destroy(plan);
        problem_free(p);
    }
}

/* The judge's part: one element that was left alone is enough. */
RIG_TEST(optimizer_plans, doing_nothing_never_passes, device_rig_list("cpu", true)) {
    static const char *const kinds[] = {"adam", "adamw", "sgd", "sgd momentum=0.9", "adagrad"};
    const parameter list[] = {{TL_BF16, 1, 20000, PLAIN}, {TL_F16, 1, 20000, PLAIN}};
    for (size_t k = 0; k < TL_COUNT(kinds); k++) {
        problem *before = problem_new(kinds[k], list, 2, 0, false);
        problem *after = problem_new(kinds[k], list, 2, 0, false);
        for (int draw = 1; draw <= 3; draw++) {
            problem_step(rig, after);
            problem_expect_right(before, after, kinds[k]);
            uint16_t *element =
                (uint16_t *)tl_tensor_address(after->o.slots[TL_SLOT_PARAM][0]) + 777;
            const uint16_t right = *element;
            *element = ((uint16_t *)tl_tensor_address(before->o.slots[TL_SLOT_PARAM][0]))[777];
            tl_optimizer_errors errors;
            MUST(tl_optimizer_measure(&before->o, &after->o, &errors, &err));
            cr_expect(errors.param.value >= 16 && errors.param.element == 777, "%s", kinds[k]);
            *element = right;
            problem_step(rig, before);
            tl_optimizer_fill_gradients(&before->o, 5, draw);
            tl_optimizer_fill_gradients(&after->o, 5, draw);
        }
        problem_free(before);
        problem_free(after);
    }
}

Test(optimizer_plans, the_models_have_their_published_sizes) {
    static const struct {
        const char *name;
        size_t tensors;
        int64_t elements;
    } models[] = {{"gpt2", 148, 124439808}, {"resnet50", 161, 25557032}};
    for (size_t m = 0; m < TL_COUNT(models); m++) {
        tl_tensor t = {0};
        size_t tensors = 0;
        int64_t elements = 0;
        for (; (t.rank = tl_model_shape(models[m].name, tensors, t.shape)); tensors++)
            elements += tl_tensor_elements(&t);
        cr_expect(tensors == models[m].tensors && elements == models[m].elements, "%s",
                  models[m].name);
    }
}
