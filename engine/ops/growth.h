/* What probe_growth shares with its workload. */
#ifndef TL_OPS_GROWTH_H
#define TL_OPS_GROWTH_H

#include <trueline/op.h>

/* clang-format off */
#define TL_GROWTH_SEGMENTS_ATTR \
    {"segments", TL_ATTR_TEXT, "fixed", "how the pool gets memory", .choices = "fixed expandable"}

#define TL_GROWTH_ATTRS \
    {"steps", TL_ATTR_INT, "16", "times that each buffer grows", .min = 1, .max = 1 << 16}, \
    {"limit", TL_ATTR_INT, "0", "the most bytes to reserve; 0: no limit", .min = 0, .max = 0x1p50}
/* clang-format on */

#endif
