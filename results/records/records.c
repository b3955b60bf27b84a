#include "results/records/fields.h"

#include "results/base/json.h"
#include "results/records/comparison.h"
#include "results/secrets/secrets.h"
#include "results/stats/stats.h"
#include <stdlib.h>
#include <string.h>

#define BOUND(member, bound, sql)                                                                  \
    {                                                                                              \
        .key = #bound, .column = (sql), .type = TL_FIELD_NUMBER, .group = #member,                 \
        .offset = offsetof(tl_result, member) + offsetof(tl_interval, bound)                       \
    }
#define SAMPLES(member)                                                                            \
    {                                                                                              \
        .key = #member, .column = #member, .type = TL_FIELD_SAMPLES,                               \
        .offset = offsetof(tl_round, member), .count_offset = offsetof(tl_round, member##_count)   \
    }

const tl_field tl_run_fields[] = {
    TL_NAMED(tl_run, id, INT64, "run", NULL),
    TL_FIELD(tl_run, uuid, TEXT),
    TL_FIELD(tl_run, started, TEXT),
    TL_FIELD(tl_run, complete, FLAG),
    TL_FIELD(tl_run, kind, TEXT),
    TL_FIELD(tl_run, label, TEXT),
    TL_FIELD(tl_run, command, TEXT),
    TL_FIELD(tl_run, version, TEXT),
    TL_NAMED(tl_run, commit, TEXT, "commit", "commit_id"),
    TL_FIELD(tl_run, commit_subject, TEXT),
    TL_FIELD(tl_run, commit_date, TEXT),
    TL_FIELD(tl_run, dirty, FLAG),
    TL_FIELD(tl_run, seed, UINT64),
    TL_FIELD(tl_run, machine, TEXT),
    TL_FIELD(tl_run, target, TEXT),
    TL_FIELD(tl_run, node, TEXT),
    TL_FIELD(tl_run, price, NUMBER),
    TL_FIELD(tl_run, hardware, OBJECT),
    TL_FIELD(tl_run, environment, OBJECT),
    {0},
};

const tl_field tl_backend_fields[] = {
    TL_FIELD(tl_run_backend, name, TEXT),
    TL_FIELD(tl_run_backend, device, TEXT),
    TL_FIELD(tl_run_backend, absent, TEXT),
    TL_FIELD(tl_run_backend, baseline, FLAG),
    TL_FIELD(tl_run_backend, emulated, FLAG),
    TL_FIELD(tl_run_backend, is_gpu, FLAG),
    TL_FIELD(tl_run_backend, memory, NUMBER),
    TL_FIELD(tl_run_backend, properties, OBJECT),
    {0},
};

const tl_field tl_result_fields[] = {
    TL_NAMED(tl_result, case_name, TEXT, "case", "case_name"),
    TL_FIELD(tl_result, suite, TEXT),
    TL_FIELD(tl_result, workload, TEXT),
    TL_FIELD(tl_result, params, OBJECT),
    TL_FIELD(tl_result, work, TEXT),
    TL_NAMED(tl_result, backend, TEXT, "backend", NULL),
    TL_FIELD(tl_result, kernel, TEXT),
    TL_FIELD(tl_result, status, STATUS),
    TL_FIELD(tl_result, reason, TEXT),
    TL_FIELD(tl_result, known_wrong, TEXT),
    TL_FIELD(tl_result, note, TEXT),
    TL_FIELD(tl_result, emulated, FLAG),
    BOUND(seconds, median, "median"),
    BOUND(seconds, low, "low"),
    BOUND(seconds, high, "high"),
    BOUND(cold_seconds, median, "cold_median"),
    BOUND(cold_seconds, low, "cold_low"),
    BOUND(cold_seconds, high, "cold_high"),
    TL_FIELD(tl_result, held, FLAG),
    BOUND(launched, median, "launched_median"),
    BOUND(launched, low, "launched_low"),
    BOUND(launched, high, "launched_high"),
    TL_FIELD(tl_result, limit_fraction, NUMBER),
    TL_FIELD(tl_result, unqueued, NUMBER),
    TL_FIELD(tl_result, probe, NUMBER),
    TL_FIELD(tl_result, numerics, OBJECT),
    TL_FIELD(tl_result, tolerances, OBJECT),
    TL_FIELD(tl_result, axis, TEXT),
    TL_FIELD(tl_result, item, TEXT),
    TL_FIELD(tl_result, items, NUMBER),
    TL_FIELD(tl_result, bytes, NUMBER),
    TL_FIELD(tl_result, flops, NUMBER),
    TL_FIELD(tl_result, bandwidth, NUMBER),
    TL_FIELD(tl_result, peak, NUMBER),
    TL_FIELD(tl_result, precision, TEXT),
    TL_FIELD(tl_result, input_hash, TEXT),
    TL_FIELD(tl_result, output_hash, TEXT),
    {0},
};

const tl_field tl_round_fields[] = {
    TL_NAMED(tl_round, index, INT, "round", "round"),
    TL_FIELD(tl_round, calls, INT64),
    SAMPLES(hot),
    SAMPLES(cold),
    TL_FIELD(tl_round, metrics, OBJECT),
    {0},
};

static const char *const status_names[] = {"ok", "wrong", "skipped", "failed"};

const char *tl_status_name(tl_status status) { return status_names[status]; }

static json_object *samples_to_json(const double *samples, size_t count) {
    json_object *array = json_object_new_array();
    for (size_t i = 0; array && i < count; i++) {
        json_object *sample = json_object_new_double(samples[i]);
        if (sample && !json_object_array_add(array, sample)) continue;
        json_object_put(sample);
        json_object_put(array);
        return NULL;
    }
    return array;
}

static json_object *share_or_make(const tl_field *field, json_object *value) {
    if (value) return json_object_get(value);
    return field->type == TL_FIELD_ARRAY ? json_object_new_array() : json_object_new_object();
}

json_object *tl_field_get(const tl_field *field, const void *record) {
    const size_t at = field->offset;
    switch (field->type) {
    case TL_FIELD_TEXT: {
        const char *text = TL_MEMBER(const char *, record, at);
        return json_object_new_string(text ? text : "");
    }
    case TL_FIELD_FLAG: return json_object_new_boolean(TL_MEMBER(bool, record, at));
    case TL_FIELD_INT: return json_object_new_int(TL_MEMBER(int, record, at));
    case TL_FIELD_INT64: return json_object_new_int64(TL_MEMBER(int64_t, record, at));
    case TL_FIELD_UINT64: return json_object_new_uint64(TL_MEMBER(uint64_t, record, at));
    case TL_FIELD_NUMBER: return json_object_new_double(TL_MEMBER(double, record, at));
    case TL_FIELD_STATUS:
        return json_object_new_string(tl_status_name(TL_MEMBER(tl_status, record, at)));
    case TL_FIELD_FINDING:
        return json_object_new_string(tl_finding_name(TL_MEMBER(tl_finding, record, at)));
    case TL_FIELD_OBJECT:
    case TL_FIELD_ARRAY: return share_or_make(field, TL_MEMBER(json_object *, record, at));
    case TL_FIELD_SAMPLES:
        return samples_to_json(TL_MEMBER(double *, record, at),
                               TL_MEMBER(size_t, record, field->count_offset));
    }
    return NULL;
}

static bool set_samples(const tl_field *field, void *record, json_object *array) {
    const size_t count = array ? json_object_array_length(array) : 0;
    if (!count) return true;
    double *samples = calloc(count, sizeof *samples);
    if (!samples) return false;
    for (size_t i = 0; i < count; i++)
        samples[i] = tl_json_number(json_object_array_get_idx(array, i));
    TL_MEMBER(double *, record, field->offset) = samples;
    TL_MEMBER(size_t, record, field->count_offset) = count;
    return true;
}

static bool set_status(tl_status *status, const char *name, tl_error *err) {
    for (size_t i = 0; i < TL_COUNT(status_names); i++) {
        *status = (tl_status)i;
        if (strcmp(name, status_names[i]) == 0) return true;
    }
    return tl_fail(err, TL_E_INPUT, "", "'status' is '%s', not ok, wrong, skipped or failed", name);
}

static tl_finding read_finding(json_object *name) {
    for (tl_finding finding = 0; name && finding <= TL_FINDING_REMOVED; finding++)
        if (strcmp(json_object_get_string(name), tl_finding_name(finding)) == 0) return finding;
    return TL_FINDING_INCONCLUSIVE;
}

static bool check_type(const tl_field *field, json_object *value, tl_error *err) {
    static const json_type types[] = {
        [TL_FIELD_TEXT] = json_type_string,   [TL_FIELD_FLAG] = json_type_boolean,
        [TL_FIELD_INT] = json_type_int,       [TL_FIELD_INT64] = json_type_int,
        [TL_FIELD_UINT64] = json_type_int,    [TL_FIELD_NUMBER] = json_type_double,
        [TL_FIELD_STATUS] = json_type_string, [TL_FIELD_OBJECT] = json_type_object,
        [TL_FIELD_ARRAY] = json_type_array,   [TL_FIELD_SAMPLES] = json_type_array,
        [TL_FIELD_FINDING] = json_type_string};
    const json_type wanted = types[field->type], found = json_object_get_type(value);
    if (!value || found == wanted || (wanted == json_type_double && found == json_type_int))
        return true;
    return tl_fail(err, TL_E_INPUT, "", "'%s' has the type %s, not %s", field->key,
                   json_type_to_name(found), json_type_to_name(wanted));
}

bool tl_field_set(const tl_field *field, void *record, json_object *value, tl_error *err) {
    if (!check_type(field, value, err)) return false;
    const size_t at = field->offset;
    bool ok = true;
    switch (field->type) {
    case TL_FIELD_TEXT:
        TL_MEMBER(char *, record, at) = strdup(value ? json_object_get_string(value) : "");
        ok = TL_MEMBER(char *, record, at) != NULL;
        break;
    case TL_FIELD_FLAG: TL_MEMBER(bool, record, at) = json_object_get_boolean(value); break;
    case TL_FIELD_INT: TL_MEMBER(int, record, at) = json_object_get_int(value); break;
    case TL_FIELD_INT64: TL_MEMBER(int64_t, record, at) = json_object_get_int64(value); break;
    case TL_FIELD_UINT64: TL_MEMBER(uint64_t, record, at) = json_object_get_uint64(value); break;
    case TL_FIELD_NUMBER: TL_MEMBER(double, record, at) = tl_json_number(value); break;
    case TL_FIELD_STATUS:
        return set_status(&TL_MEMBER(tl_status, record, at),
                          value ? json_object_get_string(value) : "", err);
    case TL_FIELD_FINDING: TL_MEMBER(tl_finding, record, at) = read_finding(value); break;
    case TL_FIELD_OBJECT:
    case TL_FIELD_ARRAY:
        value = share_or_make(field, value);
        TL_MEMBER(json_object *, record, at) = value;
        ok = value != NULL;
        break;
    case TL_FIELD_SAMPLES: ok = set_samples(field, record, value); break;
    }
    return ok || tl_fail_memory(err);
}

void tl_fields_mask(const tl_field *fields, void *record) {
    for (const tl_field *field = fields; field->key; field++) {
        if (field->type == TL_FIELD_OBJECT)
            tl_secrets_learn_json(TL_MEMBER(json_object *, record, field->offset));
        if (field->type == TL_FIELD_TEXT && strcmp(field->key, "command") == 0)
            tl_secrets_learn_text(TL_MEMBER(char *, record, field->offset));
    }
    for (const tl_field *field = fields; field->key; field++) {
        if (tl_field_holds_json(field->type))
            tl_mask_json(TL_MEMBER(json_object *, record, field->offset));
        char *text = field->type == TL_FIELD_TEXT ? TL_MEMBER(char *, record, field->offset) : NULL;
        if (text) tl_mask(text);
    }
}

void tl_fields_free(const tl_field *fields, void *record) {
    for (const tl_field *field = fields; field->key; field++) {
        if (field->type == TL_FIELD_TEXT) free(TL_MEMBER(char *, record, field->offset));
        if (field->type == TL_FIELD_SAMPLES) free(TL_MEMBER(double *, record, field->offset));
        if (tl_field_holds_json(field->type))
            json_object_put(TL_MEMBER(json_object *, record, field->offset));
    }
}

static void free_rounds(tl_result *result) {
    for (size_t i = 0; i < result->round_count; i++)
        tl_fields_free(tl_round_fields, &result->rounds[i]);
    free(result->rounds);
    result->rounds = NULL;
    result->round_count = 0;
}

bool tl_result_has_only_flight_records(const tl_result *result) {
    const tl_round *round = result->rounds;
    return result->round_count == 1 && !round->hot_count && !round->cold_count &&
           tl_json_member(round->metrics, TL_FLIGHT_METRIC "0") &&
           !tl_json_member(round->metrics, TL_SUMMARY_SECONDS);
}

void tl_result_forget_times(tl_result *result) {
    const bool ok = result->status == TL_STATUS_OK;
    result->seconds = TL_NO_INTERVAL;
    result->cold_seconds = TL_NO_INTERVAL;
    result->launched = TL_NO_INTERVAL;
    result->limit_fraction = NAN;
    if (!ok || !(result->unqueued > 0)) result->unqueued = NAN;
    if (!ok || !(result->probe > 0)) result->probe = NAN;
}

void tl_result_drop_unearned_times(tl_result *result) {
    if (result->status == TL_STATUS_OK) return;
    if (!tl_result_has_only_flight_records(result)) free_rounds(result);
    tl_result_forget_times(result);
}

const char *tl_run_moment(const tl_run *run) {
    return strcmp(run->kind, TL_BACKFILL_KIND) == 0 ? run->commit_date : run->started;
}

bool tl_run_is_gate(const tl_run *run) { return strncmp(run->kind, "gate-", strlen("gate-")) == 0; }

void tl_run_free(tl_run *run) {
    if (!run) return;
    for (size_t i = 0; i < run->result_count; i++) {
        free_rounds(&run->results[i]);
        tl_fields_free(tl_result_fields, &run->results[i]);
    }
    for (size_t i = 0; i < run->backend_count; i++)
        tl_fields_free(tl_backend_fields, &run->backends[i]);
    free(run->results);
    free(run->backends);
    tl_fields_free(tl_run_fields, run);
    free(run);
}
