/* Which device leads at some work, and whether the measurements show that. */
#ifndef TL_RESULTS_DEVICES_LEAD_H
#define TL_RESULTS_DEVICES_LEAD_H

#include "results/devices/duel.h"

typedef enum tl_lead_kind {
    TL_LEAD_CLEAR,
    TL_LEAD_BRIEF,    /* The first slows down under sustained load by more than its lead. */
    TL_LEAD_SOFTWARE, /* It is not clear without a back end that the second did not run. */
    TL_LEAD_CIRCULAR, /* Each device loses to another, since they lack different cases. */
    TL_LEAD_UNSURE,   /* Noise could explain it. */
    TL_LEAD_LEVEL,    /* The two are within TL_LEVEL_MARGIN. */
    TL_LEAD_ALONE,    /* Only one machine takes part. */
    TL_LEAD_NONE
} tl_lead_kind;

#define TL_LEVEL_MARGIN 0.05

/* The second is the rival against which the first's claim is weakest. Among several machines, it is
 * on another than the first. */
typedef struct tl_lead {
    tl_lead_kind kind;
    size_t first, second;
    tl_duel duel;
} tl_lead;

/* Returns how many times as long one device's bar is as another's. */
double tl_view_ratio(tl_view view, size_t device, size_t other);

/* Walks the devices that take part, from the best on. It begins and ends with TL_NO_DEVICE. */
size_t tl_view_next(tl_view view, size_t device);

/* Walks all devices in the same way: by their overall figure, and then those without one. */
size_t tl_next_device(const tl_standings *standings, size_t device);

tl_lead tl_view_lead(tl_view view);

#endif
