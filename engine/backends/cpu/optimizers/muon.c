/* Muon on the CPU. */
#include "engine/products/muon.h"
#include "engine/backends/cpu/cpu.h"
#include "engine/backends/cpu/product/product.h"
#include "engine/backends/cpu/simd/float_mode.h"
#include "variant.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1 << 14 }; /* Elements. Sums by block keep the norm the same for any threads. */

typedef enum phase { BEGIN, NORMALISE, FINISH } phase;

typedef struct matrix {
    optimizer_piece piece;
    tl_optimizer_dim dims[2];
    size_t shape;
    double stretch;
} matrix;

typedef struct plan {
    tl_optimizer o;
    tl_isa isa;
    int threads, stages;
    double hyper[TL_HYPERS];
    matrix *matrices;
    tl_muon_shapes shapes;
    tl_cpu_product (*products)[TL_MUON_PRODUCTS]; /* For each shape. */
    char *workspace;
    void *product_workspace;
    double *sums;
} plan;

static void add_matrix(plan *p, size_t index) {
    matrix *x = &p->matrices[index];
    tl_optimizer_dim dims[TL_MAX_RANK] = {{0}};
    x->piece = tl_cpu_optimizer_piece(&p->o, index);
    if (x->piece.count == 0) return;
    x->piece.rank = tl_optimizer_dims(&p->o, index, dims);
    x->piece.dims = x->dims;
    x->dims[0] = dims[0];
    x->dims[1] = dims[1];
    x->stretch = tl_muon_stretch(&p->o, p->o.slots[TL_SLOT_PARAM][index]);
    x->shape = p->shapes.of_parameter[index];
}

static bool plan_products(plan *p, tl_error *err) {
    const int64_t bytes = p->shapes.count ? p->shapes.most_bytes : 64;
    size_t product_bytes = 64;
    p->products = calloc(p->shapes.count + 1, sizeof *p->products);
    p->workspace = tl_cpu_product_allocate((size_t)bytes);
    p->sums = calloc((size_t)bytes / BLOCK + 1, sizeof *p->sums);
    if (!p->products || !p->workspace || !p->sums) return tl_fail_memory(err);
    for (size_t s = 0; s < p->shapes.count; s++) {
        for (int i = 0; i < TL_MUON_PRODUCTS; i++) {
            const tl_product product =
                tl_muon_product(&p->o, &p->shapes.layouts[s], i, p->workspace);
            tl_cpu_product_plan(&p->products[s][i], &product, p->isa, p->threads);
            if (p->products[s][i].workspace_bytes > product_bytes)
                product_bytes = p->products[s][i].workspace_bytes;
        }
    }
    return (p->product_workspace = tl_cpu_product_allocate(product_bytes)) || tl_fail_memory(err);
}

static bool prepare(tl_call *call, tl_error *err) {
    plan *p = call->state = calloc(1, sizeof *p);
    if (!p) return tl_fail_memory(err);
    if (!tl_optimizer_read(call->op, &p->o, err) || !tl_muon_list_shapes(&p->o, &p->shapes, err))
        return false;
    p->isa = tl_cpu_isa(call);
    p->threads = call->threads;
    p->stages = tl_optimizer_stages(&p->o, p->hyper);
    snprintf(call->kernel, sizeof call->kernel, "muon_%s", tl_isa_name(p->isa));
    if (!(p->matrices = calloc(p->o.count + 1, sizeof *p->matrices))) return tl_fail_memory(err);
    for (size_t i = 0; i < p->o.count; i++) add_matrix(p, i);
    return plan_products(p, err);
}

static void run_block(const plan *p, const matrix *x, phase now, double norm, int64_t first) {
    const float_mode callers = float_mode_get();
    float_mode_set(FLOAT_MODE_IEEE);
    const optimizer_loops *loops = tl_cpu_optimizer_loops(x->piece.dtype, p->isa);
    const int64_t end = first + BLOCK < x->piece.count ? first + BLOCK : x->piece.count;
    uint16_t *values =
        (uint16_t *)(p->workspace +
                     p->shapes.layouts[x->shape].x_at[now == FINISH && p->o.ns_steps % 2]);
    optimizer_job job = {p->stages, .hyper = p->hyper};
    tl_cpu_optimizer_begin(&p->o, &job);
    if (now == BEGIN)
        p->sums[first / BLOCK] =
            loops->muon_begin(&job, &x->piece, first, end, p->o.nesterov, values);
    else if (now == NORMALISE)
        loops->muon_normalise(values + first, end - first, norm, p->o.eps);
    else
        loops->muon_finish(&job, &x->piece, first, end, x->stretch, values);
    float_mode_set(callers);
}

static void run_phase(const plan *p, const matrix *x, phase now, double norm) {
    if (p->threads == 1 || x->piece.count <= BLOCK) {
        for (int64_t first = 0; first < x->piece.count; first += BLOCK)
            run_block(p, x, now, norm, first);
        return;
    }
#pragma omp parallel for num_threads(p->threads) schedule(static)
    for (int64_t first = 0; first < x->piece.count; first += BLOCK)
        run_block(p, x, now, norm, first);
}

static bool launch(const tl_call *call, tl_error *err) {
    (void)err;
    const plan *p = call->state;
    if (!tl_cpu_optimizer_begin(&p->o, &(optimizer_job){0})) return true;
    for (const matrix *x = p->matrices; x < p->matrices + p->o.count; x++) {
        if (x->piece.count == 0) continue;
        run_phase(p, x, BEGIN, 0);
        double squares = 0;
        for (int64_t block = 0; block * BLOCK < x->piece.count; block++) squares += p->sums[block];
        run_phase(p, x, NORMALISE, sqrt(squares));
        for (int i = 0; i < 3 * p->o.ns_steps; i++)
            tl_cpu_product_run(&p->products[x->shape][i % TL_MUON_PRODUCTS], p->product_workspace);
        run_phase(p, x, FINISH, 0);
    }
    return true;
}

static void release(tl_call *call) {
    plan *p = call->state;
    if (!p) return;
    tl_muon_free_shapes(&p->shapes);
    free(p->products);
    free(p->matrices);
    free(p->workspace);
    free(p->product_workspace);
    free(p->sums);
    free(p);
}

const tl_kernel tl_cpu_muon = {sizeof(tl_kernel), "muon", prepare, launch, release};
