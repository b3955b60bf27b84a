#include "results/base/json.h"
#include "results/base/text_file.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/records/fields.h"

#include <stdlib.h>
#include <string.h>

static const char export_again[] = "write it again with 'trueline export'";

static bool read_fields(json_object *object, const tl_field *fields, void *record, tl_error *err) {
    if (!json_object_is_type(object, json_type_object))
        return tl_fail(err, TL_E_INPUT, "", "it is not an object");
    for (const tl_field *field = fields; field->key; field++) {
        json_object *holder = field->group ? tl_json_member(object, field->group) : object;
        if (holder && !json_object_is_type(holder, json_type_object))
            return tl_fail(err, TL_E_INPUT, "", "'%s' is not an object", field->group);
        if (!tl_field_set(field, record, tl_json_member(holder, field->key), err)) return false;
    }
    tl_fields_mask(fields, record);
    return true;
}

typedef bool element_reader(json_object *element, void *target, tl_error *err);

static bool read_array(json_object *object, const char *key, element_reader *read, void *target,
                       tl_error *err) {
    json_object *array = tl_json_member(object, key);
    if (!json_object_is_type(array, json_type_array))
        return tl_fail(err, TL_E_INPUT, "", "'%s' is missing or not an array", key);
    for (size_t i = 0; i < json_object_array_length(array); i++)
        if (!read(json_object_array_get_idx(array, i), target, err))
            return tl_fail_within(err, "%s[%zu]", key, i);
    return true;
}

static bool read_round(json_object *element, void *target, tl_error *err) {
    tl_result *result = target;
    tl_round *round = tl_append(&result->rounds, &result->round_count, sizeof *round);
    return round ? read_fields(element, tl_round_fields, round, err) : tl_fail_memory(err);
}

static bool read_backend(json_object *element, void *target, tl_error *err) {
    tl_run *run = target;
    tl_run_backend *backend = tl_append(&run->backends, &run->backend_count, sizeof *backend);
    return backend ? read_fields(element, tl_backend_fields, backend, err) : tl_fail_memory(err);
}

static bool read_result(json_object *element, void *target, tl_error *err) {
    tl_run *run = target;
    tl_result *result = tl_append(&run->results, &run->result_count, sizeof *result);
    if (!result) return tl_fail_memory(err);
    if (!read_fields(element, tl_result_fields, result, err) ||
        (tl_json_member(element, "rounds") &&
         !read_array(element, "rounds", read_round, result, err)))
        return false;
    tl_result_drop_unearned_times(result);
    return tl_run_find_backend(run, result->backend) < run->backend_count ||
           tl_fail(err, TL_E_INPUT, "", "'%s' is not among the backends", result->backend);
}

static bool read_run(json_object *root, tl_run *run, tl_error *err) {
    const char *format = json_object_get_string(tl_json_member(root, "format"));
    const double version = tl_json_real(root, "format_version");
    if (!format || strcmp(format, TL_EXPORT_FORMAT) != 0 || !(version >= 1))
        return tl_fail(err, TL_E_INPUT,
                       "give a file that 'trueline export' wrote, or 'trueline import' it first",
                       "it is not an exported run");
    if (version > TL_EXPORT_VERSION)
        return tl_fail(
            err, TL_E_VERSION, "upgrade Trueline",
            "it is from a newer release (format version %g; this release reads up to %d)", version,
            TL_EXPORT_VERSION);
    if (read_fields(root, tl_run_fields, run, err) &&
        read_array(root, "backends", read_backend, run, err) &&
        read_array(root, "results", read_result, run, err))
        return true;
    return err->code == TL_E_INPUT && tl_fail(err, TL_E_INPUT, export_again, "%s", err->cause);
}

bool tl_run_from_json(json_object *root, tl_run **run, tl_error *err) {
    *run = calloc(1, sizeof **run);
    if (!*run) return tl_fail_memory(err);
    if (read_run(root, *run, err)) return true;
    tl_run_free(*run);
    *run = NULL;
    return false;
}

bool tl_run_read_json(const char *path, const char *encoding, tl_run **run, tl_error *err) {
    *run = NULL;
    char *text;
    json_object *root = NULL;
    bool ok = tl_text_file_read(path, encoding, &text, err) && tl_text_parse_json(text, &root, err);
    free(text);
    ok = ok && tl_run_from_json(root, run, err);
    json_object_put(root);
    return ok || tl_fail_within(err, "%s", path);
}
