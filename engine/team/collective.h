/* The operation `collective`, which a back end gets by setting `teams`. */
#ifndef TL_TEAM_COLLECTIVE_H
#define TL_TEAM_COLLECTIVE_H

#include <trueline/backend.h>

#define TL_COLLECTIVE_OPS "all_reduce all_gather reduce_scatter all_to_all broadcast"
#define TL_COLLECTIVE_ALGORITHMS "auto one_shot two_shot"

extern const tl_kernel tl_collective_kernel;

int tl_collective_kind(const char *op); /* A tl_flight_kind, for one of TL_COLLECTIVE_OPS. */

#endif
