/* Speeds over a baseline that may be ranked together, since all include the time of launching. */
#ifndef TL_RESULTS_DEVICES_TYPICAL_H
#define TL_RESULTS_DEVICES_TYPICAL_H

#include "results/records/cases.h"

/* Does as tl_speedup, with the launches of both even if both were timed without. */
tl_interval tl_speedup_with_launches(const tl_result *result, const tl_result *baseline);

/* Returns the baseline's result on the entry's case, or NULL. */
const tl_result *tl_baseline_of(const tl_cases *cases, const tl_entry *entry);

/* This is a back end's median speed over the baseline, on the cases that both passed. Its bounds
 * are the medians of the cases' bounds. */
typedef struct tl_typical_speed {
    tl_interval speed;
    size_t case_count;
    unsigned cautions, baseline_cautions;
} tl_typical_speed;

/* Returns false if memory ran out. */
bool tl_typical_speed_of(const tl_cases *cases, size_t backend, tl_typical_speed *typical);

#endif
