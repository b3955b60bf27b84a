/* `renames` maps each suite to its old names, each of those to its new names, and each of those to
 * when it was last said. */
#include "results/records/renames.h"

#include "results/base/json.h"
#include <stdlib.h>
#include <string.h>

bool tl_is_formerly(const char *key, json_object *value) {
    return json_object_is_type(value, json_type_array) && strcmp(key, TL_FORMERLY) == 0;
}

const char *tl_former_name(json_object *params, size_t index) {
    json_object *names = tl_json_member(params, TL_FORMERLY);
    return json_object_is_type(names, json_type_array)
               ? json_object_get_string(json_object_array_get_idx(names, index))
               : NULL;
}

bool tl_renames_add(json_object *renames, const char *suite, const char *old, const char *name,
                    size_t when) {
    json_object *names = tl_json_member_for(
        tl_json_member_for(renames, suite, json_object_new_object), old, json_object_new_object);
    json_object *last = tl_json_member(names, name);
    if (last) return when <= json_object_get_uint64(last) || json_object_set_uint64(last, when);
    if (!names) return false;
    last = json_object_new_uint64(when);
    return last && !json_object_object_add(names, name, last);
}

const char *tl_renames_follow(json_object *renames, const char *suite, const char *name,
                              size_t when) {
    json_object *names = tl_json_member(tl_json_member(renames, suite), name);
    if (!names) return name;
    const char *next = NULL;
    size_t soonest = SIZE_MAX;
    json_object_object_foreach(names, newer, last) {
        const size_t said = json_object_get_uint64(last);
        if (said <= when || said >= soonest) continue;
        soonest = said;
        next = newer;
    }
    return next ? tl_renames_follow(renames, suite, next, soonest) : name;
}

static bool note_renames(json_object *renames, const tl_run *run, size_t when) {
    for (const tl_result *r = run->results; r < run->results + run->result_count; r++)
        for (size_t i = 0; tl_former_name(r->params, i); i++)
            if (!tl_renames_add(renames, r->suite, tl_former_name(r->params, i), r->case_name,
                                when))
                return false;
    return true;
}

/* Old code may be measured late, so an old name counts as used again only beside the new one. */
static bool rename_results(json_object *renames, tl_run *run) {
    json_object *present = json_object_new_object();
    tl_result *const end = run->results + run->result_count;
    for (const tl_result *r = run->results; present && r < end; r++)
        tl_first_sight(present, (const char *[]){r->suite, r->case_name, NULL});
    for (tl_result *r = run->results; present && r < end; r++) {
        const char *name = tl_renames_follow(renames, r->suite, r->case_name, 0);
        if (!json_object_object_get_ex(tl_json_member(present, r->suite), name, NULL))
            r->case_name = name;
    }
    const bool ok = present;
    json_object_put(present);
    return ok;
}

bool tl_rename_runs(tl_run *const *runs, size_t count, tl_renamed_runs *renamed) {
    *renamed = (tl_renamed_runs){calloc(count + 1, sizeof(tl_run *)), 0, json_object_new_object()};
    bool ok = renamed->runs && renamed->renames;
    for (size_t i = 0; ok && i < count; i++)
        ok = note_renames(renamed->renames, runs[i], count - i);
    for (size_t i = 0; ok && i < count; i++) {
        const size_t bytes = runs[i]->result_count * sizeof(tl_result);
        tl_run *copy = malloc(sizeof *copy + bytes);
        if (!copy) return false;
        renamed->runs[renamed->count++] = copy;
        *copy = *runs[i];
        if (bytes) copy->results = memcpy(copy + 1, runs[i]->results, bytes);
        ok = !json_object_object_length(renamed->renames) || rename_results(renamed->renames, copy);
    }
    return ok;
}

void tl_renamed_runs_free(tl_renamed_runs *renamed) {
    for (size_t i = 0; i < renamed->count; i++) free(renamed->runs[i]);
    free(renamed->runs);
    json_object_put(renamed->renames);
}
