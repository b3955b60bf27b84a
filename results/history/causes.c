/* From shifts in a series' values to what they mean: how large, which way, and what caused them. */
#include "results/history/gather.h"

#include "results/base/json.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *setting_at(const tl_series *series, size_t index, const char *key) {
    json_object *value = tl_json_member(series->readings[index].source->setting, key);
    return value ? json_object_get_string(value) : "none";
}

/* Whether `key` changes at `index` and stays so. One that varies from run to run explains nothing.
 */
static bool changes_for_good(const tl_series *series, size_t index, const char *key) {
    const char *old = setting_at(series, index - 1, key), *new = setting_at(series, index, key);
    bool stays = strcmp(old, new) != 0;
    for (size_t away = 1; stays && away < TL_SHORTEST_LEVEL; away++)
        stays = (index + away >= series->count ||
                 strcmp(setting_at(series, index + away, key), old) != 0) &&
                (index <= away || strcmp(setting_at(series, index - 1 - away, key), new) != 0);
    return stays;
}

static const char *describe_setting_change(const tl_series *series, size_t index) {
    json_object *const sides[] = {series->readings[index].source->setting,
                                  series->readings[index - 1].source->setting};
    const char *text = NULL;
    for (size_t side = 0; side < 2 && sides[0] != sides[1]; side++) {
        json_object_object_foreach(sides[side], key, value) {
            if (value && (side == 0 || !tl_json_member(sides[0], key)) &&
                changes_for_good(series, index, key))
                tl_text_add(&text, "%s (%s, then %s)", key, setting_at(series, index - 1, key),
                            setting_at(series, index, key));
        }
    }
    return text;
}

static tl_change_point explain(const tl_series *series, tl_shift shift) {
    const tl_source *before = series->readings[shift.first - 1].source,
                    *after = series->readings[shift.last].source;
    const double ratio = shift.after / shift.before;
    return (tl_change_point){.shift = shift,
                             .ratio = ratio > 0 && isfinite(ratio) ? ratio : NAN,
                             .environment = shift.first == shift.last
                                                ? describe_setting_change(series, shift.first)
                                                : NULL,
                             .code_changed = !*after->commit || before->dirty || after->dirty ||
                                             strcmp(before->commit, after->commit) != 0,
                             .worse = (shift.after < shift.before) == series->higher_is_better};
}

bool tl_series_find_change_points(tl_series *series, double threshold, tl_error *err) {
    double *values = calloc(series->count + 1, sizeof *values);
    if (!values) return tl_fail_memory(err);
    for (size_t i = 0; i < series->count; i++) values[i] = series->readings[i].value;
    tl_shift *shifts;
    size_t count;
    const bool ok = tl_find_shifts(values, series->count, &shifts, &count, err) &&
                    (!count || (series->changes = calloc(count, sizeof *series->changes)) ||
                     tl_fail_memory(err));
    for (size_t i = 0; ok && i < count; i++)
        if (fabs(shifts[i].after - shifts[i].before) >= threshold * fabs(shifts[i].before))
            series->changes[series->change_count++] = explain(series, shifts[i]);
    free(shifts);
    free(values);
    return ok;
}

bool tl_change_point_stands(const tl_series *series, const tl_change_point *change) {
    const double lost =
        series->changes[series->change_count - 1].shift.after - change->shift.before;
    return change->worse && lost / (change->shift.after - change->shift.before) > 0.5;
}
