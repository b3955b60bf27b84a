/* How devices compare at each kind of work, and overall. A device counts with its best right result
 * on each case, from whichever back end, and every time includes the latency of launching. */
#ifndef TL_RESULTS_DEVICES_STANDINGS_H
#define TL_RESULTS_DEVICES_STANDINGS_H

#include "results/devices/list.h"

/* A score is what one device needs for some work. Only ratios of costs mean anything. */
typedef struct tl_score {
    tl_interval cost;  /* It is NaN if the device takes no part. */
    unsigned cautions; /* Those of the results that it rests on. */
    size_t mostly;     /* The back end that was the device's best most often. */
    double limit_fraction;
} tl_score;

/* A kind of work has those of its cases that every device which does such work got right. */
typedef struct tl_work {
    const char *name;
    size_t case_count;
    bool in_overall;
    tl_score *scores; /* One for each device. */
} tl_work;

/* A contest is one case, with each device's best entry or NULL. */
typedef struct tl_contest {
    size_t work;
    bool counts;
    const tl_entry **best;
} tl_contest;

typedef struct tl_standings {
    const tl_ranking *ranking;
    tl_device_list devices;
    tl_work *works;
    size_t work_count;
    tl_contest *contests;
    size_t contest_count;

    /* This weighs equally the kinds of work that all of its devices do. A device's best and worst
     * cases count as its second best and second worst, so no single case carries it. Among several
     * machines it leaves out a processor that its own machine's GPU beats. */
    tl_work overall;
    tl_work energy; /* In joules, over the cases that were sustained. */
} tl_standings;

/* Returns false if memory ran out. The standings point into the ranking, and the caller frees them
 * even after a failure. */
bool tl_standings_make(const tl_ranking *ranking, tl_standings *standings);
void tl_standings_free(tl_standings *standings);

static inline bool tl_takes_part(const tl_work *work, size_t device) {
    return work->scores[device].cost.median > 0;
}

/* Returns one device's speed over another's in each case of one of the kinds of work. */
tl_geomean tl_speeds_by_case(const tl_standings *standings, const tl_work *work, size_t device,
                             size_t other);

#endif
