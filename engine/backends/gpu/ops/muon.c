/* The host side of Muon. */
#include "engine/products/muon.h"
#include "engine/backends/gpu/ops/optimizer_table.h"
#include "engine/backends/gpu/ops/product.h"
#include "engine/formulas/host.h"
#include <stdio.h>
#include <stdlib.h>

enum { BEGIN, NORMALISE, FINISH, KERNELS };

typedef struct plan {
    tl_optimizer o;
    tl_optimizer_table tables[TL_OPTIMIZER_TABLES];
    void *functions[TL_OPTIMIZER_TABLES][KERNELS];
    tl_muon_shapes shapes;
    tl_gpu_product (*products)[TL_MUON_PRODUCTS]; /* For each shape. */
    void *workspace; /* The matrices, then the chunks' sums of squares. */
} plan;

static bool allocate_workspace(tl_gpu *gpu, plan *p, tl_error *err) {
    const int64_t sums = tl_gpu_divide_up(p->shapes.most_elements, TL_OPTIMIZER_CHUNK);
    if (p->shapes.most_bytes / 16 > UINT32_MAX)
        return tl_fail(err, TL_E_UNSUPPORTED, "split the parameter",
                       "Muon's workspace would exceed 64 GiB");
    return sums == 0 ||
           tl_gpu_allocate(gpu, p->shapes.most_bytes + sums * (int64_t)sizeof(float), &p->workspace,
                           err) ||
           tl_fail_within(err, "Muon's workspace");
}

static bool prepare_products(tl_gpu *gpu, plan *p, tl_error *err) {
    if (!(p->products = calloc(p->shapes.count + 1, sizeof *p->products)))
        return tl_fail_memory(err);
    for (size_t s = 0; s < p->shapes.count; s++) {
        for (int i = 0; i < TL_MUON_PRODUCTS && i < 3 * p->o.ns_steps; i++) {
            const tl_product product =
                tl_muon_product(&p->o, &p->shapes.layouts[s], i, p->workspace);
            if (!tl_gpu_product_prepare(gpu, &p->products[s][i], &product, NULL, err)) return false;
        }
    }
    return true;
}

static bool prepare_table(tl_gpu *gpu, plan *p, int which, tl_error *err) {
    static const char *const names[] = {"muon_begin", "muon_normalise", "muon_finish"};
    tl_optimizer_table *table = &p->tables[which];
    bool ok = tl_optimizer_table_make(gpu, &p->o, which, table, err);
    for (int i = 0; ok && table->run_count && i < KERNELS; i++)
        ok = tl_gpu_function(gpu, table->unit, names[i], &p->functions[which][i], err);
    return ok;
}

static bool prepare(tl_call *call, tl_error *err) {
    tl_gpu *gpu = call->context;
    plan *p = tl_gpu_begin(call, TL_OPTIMIZER_GROUP, sizeof *p, err);
    if (!p || !tl_optimizer_read(call->op, &p->o, err) ||
        !tl_muon_list_shapes(&p->o, &p->shapes, err) || !allocate_workspace(gpu, p, err) ||
        !prepare_products(gpu, p, err) || !prepare_table(gpu, p, 0, err) ||
        !prepare_table(gpu, p, 1, err))
        return false;
    snprintf(call->kernel, sizeof call->kernel, "muon_%s",
             p->shapes.count && p->o.ns_steps ? p->products[0][0].method : "elementwise");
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
    const size_t shape = p->shapes.of_parameter[run->parameter];
    const int64_t sums_at = p->shapes.most_bytes;
    bool ok = run_kernel(call, which, run, BEGIN, o->nesterov, sums_at, err) &&
              run_kernel(call, which, run, NORMALISE, o->eps, sums_at, err);
    for (int i = 0; ok && i < 3 * o->ns_steps; i++)
        ok = tl_gpu_product_launch(call, &p->products[shape][i % TL_MUON_PRODUCTS], err);
    return ok && run_kernel(call, which, run, FINISH,
                            tl_muon_stretch(o, o->slots[TL_SLOT_PARAM][run->parameter]),
                            p->shapes.layouts[shape].x_at[o->ns_steps % 2], err);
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
    for (size_t s = 0; p->products && s < p->shapes.count; s++)
        for (int i = 0; i < TL_MUON_PRODUCTS; i++)
            tl_gpu_product_release(call->context, &p->products[s][i]);
    for (int i = 0; i < TL_OPTIMIZER_TABLES; i++)
        tl_optimizer_table_release(call->context, &p->tables[i]);
    tl_gpu_release(call->context, p->workspace);
    tl_muon_free_shapes(&p->shapes);
    free(p->products);
    free(p);
}

const tl_kernel tl_gpu_muon = {sizeof(tl_kernel), "muon", prepare, launch, release};
