#include "results/devices/standings.h"

#include "results/base/array.h"

/* With fewer cases, none can be told to stand out from the others. */
enum { FEWEST_TRIMMED = 3 };

/* A sum is one device's score while it is added up. The logarithms are weighted. */
typedef struct sum {
    tl_interval logs;
    double weight;
    unsigned cautions;
    tl_geomean limit_fraction;
    size_t case_count;
} sum;

typedef struct scoring {
    tl_standings *s;
    bool *included;                /* For each device. */
    double *wins;                  /* For each back end. */
    double *centres, *differences; /* For each contest. */
    double *values;                /* It has room for one of each device or contest. */
} scoring;

static tl_interval time_of(const tl_entry *entry) { return tl_result_with_launches(entry->result); }

static bool begin_work(const tl_standings *s, tl_work *work, const char *name) {
    *work = (tl_work){name, .scores = calloc(s->devices.count + 1, sizeof(tl_score))};
    for (size_t i = 0; work->scores && i < s->devices.count; i++)
        work->scores[i] = (tl_score){TL_NO_INTERVAL, .limit_fraction = NAN};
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
static tl_contest *add_contest(tl_standings *s, const char *work) {
    tl_contest *contest = tl_append(&s->contests, &s->contest_count, sizeof *contest);
    if (!contest) return NULL;
    contest->work = work_for(s, work);
    contest->best = calloc(s->devices.count + 1, sizeof(tl_entry *));
    return contest->work != SIZE_MAX && contest->best ? contest : NULL;
}

static void enter(const tl_standings *s, tl_contest *contest, const tl_entry *entry) {
    const size_t device = s->devices.of_backend[entry->backend];
    if (device == TL_NO_DEVICE || !tl_result_is_ranked(entry->result)) return;
    const tl_entry *best = contest->best[device];
    const double seconds = time_of(entry).median;
    if (seconds > 0 && (!best || seconds < time_of(best).median)) contest->best[device] = entry;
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
            contest = work ? add_contest(s, work) : NULL;
            if (work && !contest) return false;
        }
        if (contest) enter(s, contest, entry);
    }
    return true;
}

static void add_cost(sum *total, tl_interval cost, double weight) {
    total->logs.median += weight * log(cost.median);
    total->logs.low += weight * log(cost.low);
    total->logs.high += weight * log(cost.high);
    total->weight += weight;
    total->case_count++;
}

/* `factor` multiplies the entry's time. */
static void add_entry(const scoring *r, sum *total, const tl_entry *entry, double factor,
                      double weight) {
    add_cost(total, tl_scaled(time_of(entry), factor), weight);
    total->cautions |= tl_result_cautions(entry->result);
    tl_geomean_add(&total->limit_fraction, entry->result->limit_fraction);
    r->wins[entry->backend] += weight;
}

static tl_score finish(const scoring *r, const sum *total) {
    const tl_interval logs = tl_scaled(total->logs, 1 / total->weight);
    const size_t backend_count = r->s->ranking->merged.backend_count;
    tl_score score = {{exp(logs.median), exp(logs.low), exp(logs.high)},
                      total->cautions,
                      .limit_fraction = tl_geomean_value(&total->limit_fraction)};
    for (size_t i = 0; i < backend_count; i++)
        if (r->wins[i] > r->wins[score.mostly]) score.mostly = i;
    memset(r->wins, 0, backend_count * sizeof *r->wins);
    return score;
}

static void score_work(const scoring *r, size_t index) {
    const tl_standings *s = r->s;
    tl_work *work = &s->works[index];
    tl_contest *const end = s->contests + s->contest_count;
    for (size_t d = 0; d < s->devices.count; d++) {
        r->included[d] = false;
        for (const tl_contest *c = s->contests; c < end; c++)
            r->included[d] |= c->work == index && c->best[d];
    }
    for (tl_contest *c = s->contests; c < end; c++) {
        if (c->work != index) continue;
        c->counts = true;
        for (size_t d = 0; d < s->devices.count; d++) c->counts &= c->best[d] || !r->included[d];
        work->case_count += c->counts;
    }
    for (size_t d = 0; d < s->devices.count && work->case_count; d++) {
        sum total = {0};
        for (const tl_contest *c = s->contests; c < end && r->included[d]; c++)
            if (c->work == index && c->counts) add_entry(r, &total, c->best[d], 1, 1);
        if (r->included[d]) work->scores[d] = finish(r, &total);
    }
}

static bool is_in_overall(const tl_standings *s, const tl_contest *contest) {
    return contest->counts && s->works[contest->work].in_overall;
}

/* A contest's centre is the median of the logarithms of the devices' times. */
static void find_centres(const scoring *r) {
    const tl_standings *s = r->s;
    for (size_t c = 0; c < s->contest_count; c++) {
        size_t count = 0;
        for (size_t d = 0; d < s->devices.count && is_in_overall(s, &s->contests[c]); d++)
            if (r->included[d]) r->values[count++] = log(time_of(s->contests[c].best[d]).median);
        r->centres[c] = tl_median(r->values, count);
    }
}

