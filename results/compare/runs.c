#include "results/compare/runs.h"

#include "results/base/json.h"
#include "results/compare/imported.h"
#include "results/compare/unpaired.h"
#include "results/import/import.h"
#include "results/import/names.h"
#include "results/records/figures.h"
#include "results/records/renames.h"
#include "results/stats/stats.h"
#include <stdlib.h>
#include <string.h>

static const double FALSE_FAILURES = 0.005; /* Of comparisons on a steady machine. */
static const double LEAST_GROWTH = 1 << 20; /* Bytes. */
static const double DRIFT_WORTH_A_NOTE = 0.02;

enum { BASE, HEAD, SIDES };

typedef struct matched_case {
    const tl_result *results[SIDES]; /* NULL where a side lacks the case. */
    tl_summary time[SIDES];
} matched_case;

typedef struct comparing {
    const tl_run_side *sides[SIDES];
    const tl_compare_rules *rules;
    bool by_suite, unlike_backends;
    matched_case *cases;
    size_t count;
    double risk, usual_variance;
} comparing;

static bool has_several_suites(const tl_run *run) {
    for (size_t i = 1; i < run->result_count; i++)
        if (strcmp(run->results[i].suite, run->results->suite) != 0) return true;
    return false;
}

static bool takes_part(const comparing *c, int side, const tl_result *result) {
    const char *backend = c->sides[side]->backend;
    return !backend || strcmp(backend, result->backend) == 0;
}

/* NULL if memory ran out. */
static char *key_of(const comparing *c, const tl_result *result, const char *name) {
    const char *suite = c->by_suite ? result->suite : "";
    const char *backend = c->unlike_backends ? "" : result->backend;
    return tl_text_of("%zu %zu %s%s%s", strlen(suite), strlen(backend), suite, backend, name);
}

/* `places` maps a case's key to its place. */
static bool add_result(comparing *c, json_object *places, int side, const tl_result *result) {
    char *name = tl_present_name(result->workload, result->case_name, result->params);
    char *key = name ? key_of(c, result, name) : NULL;
    free(name);
    if (!key) return false;
    json_object *known = tl_json_member(places, key);
    size_t place = known ? (size_t)json_object_get_int64(known) : c->count;
    if (c->cases[place].results[side]) place = c->count;
    const bool ok = place < c->count ||
                    json_object_object_add(places, key, json_object_new_uint64(c->count++)) == 0;
    c->cases[place].results[side] = result;
    free(key);
    return ok;
}

/* A result that is alone takes the other side's lone result of one of its old names. */
static bool join_renamed(comparing *c, json_object *places, matched_case *p, int side) {
    const tl_result *result = p->results[side];
    for (size_t i = 0; result && !p->results[!side] && tl_former_name(result->params, i); i++) {
        char *key = key_of(c, result, tl_former_name(result->params, i));
        if (!key) return false;
        json_object *known = tl_json_member(places, key);
        free(key);
        matched_case *other = known ? &c->cases[json_object_get_int64(known)] : p;
        if (other->results[side]) continue;
        p->results[!side] = other->results[!side];
        other->results[!side] = NULL;
    }
    return true;
}

/* Filters choose a renamed case by either name. */
static void drop_unselected(comparing *c) {
    for (matched_case *p = c->cases; c->rules->selects && p < c->cases + c->count; p++) {
        bool selected = false;
        for (int side = 0; side < SIDES; side++)
            selected |= p->results[side] && c->rules->selects(p->results[side], c->rules->context);
        if (!selected) *p = (matched_case){0};
    }
}

static bool match_cases(comparing *c) {
    c->cases = calloc(c->sides[BASE]->run->result_count + c->sides[HEAD]->run->result_count + 1,
                      sizeof *c->cases);
    json_object *places = json_object_new_object();
    bool ok = c->cases && places;
    for (int side = 0; side < SIDES; side++) {
        const tl_run *run = c->sides[side]->run;
        for (size_t i = 0; ok && i < run->result_count; i++)
            ok = !takes_part(c, side, &run->results[i]) ||
                 add_result(c, places, side, &run->results[i]);
    }
    for (matched_case *p = c->cases; ok && p < c->cases + c->count; p++)
        ok = join_renamed(c, places, p, BASE) && join_renamed(c, places, p, HEAD);
    if (ok) drop_unselected(c);
    json_object_put(places);
    return ok;
}

static double time_of(const tl_round *round, double *scratch) {
    if (round->hot_count) memcpy(scratch, round->hot, round->hot_count * sizeof *scratch);
    return tl_median(scratch, round->hot_count);
}

