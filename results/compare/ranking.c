#include "results/compare/ranking.h"

#include "engine/base/typed.h"
#include "results/base/array.h"
#include "results/base/json.h"
#include "results/base/text.h"

enum { LONGEST_WHOLE_NAME = 24 };

/* How strongly a back end claims to be the baseline. The claims add up. */
enum { CLAIM_OF_ITS_RUN = 1, CLAIM_BY_PART_OF_NAME = 2, CLAIM_BY_WHOLE_NAME = 4 };

static bool is_timing(const tl_run *run) {
    return strcmp(run->kind, "verify") != 0 && !tl_run_is_gate(run);
}

static size_t place_for(tl_ranking *s, const tl_run *run, bool apart) {
    for (size_t i = 0; i < s->place_count; i++)
        if (apart ? s->places[i].run == run : !strcmp(s->places[i].run->machine, run->machine))
            return i;
    tl_place *place = tl_append(&s->places, &s->place_count, sizeof *place);
    if (place) place->run = run;
    return place ? s->place_count - 1 : SIZE_MAX;
}

static size_t merged_backend_for(tl_ranking *s, size_t place, const tl_run_backend *backend) {
    tl_run *merged = &s->merged;
    size_t count = merged->backend_count;
    if (place == SIZE_MAX) return SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        if (s->place_of[i] == place && !strcmp(merged->backends[i].name, backend->name)) return i;
    size_t name_count = count;
    const char **own_name = tl_append(&s->own_names, &name_count, sizeof *own_name);
    if (!own_name) return SIZE_MAX;
    *own_name = backend->name;
    size_t *own_place = tl_append(&s->place_of, &count, sizeof *own_place);
    tl_run_backend *copy =
        own_place ? tl_append(&merged->backends, &merged->backend_count, sizeof *copy) : NULL;
    if (!copy) return SIZE_MAX;
    *own_place = place;
    *copy = *backend;
    copy->name = strdup(backend->name);
    return copy->name ? count - 1 : SIZE_MAX;
}

static bool merge_run(tl_ranking *s, const tl_run *run, bool apart, json_object *seen) {
    for (const tl_result *r = run->results; r < run->results + run->result_count; r++) {
        const size_t backend = tl_run_find_backend(run, r->backend);
        if (r->status == TL_STATUS_SKIPPED || r->emulated || strcmp(r->suite, s->suite) != 0 ||
            backend == run->backend_count || (r->status == TL_STATUS_OK && !tl_result_is_ranked(r)))
            continue;
        const size_t index =
            merged_backend_for(s, place_for(s, run, apart), &run->backends[backend]);
        if (index == SIZE_MAX) return false;
        char number[24];
        snprintf(number, sizeof number, "%zu", index);
        if (!tl_first_sight(seen, (const char *[]){number, r->case_name, NULL})) continue;
        s->shared_cases += !tl_first_sight(seen, (const char *[]){"one", r->case_name, NULL}) &&
                           tl_first_sight(seen, (const char *[]){"two", r->case_name, NULL});
        tl_result *copy = tl_append(&s->merged.results, &s->merged.result_count, sizeof *copy);
        if (!copy) return false;
        *copy = *r;
        copy->backend = s->merged.backends[index].name;
    }
    return true;
}

/* A machine that is named after its hardware goes by its processor. */
static int short_length(const char *machine) {
    const size_t whole = strlen(machine), to_comma = strcspn(machine, ",");
    const char *bracket = memmem(machine, to_comma, " (", 2);
    if (whole <= LONGEST_WHOLE_NAME) return (int)whole;
    return (int)(bracket ? (size_t)(bracket - machine) : to_comma);
}

static const char *machine_of(const tl_place *place) {
    return *place->run->machine ? place->run->machine : "unnamed machine";
}

static bool name_place(const tl_ranking *s, tl_place *place) {
    const tl_run *run = place->run;
    const char *machine = machine_of(place);
    const int length = short_length(machine);
    bool shared = false;
    for (const tl_place *other = s->places; other < s->places + s->place_count; other++)
        shared |= other != place && short_length(machine_of(other)) == length &&
                  !strncmp(machine_of(other), machine, (size_t)length);
    const size_t number = (size_t)(place - s->places) + 1;
    if (shared)
        place->name = tl_text_of("%.*s #%zu%s%s", length, machine, number, *run->label ? " " : "",
                                 run->label);
    else
        place->name = strndup(machine, (size_t)length);
    return place->name;
}

