/* A history as JSON. */
#include "results/history/history.h"

#include "results/base/json.h"
#include <stdlib.h>

static void set_known_text(json_object *object, const char *key, const char *text) {
    tl_json_set_text(object, key, *text ? text : NULL);
}

static json_object *new_reading(const tl_reading *reading) {
    json_object *object = json_object_new_object();
    if (!object) return NULL;
    tl_json_set_text(object, "commit", reading->source->commit);
    set_known_text(object, "subject", reading->source->subject);
    set_known_text(object, "date", reading->source->date);
    tl_json_set_int(object, "run", reading->source->run);
    tl_json_set_text(object, "started", reading->source->started);
    return object;
}

static json_object *change_json(const tl_series *series, size_t index) {
    const tl_change_point *change = &series->changes[index];
    const tl_shift *shift = &change->shift;
    json_object *object = new_reading(&series->readings[shift->first]);
    if (!object) return NULL;
    tl_json_set_real(object, "ratio", change->ratio);
    tl_json_set_text(object, "kind", shift->first == shift->last ? "step" : "drift");
    tl_json_set_text(object, "direction", change->worse ? "worse" : "better");
    tl_json_set_text(object, "cause", tl_cause_name(change->cause));
    tl_json_set_text(object, "environment", change->environment);
    tl_json_set_real(object, "probe_ratio", change->probe_ratio);
    tl_json_set_text(object, "previous_commit", series->readings[change->previous].source->commit);
    tl_json_set_text(object, "last_commit", series->readings[shift->last].source->commit);
    tl_json_set_int(object, "index", (int64_t)shift->first);
    tl_json_set_real(object, "before", shift->before);
    tl_json_set_real(object, "after", shift->after);
    return object;
}

static json_object *value_json(const tl_series *series, size_t index) {
    const tl_reading *reading = &series->readings[index];
    json_object *object = new_reading(reading);
    if (!object) return NULL;
    tl_json_set_real(object, "value", reading->value);
    tl_json_set_real(object, "probe", reading->probe);
    tl_json_set_bool(object, "disturbed", reading->disturbed);
    return object;
}

static bool set_unconfirmed(json_object *object, const tl_series *series) {
    json_object *change = NULL;
    if (tl_series_unconfirmed(series)) {
        change = change_json(series, series->change_count - 1);
        if (!change) return false;
    }
    return json_object_object_add(object, "unconfirmed", change) == 0;
}

static bool set_list(json_object *object, const char *key, const tl_series *series, size_t count,
                     json_object *(*make)(const tl_series *, size_t)) {
    json_object *list = json_object_new_array();
    bool ok = list && !json_object_object_add(object, key, list);
    for (size_t i = 0; ok && i < count; i++) {
        json_object *element = make(series, i);
        ok = element && !json_object_array_add(list, element);
    }
    return ok;
}

static char *series_text(const tl_series *series, bool with_values) {
    json_object *object = json_object_new_object();
    if (!object) return NULL;
    tl_json_set_text(object, "case", series->case_name);
    tl_json_set_text(object, "suite", series->suite);
    tl_json_set_text(object, "backend", series->backend);
    tl_json_set_text(object, "machine", series->machine);
    tl_json_set_text(object, "unit", series->unit ? series->unit : "s");
    tl_json_set_text(object, "better", tl_better_name(series->better));
    tl_json_set_int(object, "points", (int64_t)series->count);
    tl_json_set_int(object, "disturbed", (int64_t)series->disturbed_count);
    const bool ok =
        set_list(object, "changes", series, tl_series_count_confirmed(series), change_json) &&
        set_unconfirmed(object, series) &&
        (!with_values || set_list(object, "values", series, series->count, value_json));
    char *text = ok ? tl_json_text(object) : NULL;
    json_object_put(object);
    return text;
}

/* A series at a time, so that the whole is never in memory as JSON. */
bool tl_history_write_json(const tl_history *history, bool with_values, FILE *out, tl_error *err) {
    fprintf(out, "{\"order\": \"%s\", \"series\": [", history->ordered_by_git ? "git" : "time");
    for (size_t i = 0; i < history->series_count; i++) {
        char *text = series_text(&history->series[i], with_values);
        if (!text) return tl_fail_memory(err);
        fprintf(out, "%s\n%s", i ? "," : "", text);
        free(text);
    }
    fputs("\n]}\n", out);
    return tl_flush(out, err);
}
