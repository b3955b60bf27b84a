/* Ranking pieces of hardware, each by the best that any back end did on it. */
#include "results/base/array.h"
#include "results/base/json.h"
#include "results/compare/ranking.h"
#include <stdlib.h>
#include <string.h>

typedef struct score {
    const tl_entry *best; /* On the case at hand. */
    tl_ratio_mean speed;
    tl_geomean allowed, fraction;
} score;

typedef struct scoring {
    tl_ranking *s;
    size_t *device_of, *wins; /* For each back end; SIZE_MAX if it has no time. */
    score *scores;
} scoring;

/* Programs name no device. Beside back ends, they would leave no case that all devices have. */
static bool is_program(const tl_ranking *s, size_t backend) {
    return !*s->merged.backends[backend].device;
}

static void list_devices(const scoring *r) {
    tl_ranking *s = r->s;
    bool only_programs = true;
    for (size_t i = 0; i < s->merged.backend_count; i++) only_programs &= is_program(s, i);
    for (size_t i = 0; i < s->merged.backend_count; i++) {
        const tl_run_backend *backend = &s->merged.backends[i];
        r->device_of[i] = SIZE_MAX;
        if (!s->cases.tallies[i].ok || (is_program(s, i) && !only_programs)) continue;
        size_t k = 0;
        while (k < s->device_count && (s->devices[k].place != s->place_of[i] ||
                                       strcmp(s->devices[k].device, backend->device) != 0))
            k++;
        if (k == s->device_count)
            s->devices[s->device_count++] =
                (tl_ranked_device){s->place_of[i], backend->device, i, .portable_only = true};
        r->device_of[i] = k;
    }
}

static bool counts(const scoring *r, const tl_entry *entry) {
    return tl_result_is_ranked(entry->result) && r->device_of[entry->backend] != SIZE_MAX;
}

static void score_case(const scoring *r, const tl_entry *entries, size_t count, size_t baseline) {
    tl_ranking *s = r->s;
    for (size_t i = 0; i < s->device_count; i++) r->scores[i].best = NULL;
    for (const tl_entry *e = entries; e < entries + count; e++) {
        if (!counts(r, e)) continue;
        const tl_entry **best = &r->scores[r->device_of[e->backend]].best;
        if (!*best || e->result->seconds.median < (*best)->result->seconds.median) *best = e;
    }
    for (size_t i = 0; i < s->device_count; i++)
        if (!r->scores[i].best) return;
    if (!r->scores[baseline].best) return;
    s->common_cases++;
    for (const tl_entry *e = entries; e < entries + count; e++)
        if (counts(r, e) && !json_object_get_boolean(tl_json_member(
                                s->merged.backends[e->backend].properties, "portable_kernels")))
            s->devices[r->device_of[e->backend]].portable_only = false;
    const tl_result *base = r->scores[baseline].best->result;
    for (score *own = r->scores; own < r->scores + s->device_count; own++) {
        const tl_result *best = own->best->result;
        const tl_interval speed = tl_speedup(best, base);
        r->wins[own->best->backend]++;
        tl_ratio_mean_add(&own->speed, speed);
        tl_geomean_add(&own->fraction, best->limit_fraction);
        tl_geomean_add(&own->allowed, speed.median * base->limit_fraction / best->limit_fraction);
    }
}

static int fastest_first(const void *left, const void *right) {
    const tl_ranked_device *a = left, *b = right;
    return TL_ORDER(b->speed.median, a->speed.median);
}

static void rank(const scoring *r) {
    tl_ranking *s = r->s;
    const tl_entry *entries = s->cases.entries;
    list_devices(r);
    const size_t of_baseline = r->device_of[s->cases.baseline - s->merged.backends];
    for (size_t start = 0, end = 0; s->device_count && start < s->cases.count; start = end) {
        while (end < s->cases.count && entries[end].first == entries[start].first) end++;
        score_case(r, entries + start, end - start, of_baseline == SIZE_MAX ? 0 : of_baseline);
    }
    for (size_t i = 0; s->devices && i < s->device_count; i++) {
        for (size_t k = 0; k < s->merged.backend_count; k++)
            if (r->device_of[k] == i && r->wins[k] > r->wins[s->devices[i].mostly])
                s->devices[i].mostly = k;
        const score *own = &r->scores[i];
        s->devices[i].speed = tl_ratio_mean_value(&own->speed);
        s->devices[i].limit_fraction =
            own->fraction.count == s->common_cases ? tl_geomean_value(&own->fraction) : NAN;
        s->devices[i].allowed_speed =
            own->allowed.count == s->common_cases ? tl_geomean_value(&own->allowed) : NAN;
    }
    if (s->devices) qsort(s->devices, s->device_count, sizeof *s->devices, fastest_first);
}

bool tl_ranking_rank_devices(tl_ranking *s) {
    const size_t most = s->merged.backend_count;
    s->device_count = 0;
    s->devices = calloc(most, sizeof *s->devices);
    const scoring r = {s, calloc(most, sizeof(size_t)), calloc(most, sizeof(size_t)),
                       calloc(most, sizeof(score))};
    const bool ok = r.device_of && r.wins && r.scores && s->devices;
    if (ok) rank(&r);
    free(r.device_of);
    free(r.wins);
    free(r.scores);
    return ok;
}
