/* RFC 4180, with a row for each result and a column for each parameter and error figure. */
#include "results/base/json.h"
#include "results/export/export.h"
#include "results/records/cases.h"
#include "results/records/fields.h"

#include <inttypes.h>
#include <string.h>

/* A spreadsheet runs a cell that starts like a formula, even a quoted one, unless an apostrophe
 * comes first. */
static bool looks_like_formula(const char *text) {
    if (*text == '\t' || *text == '\r') return true;
    text += strspn(text, " \t\r\n");
    return *text && strchr("=+-@", *text);
}

/* Every cell but a row's first is written with the comma before it. */
static void write_text(FILE *out, const char *prefix, const char *text) {
    const char *quote = strpbrk(text, ",;\t\"\r\n") ? "\"" : "";
    fprintf(out, ",%s%s%s", quote, !*prefix && looks_like_formula(text) ? "'" : "", prefix);
    while (*text) {
        const char *start = text;
        const uint32_t code = tl_utf8_next(&text);
        if (code == TL_REPLACEMENT)
            fputs(TL_REPLACEMENT_UTF8, out);
        else if (code == '"')
            fputs("\"\"", out);
        else
            fwrite(start, 1, (size_t)(text - start), out);
    }
    fputs(quote, out);
}

static void write_number(FILE *out, double value) {
    char text[32] = "";
    if (isfinite(value)) tl_number_text(value, text);
    fprintf(out, ",%s", text);
}

static void write_value(FILE *out, json_object *value) {
    if (!value || json_object_is_type(value, json_type_double))
        write_number(out, tl_json_number(value));
    else if (json_object_is_type(value, json_type_int))
        fprintf(out, ",%s", json_object_get_string(value));
    else
        write_text(out, "", json_object_get_string(value));
}

/* The keys that one of the results' JSON objects has anywhere in the run. */
typedef struct spread {
    const char *prefix;
    size_t offset;
    json_object *keys;
} spread;

static bool collect_keys(const tl_run *run, spread *columns) {
    columns->keys = json_object_new_object();
    if (!columns->keys) return false;
    for (size_t i = 0; i < run->result_count; i++) {
        json_object *object = TL_MEMBER(json_object *, &run->results[i], columns->offset);
        json_object_object_foreach(object, key, value) {
            (void)value;
            if (json_object_object_add(columns->keys, key, NULL)) return false;
        }
    }
    return true;
}

/* The headings if `result` is NULL. */
static void write_spread(FILE *out, const spread *columns, const tl_result *result) {
    json_object_object_foreach(columns->keys, key, value) {
        (void)value;
        if (result)
            write_value(out,
                        tl_json_member(TL_MEMBER(json_object *, result, columns->offset), key));
        else
            write_text(out, columns->prefix, key);
    }
}

static const char headings[] =
    "run,uuid,started,complete,label,machine,commit,suite,case,workload,backend,kernel,status,"
    "reason,known_wrong,note,emulated,median,low,high,cold_median,cold_low,cold_high,speedup,"
    "speedup_low,speedup_high,limit_fraction,rounds,items,bytes,flops";

static void write_entry(FILE *out, const tl_run *run, const tl_entry *entry) {
    const tl_result *r = entry->result;
    const char *const texts[] = {run->uuid,
                                 run->started,
                                 run->complete ? "true" : "false",
                                 run->label,
                                 run->machine,
                                 run->commit,
                                 r->suite,
                                 r->case_name,
                                 r->workload,
                                 r->backend,
                                 r->kernel,
                                 tl_status_name(r->status),
                                 r->reason,
                                 r->known_wrong,
                                 r->note,
                                 r->emulated ? "true" : "false"};
    const tl_interval intervals[] = {r->seconds, r->cold_seconds, entry->speedup};
    const double numbers[] = {r->limit_fraction, (double)r->round_count, r->items, r->bytes,
                              r->flops};
    fprintf(out, "%" PRId64, run->id);
    for (size_t i = 0; i < TL_COUNT(texts); i++) write_text(out, "", texts[i]);
    for (size_t i = 0; i < TL_COUNT(intervals); i++) {
        write_number(out, intervals[i].median);
        write_number(out, intervals[i].low);
        write_number(out, intervals[i].high);
    }
    for (size_t i = 0; i < TL_COUNT(numbers); i++) write_number(out, numbers[i]);
}

static void end_row(FILE *out, const spread *params, const spread *numerics,
                    const tl_result *result) {
    write_spread(out, params, result);
    write_spread(out, numerics, result);
    fputs("\r\n", out);
}

bool tl_run_write_csv(const tl_run *run, FILE *out, tl_error *err) {
    tl_cases cases;
    if (!tl_cases_make(run, &cases, err)) return false;
    spread params = {"params.", offsetof(tl_result, params), NULL};
    spread numerics = {"numerics.", offsetof(tl_result, numerics), NULL};
    bool ok = (collect_keys(run, &params) && collect_keys(run, &numerics)) || tl_fail_memory(err);
    if (ok) {
        fputs(headings, out);
        end_row(out, &params, &numerics, NULL);
        for (size_t i = 0; i < cases.count; i++) {
            write_entry(out, run, &cases.entries[i]);
            end_row(out, &params, &numerics, cases.entries[i].result);
        }
        ok = tl_flush(out, err);
    }
    json_object_put(params.keys);
    json_object_put(numerics.keys);
    tl_cases_free(&cases);
    return ok;
}
