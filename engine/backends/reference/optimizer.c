#include "engine/backends/reference/reference.h"
#include "engine/solvers/optimizer_step.h"

#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1024 };

typedef struct plan {
    tl_optimizer o;
    int64_t block; /* Elements at a time; Muon needs a whole matrix. */
    tl_reference_element *elements;
    double *work;
} plan;

static bool prepare(tl_call *call, tl_error *err) {
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    if (!tl_optimizer_read(call->op, &p->o, err)) return false;
    size_t work = 1;
    p->block = BLOCK;
    for (size_t i = 0; p->o.algorithm == TL_MUON && i < p->o.count; i++) {
        const tl_tensor *param = p->o.slots[TL_SLOT_PARAM][i];
        if (tl_tensor_elements(param) > p->block) p->block = tl_tensor_elements(param);
        if (tl_reference_muon_work(param) > work) work = tl_reference_muon_work(param);
    }
    snprintf(call->kernel, sizeof call->kernel, "%s_in_higher_precision", call->op->name);
    p->elements = calloc((size_t)p->block, sizeof *p->elements);
    p->work = calloc(work, sizeof *p->work);
    return (p->elements && p->work) || tl_fail_memory(err);
}

static void step_parameter(const plan *p, size_t index) {
    const tl_optimizer *o = &p->o;
    const tl_tensor *param = o->slots[TL_SLOT_PARAM][index];
    const tl_reference_moment now = tl_reference_moment_of(o, index);
    if (now.skipped) return;
    for (int64_t first = 0, total = tl_tensor_elements(param); first < total; first += p->block) {
        const int64_t count = total - first < p->block ? total - first : p->block;
        tl_reference_read_elements(o, index, first, count, p->elements);
        if (o->algorithm == TL_MUON)
            tl_solve_muon(o, param, now, p->elements, p->work, 1);
        else
            tl_reference_step(o, param->dtype, now, p->elements, count);
        tl_reference_write_elements(o, index, first, count, p->elements);
    }
    if (o->steps) *(float *)tl_tensor_address(o->steps[index]) = (float)(now.done + 1);
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const plan *p = call->state;
    for (size_t i = 0; i < p->o.count; i++) step_parameter(p, i);
    return true;
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    free(p->elements);
    free(p->work);
    free(p);
}

const tl_kernel tl_reference_adam = {sizeof(tl_kernel), "adam", prepare, launch, release};
const tl_kernel tl_reference_adamw = {sizeof(tl_kernel), "adamw", prepare, launch, release};
const tl_kernel tl_reference_sgd = {sizeof(tl_kernel), "sgd", prepare, launch, release};
const tl_kernel tl_reference_adagrad = {sizeof(tl_kernel), "adagrad", prepare, launch, release};
const tl_kernel tl_reference_muon = {sizeof(tl_kernel), "muon", prepare, launch, release};
