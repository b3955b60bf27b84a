#include "results/devices/typical.h"

#include <stdlib.h>

tl_interval tl_speedup_with_launches(const tl_result *result, const tl_result *baseline) {
    if (result == baseline || !tl_result_is_ranked(result) || !tl_result_is_ranked(baseline))
        return tl_speedup(result, baseline);
    return tl_ratio(tl_result_with_launches(baseline), tl_result_with_launches(result));
}

/* Of logarithms, so that the median of two ratios is the inverse of that of their inverses. */
static double median_ratio(double *logs, size_t count) { return exp(tl_median(logs, count)); }

bool tl_typical_speed_of(const tl_cases *cases, size_t backend, tl_typical_speed *typical) {
    const size_t most = cases->case_count + 1;
    double *medians = calloc(3 * most, sizeof *medians);
    if (!medians) return false;
    double *lows = medians + most, *highs = lows + most;
    *typical = (tl_typical_speed){0};
    size_t count = 0;
    for (const tl_entry *e = cases->entries; e < cases->entries + cases->count; e++) {
        if (e->backend != backend || count == most) continue;
        const tl_result *baseline = tl_baseline_of(cases, e);
        const tl_interval speed = tl_speedup_with_launches(e->result, baseline);
        if (isnan(speed.median)) continue;
        medians[count] = log(speed.median);
        lows[count] = log(speed.low);
        highs[count] = log(speed.high);
        count++;
        typical->cautions |= tl_result_cautions(e->result);
        typical->baseline_cautions |= tl_result_cautions(baseline);
    }
    typical->case_count = count;
    typical->speed = (tl_interval){median_ratio(medians, count), median_ratio(lows, count),
                                   median_ratio(highs, count)};
    free(medians);
    return true;
}

const tl_result *tl_baseline_of(const tl_cases *cases, const tl_entry *entry) {
    const tl_entry *e = entry;
    while (e > cases->entries && e[-1].first == entry->first) e--;
    for (; e < cases->entries + cases->count && e->first == entry->first; e++)
        if (&cases->run->backends[e->backend] == cases->baseline) return e->result;
    return NULL;
}
