#include "results/history/gather.h"

#include "results/base/array.h"
#include "results/base/json.h"
#include "results/base/members.h"
#include "results/records/renames.h"
#include "results/secrets/secrets.h"
#include <float.h>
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
    *g = (tl_gathering){.history = history,
                        .rules = rules,
                        .renamed = json_object_new_object(),
                        .used = json_object_new_object(),
                        .stated = json_object_new_object(),
                        .settings = json_object_new_object(),
                        .places = json_object_new_object()};
    if (!g->renamed || !g->used || !g->stated || !g->settings || !g->places)
        return tl_fail_memory(err);
    return read_renames(g, err);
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
    if (*backend->device || !tl_json_member(setting, "device")) /* A CSV may have that column. */
        tl_json_set_text(setting, "device", backend->device);
    tl_json_set_text(setting, "Trueline", run->version);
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
    json_object *setting =
        known_setting ? json_object_get(known_setting) : shared_setting(g, run, backend);
    *source = (tl_source){.run = run->id,
                          .started = strdup(run->started),
                          .machine = strdup(run->machine),
                          .backend = strdup(backend->name),
                          .commit = strdup(run->commit),
                          .subject = strdup(run->commit_subject ? run->commit_subject : ""),
                          .date = strdup(run->commit_date ? run->commit_date : ""),
                          .dirty = run->dirty,
                          .setting = setting,
                          .order = history->source_count};
    *slot = source;
    const bool whole = source->started && source->machine && source->backend && source->commit &&
                       source->subject && source->date && source->setting;
    return whole ? source : NULL;
}

static const char *newest_name(const tl_gathering *g, const char *name) {
    for (int left = json_object_object_length(g->renamed); left > 0; left--) {
        json_object *newer = tl_json_member(g->renamed, name);
        if (!newer) break;
        json_object_object_add(g->used, name, NULL);
        name = json_object_get_string(newer);
    }
    return name;
}

/* Returns the series' index. `like` only borrows its texts. */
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
    char *key = tl_text_of("%s\xff%s\xff%s\xff%s\xff%s", like.machine, like.backend, like.suite,
                           like.case_name, like.unit ? like.unit : "\n");
    json_object *place = key ? tl_json_member(g->places, key) : NULL;
    if (key && !place) place = add_series(g, key, like);
    free(key);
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
    if (reading.source->order >= series->newest_order) {
        series->newest_order = reading.source->order;
        series->better = like->better;
    }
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
                            .better = raw.better ? tl_better_named(raw.better) : TL_BETTER_LOWER};
    for (size_t i = 0; raw.params && tl_former_name(raw.params, i); i++) {
        const char *old = newest_name(g, tl_former_name(raw.params, i));
        if (!tl_renames_add(g->stated, like.suite, old, like.case_name, source->order))
            return false;
    }
    const bool has_probe = raw.probe >= FLT_MIN && raw.probe <= FLT_MAX && raw.value > 0;
    const tl_reading reading = {
        .value = raw.value, .source = source, .probe = has_probe ? (float)raw.probe : NAN};
    return !isfinite(raw.value) || add_reading(g, &like, reading);
}

static bool hand_over(tl_gathering *g, const tl_series *old) {
    tl_series like = *old;
    like.readings = NULL;
    like.count = 0;
    like.newest_order = 0;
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
    tl_series_drop_changes(s);
    void *owned[] = {s->suite, s->case_name, s->unit, s->readings};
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
             tl_series_find_changes(&history->series[i], g->rules, err);
    json_object_put(g->renamed);
    json_object_put(g->used);
    json_object_put(g->stated);
    json_object_put(g->settings);
    json_object_put(g->places);

    return ok;
}

void tl_history_free(tl_history *history) {
    for (size_t i = 0; i < history->series_count; i++) free_series(&history->series[i]);
    for (size_t k = 0; k < history->source_count; k++) {
        tl_source *source = history->sources[k];
        json_object_put(source->setting);
        void *owned[] = {source->started, source->machine, source->backend, source->commit,
                         source->subject, source->date,    source};
        for (size_t i = 0; i < TL_COUNT(owned); i++) free(owned[i]);
    }
    free(history->series);
    free(history->sources);
    *history = (tl_history){0};
}
