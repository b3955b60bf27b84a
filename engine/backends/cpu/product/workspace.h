/* Working memory that holds nothing between launches.
 *
 * A model has hundreds of plans, which run one after another. So all plans of the process share one
 * large workspace, which stays in the cache. A plan's own is touched, and so takes memory, only
 * when another thread has the shared one. */
#ifndef TL_CPU_PRODUCT_WORKSPACE_H
#define TL_CPU_PRODUCT_WORKSPACE_H

#include <stddef.h>
#include <trueline/error.h>

typedef struct tl_cpu_workspace {
    void *own;
    size_t bytes;
} tl_cpu_workspace;

bool tl_cpu_workspace_create(tl_cpu_workspace *workspace, size_t bytes, tl_error *err);
void tl_cpu_workspace_destroy(tl_cpu_workspace *workspace); /* It may be all zero. */

/* Memory for one launch, aligned to 64 bytes. Neither function allocates or waits. */
void *tl_cpu_workspace_take(const tl_cpu_workspace *workspace);
void tl_cpu_workspace_give_back(const tl_cpu_workspace *workspace, const void *taken);

#endif
