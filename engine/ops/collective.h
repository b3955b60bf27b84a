/* What collective shares with its workload. */
#ifndef TL_OPS_COLLECTIVE_H
#define TL_OPS_COLLECTIVE_H

#include "engine/team/collective.h"
#include <trueline/team.h>

/* clang-format off */
#define TL_COLLECTIVE_ATTRS \
    {"op", TL_ATTR_TEXT, "all_reduce", "which collective", .choices = TL_COLLECTIVE_OPS}, \
    {"ranks", TL_ATTR_INT, "2", "processes in the team", .min = 1, .max = TL_TEAM_MAX_RANKS}

#define TL_COLLECTIVE_DETAIL_ATTRS \
    {"algorithm", TL_ATTR_TEXT, "auto", "of our all_reduce", .choices = TL_COLLECTIVE_ALGORITHMS}, \
    {"root", TL_ATTR_INT, "0", "the rank that broadcasts", .min = 0, .max = TL_TEAM_MAX_RANKS - 1}
/* clang-format on */

#endif
