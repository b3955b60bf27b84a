#include "results/devices/duel.h"

#include <string.h>

/* With fewer cases, none can be told to stand out from the others. */
enum { FEWEST_TRIMMED = 3 };

typedef struct match {
    tl_view view;
    size_t first, second;
    bool is_even, seeks_unmatched;
} match;

/* A bout is one case of a duel. It has no showings unless both devices have a cost. */
typedef struct bout {
    const tl_showing *first, *second;
    tl_interval ratio;
    bool is_sustained;
} bout;

static bool is_torch(const char *name) { return strstr(name, "torch"); }

static bool is_cuda(const char *name) { return strncmp(name, "cuda", strlen("cuda")) == 0; }

static bool ran_one_that(const tl_standings *s, size_t device, bool (*fits)(const char *name)) {
    for (size_t i = 0; i < s->ranking->merged.backend_count; i++)
        if (s->devices.of_backend[i] == device && fits(s->ranking->own_names[i])) return true;
    return false;
}

/* PyTorch runs on any device. Another back end is missed only on the same sort of device. */
static bool is_unmatched(const tl_standings *s, size_t backend, size_t rival) {
    const size_t device = s->devices.of_backend[backend];
    const tl_listed_device *own = &s->devices.at[device], *other = &s->devices.at[rival];
    const char *name = s->ranking->own_names[backend];
    if (own->place == other->place) return false;
    if (is_torch(name)) return !ran_one_that(s, rival, is_torch);
    if (own->is_gpu != other->is_gpu) return false;
    for (size_t i = 0; i < s->ranking->merged.backend_count; i++)
        if (s->ranking->place_of[i] == other->place && !strcmp(s->ranking->own_names[i], name))
            return false;
    return !own->is_gpu || strcmp(own->name, other->name) == 0 ||
           (ran_one_that(s, device, is_cuda) && ran_one_that(s, rival, is_cuda));
}

static tl_interval time_of(const tl_showing *showing, bool is_sustained) {
    const tl_interval usual = tl_result_with_launches(showing->entry->result);
    if (!is_sustained || !(showing->sustained_seconds > 0)) return usual;
    return tl_scaled(usual, showing->sustained_seconds / usual.median);
}

static const tl_showing *best_of(const match *m, const tl_contest *contest, size_t device,
                                 bool is_sustained) {
    const size_t rival = device == m->first ? m->second : m->first;
    const tl_showing *best = NULL;
    for (const tl_showing *each = contest->of[device].showings; each; each = each->next) {
        if (m->is_even && is_unmatched(m->view.standings, each->entry->backend, rival)) continue;
        if (!best || time_of(each, is_sustained).median < time_of(best, is_sustained).median)
            best = each;
    }
    return best;
}

static bout bout_of(const match *m, const tl_contest *contest) {
    bout b = {.first = best_of(m, contest, m->first, false),
              .second = best_of(m, contest, m->second, false)};
    if (!b.first || !b.second) return (bout){0};
    if (m->view.work == &m->view.standings->energy) {
        b.ratio = (tl_interval){b.second->joules / b.first->joules, NAN, NAN};
        return b.first->joules > 0 && b.second->joules > 0 ? b : (bout){0};
    }
    b.is_sustained = b.first->sustained_seconds > 0 && b.second->sustained_seconds > 0;
    if (b.is_sustained) {
        b.first = best_of(m, contest, m->first, true);
        b.second = best_of(m, contest, m->second, true);
    }
    b.ratio = tl_ratio(time_of(b.second, b.is_sustained), time_of(b.first, b.is_sustained));
    return b;
}

/* Returns the least and the greatest ratio that a case may count with. */
static tl_interval bounds_of_cases(const match *m) {
    const tl_standings *s = m->view.standings;
    const tl_interval none = {1, 0, INFINITY};
    if (m->view.work != &s->overall) return none;
    tl_interval outer = {1, INFINITY, 0}, inner = outer;
    size_t count = 0;
    for (const tl_contest *c = s->contests; c < s->contests + s->contest_count; c++) {
        const bout b = bout_of(m, c);
        if (!b.first) continue;
        count++;
        inner.low = fmin(inner.low, fmax(outer.low, b.ratio.median));
        outer.low = fmin(outer.low, b.ratio.median);
        inner.high = fmax(inner.high, fmin(outer.high, b.ratio.median));
        outer.high = fmax(outer.high, b.ratio.median);
    }
    return count >= FEWEST_TRIMMED ? inner : none;
}

static void add_to(tl_interval *sum, tl_interval term) {
    sum->median += term.median;
    sum->low += term.low;
    sum->high += term.high;
}

static void note_bout(const match *m, const bout *b, tl_duel *duel) {
    const tl_standings *s = m->view.standings;
    const size_t backend = b->first->entry->backend;
    tl_geomean_add(&duel->by_case, b->ratio.median);
    duel->sustained += b->is_sustained;
    duel->cautions |= b->first->cautions | b->second->cautions;
    if (m->seeks_unmatched && !duel->unmatched && is_unmatched(s, backend, m->second))
        duel->unmatched = s->ranking->own_names[backend];
}

/* Adds the mean of the logarithms of one kind's ratios to `logs`. */
static void add_kind(const match *m, size_t kind, tl_interval bounds, tl_interval *logs,
                     tl_duel *duel) {
    const tl_standings *s = m->view.standings;
    tl_interval sum = {0};
    size_t shared = 0, tried = 0;
    for (const tl_contest *c = s->contests; c < s->contests + s->contest_count; c++) {
        if (c->work != kind || !(c->of[m->first].was_tried || c->of[m->second].was_tried)) continue;
        tried++;
        const bout b = bout_of(m, c);
        if (!b.first) continue;
        shared++;
        const double counted = fmin(fmax(b.ratio.median, bounds.low), bounds.high);
        const tl_interval ratio = tl_scaled(b.ratio, counted / b.ratio.median);
        add_to(&sum, (tl_interval){log(ratio.median), log(ratio.low), log(ratio.high)});
        note_bout(m, &b, duel);
    }
    duel->tried += tried;
    duel->tried_kinds += tried > 0;
    if (!shared) return;
    duel->kinds++;
    duel->coverage += (double)shared / (double)tried;
    add_to(logs, tl_scaled(sum, 1 / (double)shared));
}

static tl_duel fight(const match *m) {
    const tl_standings *s = m->view.standings;
    const tl_interval bounds = bounds_of_cases(m);
    tl_duel duel = {.ratio = TL_NO_INTERVAL};
    tl_interval logs = {0};
    for (size_t kind = 0; kind < s->work_count; kind++)
        if (tl_work_includes(s, m->view.work, kind)) add_kind(m, kind, bounds, &logs, &duel);
    if (!duel.kinds) return duel;
    duel.coverage /= (double)duel.tried_kinds;
    logs = tl_scaled(logs, 1 / (double)duel.kinds);
    duel.ratio = tl_scaled((tl_interval){exp(logs.median), exp(logs.low), exp(logs.high)},
                           tl_view_price(m->view, m->second) / tl_view_price(m->view, m->first));
    return duel;
}

tl_duel tl_duel_of(tl_view view, size_t first, size_t second) {
    return fight(&(match){view, first, second, .seeks_unmatched = true});
}

tl_duel tl_quick_duel_of(tl_view view, size_t first, size_t second) {
    return fight(&(match){view, first, second, .seeks_unmatched = false});
}

tl_duel tl_even_duel_of(tl_view view, size_t first, size_t second) {
    return fight(&(match){view, first, second, .is_even = true});
}
