#include "results/records/agreement.h"

#include "results/base/json.h"
#include "results/base/members.h"
#include "results/records/renames.h"
#include <stdlib.h>
#include <string.h>

static const char *const arrangements[] = {"fused",  "mode",    "threads", "stance",
                                           "kernel", "foreach", "drift",   "stages"};

static bool file_result(json_object *computations, const tl_run *run, size_t index) {
    const tl_result *result = &run->results[index];
    json_object *key = NULL;
    if (json_object_deep_copy(result->params, &key, NULL)) return false;
    for (size_t i = 0; i < TL_COUNT(arrangements); i++)
        json_object_object_del(key, arrangements[i]);
    json_object_object_del(key, TL_FORMERLY);
    tl_json_set_text(key, " inputs", result->input_hash);
    tl_json_set_text(key, " workload", result->workload);
    json_object *list =
        tl_json_member_for(computations, json_object_get_string(key), json_object_new_array);
    json_object_put(key);
    return list && !json_object_array_add(list, json_object_new_int64((int64_t)index));
}

static const tl_result *result_at(const tl_run *run, json_object *list, size_t index) {
    return &run->results[json_object_get_int64(json_object_array_get_idx(list, index))];
}

/* Its back end, and the arrangements in which it differs from the first. */
static json_object *name_of(const tl_result *result, const tl_result *first) {
    char *name = NULL;
    size_t size;
    FILE *out = open_memstream(&name, &size);
    if (!out) return NULL;
    fputs(result->backend, out);
    for (size_t i = 0; i < TL_COUNT(arrangements); i++) {
        json_object *own = tl_json_member(result->params, arrangements[i]);
        if (own && !json_object_equal(own, tl_json_member(first->params, arrangements[i])))
            fprintf(out, " %s=%s", arrangements[i], json_object_get_string(own));
    }
    json_object *text = fclose(out) == 0 ? json_object_new_string(name) : NULL;
    free(name);
    return text;
}

static bool count_computation(json_object *answer, const tl_run *run, json_object *list) {
    const tl_result *first = result_at(run, list, 0);
    json_object *by_hash = json_object_new_object(), *groups = json_object_new_array();
    bool ok = by_hash && groups;
    for (size_t i = 0; ok && i < json_object_array_length(list); i++) {
        const tl_result *result = result_at(run, list, i);
        json_object *group =
            tl_json_member_for(by_hash, result->output_hash, json_object_new_array);
        ok = group &&
             (json_object_array_length(group) ||
              !json_object_array_add(groups, json_object_get(group))) &&
             !json_object_array_add(group, name_of(result, first));
    }
    json_object *ways =
        ok ? tl_json_member_for(answer, first->workload, json_object_new_object) : NULL;
    json_object *way =
        tl_json_member_for(ways, json_object_get_string(groups), json_object_new_object);
    json_object *cases = tl_json_member_for(way, "cases", json_object_new_array);
    ok = cases && !json_object_array_add(cases, json_object_new_string(first->case_name)) &&
         !json_object_object_add(way, "groups", json_object_get(groups));
    json_object_put(by_hash);
    json_object_put(groups);
    return ok;
}

json_object *tl_run_agreement(const tl_run *run) {
    json_object *computations = json_object_new_object(), *answer = json_object_new_object();
    bool ok = computations && answer;
    for (size_t i = 0; ok && i < run->result_count; i++) {
        const tl_result *result = &run->results[i];
        if (result->status == TL_STATUS_OK && *result->input_hash && *result->output_hash)
            ok = file_result(computations, run, i);
    }
    if (ok) {
        json_object_object_foreach(computations, key, list) {
            ok = ok && key &&
                 (json_object_array_length(list) < 2 || count_computation(answer, run, list));
        }
    }
    json_object_put(computations);
    if (!ok) json_object_put(answer);
    return ok ? answer : NULL;
}
