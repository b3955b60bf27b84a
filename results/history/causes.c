/* From shifts in a series' values to what they mean: how large, which way, and what caused them. */
#include "results/history/gather.h"

#include "results/base/json.h"
#include "results/history/machine.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A value beside a step is an outlier if it is beyond both levels by the step's size, and by this
 * share of its level. */
static const double OUTLYING_SHARE = 0.1;

/* The readings that are judged. Indices in this file count only those. */
typedef struct judged {
    tl_series *series;
    double *values;
    size_t *places; /* Of each among all the readings. */
    size_t count;
} judged;

static const tl_reading *reading_at(const judged *j, size_t index) {
    assert(index < j->count);
    return &j->series->readings[j->places[index]];
}

static const char *setting_at(const judged *j, size_t index, const char *key) {
    json_object *value = tl_json_member(reading_at(j, index)->source->setting, key);
    return value ? json_object_get_string(value) : "none";
}

/* A setting that varies from run to run explains nothing. */
static bool changes_for_good(const judged *j, size_t previous, size_t first, const char *key) {
    const char *old = setting_at(j, previous, key), *new = setting_at(j, first, key);
    for (size_t away = 0; away < TL_SHORTEST_LEVEL; away++) {
        if (first + away < j->count && strcmp(setting_at(j, first + away, key), old) == 0)
            return false;
        if (previous >= away && strcmp(setting_at(j, previous - away, key), new) == 0) return false;
    }
    return true;
}

static void add_if_changed(const judged *j, size_t previous, size_t first, const char *key,
                           const char **text) {
    if (changes_for_good(j, previous, first, key))
        tl_text_add(text, "%s (%s, then %s)", key, setting_at(j, previous, key),
                    setting_at(j, first, key));
}

/* Returns NULL if nothing changed. */
static const char *describe_settings(const judged *j, size_t previous, size_t first) {
    json_object *old = reading_at(j, previous)->source->setting;
    json_object *new = reading_at(j, first)->source->setting;
    const char *text = NULL;
    if (old == new) return NULL;
    json_object_iter member;
    json_object_object_foreachC(new, member) add_if_changed(j, previous, first, member.key, &text);
    json_object_object_foreachC(old, member) {
        if (!tl_json_member(new, member.key)) add_if_changed(j, previous, first, member.key, &text);
    }
    return text;
}

static bool is_outlier(const judged *j, size_t index, tl_shift shift) {
    const double low = fmin(shift.before, shift.after), high = fmax(shift.before, shift.after);
    const double margin = fmax(high - low, OUTLYING_SHARE * fabs(high));
    return j->values[index] > high + margin || j->values[index] < low - margin;
}

/* An outlier beside a step belongs to neither level, so it cannot say where the step is. */
static void step_over_outliers(const judged *j, size_t *previous, tl_shift *shift) {
    if (*previous > 0 && is_outlier(j, *previous, *shift)) --*previous;
    if (shift->first + 1 < j->count && is_outlier(j, shift->first, *shift)) shift->first++;
    shift->last = shift->first;
}

static bool may_differ_in_code(const tl_source *before, const tl_source *after) {
    return !*after->commit || before->dirty || after->dirty ||
           strcmp(before->commit, after->commit) != 0;
}

static tl_cause cause_of(const tl_change_point *change) {
    if (change->environment) return TL_CAUSE_ENVIRONMENT;
    if (tl_probe_explains(change->probe_ratio, change->ratio)) return TL_CAUSE_MACHINE;
    return change->code_changed ? TL_CAUSE_CODE : TL_CAUSE_UNKNOWN;
}

/* The levels around the shift begin at `begin` and end before `end`. */
static tl_change_point explain(const judged *j, size_t begin, tl_shift shift, size_t end,
                               bool confirmed) {
    assert(shift.first > 0 && begin < end);
    const bool is_step = shift.first == shift.last;
    size_t previous = shift.first - 1;
    if (is_step && confirmed) step_over_outliers(j, &previous, &shift);
    const tl_reading *before = reading_at(j, previous), *after = reading_at(j, shift.last);
    const double ratio = shift.after / shift.before;
    tl_change_point change = {
        .shift = {j->places[shift.first], j->places[shift.last], shift.before, shift.after},
        .previous = j->places[previous],
        .ratio = ratio > 0 && isfinite(ratio) ? ratio : NAN,
        .environment = is_step ? describe_settings(j, previous, shift.first) : NULL,
        .code_changed = may_differ_in_code(before->source, after->source),
        .worse =
            j->series->better != (shift.after > shift.before ? TL_BETTER_HIGHER : TL_BETTER_LOWER),
        .confirmed = confirmed};
    /* Times that were stored without a probe still hold their wait for a CPU. */
    if (is_step && !change.worse && isnan(before->probe) && !isnan(after->probe))
        tl_text_add(&change.environment, "the wait for a CPU (counted, then taken off)");
    change.probe_ratio =
        tl_probe_ratio(j->series, j->places[begin], &change, j->places[end - 1] + 1);
    change.cause = cause_of(&change);
    return change;
}

