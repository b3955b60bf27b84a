/* Every option on awkward lists: right by the reference, and the same bits by every path. */
#include "engine/tests/optimizers/optimizer_rig.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const settings[] = {
    "adam lr=0.1",
    "adam lr=0.1 amsgrad=true weight_decay=0.2 maximize=true betas=0.3,0.9",
    "adamw lr=0.1 weight_decay=0.5 eps=0.01",
    "sgd lr=0.1",
    "sgd lr=0.1 momentum=0.9 dampening=0.25 weight_decay=0.2",
    "sgd lr=0.1 momentum=0.5 nesterov=true maximize=true",
    "adagrad lr=0.1 lr_decay=0.01 weight_decay=0.1 initial_accumulator_value=0.25"};

static const tl_dtype dtypes[] = {TL_F32, TL_F64, TL_BF16, TL_F16};

enum { AWKWARD = 9 };

/* A dtype of TL_DTYPE_COUNT mixes them. */
static void awkward_list(tl_dtype dtype, parameter list[AWKWARD]) {
    const parameter shapes[AWKWARD] = {
        {0, 1, 33, PLAIN},          {0, 0, 5, PLAIN},      {0, 1, 1, PLAIN},
        {0, 3, 1399, PLAIN},        {0, 7, 19, UNALIGNED}, {0, 37, 9, TRANSPOSED_GRAD},
        {0, 5, 14, ALL_TRANSPOSED}, {0, 11, 29, SPARSE},   {0, 4, 16, PLAIN}};
    for (size_t i = 0; i < AWKWARD; i++) {
        list[i] = shapes[i];
        list[i].dtype = dtype == TL_DTYPE_COUNT ? dtypes[i % TL_COUNT(dtypes)] : dtype;
    }
}

static problem *stepped(const device_rig *rig, const char *setting, bool fused,
                        const parameter *list, size_t count, int variety) {
    char words[160];
    snprintf(words, sizeof words, "%s fused=%d", setting, fused);
    problem *p = problem_new(words, list, count, variety % 3 ? 6 : 0, variety % 2);
    if (rig) problem_step(rig, p);
    return p;
}

/* Plain C, whose multiply-adds are exact without the instruction, is what all must equal. */
static void check_setting(const device_rig *rig, const device_rig *plain, const char *setting,
                          const parameter *list, size_t count, int variety) {
    problem *before = stepped(NULL, setting, true, list, count, variety);
    problem *fused = stepped(rig, setting, true, list, count, variety);
    problem_expect_right(before, fused, setting);
    if (strcmp(rig->name, "reference") != 0) {
        problem *unfused = stepped(rig, setting, false, list, count, variety);
        problem *usual = stepped(plain, setting, true, list, count, variety);
        cr_expect(problem_same_bytes(fused, unfused), "%s on %s: unfused", setting, rig->name);
        cr_expect(problem_same_bytes(fused, usual), "%s on %s: not as plain C", setting, rig->name);
        problem_free(unfused);
        problem_free(usual);
    }
    problem_free(before);
    problem_free(fused);
}

OPTIMIZER_TEST(every_option_and_layout) {
    device_rig plain = {.name = CPU_PORTABLE};
    device_rig_open(&plain);
    for (size_t d = 0; d <= TL_COUNT(dtypes); d++) {
        parameter list[AWKWARD];
        awkward_list(d < TL_COUNT(dtypes) ? dtypes[d] : TL_DTYPE_COUNT, list);
        for (size_t s = 0; s < TL_COUNT(settings); s++)
            check_setting(rig, &plain, settings[s], list, AWKWARD, (int)(s + d));
    }
    device_rig_close(&plain);
}

