/* The host side of Muon. Parameters take turns in one workspace, and those of a shape share plans.
 */
#include "engine/products/muon.h"
#include "engine/backends/gpu/optimizer_table.h"
#include "engine/backends/gpu/product.h"
#include "engine/formulas/host.h"
#include <stdio.h>
#include <stdlib.h>

enum { BEGIN, NORMALISE, FINISH, KERNELS };

typedef struct shape {
    tl_muon_layout layout;
    tl_gpu_product products[TL_MUON_PRODUCTS];
    struct shape *next;
} shape;

typedef struct plan {
    tl_optimizer o;
    tl_optimizer_table tables[TL_OPTIMIZER_TABLES];
    void *functions[TL_OPTIMIZER_TABLES][KERNELS];
    shape *shapes, **shape_of;
    void *workspace;
    int64_t sums_at; /* Bytes to the chunks' sums of squares. */
} plan;

static bool allocate_workspace(tl_gpu *gpu, plan *p, tl_error *err) {
    int64_t largest = 0;
    for (size_t i = 0; i < p->o.count; i++) {
        const tl_muon_layout layout = tl_muon_layout_of(&p->o, i);
        if (layout.bytes > p->sums_at) p->sums_at = layout.bytes;
        if (layout.m * layout.n > largest) largest = layout.m * layout.n;
    }
    const int64_t sums = tl_gpu_divide_up(largest, TL_OPTIMIZER_CHUNK) * (int64_t)sizeof(float);
    if (p->sums_at / 16 > UINT32_MAX)
        return tl_fail(err, TL_E_UNSUPPORTED, "split the parameter",
                       "Muon's workspace would exceed 64 GiB");
    return largest == 0 || tl_gpu_allocate(gpu, p->sums_at + sums, &p->workspace, err) ||
           tl_fail_within(err, "Muon's workspace");
}

static bool find_shape(tl_gpu *gpu, plan *p, size_t index, tl_error *err) {
    const tl_muon_layout layout = tl_muon_layout_of(&p->o, index);
    shape *s = p->shapes;
    while (s && !tl_muon_same_layout(&s->layout, &layout)) s = s->next;
    if ((p->shape_of[index] = s)) return true;
    if (!(s = calloc(1, sizeof *s))) return tl_fail_memory(err);
    s->layout = layout;
    s->next = p->shapes;
    p->shape_of[index] = p->shapes = s;
    for (int i = 0; i < TL_MUON_PRODUCTS && i < 3 * p->o.ns_steps; i++) {
        const tl_product product = tl_muon_product(&p->o, &layout, i, p->workspace);
        if (!tl_gpu_product_prepare(gpu, &s->products[i], &product, NULL, err)) return false;
    }
    return true;
}

static bool prepare_table(tl_gpu *gpu, plan *p, int which, tl_error *err) {
    static const char *const names[] = {"muon_begin", "muon_normalise", "muon_finish"};
    tl_optimizer_table *table = &p->tables[which];
    bool ok = tl_optimizer_table_make(gpu, &p->o, which, table, err);
    for (int i = 0; ok && table->run_count && i < KERNELS; i++)
        ok = tl_gpu_function(gpu, table->program, names[i], &p->functions[which][i], err);
    for (size_t i = 0; ok && i < table->run_count; i++)
        ok = find_shape(gpu, p, table->runs[i].parameter, err);
    return ok;
}

static bool prepare(tl_call *call, tl_error *err) {
    tl_gpu *gpu = call->context;
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    if (!tl_gpu_check_operands(gpu, call->op, err) || !tl_optimizer_read(call->op, &p->o, err))
        return false;
    if (!(p->shape_of = calloc(p->o.count + 1, sizeof(shape *)))) return tl_fail_memory(err);
    if (!allocate_workspace(gpu, p, err) || !prepare_table(gpu, p, 0, err) ||
        !prepare_table(gpu, p, 1, err))
        return false;
    snprintf(call->kernel, sizeof call->kernel, "muon_%s",
             p->shapes && p->o.ns_steps ? p->shapes->products[0].method : "elementwise");
    return true;
}

static bool run_kernel(const tl_call *call, int which, const tl_optimizer_run *run, int kernel,
                       double number, int64_t offset, tl_error *err) {
    const plan *p = call->state;
    const uint64_t pass = (uint64_t)tl_bits_of_f32((float)number) << 32 | (uint64_t)offset / 16;
    return tl_optimizer_table_launch(call, &p->tables[which], run, p->functions[which][kernel],
                                     p->workspace, (int64_t)pass, err);
}

static bool step_parameter(const tl_call *call, int which, const tl_optimizer_run *run,
                           tl_error *err) {
    const plan *p = call->state;
    const tl_optimizer *o = &p->o;
    const shape *s = p->shape_of[run->parameter];
    bool ok = run_kernel(call, which, run, BEGIN, o->nesterov, p->sums_at, err) &&
              run_kernel(call, which, run, NORMALISE, o->eps, p->sums_at, err);
    for (int i = 0; ok && i < 3 * o->ns_steps; i++)
        ok = tl_gpu_product_launch(call, &s->products[i % TL_MUON_PRODUCTS], err);
    return ok && run_kernel(call, which, run, FINISH,
                            tl_muon_stretch(o, o->slots[TL_SLOT_PARAM][run->parameter]),
                            s->layout.x_at[o->ns_steps % 2], err);
}

static bool launch(const tl_call *call, tl_error *err) {
    const plan *p = call->state;
    for (int which = 0; which < TL_OPTIMIZER_TABLES; which++)
        for (size_t i = 0; i < p->tables[which].run_count; i++)
            if (!step_parameter(call, which, &p->tables[which].runs[i], err)) return false;
    return true;
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    for (shape *s = p->shapes, *next; s; s = next) {
        next = s->next;
        for (int i = 0; i < TL_MUON_PRODUCTS; i++)
            tl_gpu_product_release(call->context, &s->products[i]);
        free(s);
    }
    for (int i = 0; i < TL_OPTIMIZER_TABLES; i++)
        tl_optimizer_table_release(call->context, &p->tables[i]);
    tl_gpu_release(call->context, p->workspace);
    free(p->shape_of);
    free(p);
}

const tl_kernel tl_gpu_muon = {sizeof(tl_kernel), "muon", prepare, launch, release};
