/* The kernel of probe_growth, for any back end that has probe_copy. */
#ifndef TL_MEMORY_GROWTH_H
#define TL_MEMORY_GROWTH_H

#include <trueline/backend.h>

extern const tl_kernel tl_probe_growth;

#endif
