/* How a method would go about a job, and how long it would take. Neither depends on the number of
 * threads. */
#ifndef TL_CPU_PRODUCT_CHOICE_H
#define TL_CPU_PRODUCT_CHOICE_H

#include "engine/backends/cpu/isa.h"
#include "job.h"

/* Sets the job's blocks, and whether it goes in pairs and prefetches. `depth` is the most that a
 * tiled block should have, in f32. */
void tl_cpu_product_settle(product_job *job, const product_variant *variant, product_kind kind,
                           tl_isa isa, int64_t depth);

/* An estimate for a settled job, good only for ranking methods. Infinite if it cannot serve. */
double tl_cpu_product_cycles(const product_job *job, const product_variant *variant,
                             product_kind kind);

#endif
