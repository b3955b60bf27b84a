/* From a record to a statement's parameters. An import comes here millions of times, so the usual
 * values take no detour through json-c. */
#include "results/base/json.h"
#include "results/secrets/secrets.h"
#include "results/store/sql.h"
#include <math.h>

static bool bind_owned(sqlite3_stmt *statement, int index, char *text) {
    return text && sqlite3_bind_text(statement, index, text, -1, free) == SQLITE_OK;
}

bool tl_sql_bind_text(sqlite3_stmt *statement, int index, const char *text) {
    char *stored = tl_utf8_copy(text);
    if (stored) tl_mask(stored);
    return bind_owned(statement, index, stored);
}

/* Most text is stored as it is, and needs no copy. */
static bool bind_text(sqlite3_stmt *statement, int index, const char *text) {
    const char *start = text ? text : "", *end = start;
    while (*end && (unsigned char)*end < 0x80) end++;
    if (*end || tl_holds_secret(start)) return tl_sql_bind_text(statement, index, start);
    return sqlite3_bind_text64(statement, index, start, (size_t)(end - start), SQLITE_STATIC,
                               SQLITE_UTF8) == SQLITE_OK;
}

static bool bind_samples(sqlite3_stmt *statement, int index, const double *samples, size_t count) {
    if (!count) return bind_text(statement, index, "[]");
    char *text = calloc(count + 1, 32), *end = text;
    if (!text) return false;
    for (size_t i = 0; i < count; i++) {
        char number[32] = "null";
        if (isfinite(samples[i])) tl_number_text(samples[i], number);
        *end++ = i ? ',' : '[';
        end = stpcpy(end, number);
    }
    *end = ']';
    return bind_owned(statement, index, text);
}

static bool bind_field(sqlite3_stmt *statement, int index, const tl_field *field,
                       const void *record) {
    const size_t at = field->offset;
    int64_t whole = 0;
    switch (field->type) {
    case TL_FIELD_TEXT: return bind_text(statement, index, TL_MEMBER(const char *, record, at));
    case TL_FIELD_STATUS:
        return bind_text(statement, index, tl_status_name(TL_MEMBER(tl_status, record, at)));
    case TL_FIELD_FINDING:
        return bind_text(statement, index, tl_finding_name(TL_MEMBER(tl_finding, record, at)));
    case TL_FIELD_OBJECT:
    case TL_FIELD_ARRAY: {
        json_object *object = TL_MEMBER(json_object *, record, at);
        return object ? bind_owned(statement, index, tl_json_text(object))
                      : bind_text(statement, index, field->type == TL_FIELD_ARRAY ? "[]" : "{}");
    }
    case TL_FIELD_SAMPLES:
        return bind_samples(statement, index, TL_MEMBER(double *, record, at),
                            TL_MEMBER(size_t, record, field->count_offset));
    case TL_FIELD_NUMBER: {
        const double number = TL_MEMBER(double, record, at);
        return (isfinite(number) ? sqlite3_bind_double(statement, index, number)
                                 : sqlite3_bind_null(statement, index)) == SQLITE_OK;
    }
    case TL_FIELD_FLAG: whole = TL_MEMBER(bool, record, at); break;
    case TL_FIELD_INT: whole = TL_MEMBER(int, record, at); break;
    case TL_FIELD_INT64:
    case TL_FIELD_UINT64: whole = TL_MEMBER(int64_t, record, at); break;
    }
    return sqlite3_bind_int64(statement, index, whole) == SQLITE_OK;
}

bool tl_sql_bind_record(sqlite3_stmt *statement, const tl_field *fields, const void *record) {
    int index = sqlite3_bind_parameter_count(statement);
    for (const tl_field *field = fields; field->key; field++) index -= field->column != NULL;
    for (const tl_field *field = fields; field->key; field++)
        if (field->column && !bind_field(statement, ++index, field, record)) return false;
    return true;
}
