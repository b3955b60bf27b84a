#include "results/export/table.h"
#include "results/base/json.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/records/fields.h"

#include <stdlib.h>

/* In the order of add_fixed_cells. */
static const char *const fixed_headings[] = {
    "run",         "uuid",         "started",        "complete", "label",     "machine",
    "commit",      "suite",        "case",           "workload", "backend",   "kernel",
    "status",      "reason",       "known_wrong",    "note",     "emulated",  "median",
    "low",         "high",         "cold_median",    "cold_low", "cold_high", "speedup",
    "speedup_low", "speedup_high", "limit_fraction", "rounds",   "items",     "bytes",
    "flops"};

/* The members of a result that are JSON objects, whose keys each get a column. */
static const struct {
    const char *prefix;
    size_t offset;
} spreads[] = {{"params.", offsetof(tl_result, params)},
               {"numerics.", offsetof(tl_result, numerics)}};

typedef struct table {
    json_object *headings;
    json_object *keys[TL_COUNT(spreads)]; /* Those that occur anywhere in the run. */
} table;

/* Takes over `value`, which is NULL if memory ran out. */
static bool append(json_object *array, json_object *value) {
    if (value && json_object_array_add(array, value) == 0) return true;
    json_object_put(value);
    return false;
}

static bool append_texts(json_object *array, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!append(array, json_object_new_string(texts[i]))) return false;
    return true;
}

static bool append_numbers(json_object *array, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!append(array, json_object_new_double(numbers[i]))) return false;
    return true;
}

static bool add_column(table *t, size_t spread, const char *key) {
    if (json_object_object_get_ex(t->keys[spread], key, NULL)) return true;
    char *heading;
    if (asprintf(&heading, "%s%s", spreads[spread].prefix, key) < 0) return false;
    const bool ok = append(t->headings, json_object_new_string(heading)) &&
                    json_object_object_add(t->keys[spread], key, NULL) == 0;
    free(heading);
    return ok;
}

static bool find_columns(table *t, const tl_run *run) {
    t->headings = json_object_new_array();
    if (!t->headings || !append_texts(t->headings, fixed_headings, TL_COUNT(fixed_headings)))
        return false;
    for (size_t spread = 0; spread < TL_COUNT(spreads); spread++) {
        t->keys[spread] = json_object_new_object();
        if (!t->keys[spread]) return false;
        for (size_t i = 0; i < run->result_count; i++) {
            json_object *object =
                TL_MEMBER(json_object *, &run->results[i], spreads[spread].offset);
            json_object_object_foreach(object, key, value) {
                (void)value;
                if (!add_column(t, spread, key)) return false;
            }
        }
    }
    return true;
}

static bool add_fixed_cells(json_object *cells, const tl_run *run, const tl_entry *entry) {
    const tl_result *r = entry->result;
    const char *const identity[] = {run->uuid, run->started};
    const char *const texts[] = {run->label, run->machine,   run->commit,
                                 r->suite,   r->case_name,   r->workload,
                                 r->backend, r->kernel,      tl_status_name(r->status),
                                 r->reason,  r->known_wrong, r->note};
    const double figures[] = {r->seconds.median,      r->seconds.low,      r->seconds.high,
                              r->cold_seconds.median, r->cold_seconds.low, r->cold_seconds.high,
                              entry->speedup.median,  entry->speedup.low,  entry->speedup.high,
                              r->limit_fraction};
    const double work[] = {r->items, r->bytes, r->flops};
    return append(cells, json_object_new_int64(run->id)) &&
           append_texts(cells, identity, TL_COUNT(identity)) &&
           append(cells, json_object_new_boolean(run->complete)) &&
           append_texts(cells, texts, TL_COUNT(texts)) &&
           append(cells, json_object_new_boolean(r->emulated)) &&
           append_numbers(cells, figures, TL_COUNT(figures)) &&
           append(cells, json_object_new_int64((int64_t)r->round_count)) &&
           append_numbers(cells, work, TL_COUNT(work));
}

static bool add_spread_cells(json_object *cells, const table *t, const tl_result *result) {
    for (size_t spread = 0; spread < TL_COUNT(spreads); spread++) {
        json_object *object = TL_MEMBER(json_object *, result, spreads[spread].offset);
        json_object_object_foreach(t->keys[spread], key, unused) {
            (void)unused;
            json_object *value = tl_json_member(object, key);
            if (json_object_array_add(cells, value) != 0) return false;
            json_object_get(value);
        }
    }
    return true;
}

bool tl_run_write_table(const tl_run *run, tl_row_writer *write_row, FILE *out, tl_error *err) {
    tl_cases cases;
    if (!tl_cases_make(run, &cases, err)) return false;
    table t = {0};
    bool ok = find_columns(&t, run) && write_row(t.headings, NULL, out);
    for (size_t i = 0; ok && i < cases.count; i++) {
        json_object *cells = json_object_new_array();
        ok = cells && add_fixed_cells(cells, run, &cases.entries[i]) &&
             add_spread_cells(cells, &t, cases.entries[i].result) &&
             write_row(t.headings, cells, out);
        json_object_put(cells);
    }
    json_object_put(t.headings);
    for (size_t i = 0; i < TL_COUNT(spreads); i++) json_object_put(t.keys[i]);
    tl_cases_free(&cases);
    return ok ? tl_flush(out, err) : tl_fail_memory(err);
}

static bool write_json_line(json_object *headings, json_object *cells, FILE *out) {
    if (!cells) return true;
    json_object *row = json_object_new_object();
    bool ok = row != NULL;
    for (size_t i = 0; ok && i < json_object_array_length(cells); i++) {
        const char *heading = json_object_get_string(json_object_array_get_idx(headings, i));
        json_object *cell = json_object_array_get_idx(cells, i);
        ok = json_object_object_add(row, heading, cell) == 0;
        if (ok) json_object_get(cell);
    }
    char *line = ok ? tl_json_text(row) : NULL;
    json_object_put(row);
    if (!line) return false;
    fprintf(out, "%s\n", line);
    free(line);
    return true;
}

bool tl_run_write_json_lines(const tl_run *run, FILE *out, tl_error *err) {
    return tl_run_write_table(run, write_json_line, out, err);
}
