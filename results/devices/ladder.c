#include "results/devices/ladder.h"

#include "results/devices/duel.h"
#include <stdlib.h>

/* Two devices have no overall figure if they share less of their work than this. */
static const double LEAST_COVERAGE = 0.5;

typedef struct climber {
    bool is_waiting;
    size_t losses; /* To those that are waiting. */
} climber;

/* Returns NaN unless the two can be compared. */
static double speed_over(tl_view view, size_t device, size_t other) {
    const tl_duel duel = tl_quick_duel_of(view, device, other);
    const bool is_narrow = view.work == &view.standings->overall && duel.coverage < LEAST_COVERAGE;
    return is_narrow ? NAN : duel.ratio.median;
}

bool tl_yields_to_own_gpu(const tl_standings *s, size_t device) {
    const tl_listed_device *all = s->devices.at;
    if (s->ranking->place_count < 2 || all[device].is_gpu) return false;
    for (size_t d = 0; d < s->devices.count; d++)
        if (all[d].is_gpu && all[d].place == all[device].place &&
            speed_over((tl_view){s, .work = &s->overall}, d, device) >= 1)
            return true;
    return false;
}

static bool may_take_part(tl_view view, size_t device) {
    const tl_standings *s = view.standings;
    return view.work->scores[device].case_count && tl_view_price(view, device) > 0 &&
           !(view.work == &s->overall && tl_yields_to_own_gpu(s, device));
}

/* The anchor has the most cases among the devices that have a rival: one on another machine, if
 * another takes part. */
static size_t find_anchor(tl_view view, const climber *all) {
    const tl_device_list *devices = &view.standings->devices;
    const tl_score *scores = view.work->scores;
    size_t anchor = TL_NO_DEVICE;
    for (size_t d = 0; d < devices->count; d++) {
        if (!all[d].is_waiting) continue;
        if (anchor != TL_NO_DEVICE && scores[d].case_count <= scores[anchor].case_count) continue;
        bool is_alone = true, has_rival = false;
        for (size_t other = 0; other < devices->count && !has_rival; other++) {
            if (!all[other].is_waiting || devices->at[other].place == devices->at[d].place)
                continue;
            is_alone = false;
            has_rival = speed_over(view, d, other) > 0;
        }
        if (is_alone || has_rival) anchor = d;
    }
    return anchor;
}

/* Devices that lack different cases can beat each other in a circle. */
static bool goes_before(tl_view view, const climber *all, size_t a, size_t b) {
    const tl_score *scores = view.work->scores;
    if (all[a].losses != all[b].losses) return all[a].losses < all[b].losses;
    if (scores[a].case_count != scores[b].case_count)
        return scores[a].case_count > scores[b].case_count;
    return speed_over(view, a, b) > 1;
}

static size_t take_best(tl_view view, climber *all) {
    const size_t count = view.standings->devices.count;
    size_t best = TL_NO_DEVICE;
    for (size_t d = 0; d < count; d++)
        if (all[d].is_waiting && (best == TL_NO_DEVICE || goes_before(view, all, d, best)))
            best = d;
    if (best == TL_NO_DEVICE) return best;
    all[best].is_waiting = false;
    for (size_t d = 0; d < count; d++)
        if (all[d].is_waiting) all[d].losses -= speed_over(view, best, d) > 1;
    return best;
}

/* A speed is taken against the best device, unless that would put it above the one before. */
static void place_all(tl_view view, climber *all) {
    const size_t first = take_best(view, all);
    if (first == TL_NO_DEVICE) return;
    *tl_rung_of(view, first) = (tl_rung){1, 1};
    for (size_t last = first, d; (d = take_best(view, all)) != TL_NO_DEVICE; last = d) {
        const tl_rung above = *tl_rung_of(view, last);
        double speed = speed_over(view, d, first);
        if (!(speed <= above.speed)) speed = above.speed * fmin(speed_over(view, d, last), 1);
        *tl_rung_of(view, d) = (tl_rung){above.place + 1, speed};
    }
}

bool tl_ladder_make(tl_view view) {
    const size_t count = view.standings->devices.count;
    climber *all = calloc(count + 1, sizeof *all);
    if (!all) return false;
    for (size_t d = 0; d < count; d++) all[d].is_waiting = may_take_part(view, d);
    const size_t anchor = find_anchor(view, all);
    for (size_t d = 0; d < count; d++)
        if (d != anchor && all[d].is_waiting)
            all[d].is_waiting = anchor != TL_NO_DEVICE && speed_over(view, anchor, d) > 0;
    for (size_t d = 0; d < count; d++)
        for (size_t other = 0; other < count && all[d].is_waiting; other++)
            if (other != d && all[other].is_waiting)
                all[d].losses += speed_over(view, other, d) > 1;
    place_all(view, all);
    free(all);
    return true;
}
