#include "results/base/json.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/records/comparison.h"
#include "results/records/fields.h"

/* These two take over `value`, and return it unless memory ran out. */
static json_object *add_member(json_object *object, const char *key, json_object *value) {
    if (object && value && !json_object_object_add(object, key, value)) return value;
    json_object_put(value);
    return NULL;
}

static json_object *add_element(json_object *array, json_object *value) {
    if (array && value && !json_object_array_add(array, value)) return value;
    json_object_put(value);
    return NULL;
}

static bool add_fields(json_object *object, const tl_field *fields, const void *record) {
    for (const tl_field *field = fields; field->key; field++) {
        if (field->is_only_stored) continue;
        json_object *holder = field->group ? tl_json_member(object, field->group) : object;
        if (!holder && field->group)
            holder = add_member(object, field->group, json_object_new_object());
        if (!add_member(holder, field->key, tl_field_get(field, record))) return false;
    }
    return true;
}

/* `records` is an array whose elements have `size` bytes. */
static json_object *add_records(json_object *object, const char *key, const tl_field *fields,
                                const void *records, size_t count, size_t size) {
    json_object *array = add_member(object, key, json_object_new_array());
    for (size_t i = 0; i < count; i++)
        if (!add_fields(add_element(array, json_object_new_object()), fields,
                        (const char *)records + i * size))
            return NULL;
    return array;
}

static bool add_measurements(json_object *object, const tl_entry *entry) {
    const tl_result *result = entry->result;
    json_object *speedup = add_member(object, "speedup", json_object_new_object());
    return add_member(speedup, "median", json_object_new_double(entry->speedup.median)) &&
           add_member(speedup, "low", json_object_new_double(entry->speedup.low)) &&
           add_member(speedup, "high", json_object_new_double(entry->speedup.high)) &&
           add_records(object, "rounds", tl_round_fields, result->rounds, result->round_count,
                       sizeof *result->rounds);
}

static bool add_run(json_object *root, const tl_cases *cases) {
    const tl_run *run = cases->run;
    if (!add_member(root, "format", json_object_new_string(TL_EXPORT_FORMAT)) ||
        !add_member(root, "format_version", json_object_new_int(TL_EXPORT_VERSION)) ||
        !add_fields(root, tl_run_fields, run) ||
        !add_records(root, "backends", tl_backend_fields, run->backends, run->backend_count,
                     sizeof *run->backends))
        return false;
    json_object *results = add_records(root, "results", tl_result_fields, run->results,
                                       run->result_count, sizeof *run->results);
    if (!results) return false;
    for (const tl_entry *entry = cases->entries; entry < cases->entries + cases->count; entry++)
        if (!add_measurements(json_object_array_get_idx(results, entry->result - run->results),
                              entry))
            return false;
    return true;
}

json_object *tl_run_json(const tl_run *run, tl_error *err) {
    tl_cases cases;
    if (!tl_cases_make(run, &cases, err)) return NULL;
    json_object *root = json_object_new_object();
    const bool made = add_run(root, &cases) || tl_fail_memory(err);
    tl_cases_free(&cases);
    if (!made) json_object_put(root);
    return made ? root : NULL;
}

bool tl_time_write_json(const tl_run *run, const tl_comparison *comparison, FILE *out,
                        tl_error *err) {
    json_object *root = tl_run_json(run, err);
    const bool ok = root &&
                    (!comparison ||
                     add_records(root, "cases", tl_change_fields, comparison->changes,
                                 comparison->change_count, sizeof *comparison->changes) ||
                     tl_fail_memory(err)) &&
                    tl_json_write(root, out, err);
    json_object_put(root);
    return ok;
}

bool tl_run_write_json(const tl_run *run, FILE *out, tl_error *err) {
    return tl_time_write_json(run, NULL, out, err);
}

json_object *tl_change_json(const tl_change *change) {
    json_object *object = json_object_new_object();
    if (add_fields(object, tl_change_fields, change)) return object;
    json_object_put(object);
    return NULL;
}

static bool add_sentences(json_object *root, const char *key, const char *const *sentences,
                          size_t count) {
    json_object *array = add_member(root, key, json_object_new_array());
    for (size_t i = 0; i < count; i++)
        if (!add_element(array, json_object_new_string(sentences[i]))) return false;
    return array != NULL;
}

static bool add_comparison(json_object *root, const tl_comparison *c) {
    if (!add_member(root, "verdict", json_object_new_string(tl_comparison_verdict(c))) ||
        !add_member(root, "exit_status", json_object_new_int(tl_comparison_exit_status(c))) ||
        !add_fields(add_member(root, "base", json_object_new_object()), tl_side_fields, &c->base) ||
        !add_fields(add_member(root, "head", json_object_new_object()), tl_side_fields, &c->head) ||
        !add_member(root, "interleaved", json_object_new_boolean(c->interleaved)) ||
        !add_member(root, "seconds", json_object_new_double(c->seconds)) ||
        !add_member(root, "budget", json_object_new_double(c->budget)))
        return false;
    return add_member(root, "stopped", json_object_new_string(c->stopped)) &&
           add_sentences(root, "remarks", c->remarks, c->remark_count) &&
           add_sentences(root, "warnings", c->warnings, c->warning_count) &&
           add_records(root, "cases", tl_change_fields, c->changes, c->change_count,
                       sizeof *c->changes);
}

bool tl_comparison_write_json(const tl_comparison *comparison, FILE *out, tl_error *err) {
    json_object *root = json_object_new_object();
    const bool ok =
        add_comparison(root, comparison) ? tl_json_write(root, out, err) : tl_fail_memory(err);
    json_object_put(root);
    return ok;
}

bool tl_profiles_write_json(const tl_comparison *profiles, FILE *out, tl_error *err) {
    json_object *root = json_object_new_object();
    const bool made =
        (!profiles->base.name[0] || add_fields(add_member(root, "base", json_object_new_object()),
                                               tl_side_fields, &profiles->base)) &&
        add_fields(add_member(root, "head", json_object_new_object()), tl_side_fields,
                   &profiles->head) &&
        add_records(root, "cases", tl_profile_fields, profiles->changes, profiles->change_count,
                    sizeof *profiles->changes);
    const bool ok = made ? tl_json_write(root, out, err) : tl_fail_memory(err);
    json_object_put(root);
    return ok;
}