DEVICE_TEST(optimizers, threads_share_long_and_many_tensors, CPU_LEVELS) {
    enum { MANY = 150 };
    device_rig plain = {.name = CPU_PORTABLE};
    device_rig_open(&plain);
    parameter list[MANY];
    for (int i = 0; i < MANY; i++) list[i] = (parameter){TL_F32, 1, i * 7 % 61, PLAIN};
    list[40] = (parameter){TL_F32, 1, 140009, UNALIGNED};
    list[90] = (parameter){TL_BF16, 150, 161, TRANSPOSED_GRAD};
    for (int threads = 1; threads <= 7; threads += 3) {
        tl_device_set_threads(rig->device, threads);
        check_setting(rig, &plain, settings[threads % TL_COUNT(settings)], list, MANY, 1);
    }
    device_rig_close(&plain);
}

/* The first slices of a long tensor each take another walk through memory. An unfused step has one.
 */
DEVICE_TEST(optimizers, every_walk_gives_the_same_bits, CPU_LEVELS) {
    const parameter list[] = {{TL_F32, 1, 65536, PLAIN},
                              {TL_BF16, 1, 70001, PLAIN},
                              {TL_F32, 1, 65601, PLAIN},
                              {TL_F32, 1, 330003, UNALIGNED}};
    problem *fused = stepped(rig, settings[4], true, list, TL_COUNT(list), 1);
    problem *unfused = stepped(rig, settings[4], false, list, TL_COUNT(list), 1);
    cr_expect(problem_same_bytes(fused, unfused), "on %s", rig->name);
    problem_free(fused);
    problem_free(unfused);
}

OPTIMIZER_TEST(muon_on_every_shape_and_layout) {
    static const char *const muons[] = {
        "muon lr=0.1", "muon lr=0.1 nesterov=false ns_steps=2 weight_decay=2 momentum=0.5 "
                       "adjust_lr_fn=match_rms_adamw"};
    parameter list[AWKWARD];
    awkward_list(TL_DTYPE_COUNT, list);
    tl_device_set_threads(rig->device, 2);
    for (int i = 0; i < 2; i++) {
        if (i == 1 && tl_device_is_host(rig->device)) list[0] = (parameter){TL_F32, 600, 32, PLAIN};
        problem *before = stepped(NULL, muons[i], true, list, AWKWARD, i);
        problem *after = stepped(rig, muons[i], true, list, AWKWARD, i);
        problem_expect_right(before, after, muons[i]);
        problem_free(before);
        problem_free(after);
    }
}

OPTIMIZER_TEST(a_skipped_step_changes_nothing) {
    static const char *const kinds[] = {"adam amsgrad=true", "sgd momentum=0.9", "adagrad", "muon"};
    const parameter list[] = {{TL_F32, 5, 7, PLAIN}, {TL_F32, 0, 1, PLAIN}};
    for (size_t i = 0; i < 2 * TL_COUNT(kinds); i++) {
        problem *both[2];
        for (int k = 0; k < 2; k++) {
            both[k] = stepped(NULL, kinds[i / 2], i % 2, list, TL_COUNT(list), 1);
            tensor_fill(both[k]->o.scalars[TL_OPTIMIZER_FOUND_INF], 1);
            tensor_fill(both[k]->o.slots[TL_SLOT_GRAD][0], INFINITY);
        }
        problem_step(rig, both[1]);
        cr_expect(problem_same_bytes(both[0], both[1]), "%s on %s", kinds[i / 2], rig->name);
        problem_free(both[0]);
        problem_free(both[1]);
    }
}

OPTIMIZER_TEST(a_nan_reaches_its_own_element_only) {
    for (size_t d = 0; d < TL_COUNT(dtypes); d++) {
        problem *p = stepped(NULL, settings[1], true, &(parameter){dtypes[d], 1, 70, PLAIN}, 1, 2);
        tl_tensor one = *p->o.slots[TL_SLOT_GRAD][0];
        one.shape[1] = 1;
        one.offset += 3 * (int64_t)tl_dtype_size(dtypes[d]);
        tensor_fill(&one, NAN);
        problem_step(rig, p);
        for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
            for (int i = 0; i < 70; i++)
                if (!isnan(tensor_at(p->o.slots[slot][0], i)) == (i == 3))
                    cr_expect_fail("%s, slot %d, element %d", tl_dtype_name(dtypes[d]), slot, i);
        problem_free(p);
    }
}