static void add_change(const judged *j, double threshold, size_t begin, tl_shift shift, size_t end,
                       bool confirmed) {
    if (fabs(shift.after - shift.before) < threshold * fabs(shift.before)) return;
    j->series->changes[j->series->change_count++] = explain(j, begin, shift, end, confirmed);
}

static bool drift_alike(const tl_shift *a, const tl_shift *b) {
    return a->first != a->last && b->first != b->last &&
           (a->after > a->before) == (b->after > b->before);
}

/* Drifts that follow one another in one direction count together. */
static bool is_slight_drift(const tl_shift *shifts, size_t count, size_t index, double least) {
    if (shifts[index].first == shifts[index].last) return false;
    size_t first = index, last = index;
    while (first > 0 && drift_alike(&shifts[first - 1], &shifts[index])) first--;
    while (last + 1 < count && drift_alike(&shifts[last + 1], &shifts[index])) last++;
    return fabs(shifts[last].after - shifts[first].before) < least * fabs(shifts[first].before);
}

static bool add_changes(const judged *j, const tl_shift *shifts, size_t count,
                        const tl_history_rules *rules) {
    const double threshold = rules->threshold;
    j->series->changes = calloc(count + 1, sizeof *j->series->changes);
    if (!j->series->changes) return false;
    tl_shift jump;
    const bool jumps =
        tl_find_jump(j->values, j->count, count ? shifts[count - 1].first : 0, &jump);
    const size_t last_end = jumps ? jump.first : j->count;
    size_t begin = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t end = i + 1 < count ? shifts[i + 1].first : last_end;
        if (j->series->unit || !is_slight_drift(shifts, count, i, rules->least_drift))
            add_change(j, threshold, begin, shifts[i], end, true);
        begin = shifts[i].first;
    }
    if (jumps) add_change(j, threshold, begin, jump, j->count, false);
    return true;
}

static bool find_changes(judged *j, const tl_history_rules *rules, tl_error *err) {
    tl_series *series = j->series;
    tl_series_drop_changes(series);
    j->count = 0;
    for (size_t i = 0; i < series->count; i++) {
        if (series->readings[i].disturbed) continue;
        j->values[j->count] = series->readings[i].value;
        j->places[j->count] = i;
        j->count++;
    }
    series->disturbed_count = series->count - j->count;
    tl_shift *shifts;
    size_t count;
    if (!tl_find_shifts(j->values, j->count, &shifts, &count, err)) return false;
    const bool added = add_changes(j, shifts, count, rules);
    free(shifts);
    return added || tl_fail_memory(err);
}

bool tl_series_find_changes(tl_series *series, const tl_history_rules *rules, tl_error *err) {
    judged j = {.series = series,
                .values = calloc(series->count + 1, sizeof *j.values),
                .places = calloc(series->count + 1, sizeof *j.places)};
    bool ok = (j.values && j.places && tl_mark_short_spells(series)) || tl_fail_memory(err);
    if (ok) ok = find_changes(&j, rules, err);
    /* A change in the code may hide at either end of a long spell. */
    if (ok && tl_mark_long_spells(series)) ok = find_changes(&j, rules, err);
    free(j.values);
    free(j.places);
    return ok;
}

void tl_series_drop_changes(tl_series *series) {
    for (size_t i = 0; i < series->change_count; i++) free((char *)series->changes[i].environment);
    free(series->changes);
    series->changes = NULL;
    series->change_count = 0;
}

bool tl_series_is_judged(const tl_series *series) {
    return series->count - series->disturbed_count >= TL_FEWEST_JUDGED;
}

const tl_change_point *tl_series_unconfirmed(const tl_series *series) {
    if (!series->change_count) return NULL;
    const tl_change_point *last = &series->changes[series->change_count - 1];
    return last->confirmed ? NULL : last;
}

size_t tl_series_count_confirmed(const tl_series *series) {
    return series->change_count - (tl_series_unconfirmed(series) != NULL);
}

bool tl_change_point_stands(const tl_series *series, const tl_change_point *change) {
    static const double LEAST_SHARE_LEFT = 0.5;
    if (!change->worse || !change->confirmed || change->cause == TL_CAUSE_MACHINE) return false;
    const tl_change_point *last = &series->changes[tl_series_count_confirmed(series) - 1];
    double level = last->shift.after;
    for (const tl_change_point *later = change; later <= last; later++)
        if (later->cause == TL_CAUSE_MACHINE) level /= later->ratio;
    const tl_shift *shift = &change->shift;
    const double share_left = (level - shift->before) / (shift->after - shift->before);
    return share_left > LEAST_SHARE_LEFT;
}

const char *tl_cause_name(tl_cause cause) {
    static const char *const names[] = {[TL_CAUSE_CODE] = "code",
                                        [TL_CAUSE_ENVIRONMENT] = "environment",
                                        [TL_CAUSE_MACHINE] = "machine",
                                        [TL_CAUSE_UNKNOWN] = "unknown"};
    return names[cause];
}
