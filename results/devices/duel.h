/* Two devices on the cases that both got right. No third device has a say in it. */
#ifndef TL_RESULTS_DEVICES_DUEL_H
#define TL_RESULTS_DEVICES_DUEL_H

#include "results/devices/standings.h"

typedef struct tl_duel {
    tl_interval ratio;  /* The first's speed over the second's, or NaN if they share no case. */
    tl_geomean by_case; /* Its count is that of the shared cases. */
    size_t tried;       /* The cases that either ran. */
    size_t kinds;       /* The kinds of work with a shared case. */
    size_t tried_kinds; /* Those that either ran. */
    double coverage;    /* The shared part of what either ran, with each kind weighing the same. */
    size_t sustained;   /* The cases that count with their times under sustained load. */
    unsigned cautions;

    /* A back end that gave the first a best time and that the second's machine did not run, though
     * it could have, or NULL. */
    const char *unmatched;
} tl_duel;

tl_duel tl_duel_of(tl_view view, size_t first, size_t second);

/* Leaves `unmatched` NULL. To find it for every pair of a cluster's nodes would take too long. */
tl_duel tl_quick_duel_of(tl_view view, size_t first, size_t second);

/* Does without the back ends that only one of the two ran. */
tl_duel tl_even_duel_of(tl_view view, size_t first, size_t second);

#endif
