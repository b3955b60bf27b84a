/* The host side of Adam, SGD and Adagrad: one pass over the list if fused, else one for each stage.
 */
#include "engine/backends/gpu/ops/optimizer_table.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct part {
    tl_optimizer_table table;
    void *function, *scratch;
    int64_t passes[TL_STAGES + 2];
    int pass_count;
} part;

typedef struct plan {
    tl_optimizer o;
    part parts[TL_OPTIMIZER_TABLES];
} plan;

static void add_pass(part *p, int64_t stages, int64_t loads, int64_t stores,
                     int64_t loads_temporary, int64_t stores_temporary) {
    p->passes[p->pass_count++] =
        stages << TL_PASS_STAGES | loads << TL_PASS_LOADS | stores << TL_PASS_STORES |
        loads_temporary << TL_PASS_LOADS_TEMPORARY | stores_temporary << TL_PASS_STORES_TEMPORARY;
}

/* An unfused step of a narrow dtype works on wide copies, and so still rounds only once. */
static void plan_passes(const tl_optimizer *o, part *p) {
    double hyper[TL_HYPERS];
    const int stages = tl_optimizer_stages(o, hyper), temporary = p->table.temporaries;
    const int reads = TL_STAGES_READ(stages) & TL_STORED_SET;
    const int writes = TL_STAGES_WRITE(stages) & TL_STORED_SET;
    if (o->fused) add_pass(p, stages, reads, writes, 0, 0);
    if (temporary & reads) add_pass(p, 0, reads, 0, 0, reads);
    for (int stage = 1; !o->fused && stage <= stages; stage *= 2) {
        const int in = TL_STAGES_READ(stage), out = TL_STAGES_WRITE(stage);
        if (stages & stage)
            add_pass(p, stage, in & ~temporary, out & ~temporary, in & temporary, out & temporary);
    }
    if (temporary & reads) add_pass(p, 0, 0, writes, writes, 0);
    p->passes[p->pass_count - 1] |= INT64_C(1) << TL_PASS_COUNTS_STEP;
}

static bool prepare_part(tl_gpu *gpu, const tl_optimizer *o, bool of_f64, part *p, tl_error *err) {
    if (!tl_optimizer_table_make(gpu, o, of_f64, &p->table, err)) return false;
    if (p->table.run_count == 0) return true;
    plan_passes(o, p);
    return tl_gpu_function(gpu, p->table.unit, "optimizer_step", &p->function, err) &&
           (p->table.scratch_bytes == 0 ||
            tl_gpu_allocate(gpu, p->table.scratch_bytes, &p->scratch, err) ||
            tl_fail_within(err, "the unfused step's temporaries"));
}

static bool prepare(tl_call *call, tl_error *err) {
    plan *p = tl_gpu_begin(call, TL_OPTIMIZER_GROUP, sizeof *p, err);
    if (!p || !tl_optimizer_read(call->op, &p->o, err)) return false;
    size_t launches = 0;
    for (int i = 0; i < TL_OPTIMIZER_TABLES; i++) {
        if (!prepare_part(call->context, &p->o, i, &p->parts[i], err)) return false;
        launches += p->parts[i].table.run_count * (size_t)p->parts[i].pass_count;
    }
    snprintf(call->kernel, sizeof call->kernel, "%s_%s_%zu_launch%s", call->op->name,
             p->o.fused ? "fused" : "unfused", launches, launches == 1 ? "" : "es");
    return true;
}

static bool launch(const tl_call *call, tl_error *err) {
    const plan *whole = call->state;
    for (const part *p = whole->parts; p < whole->parts + TL_OPTIMIZER_TABLES; p++)
        for (int pass = 0; pass < p->pass_count; pass++)
            for (size_t run = 0; run < p->table.run_count; run++)
                if (!tl_optimizer_table_launch(call, &p->table, &p->table.runs[run], p->function,
                                               p->scratch, p->passes[pass], err))
                    return false;
    return true;
}

static void release(tl_call *call) {
    plan *p = call->state;
    for (int i = 0; p && i < TL_OPTIMIZER_TABLES; i++) {
        tl_optimizer_table_release(call->context, &p->parts[i].table);
        tl_gpu_release(call->context, p->parts[i].scratch);
    }
    free(p);
}

const tl_kernel tl_gpu_adam = {sizeof(tl_kernel), "adam", prepare, launch, release};
const tl_kernel tl_gpu_adamw = {sizeof(tl_kernel), "adamw", prepare, launch, release};
const tl_kernel tl_gpu_sgd = {sizeof(tl_kernel), "sgd", prepare, launch, release};
const tl_kernel tl_gpu_adagrad = {sizeof(tl_kernel), "adagrad", prepare, launch, release};
