/* The kernel of probe_growth, which any back end that has probe_copy can list as its own. It is
 * part of the library because it makes a stream, whose layout no module should know. */
#ifndef TL_PLAN_GROWTH_H
#define TL_PLAN_GROWTH_H

#include <trueline/backend.h>

extern const tl_kernel tl_probe_growth;

#endif
