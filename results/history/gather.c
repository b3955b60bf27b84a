#include "results/history/gather.h"

#include "results/base/array.h"
#include "results/base/json.h"
#include "results/records/renames.h"
#include "results/secrets/secrets.h"
#include <math.h>

static bool read_renames(tl_gathering *g, tl_error *err) {
    static const char arrow[] = " -> ";
    for (const char *const *rename = g->rules->renames; rename && *rename; rename++) {
        const char *at = strstr(*rename, arrow);
        if (!at || at == *rename || !at[strlen(arrow)])
            return tl_fail(err, TL_E_INPUT, "write it as 'OLD -> NEW', with the spaces",
                           "'%s' is not a renaming", *rename);
        char *old = strndup(*rename, (size_t)(at - *rename));
        const bool ok = old && !json_object_object_add(g->renamed, old,
                                                       json_object_new_string(at + strlen(arrow)));
        free(old);
        if (!ok) return tl_fail_memory(err);
    }
    return true;
}

bool tl_gathering_begin(tl_gathering *g, const tl_history_rules *rules, tl_history *history,
                        tl_error *err) {
    *history = (tl_history){0};
    *g = (tl_gathering){history,
                        rules,
                        json_object_new_object(),
                        json_object_new_object(),
                        json_object_new_object(),
                        json_object_new_object(),
                        .places = json_object_new_object()};
    return g->renamed && g->used && g->stated && g->settings && g->places ? read_renames(g, err)
                                                                          : tl_fail_memory(err);
}

static void add_members(json_object *setting, json_object *from) {
    if (!json_object_is_type(from, json_type_object)) return;
    json_object_object_foreach(from, key, value) {
        if (value) json_object_object_add(setting, key, json_object_get(value));
    }
}

static json_object *shared_setting(tl_gathering *g, const tl_run *run,
                                   const tl_run_backend *backend) {
    json_object *setting = json_object_new_object();
    if (!setting) return NULL;
    add_members(setting, run->hardware);
    add_members(setting, run->environment);
    add_members(setting, backend->properties);
    json_object_object_add(setting, "device", json_object_new_string(backend->device));
    json_object_object_add(setting, "Trueline", json_object_new_string(run->version));
    tl_mask_json(setting);
    const char *text = json_object_to_json_string_ext(setting, JSON_C_TO_STRING_PLAIN);
    json_object *known = text ? tl_json_member(g->settings, text) : NULL;
    if (!known && text && !json_object_object_add(g->settings, text, setting))
        return json_object_get(setting);
    json_object_put(setting);
    return json_object_get(known);
}

const tl_source *tl_gather_source(tl_gathering *g, const tl_run *run, const tl_run_backend *backend,
                                  json_object *known_setting) {
    tl_history *history = g->history;
    tl_source *source = malloc(sizeof *source);
    tl_source **slot =
        source ? tl_append(&history->sources, &history->source_count, sizeof(tl_source *)) : NULL;
    if (!slot) {
        free(source);
        return NULL;
    }
    *source = (tl_source){run->id,
                          strdup(run->started),
                          strdup(run->commit),
                          strdup(run->machine),
                          strdup(backend->name),
                          run->dirty,
                          known_setting ? json_object_get(known_setting)
                                        : shared_setting(g, run, backend),
                          .order = history->source_count};
    *slot = source;
    return source->started && source->commit && source->machine && source->backend &&
                   source->setting
               ? source
               : NULL;
}

static const char *newest_name(const tl_gathering *g, const char *name) {
    json_object *newer;
    for (int left = json_object_object_length(g->renamed);
         left > 0 && (newer = tl_json_member(g->renamed, name)); left--) {
        json_object_object_add(g->used, name, NULL);
        name = json_object_get_string(newer);
    }
    return name;
}

static const char *key_of(tl_gathering *g, const tl_series *series) {
    const char *const parts[] = {series->machine, series->backend, series->suite, series->case_name,
                                 series->unit ? series->unit : "\n"};
    size_t size = 1;
    for (size_t i = 0; i < TL_COUNT(parts); i++) size += strlen(parts[i]) + 1;
    if (size > g->key_room) {
        free(g->key);
        g->key_room = (g->key = malloc(2 * size)) ? 2 * size : 0;
        if (!g->key) return NULL;
    }
    char *end = g->key;
    for (size_t i = 0; i < TL_COUNT(parts); i++) end = stpcpy(stpcpy(end, parts[i]), "\xff");
    return g->key;
}

/* The series' index. `like` only borrows its texts. */
static json_object *add_series(tl_gathering *g, const char *key, tl_series like) {
    tl_history *history = g->history;
    json_object *place = json_object_new_int64((int64_t)history->series_count);
    if (!place || json_object_object_add(g->places, key, place)) return NULL;
    tl_series *series = tl_append(&history->series, &history->series_count, sizeof *series);
    if (!series) return NULL;
    *series = like;
    series->suite = strdup(like.suite);
    series->case_name = strdup(like.case_name);
    series->unit = like.unit ? strdup(like.unit) : NULL;
    return series->suite && series->case_name && !series->unit == !like.unit ? place : NULL;
}

/* An earlier release kept secrets in names, so that each token began a series of its own. */
static json_object *find_or_add_series(tl_gathering *g, tl_series like) {
    like.case_name = strdup(like.case_name);
    if (!like.case_name) return NULL;
    tl_mask(like.case_name);
    const char *key = key_of(g, &like);
    json_object *place = key ? tl_json_member(g->places, key) : NULL;
    if (key && !place) place = add_series(g, key, like);
    free(like.case_name);
    return place;
}

