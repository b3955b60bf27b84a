#include "results/devices/nodes.h"

#include "results/base/array.h"
#include "results/devices/lead.h"

typedef struct search {
    const tl_standings *standings;
    tl_node_group *group;
    double *speeds; /* It has room for one of each device. */
} search;

/* A device without a right result counts as absent. */
static bool are_alike(const tl_standings *s, size_t device, size_t other) {
    const tl_listed_device *a = &s->devices.at[device], *b = &s->devices.at[other];
    return a->timed && b->timed && strcmp(a->name, b->name) == 0;
}

static double gravity(const tl_lag *lag) {
    const double shortfall = isnan(lag->speed.median) ? 1 : 1 - lag->speed.median;
    return lag->is_sure + shortfall;
}

/* Returns whether the device is behind at this work, and fills the lag if so. */
static bool lags_at(const search *f, const tl_work *work, size_t device, tl_lag *lag) {
    const tl_standings *s = f->standings;
    size_t others = 0, with_score = 0;
    for (size_t other = 0; other < s->devices.count; other++) {
        if (other == device || !are_alike(s, device, other)) continue;
        others++;
        if (work->scores[other].case_count)
            f->speeds[with_score++] =
                tl_quick_duel_of((tl_view){s, .work = work}, device, other).ratio.median;
    }
    if (2 * with_score <= others) return false;
    const double usual = tl_median(f->speeds, with_score);
    *lag = (tl_lag){s->devices.at[device].run, s->devices.at[device].name, work->name,
                    tl_ratio((tl_interval){usual, usual, usual}, work->scores[device].spread),
                    .cautions = work->scores[device].cautions};
    lag->is_sure = isnan(lag->speed.median) || lag->speed.high < 1;
    return !(lag->speed.median >= TL_LEAST_NODE_SPEED);
}

static bool add_lag(tl_node_group *group, tl_lag lag) {
    bool is_new = true;
    for (size_t i = 0; i < group->lag_count; i++) is_new &= group->lags[i].run != lag.run;
    tl_lag *added = tl_append(&group->lags, &group->lag_count, sizeof *added);
    if (added) *added = lag;
    group->nodes_behind += is_new;
    return added;
}

static bool look_at_device(const search *f, size_t device) {
    const tl_standings *s = f->standings;
    tl_lag worst = {0};
    size_t count = 0;
    for (const tl_work *work = s->works; work < s->works + s->work_count; work++) {
        tl_lag lag;
        if (!lags_at(f, work, device, &lag)) continue;
        if (!count || gravity(&lag) > gravity(&worst)) worst = lag;
        count++;
    }
    worst.work_count = count;
    return !count || add_lag(f->group, worst);
}

static bool place_has(const tl_standings *s, size_t place, size_t device) {
    for (size_t d = 0; d < s->devices.count; d++)
        if (s->devices.at[d].place == place && are_alike(s, d, device)) return true;
    return false;
}

static bool look_for_absence(const search *f, size_t device) {
    const tl_standings *s = f->standings;
    const tl_ranking *ranking = s->ranking;
    size_t owners = 0;
    for (size_t other = 0; other < s->devices.count; other++) {
        if (!are_alike(s, device, other)) continue;
        if (other < device) return true; /* Its kind was looked for already. */
        owners++;
    }
    for (size_t place = 0; 2 * owners >= ranking->place_count && place < ranking->place_count;
         place++) {
        const tl_lag lag = {ranking->places[place].run, s->devices.at[device].name,
                            .speed = TL_NO_INTERVAL, .is_sure = true};
        if (!place_has(s, place, device) && !add_lag(f->group, lag)) return false;
    }
    return true;
}

/* Of two middle nodes this takes the faster, since a fault only ever slows one. */
static const tl_run *typical_run(const tl_standings *s) {
    const tl_view view = {s, .work = &s->overall};
    size_t count = 0;
    for (size_t d = 0; d < s->devices.count; d++) count += tl_takes_part(&s->overall, d);
    if (!count) return s->ranking->places[0].run;
    size_t device = tl_view_next(view, TL_NO_DEVICE);
    const size_t ranked = count < s->ranking->place_count ? count : s->ranking->place_count;
    for (size_t i = 0; i < (ranked - 1) / 2; i++) device = tl_view_next(view, device);
    return s->devices.at[device].run;
}

static int gravest_first(const void *left, const void *right) {
    const tl_lag *a = left, *b = right;
    const int order = TL_ORDER(gravity(b), gravity(a));
    return order ? order : strcmp(a->run->machine, b->run->machine);
}

static bool fill_group(const tl_ranking *ranking, tl_node_group *group) {
    tl_standings standings;
    bool ok = tl_standings_make(ranking, &standings);
    const search f = {&standings, group, calloc(standings.devices.count + 1, sizeof(double))};
    ok = ok && f.speeds;
    *group = (tl_node_group){ranking->places[0].run->target, ranking->suite, ranking->place_count,
                             .typical = ok ? typical_run(&standings) : NULL};
    for (size_t d = 0; ok && d < standings.devices.count; d++)
        ok = look_at_device(&f, d) && look_for_absence(&f, d);
    if (group->lags) qsort(group->lags, group->lag_count, sizeof *group->lags, gravest_first);
    free(f.speeds);
    tl_standings_free(&standings);
    return ok;
}

static bool add_target(tl_run *const *runs, size_t run_count, tl_node_group **all, size_t *count,
                       tl_error *err) {
    tl_ranking *rankings;
    size_t ranking_count;
    bool ok =
        tl_rankings_make(runs, run_count, &(tl_ranking_rules){0}, &rankings, &ranking_count, err);
    for (size_t i = 0; ok && i < ranking_count; i++) {
        if (rankings[i].place_count < 2) continue;
        tl_node_group *group = tl_append(all, count, sizeof *group);
        ok = (group && fill_group(&rankings[i], group)) || tl_fail_memory(err);
    }
    tl_rankings_free(rankings, ranking_count);
    return ok;
}

static bool is_node_of(const tl_run *run, const char *target) {
    return *run->node && *target && strcmp(run->target, target) == 0;
}

bool tl_node_groups_make(tl_run *const *runs, size_t run_count, tl_node_group **all, size_t *count,
                         tl_error *err) {
    *all = NULL;
    *count = 0;
    tl_run **own = calloc(run_count + 1, sizeof(tl_run *));
    bool ok = own || tl_fail_memory(err);
    for (size_t i = 0; ok && i < run_count; i++) {
        size_t own_count = 0;
        for (size_t k = 0; k < run_count; k++)
            if (is_node_of(runs[k], runs[i]->target)) own[own_count++] = runs[k];
        if (own_count > 1 && own[0] == runs[i]) ok = add_target(own, own_count, all, count, err);
    }
    free(own);
    return ok;
}

void tl_node_groups_free(tl_node_group *all, size_t count) {
    for (size_t i = 0; i < count; i++) free(all[i].lags);
    free(all);
}

const tl_node_group *tl_node_group_of(const tl_node_group *all, size_t count, const tl_run *run) {
    for (size_t i = 0; i < count; i++)
        if (is_node_of(run, all[i].target)) return &all[i];
    return NULL;
}
