#include "results/devices/standings.h"

#include "results/base/array.h"
#include "results/devices/ladder.h"

static tl_interval time_of(const tl_entry *entry) { return tl_result_with_launches(entry->result); }

static bool begin_work(const tl_standings *s, tl_work *work, const char *name) {
    *work = (tl_work){name, .scores = calloc(s->devices.count + 1, sizeof(tl_score))};
    return work->scores;
}

/* Returns SIZE_MAX if memory ran out. */
static size_t work_for(tl_standings *s, const char *name) {
    for (size_t i = 0; i < s->work_count; i++)
        if (strcmp(s->works[i].name, name) == 0) return i;
    tl_work *work = tl_append(&s->works, &s->work_count, sizeof *work);
    return work && begin_work(s, work, name) ? s->work_count - 1 : SIZE_MAX;
}

/* Returns NULL if memory ran out. */
static tl_contest *add_contest(tl_standings *s, const char *name, const char *work) {
    tl_contest *contest = tl_append(&s->contests, &s->contest_count, sizeof *contest);
    if (!contest) return NULL;
    contest->name = name;
    contest->work = work_for(s, work);
    contest->of = calloc(s->devices.count + 1, sizeof *contest->of);
    return contest->work != SIZE_MAX && contest->of ? contest : NULL;
}

static void enter(const tl_standings *s, tl_contest *contest, const tl_entry *entry) {
    const size_t device = s->devices.of_backend[entry->backend];
    if (device == TL_NO_DEVICE) return;
    const tl_result *result = entry->result;
    tl_attempt *attempt = &contest->of[device];
    attempt->was_tried = true;
    if (!tl_result_is_ranked(result) || !(time_of(entry).median > 0)) return;
    tl_showing *showing = &s->showings[entry - s->ranking->cases.entries];
    *showing = (tl_showing){entry, tl_cautions_on(&s->devices.at[device], result),
                            tl_result_metric(result, TL_METRIC_SUSTAINED_SECONDS),
                            tl_result_metric(result, TL_METRIC_JOULES), attempt->showings};
    attempt->showings = showing;
    if (!attempt->best || time_of(entry).median < time_of(attempt->best->entry).median)
        attempt->best = showing;
}

/* A run from before a suite named its kinds of work takes them from the newer runs. */
static const char *named_work(const tl_entry *first, const tl_entry *end) {
    for (const tl_entry *entry = first; entry < end && entry->first == first->first; entry++)
        if (*entry->result->work) return entry->result->work;
    return NULL;
}

/* Where a suite names kinds of work, its other cases only describe the device. */
static bool find_contests(tl_standings *s) {
    const tl_cases *cases = &s->ranking->cases;
    const tl_entry *end = cases->entries + cases->count;
    const bool is_named = tl_run_names_work(cases->run);
    tl_contest *contest = NULL;
    for (const tl_entry *entry = cases->entries; entry < end; entry++) {
        if (entry->result == entry->first) {
            const char *work = is_named ? named_work(entry, end) : entry->result->workload;
            contest = work ? add_contest(s, entry->result->case_name, work) : NULL;
            if (work && !contest) return false;
        }
        if (contest) enter(s, contest, entry);
    }
    return true;
}

/* `wins` has room for one of each back end. */
static tl_score score_of(const tl_standings *s, const tl_work *work, size_t device, size_t *wins) {
    tl_score score = {0};
    tl_geomean limit_fraction = {0}, low = {0}, high = {0};
    memset(wins, 0, s->ranking->merged.backend_count * sizeof *wins);
    for (const tl_contest *c = s->contests; c < s->contests + s->contest_count; c++) {
        const tl_showing *best = c->of[device].best;
        if (!best || !tl_work_includes(s, work, c->work)) continue;
        if (work == &s->energy && !(best->joules > 0)) continue;
        const tl_interval seconds = time_of(best->entry);
        score.case_count++;
        score.cautions |= best->cautions;
        tl_geomean_add(&low, seconds.low / seconds.median);
        tl_geomean_add(&high, seconds.high / seconds.median);
        tl_geomean_add(&limit_fraction, best->entry->result->limit_fraction);
        if (++wins[best->entry->backend] > wins[score.mostly]) score.mostly = best->entry->backend;
    }
    score.spread = (tl_interval){1, tl_geomean_value(&low), tl_geomean_value(&high)};
    score.limit_fraction = tl_geomean_value(&limit_fraction);
    return score;
}

static bool score_work(const tl_standings *s, const tl_work *work) {
    size_t *wins = calloc(s->ranking->merged.backend_count + 1, sizeof *wins);
    if (!wins) return false;
    for (size_t d = 0; d < s->devices.count; d++) work->scores[d] = score_of(s, work, d, wins);
    free(wins);
    return tl_ladder_make((tl_view){s, work, false}) && tl_ladder_make((tl_view){s, work, true});
}

bool tl_standings_make(const tl_ranking *ranking, tl_standings *s) {
    *s = (tl_standings){.ranking = ranking,
                        .showings = calloc(ranking->cases.count + 1, sizeof *s->showings)};
    bool ok = s->showings && tl_list_devices_of_ranking(ranking, &s->devices) && find_contests(s) &&
              begin_work(s, &s->overall, "overall") && begin_work(s, &s->energy, "energy");
    for (size_t i = 0; ok && i < s->work_count; i++) ok = score_work(s, &s->works[i]);
    return ok && score_work(s, &s->overall) && score_work(s, &s->energy);
}

void tl_standings_free(tl_standings *s) {
    for (size_t i = 0; i < s->work_count; i++) free(s->works[i].scores);
    for (size_t i = 0; i < s->contest_count; i++) free(s->contests[i].of);
    tl_device_list_free(&s->devices);
    free(s->works);
    free(s->contests);
    free(s->showings);
    free(s->overall.scores);
    free(s->energy.scores);
}

double tl_view_price(tl_view view, size_t device) {
    const double price = view.standings->devices.at[device].run->price;
    if (!view.priced) return 1;
    return tl_is_price(price) ? price : NAN;
}
