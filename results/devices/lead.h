/* Which device leads at some work, and whether the measurements show that. */
#ifndef TL_RESULTS_DEVICES_LEAD_H
#define TL_RESULTS_DEVICES_LEAD_H

#include "results/devices/standings.h"

typedef enum tl_lead_kind {
    TL_LEAD_CLEAR,
    TL_LEAD_UNSURE, /* Noise could explain it. */
    TL_LEAD_LEVEL,  /* The two are within TL_LEVEL_MARGIN. */
    TL_LEAD_ALONE,  /* Only one machine takes part. */
    TL_LEAD_NONE
} tl_lead_kind;

#define TL_LEVEL_MARGIN 0.05

typedef struct tl_lead {
    tl_lead_kind kind;
    size_t first, second; /* Among several machines, the second is on another than the first. */
    tl_interval ratio;
    unsigned cautions; /* Of both. */
} tl_lead;

/* A view is some work by speed alone or, if `priced`, for the money. */
typedef struct tl_view {
    const tl_standings *standings;
    const tl_work *work;
    bool priced;
} tl_view;

/* Returns a device's cost in the view, which is NaN if it takes no part or lacks a price. */
tl_interval tl_view_cost(tl_view view, size_t device);

/* Returns how many times as much one device does as another. */
tl_interval tl_view_ratio(tl_view view, size_t device, size_t other);

/* Walks the devices that take part, from the best on. It begins and ends with TL_NO_DEVICE. */
size_t tl_view_next(tl_view view, size_t device);

/* Walks all devices in the same way: by their overall figure, and then those without one. */
size_t tl_next_device(const tl_standings *standings, size_t device);

tl_lead tl_view_lead(tl_view view);

#endif