/* Summarises one of the rounds' metrics or, if that is NULL, their times. */
static bool summarise(const tl_result *result, const char *metric, tl_summary *summary) {
    if (!metric && tl_is_one_process(result)) return tl_summarise_process(result, summary);
    const size_t count = result && !result->emulated ? result->round_count : 0;
    size_t most_samples = 1;
    for (size_t i = 0; i < count; i++)
        if (result->rounds[i].hot_count > most_samples) most_samples = result->rounds[i].hot_count;
    double *values = calloc(count + most_samples, sizeof *values);
    if (!values) return false;
    for (size_t i = 0; i < count; i++)
        values[i] = metric ? tl_json_real(result->rounds[i].metrics, metric)
                           : time_of(&result->rounds[i], values + count);
    *summary = tl_summarise(values, count);
    free(values);
    return true;
}

/* A time that leaves its launches out is never judged against one that has them. */
static bool summarise_time(matched_case *p, int side) {
    const bool adds_launches =
        tl_differ_in_launches(p->results[BASE], p->results[HEAD]) && p->results[side]->held;
    return summarise(p->results[side], adds_launches ? TL_METRIC_LAUNCHED_SECONDS : NULL,
                     &p->time[side]);
}

/* Among many cases, some have a few rounds that agree by luck. So none counts as steadier than the
 * median case. */
static bool summarise_times(comparing *c) {
    double *variances = calloc(c->count + 1, sizeof *variances);
    size_t tested = 0;
    bool ok = variances;
    for (matched_case *p = c->cases; ok && p < c->cases + c->count; p++) {
        ok = summarise_time(p, BASE) && summarise_time(p, HEAD);
        const double variance = (p->time[BASE].variance + p->time[HEAD].variance) / 2;
        if (!isnan(variance)) variances[tested++] = variance;
    }
    if (ok) tl_sort(variances, tested);
    c->usual_variance = ok && tested > 2 ? variances[(tested - 1) / 2] : 0;
    c->risk = FALSE_FAILURES / (double)(tested ? tested : 1);
    free(variances);
    return ok;
}

static void explain_doubt(const matched_case *p, tl_change *change) {
    const int fewer = p->time[HEAD].count < p->time[BASE].count ? HEAD : BASE;
    const char *role = fewer == BASE ? "base" : "head";
    if (p->results[BASE]->emulated || p->results[HEAD]->emulated)
        tl_text_set(&change->reason, "an emulator's time says nothing about hardware");
    else if (p->time[fewer].count == 0)
        tl_text_set(&change->reason, "%s was not timed", role);
    else if (p->time[fewer].count == 1 && tl_is_one_process(p->results[fewer]))
        tl_text_set(&change->reason, "%s has one sample, which says nothing about its noise", role);
    else if (p->time[fewer].count == 1)
        tl_text_set(&change->reason, "%s has one round, which says nothing about its noise", role);
}

static void note_circumstances(const matched_case *p, tl_change *change) {
    if (tl_differ_in_launches(p->results[BASE], p->results[HEAD]))
        tl_text_add(&change->note, "both times include their launches");
    for (int side = 0; side < SIDES; side++) {
        const unsigned cautions = tl_result_cautions(p->results[side]);
        for (unsigned flag = 1; flag < TL_CAUTION_END; flag <<= 1)
            if (cautions & flag)
                tl_text_add(&change->note, "for %s, %s", side == BASE ? "base" : "head",
                            tl_caution_text(flag));
    }
}

static void judge_time(const comparing *c, const matched_case *p, tl_change *change) {
    change->ratio = tl_unpaired_ratio(p->time[BASE], p->time[HEAD], c->usual_variance, c->risk);
    change->verdict = tl_finding_of_ratio(change->ratio, change->threshold);
    change->base_seconds = exp(p->time[BASE].centre);
    change->head_seconds = exp(p->time[HEAD].centre);
    change->spread = sqrt(p->time[BASE].variance);
    note_circumstances(p, change);
    if (change->verdict != TL_FINDING_INCONCLUSIVE) return;
    explain_doubt(p, change);
    for (int side = 0; side < SIDES; side++)
        if (fabs(p->time[side].drift) > DRIFT_WORTH_A_NOTE)
            tl_text_add(&change->note, "%s's time drifted by %+.0f%% during its run",
                        side == BASE ? "base" : "head", 100 * expm1(p->time[side].drift));
}

