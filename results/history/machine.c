/* A time that was taken on a slow machine is left out, and not corrected: nothing says how much a
 * given program suffers, and a wrong correction would blame a commit. */
#include "results/history/machine.h"

#include <stdlib.h>

/* A program may suffer more than the probe does: up to this power of the probe's factor. */
static const double MOST_SENSITIVITY = 2;
/* A time that rose by less than this was not slowed, however slow the machine was. */
static const double UNMOVED = 0.02;
/* The lower quartile of the gaps between normal variables is this many standard deviations. */
static const double GAP_QUARTILE = 0.45;

enum {
    SHORTEST_SPELL = 2 * TL_SHORTEST_LEVEL, /* A spell of this length is a level of its own. */
    TOLERATED_NOISES = 3,
    MOST_PROBES_OF_A_LEVEL = 20
};

/* The readings that have a probe, and the logarithms of their probes. */
typedef struct probed {
    tl_reading **readings;
    double *at;
    double *excess; /* How far each is above the machine's speed around it; 0 within noise. */
    size_t count;
} probed;

static double tolerance_of(const probed *p) {
    double *gaps = p->excess;
    const size_t count = p->count - 1;
    for (size_t i = 0; i < count; i++) gaps[i] = fabs(p->at[i + 1] - p->at[i]);
    const double noise = tl_select(gaps, count, (count - 1) / 4) / GAP_QUARTILE;
    return fmax(TL_PROBE_TOLERANCE, TOLERATED_NOISES * noise);
}

/* A probe is in a short spell if every window that holds it also holds a faster one. */
static void find_excess(const probed *p) {
    const double tolerance = tolerance_of(p);
    const size_t width = p->count < SHORTEST_SPELL ? p->count : SHORTEST_SPELL;
    for (size_t i = 0; i < p->count; i++) p->excess[i] = INFINITY;
    for (size_t begin = 0; begin + width <= p->count; begin++) {
        double fastest = INFINITY;
        for (size_t i = begin; i < begin + width; i++)
            if (p->at[i] < fastest) fastest = p->at[i];
        for (size_t i = begin; i < begin + width; i++)
            if (p->at[i] - fastest < p->excess[i]) p->excess[i] = p->at[i] - fastest;
    }
    for (size_t i = 0; i < p->count; i++)
        if (p->excess[i] <= tolerance) p->excess[i] = 0;
}

static bool was_raised_from(double level, double value, double excess) {
    return value > level * (1 + UNMOVED) && value <= level * exp(MOST_SENSITIVITY * excess);
}

/* A time still counts unless the spell can have raised it from a time beside the spell. So the
 * first point after a large step keeps its place, and its commit the blame. */
static void mark_spell(const probed *p, size_t begin, size_t end) {
    const double before = begin > 0 ? p->readings[begin - 1]->value : NAN;
    const double after = end < p->count ? p->readings[end]->value : NAN;
    for (size_t i = begin; i < end; i++) {
        tl_reading *reading = p->readings[i];
        reading->disturbed = was_raised_from(before, reading->value, p->excess[i]) ||
                             was_raised_from(after, reading->value, p->excess[i]);
    }
}

static void mark_spells(const probed *p) {
    find_excess(p);
    for (size_t begin = 0; begin < p->count; begin++) {
        size_t end = begin;
        while (end < p->count && p->excess[end] > 0) end++;
        mark_spell(p, begin, end);
        begin = end;
    }
}

bool tl_mark_short_spells(tl_series *series) {
    const size_t room = series->count + 1;
    probed p = {.readings = calloc(room, sizeof(tl_reading *)),
                .at = calloc(room, sizeof *p.at),
                .excess = calloc(room, sizeof *p.excess)};
    const bool ok = p.readings && p.at && p.excess;
    for (size_t i = 0; ok && i < series->count; i++) {
        if (isnan(series->readings[i].probe)) continue;
        p.readings[p.count] = &series->readings[i];
        p.at[p.count] = logf(series->readings[i].probe);
        p.count++;
    }
    if (p.count > 1) mark_spells(&p);
    free(p.readings);
    free(p.at);
    free(p.excess);
    return ok;
}

bool tl_mark_long_spells(tl_series *series) {
    bool found = false;
    for (size_t k = 1; k < series->change_count; k++) {
        const tl_change_point *rise = &series->changes[k - 1], *fall = &series->changes[k];
        if (rise->cause != TL_CAUSE_MACHINE || fall->cause != TL_CAUSE_MACHINE) continue;
        if (!rise->worse || fall->worse) continue;
        for (size_t i = rise->previous + 1; i < fall->shift.last; i++)
            series->readings[i].disturbed = true;
        found = true;
    }
    return found;
}

/* Goes from the reading `nearest` to the reading `farthest`, either way. */
static double median_probe(const tl_series *series, size_t nearest, size_t farthest) {
    double probes[MOST_PROBES_OF_A_LEVEL];
    size_t count = 0;
    const bool forward = farthest > nearest;
    const size_t distance = forward ? farthest - nearest : nearest - farthest;
    for (size_t step = 0; step <= distance && count < MOST_PROBES_OF_A_LEVEL; step++) {
        const tl_reading *reading = &series->readings[forward ? nearest + step : nearest - step];
        if (!reading->disturbed) probes[count++] = reading->probe;
    }
    return tl_median(probes, count);
}

double tl_probe_ratio(const tl_series *series, size_t begin, const tl_change_point *change,
                      size_t end) {
    const size_t last = change->shift.last;
    const double before =
        median_probe(series, change->previous, begin < change->previous ? begin : change->previous);
    return median_probe(series, last, end > last ? end - 1 : last) / before;
}

bool tl_probe_explains(double probe_ratio, double ratio) {
    return MOST_SENSITIVITY * log(probe_ratio) / log(ratio) >= 1;
}
