/* Matrix products for the kernels of the cpu back end:
 *
 *     tl_product product = tl_product_of(&a, &b, &c);        // in `prepare`
 *     tl_product_add(&product, alpha, beta, &addend);
 *     tl_cpu_product_plan(&plan, &product, tl_cpu_isa(call), call->threads);
 *     workspace = tl_cpu_product_allocate(plan.workspace_bytes);
 *
 *     tl_cpu_product_run(&plan, workspace);                  // in `launch`; allocates nothing
 *
 * Plans that run one after another may share a workspace. The number of threads changes no bit.
 * tile.h has the innermost kernel alone. */
#ifndef TL_CPU_PRODUCT_H
#define TL_CPU_PRODUCT_H

#include "engine/backends/cpu/isa.h"
#include "engine/products/product.h"
#include "job.h"

typedef struct tl_cpu_product {
    /* Between runs, the matrices' `data` and `offset`, `alpha` and `beta` may change. */
    tl_product product;
    /* If the product quantizes a, the caller does so before each run, into these row-major
     * tensors. */
    uint8_t *a_blocks, *a_scales;
    size_t workspace_bytes;
    const char *method; /* One of TL_LINEAR_CPU_KERNELS. */
    tl_isa isa;         /* The level of its loops. */

    product_job job; /* But for its addresses. */
    product_run *run;
    void (*run_row)(const product_row *row); /* A short cut, where it serves. */
    bool is_transposed, is_one_fixed_task;
    int threads;
    int64_t count, task_rows, task_columns;
} tl_cpu_product;

void tl_cpu_product_plan(tl_cpu_product *plan, const tl_product *product, tl_isa isa, int threads);

/* The same with a method of the caller's choice, or NULL for any. False if that cannot serve this
 * product. */
bool tl_cpu_product_plan_as(tl_cpu_product *plan, const tl_product *product, tl_isa isa,
                            int threads, const char *method);

/* Promises that addresses, `alpha` and `beta` stay as they are, which makes small products quicker.
 */
void tl_cpu_product_fix(tl_cpu_product *plan);

void *tl_cpu_product_allocate(size_t bytes); /* For `free`. NULL when out of memory. */
void tl_cpu_product_run(const tl_cpu_product *plan, void *workspace); /* Aligned to 64 bytes. */

#endif
