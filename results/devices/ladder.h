/* The order of the devices at some work, from their duels. */
#ifndef TL_RESULTS_DEVICES_LADDER_H
#define TL_RESULTS_DEVICES_LADDER_H

#include "results/devices/standings.h"

/* Fills the view's rungs. Returns false if memory ran out. */
bool tl_ladder_make(tl_view view);

/* Says whether the device is a processor that the overall figure leaves out for its own machine's
 * GPU. Nobody buys a GPU server for its processor. */
bool tl_yields_to_own_gpu(const tl_standings *standings, size_t device);

#endif