static bool is_same(const tl_series *a, const tl_series *b) {
    return !strcmp(a->case_name, b->case_name) && !strcmp(a->suite, b->suite) &&
           !strcmp(a->backend, b->backend) && !strcmp(a->machine, b->machine) &&
           (a->unit && b->unit ? !strcmp(a->unit, b->unit) : a->unit == b->unit);
}

static bool add_reading(tl_gathering *g, const tl_series *like, tl_reading reading) {
    /* Runs list their cases in the same order, which saves most look-ups. */
    if (g->next >= g->history->series_count || !is_same(&g->history->series[g->next], like)) {
        json_object *place = find_or_add_series(g, *like);
        if (!place) return false;
        g->next = (size_t)json_object_get_int64(place);
    }
    tl_series *series = &g->history->series[g->next++];
    tl_reading *slot = tl_append(&series->readings, &series->count, sizeof *slot);
    if (slot) *slot = reading;
    return slot;
}

bool tl_gather_reading(tl_gathering *g, const tl_source *source, tl_raw_reading raw) {
    const bool renames = g->rules->renames && *g->rules->renames;
    const tl_series like = {(char *)(renames ? newest_name(g, raw.suite) : raw.suite),
                            (char *)(renames ? newest_name(g, raw.case_name) : raw.case_name),
                            source->backend,
                            source->machine,
                            (char *)raw.unit,
                            .higher_is_better = raw.better && strcmp(raw.better, "higher") == 0};
    const char *old;
    for (size_t i = 0; raw.params && (old = tl_former_name(raw.params, i)); i++)
        if (!tl_renames_add(g->stated, like.suite, newest_name(g, old), like.case_name,
                            source->order))
            return false;
    return !isfinite(raw.value) || add_reading(g, &like, (tl_reading){raw.value, source});
}

static bool hand_over(tl_gathering *g, const tl_series *old) {
    tl_series like = *old;
    like.readings = NULL;
    like.count = 0;
    for (const tl_reading *r = old->readings; r < old->readings + old->count; r++) {
        like.case_name =
            (char *)tl_renames_follow(g->stated, old->suite, old->case_name, r->source->order);
        if (!add_reading(g, &like, *r)) return false;
    }
    return true;
}

/* Moves readings to the names that later results claim them for. All are taken out first, so that
 * none moves twice. */
static bool join_renamed(tl_gathering *g) {
    tl_series *taken = calloc(g->history->series_count + 1, sizeof *taken);
    size_t count = 0;
    bool ok = taken;
    for (size_t i = 0; ok && i < g->history->series_count; i++) {
        tl_series *series = &g->history->series[i];
        if (!tl_json_member(tl_json_member(g->stated, series->suite), series->case_name)) continue;
        taken[count++] = *series;
        series->readings = NULL;
        series->count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        ok = ok && hand_over(g, &taken[i]);
        free(taken[i].readings);
    }
    free(taken);
    return ok;
}

static void free_series(tl_series *s) {
    for (size_t i = 0; i < s->change_count; i++) free((char *)s->changes[i].environment);
    void *owned[] = {s->suite, s->case_name, s->unit, s->readings, s->changes};
    for (size_t i = 0; i < TL_COUNT(owned); i++) free(owned[i]);
}

static void drop_unwanted(tl_history *history, const tl_history_rules *rules) {
    size_t kept = 0;
    for (size_t i = 0; i < history->series_count; i++) {
        tl_series *series = &history->series[i];
        if (series->count && (!rules->selects || rules->selects(series, rules->context)))
            history->series[kept++] = *series;
        else
            free_series(series);
    }
    history->series_count = kept;
}

static bool check_renames(const tl_gathering *g, tl_error *err) {
    json_object_object_foreach(g->renamed, old, new_name) {
        if (!json_object_object_get_ex(g->used, old, NULL))
            return tl_fail(err, TL_E_INPUT, "'trueline history --all' lists the names",
                           "no case or suite was called '%s', to be joined to '%s'", old,
                           json_object_get_string(new_name));
    }
    return true;
}

bool tl_gathering_end(tl_gathering *g, bool ok_so_far, tl_error *err) {
    tl_history *history = g->history;
    bool ok = ok_so_far && check_renames(g, err) && (join_renamed(g) || tl_fail_memory(err));
    if (ok) drop_unwanted(history, g->rules);
    for (size_t i = 0; ok && i < history->series_count; i++)
        ok = (tl_series_put_in_order(&history->series[i]) || tl_fail_memory(err)) &&
             tl_series_find_change_points(&history->series[i], g->rules->threshold, err);
    json_object_put(g->renamed);
    json_object_put(g->used);
    json_object_put(g->stated);
    json_object_put(g->settings);
    json_object_put(g->places);
    free(g->key);
    return ok;
}

void tl_history_free(tl_history *history) {
    for (size_t i = 0; i < history->series_count; i++) free_series(&history->series[i]);
    for (size_t k = 0; k < history->source_count; k++) {
        tl_source *source = history->sources[k];
        json_object_put(source->setting);
        void *owned[] = {source->started, source->commit, source->machine, source->backend, source};
        for (size_t i = 0; i < TL_COUNT(owned); i++) free(owned[i]);
    }
    free(history->series);
    free(history->sources);
    *history = (tl_history){0};
}