static tl_score score_device_overall(const scoring *r, size_t device) {
    const tl_standings *s = r->s;
    size_t count = 0;
    for (size_t c = 0; c < s->contest_count; c++) {
        if (!is_in_overall(s, &s->contests[c])) continue;
        r->differences[c] = log(time_of(s->contests[c].best[device]).median) - r->centres[c];
        r->values[count++] = r->differences[c];
    }
    tl_sort(r->values, count);
    const size_t trimmed = count >= FEWEST_TRIMMED;
    const double least = r->values[trimmed], most = r->values[count - 1 - trimmed];
    sum total = {0};
    for (size_t c = 0; c < s->contest_count; c++) {
        const tl_contest *contest = &s->contests[c];
        if (!is_in_overall(s, contest)) continue;
        const double counted = fmin(fmax(r->differences[c], least), most);
        add_entry(r, &total, contest->best[device], exp(counted - r->differences[c]),
                  1 / (double)s->works[contest->work].case_count);
    }
    return finish(r, &total);
}

static void score_included(const scoring *r) {
    tl_standings *s = r->s;
    s->overall.case_count = 0;
    for (tl_work *work = s->works; work < s->works + s->work_count; work++) {
        work->in_overall = true;
        for (size_t d = 0; d < s->devices.count; d++)
            work->in_overall &= !r->included[d] || tl_takes_part(work, d);
        if (work->in_overall) s->overall.case_count += work->case_count;
    }
    find_centres(r);
    for (size_t d = 0; d < s->devices.count && s->overall.case_count; d++)
        if (r->included[d])
            s->overall.scores[d] = score_device_overall(r, d);
        else
            s->overall.scores[d] = (tl_score){TL_NO_INTERVAL, .limit_fraction = NAN};
}

static bool is_beaten_by_own_gpu(const tl_standings *s, size_t device) {
    const tl_listed_device *all = s->devices.at;
    const tl_score *scores = s->overall.scores;
    for (size_t d = 0; d < s->devices.count && !all[device].is_gpu; d++)
        if (all[d].is_gpu && all[d].place == all[device].place &&
            !(scores[d].cost.median > scores[device].cost.median))
            return true;
    return false;
}

/* Nobody buys a GPU server for its processor, which would keep tf32 and fp8 out of the figure. */
static void score_overall(const scoring *r) {
    const tl_standings *s = r->s;
    for (size_t d = 0; d < s->devices.count; d++) r->included[d] = true;
    score_included(r);
    if (s->ranking->place_count < 2) return;
    for (size_t d = 0; d < s->devices.count; d++) r->included[d] = !is_beaten_by_own_gpu(s, d);
    score_included(r);
}

static double joules_of(const tl_entry *entry) {
    return entry ? tl_result_metric(entry->result, TL_METRIC_JOULES) : NAN;
}

static void score_energy(const scoring *r) {
    tl_standings *s = r->s;
    const tl_contest *const end = s->contests + s->contest_count;
    for (size_t d = 0; d < s->devices.count; d++) {
        r->included[d] = false;
        for (const tl_contest *c = s->contests; c < end; c++)
            r->included[d] |= joules_of(c->best[d]) > 0;
    }
    for (size_t d = 0; d < s->devices.count; d++) {
        sum total = {0};
        for (const tl_contest *c = s->contests; c < end && r->included[d]; c++) {
            bool counts = true;
            for (size_t other = 0; other < s->devices.count && counts; other++)
                counts = !r->included[other] || joules_of(c->best[other]) > 0;
            if (!counts) continue;
            add_cost(&total, (tl_interval){joules_of(c->best[d]), NAN, NAN}, 1);
            total.cautions |= tl_result_cautions(c->best[d]->result);
            r->wins[c->best[d]->backend]++;
        }
        if (!total.case_count) continue;
        s->energy.scores[d] = finish(r, &total);
        s->energy.case_count = total.case_count;
    }
}

bool tl_standings_make(const tl_ranking *ranking, tl_standings *s) {
    *s = (tl_standings){.ranking = ranking};
    if (!tl_list_devices_of_ranking(ranking, &s->devices) || !find_contests(s) ||
        !begin_work(s, &s->overall, "overall") || !begin_work(s, &s->energy, "energy"))
        return false;
    const size_t most = ranking->merged.backend_count + s->contest_count + 1;
    const scoring r = {.s = s,
                       .included = calloc(most, sizeof(bool)),
                       .wins = calloc(most, sizeof(double)),
                       .centres = calloc(most, sizeof(double)),
                       .differences = calloc(most, sizeof(double)),
                       .values = calloc(most, sizeof(double))};
    const bool ok = r.included && r.wins && r.centres && r.differences && r.values;
    if (ok && s->devices.count) {
        for (size_t i = 0; i < s->work_count; i++) score_work(&r, i);
        score_overall(&r);
        score_energy(&r);
    }
    void *const owned[] = {r.included, r.wins, r.centres, r.differences, r.values};
    for (size_t i = 0; i < TL_COUNT(owned); i++) free(owned[i]);
    return ok;
}

void tl_standings_free(tl_standings *s) {
    for (size_t i = 0; i < s->work_count; i++) free(s->works[i].scores);
    for (size_t i = 0; i < s->contest_count; i++) free(s->contests[i].best);
    tl_device_list_free(&s->devices);
    free(s->works);
    free(s->contests);
    free(s->overall.scores);
    free(s->energy.scores);
}

tl_geomean tl_speeds_by_case(const tl_standings *s, const tl_work *work, size_t device,
                             size_t other) {
    tl_geomean speeds = {0};
    for (const tl_contest *c = s->contests; c < s->contests + s->contest_count; c++)
        if (&s->works[c->work] == work && c->counts && c->best[device] && c->best[other])
            tl_geomean_add(&speeds,
                           time_of(c->best[other]).median / time_of(c->best[device]).median);
    return speeds;
}
