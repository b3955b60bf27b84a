/* The steps of a `load` request as plans: operations, cond and while_loop. */
#ifndef TL_SERVER_STEPS_H
#define TL_SERVER_STEPS_H

#include "engine/base/map.h"
#include "runners/case/wire.h"
#include <trueline/graph.h>

typedef struct tl_planner {
    tl_device *device;
    tl_tensor *tensors;
    tl_map by_name; /* It points into `tensors`. */

    /* These cover all that has been planned, within blocks too. */
    size_t operations;
    bool waits_for_device;
    char kernel[256];
} tl_planner;

/* Fills `block` with new plans and no results. Free it even if this fails. */
bool tl_steps_plan(tl_planner *planner, const json_object *steps, tl_block *block, tl_error *err);
void tl_steps_free(tl_block *block);

#endif
