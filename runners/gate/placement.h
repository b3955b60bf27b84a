/* Two copies of one program can differ by 3% through the physical pages that they happen to lie in,
 * and a file keeps its pages for as long as it is cached. That would pass for a change. So the gate
 * has the sides' compiled files read into new pages again and again, which turns it into noise. */
#ifndef TL_GATE_PLACEMENT_H
#define TL_GATE_PLACEMENT_H

#include "runners/sides/side.h"

typedef struct tl_placement {
    const char **paths; /* They belong to the sides. */
    size_t *order;
    size_t count;
    double due; /* When the files are next moved. */
} tl_placement;

/* Takes the compiled files that only one of the sides has loaded. Clear it even on failure. */
bool tl_placement_init(tl_placement *placement, const tl_gate_side *base, const tl_gate_side *head,
                       tl_error *err);
void tl_placement_clear(tl_placement *placement);

/* Moves the files, unless that has had its share of the time. A file that a process has mapped, or
 * that lies in a file system in memory, stays where it is. */
void tl_placement_renew(tl_placement *placement);

#endif
