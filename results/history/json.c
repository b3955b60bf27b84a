/* A history as JSON. */
#include "results/history/history.h"

#include "results/base/json.h"
#include <stdlib.h>

static void set_text(json_object *object, const char *key, const char *text) {
    json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

static void set_number(json_object *object, const char *key, double value) {
    json_object_object_add(object, key, json_object_new_double(value));
}

static void set_count(json_object *object, const char *key, int64_t value) {
    json_object_object_add(object, key, json_object_new_int64(value));
}

static json_object *new_reading(const tl_reading *reading) {
    json_object *object = json_object_new_object();
    if (!object) return NULL;
    set_text(object, "commit", reading->source->commit);
    set_count(object, "run", reading->source->run);
    set_text(object, "started", reading->source->started);
    return object;
}

static json_object *change_json(const tl_series *series, size_t index) {
    const tl_change_point *change = &series->changes[index];
    const tl_shift *shift = &change->shift;
    json_object *object = new_reading(&series->readings[shift->first]);
    if (!object) return NULL;
    set_number(object, "ratio", change->ratio);
    set_text(object, "kind", shift->first == shift->last ? "step" : "drift");
    set_text(object, "direction", change->worse ? "worse" : "better");
    set_text(object, "cause",
             change->environment    ? "environment"
             : change->code_changed ? "code"
                                    : "unknown");
    set_text(object, "environment", change->environment);
    set_text(object, "previous_commit", series->readings[shift->first - 1].source->commit);
    set_text(object, "last_commit", series->readings[shift->last].source->commit);
    set_count(object, "index", (int64_t)shift->first);
    set_number(object, "before", shift->before);
    set_number(object, "after", shift->after);
    return object;
}

static json_object *value_json(const tl_series *series, size_t index) {
    json_object *object = new_reading(&series->readings[index]);
    if (object) set_number(object, "value", series->readings[index].value);
    return object;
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
    set_text(object, "case", series->case_name);
    set_text(object, "suite", series->suite);
    set_text(object, "backend", series->backend);
    set_text(object, "machine", series->machine);
    set_text(object, "unit", series->unit ? series->unit : "s");
    set_text(object, "better", series->higher_is_better ? "higher" : "lower");
    set_count(object, "points", (int64_t)series->count);
    const bool ok = set_list(object, "changes", series, series->change_count, change_json) &&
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