static bool name_backend(tl_ranking *s, size_t index) {
    tl_run_backend *backend = &s->merged.backends[index];
    const bool is_program = strcmp(backend->name, TL_NO_BACKEND) == 0;
    const char *place = s->places[s->place_of[index]].name;
    char *name = is_program ? strdup(place) : tl_text_of("%s on %s", backend->name, place);
    if (!name) return false;
    for (size_t i = 0; i < s->merged.result_count; i++)
        if (s->merged.results[i].backend == backend->name) s->merged.results[i].backend = name;
    free((char *)backend->name);
    backend->name = name;
    return true;
}

/* False if none has the wanted name. */
static bool choose_baseline(tl_ranking *s, const char *wanted) {
    size_t chosen = 0;
    int best = 0;
    for (size_t i = 0; i < s->merged.backend_count; i++) {
        const tl_run_backend *backend = &s->merged.backends[i];
        const bool named = wanted && (strcasestr(backend->name, wanted) ||
                                      strcasestr(s->places[s->place_of[i]].run->machine, wanted));
        const int claim = (wanted && tl_same_name(wanted, backend->name)) * CLAIM_BY_WHOLE_NAME +
                          named * CLAIM_BY_PART_OF_NAME + backend->baseline * CLAIM_OF_ITS_RUN;
        if (claim <= best) continue;
        best = claim;
        chosen = i;
    }
    for (size_t i = 0; i < s->merged.backend_count; i++)
        s->merged.backends[i].baseline = i == chosen;
    return best > CLAIM_OF_ITS_RUN;
}

static bool merge(tl_ranking *s, tl_run *const *runs, size_t count, bool apart) {
    json_object *seen = json_object_new_object();
    bool ok = seen;
    for (size_t i = 0; ok && i < count; i++)
        ok = !is_timing(runs[i]) || merge_run(s, runs[i], apart, seen);
    json_object_put(seen);
    for (size_t i = 0; ok && i < s->place_count; i++) ok = name_place(s, &s->places[i]);
    for (size_t i = 0; ok && s->place_count > 1 && i < s->merged.backend_count; i++)
        ok = name_backend(s, i);
    return ok;
}

static void clear(tl_ranking *s) {
    for (size_t i = 0; i < s->place_count; i++) free(s->places[i].name);
    for (size_t i = 0; i < s->merged.backend_count; i++) free((char *)s->merged.backends[i].name);
    tl_cases_free(&s->cases);
    void *owned[] = {s->places, s->place_of, s->own_names, s->merged.backends, s->merged.results};
    for (size_t i = 0; i < TL_COUNT(owned); i++) free(owned[i]);
}

static bool merge_each_suite(tl_run *const *runs, size_t run_count, bool apart, tl_ranking **all,
                             size_t *count) {
    json_object *suites = json_object_new_object();
    bool ok = suites;
    for (size_t i = 0; ok && i < run_count; i++)
        for (size_t k = 0; ok && k < runs[i]->result_count; k++) {
            tl_ranking made = {.suite = runs[i]->results[k].suite}, *kept = NULL;
            if (!tl_first_sight(suites, (const char *[]){made.suite, NULL})) continue;
            ok = merge(&made, runs, run_count, apart);
            if (ok && made.shared_cases) {
                kept = tl_append(all, count, sizeof *kept);
                ok = kept != NULL;
            }
            if (kept)
                *kept = made;
            else
                clear(&made);
        }
    json_object_put(suites);
    return ok;
}

bool tl_rankings_make(tl_run *const *runs, size_t run_count, const tl_ranking_rules *rules,
                      tl_ranking **all, size_t *count, tl_error *err) {
    *all = NULL;
    *count = 0;
    if (!merge_each_suite(runs, run_count, rules->each_run_apart, all, count))
        return tl_fail_memory(err);
    bool found = false;
    for (tl_ranking *s = *all; s && s < *all + *count; s++) {
        found |= choose_baseline(s, rules->baseline);
        if (!tl_cases_make(&s->merged, &s->cases, err)) return false;
    }
    return found || !rules->baseline ||
           tl_fail(err, TL_E_INPUT,
                   "name a back end or a machine that has timed results beside another",
                   "nothing that is compared is called '%s'", rules->baseline);
}

void tl_rankings_free(tl_ranking *all, size_t count) {
    for (size_t i = 0; i < count; i++) clear(&all[i]);
    free(all);
}
