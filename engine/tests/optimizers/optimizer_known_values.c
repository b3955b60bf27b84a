/* Answers that are known by hand, among them those that other libraries have got wrong. */
#include "engine/tests/optimizers/optimizer_rig.h"
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static problem *uniform(const char *words, parameter spec, double param, double grad, bool scaled) {
    problem *p = problem_new(words, &spec, 1, 0, scaled);
    tensor_fill(p->o.slots[TL_SLOT_PARAM][0], param);
    tensor_fill(p->o.slots[TL_SLOT_GRAD][0], grad);
    if (p->o.algorithm == TL_MUON) tensor_fill(p->o.slots[TL_SLOT_MEAN][0], 0);
    return p;
}

static void expect_all(const problem *p, int slot, double wanted) {
    const tl_tensor *tensor = p->o.slots[slot][0];
    for (int64_t i = 0; i < tl_tensor_elements(tensor); i++)
        cr_expect_eq(tensor_at(tensor, i), wanted, "%a, not %a", tensor_at(tensor, i), wanted);
}

OPTIMIZER_TEST(sgd_moves_all_of_a_bf16_tensor) {
    problem *p = uniform("sgd lr=0.5", (parameter){TL_BF16, 1, 33, PLAIN}, 1, 1, false);
    problem_step(rig, p);
    expect_all(p, TL_SLOT_PARAM, 0.5);
    problem_free(p);
}

OPTIMIZER_TEST(sgd_follows_a_gradients_strides) {
    problem *p = uniform("sgd lr=0.5", (parameter){TL_F32, 2, 2, TRANSPOSED_GRAD}, 0, 1, false);
    ((float *)tl_tensor_address(p->o.slots[TL_SLOT_GRAD][0]))[1] = -1; /* Row 1, column 0. */
    problem_step(rig, p);
    for (int i = 0; i < 4; i++)
        cr_expect_eq(tensor_at(p->o.slots[TL_SLOT_PARAM][0], i), i == 2 ? 0.5 : -0.5);
    problem_free(p);
}

OPTIMIZER_TEST(momentum_starts_at_the_first_step_that_is_made) {
    problem *p =
        uniform("sgd momentum=0.9 dampening=0.5", (parameter){TL_F32, 1, 1, PLAIN}, 1, 8, true);
    tensor_fill(p->o.scalars[TL_OPTIMIZER_LR], 0.1);
    for (int found = 1; found >= 0; found--) {
        tensor_fill(p->o.scalars[TL_OPTIMIZER_FOUND_INF], found);
        problem_step(rig, p);
    }
    expect_all(p, TL_SLOT_PARAM, 0.9f);
    expect_all(p, TL_SLOT_MEAN, 1);
    problem_free(p);
}

OPTIMIZER_TEST(muon_keeps_its_bf16_buffer) {
    problem *p = uniform("muon momentum=0.75 nesterov=false", (parameter){TL_BF16, 2, 2, PLAIN}, 1,
                         1, false);
    problem_step(rig, p);
    expect_all(p, TL_SLOT_MEAN, 0.25);
    problem_free(p);
}

OPTIMIZER_TEST(muon_only_decays_without_a_gradient) {
    problem *p =
        uniform("muon lr=0.5 weight_decay=1", (parameter){TL_F32, 3, 2, PLAIN}, 1, 0, false);
    problem_step(rig, p);
    expect_all(p, TL_SLOT_PARAM, 0.5);
    problem_free(p);
}

/* The sum is 1 + 2^-23 + 2^-24 - 2^-70. By way of double it would tie, and round up. */
DEVICE_TEST(optimizers, a_multiply_add_rounds_once, CPU_LEVELS " " CPU_PORTABLE) {
    problem *p = uniform("sgd lr=0x1.000002p0", (parameter){TL_F32, 1, 3, PLAIN}, 0x1.000002p0,
                         -0x1.fffffcp-25, false);
    problem_step(rig, p);
    expect_all(p, TL_SLOT_PARAM, 0x1.000002p0);
    problem_free(p);
}

/* Bias correction undoes the averages' start from zero, so a steady gradient moves by lr. */
OPTIMIZER_TEST(bias_correction_holds_at_any_count) {
    for (int64_t done = 0; done < 1 << 24; done = 3 * done + 1) {
        problem *p = uniform("adam lr=1 eps=0 betas=0.9,0.99999", (parameter){TL_F32, 1, 1, PLAIN},
                             0, 1, false);
        tensor_fill(p->o.steps[0], (double)done);
        tensor_fill(p->o.slots[TL_SLOT_MEAN][0], 1 - pow(0.9, (double)done));
        tensor_fill(p->o.slots[TL_SLOT_SQUARES][0], 1 - pow(0.99999, (double)done));
        problem_step(rig, p);
        cr_expect_float_eq(tensor_at(p->o.slots[TL_SLOT_PARAM][0], 0), -1, 1e-6, "%g",
                           (double)done);
        problem_free(p);
    }
}

/* One block of ones, mapped again and again. */
static void *map_ones(size_t bytes) {
    enum { BLOCK = 1 << 24 };
    const int fd = memfd_create("ones", 0);
    char *all = mmap(NULL, bytes + BLOCK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(all != MAP_FAILED && ftruncate(fd, BLOCK) == 0);
    for (size_t at = 0; at < bytes; at += BLOCK)
        cr_assert(mmap(all + at, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) !=
                  MAP_FAILED);
    for (size_t i = 0; i < BLOCK / 2; i++) ((uint16_t *)all)[i] = 0x3F80;
    close(fd);
    return all;
}

DEVICE_TEST(optimizers, more_than_two_to_the_31_elements, "cpu") {
    if (!getenv("TRUELINE_LARGE_TESTS")) {
        fprintf(stderr, "[SKIP] 2^31 + 1 elements need 13 GB: set TRUELINE_LARGE_TESTS=1\n");
        cr_skip_test();
    }
    const int64_t count = (INT64_C(1) << 31) + 1;
    problem *p = uniform("adam lr=0.1", (parameter){TL_BF16, 1, 1, PLAIN}, 1, 1, false);
    void *ones = map_ones((size_t)count * 2);
    for (int slot = 0; slot <= TL_SLOT_SQUARES; slot++) {
        tl_tensor *tensor = p->o.slots[slot][0];
        free(tensor->data);
        MUST(tl_tensor_init(tensor, TL_BF16, 1, &count, &err));
        tensor->data = slot == TL_SLOT_GRAD ? ones : calloc((size_t)count, 2);
        MUST(tensor->data || tl_fail_memory(&err));
    }
    memcpy(p->o.slots[TL_SLOT_PARAM][0]->data, ones, (size_t)count * 2);
    tl_device_set_threads(rig->device, 2);
    problem_step(rig, p);
    p->o.slots[TL_SLOT_GRAD][0]->data = NULL;
    static const double wanted[] = {0.9, 0, 0.1, 0.001};
    for (int slot = 0; slot <= TL_SLOT_SQUARES; slot++) {
        const tl_tensor *tensor = p->o.slots[slot][0];
        if (!tensor->data) continue;
        cr_expect_float_eq(tensor_at(tensor, count - 1), wanted[slot], wanted[slot] / 256);
        cr_expect_eq(memcmp(tensor->data, (char *)tensor->data + 2, (size_t)count * 2 - 2), 0);
    }
    problem_free(p);
}
