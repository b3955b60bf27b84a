/* The kernel of scatter, which any back end that computes on the host can list as its own. It only
 * moves and adds elements, so there is nothing to tune for an instruction set. */
#ifndef TL_PLAN_SCATTER_H
#define TL_PLAN_SCATTER_H

#include <trueline/backend.h>

extern const tl_kernel tl_scatter;

#endif
