/* What each device showed at each kind of work. A device counts with its best right result on each
 * case, from whichever back end, and every time includes the latency of launching. */
#ifndef TL_RESULTS_DEVICES_STANDINGS_H
#define TL_RESULTS_DEVICES_STANDINGS_H

#include "results/devices/list.h"

/* A rung is a device's place among those that can be compared at some work. */
typedef struct tl_rung {
    size_t place; /* The best has 1. It is 0 if the device takes no part. */
    double speed; /* Over that of the best. */
} tl_rung;

/* A score is about one device's own right results at some work. */
typedef struct tl_score {
    size_t case_count;
    tl_interval spread; /* The bounds of its mean time, over that time. */
    unsigned cautions;
    size_t mostly; /* The back end that was the device's best most often. */
    double limit_fraction;
    tl_rung by_speed, for_money;
} tl_score;

typedef struct tl_work {
    const char *name;
    tl_score *scores; /* One for each device. */
} tl_work;

/* A showing is a right result. */
typedef struct tl_showing {
    const tl_entry *entry;
    unsigned cautions;
    double sustained_seconds, joules; /* NaN unless measured. */
    const struct tl_showing *next;    /* Of another back end of the same device. */
} tl_showing;

typedef struct tl_attempt {
    bool was_tried;
    const tl_showing *showings, *best; /* NULL if it got the case wrong, or failed. */
} tl_attempt;

/* A contest is one case. */
typedef struct tl_contest {
    const char *name;
    size_t work;
    tl_attempt *of; /* One for each device. */
} tl_contest;

typedef struct tl_standings {
    const tl_ranking *ranking;
    tl_device_list devices;
    tl_work *works;
    size_t work_count;
    tl_contest *contests;
    size_t contest_count;
    tl_showing *showings;

    /* This weighs equally the kinds of work that two devices share. Their highest and lowest ratios
     * count as the second highest and second lowest, so no single case carries it. */
    tl_work overall;
    tl_work energy; /* In joules, over the cases that were sustained. */
} tl_standings;

/* A view is some work by speed alone or, if `priced`, for the money. */
typedef struct tl_view {
    const tl_standings *standings;
    const tl_work *work;
    bool priced;
} tl_view;

/* Returns false if memory ran out. The standings point into the ranking, and the caller frees them
 * even after a failure. */
bool tl_standings_make(const tl_ranking *ranking, tl_standings *standings);
void tl_standings_free(tl_standings *standings);

/* Returns 1 unless the view is priced, and NaN for a machine without a price. */
double tl_view_price(tl_view view, size_t device);

static inline bool tl_work_includes(const tl_standings *s, const tl_work *work, size_t kind) {
    return work == &s->works[kind] || work == &s->overall || work == &s->energy;
}

static inline tl_rung *tl_rung_of(tl_view view, size_t device) {
    tl_score *score = &view.work->scores[device];
    return view.priced ? &score->for_money : &score->by_speed;
}

static inline bool tl_takes_part(const tl_work *work, size_t device) {
    return work->scores[device].by_speed.place > 0;
}

#endif