static bool judge_memory(const comparing *c, const matched_case *p, tl_change *change) {
    tl_summary base, head;
    if (!summarise(p->results[BASE], TL_METRIC_PEAK_BYTES, &base) ||
        !summarise(p->results[HEAD], TL_METRIC_PEAK_BYTES, &head))
        return false;
    change->memory_ratio = tl_unpaired_ratio(base, head, 0, c->risk);
    change->base_bytes = exp(base.centre);
    change->head_bytes = exp(head.centre);
    change->memory_grew =
        change->head_bytes - change->base_bytes >= LEAST_GROWTH &&
        tl_finding_of_ratio(change->memory_ratio, c->rules->memory_threshold) == TL_FINDING_SLOWER;
    if (!change->memory_grew) return true;
    change->verdict = TL_FINDING_SLOWER;
    tl_text_add(&change->reason, "peak memory grew from %.4g to %.4g MiB",
                change->base_bytes / 0x1p20, change->head_bytes / 0x1p20);
    return true;
}

static bool has_case(const tl_result *result) {
    return result && result->status != TL_STATUS_SKIPPED;
}

/* Unlike back ends round differently, and neither is a regression from the other for that. */
static bool judge_results(const comparing *c, const tl_result *base, const tl_result *head,
                          tl_change *change) {
    if (!c->unlike_backends || !head) return tl_change_judge_results(change, base, head);
    tl_result plain = *head;
    plain.tolerances = NULL;
    plain.output_hash = "";
    return tl_change_judge_results(change, base, &plain);
}

static bool judge_case(const comparing *c, const matched_case *p, tl_comparison *comparison) {
    const tl_result *base = p->results[BASE], *head = p->results[HEAD], *named = head ? head : base;
    if (!has_case(base) && !has_case(head)) return true;
    tl_change *change =
        tl_comparison_add(comparison, named->suite, named->case_name, named->backend);
    if (!change) return false;
    change->threshold = c->rules->threshold;
    const bool timed = judge_results(c, base, head, change);
    if (!base || !head) return true;
    if (strcmp(base->case_name, head->case_name) != 0)
        tl_text_add(&change->note, "base calls it %s", base->case_name);
    tl_text_add_differences(&change->note, base->params, head->params);
    if (timed && (tl_is_bare_value(base) || tl_is_bare_value(head))) {
        tl_change_judge_values(change, base, head);
        return true;
    }
    if (timed) judge_time(c, p, change);
    return !timed || c->unlike_backends || judge_memory(c, p, change);
}

static void describe_side(const tl_run_side *side, tl_side *record) {
    tl_text_set(&record->name, "%s", side->name);
    tl_text_set(&record->commit, "%s", side->run->commit);
    record->dirty = side->run->dirty;
    record->run = side->run->id;
}

static bool advise(const comparing *c, tl_comparison *comparison) {
    for (const matched_case *p = c->cases; p < c->cases + c->count; p++)
        for (int side = 0; side < SIDES; side++)
            if (tl_is_one_process(p->results[side]) && p->time[side].count > 1)
                return tl_comparison_warn(comparison,
                                          "imported samples come from one process, so their "
                                          "intervals leave out how processes differ");
    if (strcmp(c->sides[HEAD]->run->kind, TL_IMPORT_KIND) == 0) return true;
    for (size_t i = 0; i < comparison->change_count; i++)
        if (comparison->changes[i].verdict == TL_FINDING_INCONCLUSIVE &&
            isfinite(comparison->changes[i].ratio.median))
            return tl_comparison_warn(comparison,
                                      "runs with more --rounds give narrower intervals");
    return true;
}

bool tl_compare_runs(const tl_run_side *base, const tl_run_side *head,
                     const tl_compare_rules *rules, tl_comparison **comparison, tl_error *err) {
    comparing c = {{base, head},
                   rules,
                   .by_suite = has_several_suites(base->run) || has_several_suites(head->run),
                   .unlike_backends = base->backend && strcmp(base->backend, head->backend) != 0};
    *comparison = tl_comparison_new();
    bool ok = *comparison && tl_warn_of_circumstances(base, head, *comparison) && match_cases(&c) &&
              summarise_times(&c);
    for (size_t i = 0; ok && i < c.count; i++) ok = judge_case(&c, &c.cases[i], *comparison);
    ok = ok && advise(&c, *comparison);
    free(c.cases);
    if (!ok) return tl_fail_memory(err);
    describe_side(base, &(*comparison)->base);
    describe_side(head, &(*comparison)->head);
    return true;
}
