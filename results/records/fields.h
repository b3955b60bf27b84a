/* The members of each record, listed once for SQL, JSON and freeing. Private to results/. */
#ifndef TL_RESULTS_RECORDS_FIELDS_H
#define TL_RESULTS_RECORDS_FIELDS_H

#include "results/base/array.h"
#include "results/records/records.h"
#include <trueline/error.h>

typedef enum tl_field_type {
    TL_FIELD_TEXT,
    TL_FIELD_FLAG,
    TL_FIELD_INT,
    TL_FIELD_INT64,
    TL_FIELD_UINT64,
    TL_FIELD_NUMBER,
    TL_FIELD_STATUS,
    TL_FIELD_FINDING,
    TL_FIELD_OBJECT,
    TL_FIELD_ARRAY,
    TL_FIELD_SAMPLES /* A pointer to doubles, with their count at `count_offset`. */
} tl_field_type;

/* A list of these ends with a NULL key. */
typedef struct tl_field {
    const char *key;    /* In JSON. */
    const char *column; /* In SQL; NULL if the record's own table does not hold it. */
    tl_field_type type;
    size_t offset, count_offset;
    const char *group;   /* The JSON object that holds the key, if it is not the record itself. */
    bool is_only_stored; /* It is too bulky for JSON. */
} tl_field;

#define TL_NAMED(record, member, kind, json, sql)                                                  \
    { .key = (json), .column = (sql), .type = TL_FIELD_##kind, .offset = offsetof(record, member) }
#define TL_FIELD(record, member, kind) TL_NAMED(record, member, kind, #member, #member)

static inline bool tl_field_holds_json(tl_field_type type) {
    return type == TL_FIELD_OBJECT || type == TL_FIELD_ARRAY;
}

extern const tl_field tl_change_fields[], tl_profile_fields[], tl_side_fields[];
extern const tl_field tl_run_fields[], tl_backend_fields[], tl_result_fields[], tl_round_fields[];

#define TL_MEMBER(type, record, at) (*(type *)((char *)(record) + (at)))

/* Returns one member as new JSON, or NULL if memory ran out. */
json_object *tl_field_get(const tl_field *field, const void *record);

/* Sets one member of a zeroed record. Takes NULL for "unknown", and refuses the wrong type. */
bool tl_field_set(const tl_field *field, void *record, json_object *value, tl_error *err);

/* Masks a record that has been read. The secrets of its command and parameters are learned first,
 * since its other texts, and the records after it, may hold them without their names. */
void tl_fields_mask(const tl_field *fields, void *record);

/* Frees what the record's members point to, but not the record. */
void tl_fields_free(const tl_field *fields, void *record);

/* Makes unknown the times that follow from a result's rounds, and any other that it lacks or has
 * not earned. */
void tl_result_forget_times(tl_result *result);

/* Takes away the rounds and times of a result that is not ok. */
void tl_result_drop_unearned_times(tl_result *result);

#endif
