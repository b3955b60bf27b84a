#include "runners/time/exports.h"

#include "results/base/json.h"
#include "results/base/text.h"
#include "results/export/export.h"
#include "results/records/timed_runs.h"
#include "results/secrets/secrets.h"
#include <stdlib.h>
#include <string.h>

static const char *const FIGURES[] = {"mean", "stddev", "median", "user", "system", "min", "max"};

/* Returns the text masked and as valid UTF-8, for the caller to free. NULL if memory ran out. */
static char *shown_copy(const char *text) {
    char *copy = tl_utf8_copy(text);
    if (copy) tl_mask(copy);
    return copy;
}

static json_object *add_list(json_object *entry, const char *key) {
    json_object *list = json_object_new_array();
    json_object_object_add(entry, key, list);
    return list;
}

static void add_runs(json_object *entry, const tl_result *result) {
    json_object *times = add_list(entry, "times");
    json_object *memory = add_list(entry, "memory_usage_byte");
    json_object *codes = add_list(entry, "exit_codes");
    for (size_t i = 0; i < result->round_count; i++) {
        const tl_round *round = &result->rounds[i];
        if (!round->hot_count) continue;
        json_object_array_add(times, json_object_new_double(round->hot[0]));
        json_object_array_add(
            memory, json_object_get(tl_json_member(round->metrics, TL_METRIC_PEAK_BYTES)));
        json_object_array_add(codes,
                              json_object_get(tl_json_member(round->metrics, TL_METRIC_EXIT_CODE)));
    }
}

/* Returns the index of the parameter that has this place when they are in order of name. */
static size_t parameter_in_place(const tl_parameters *parameters, size_t place) {
    for (size_t i = 0;; i++) {
        size_t before = 0;
        for (size_t k = 0; k < parameters->count; k++)
            before += strcmp(parameters->at[k].name, parameters->at[i].name) < 0;
        if (before == place) return i;
    }
}

static void add_parameters(json_object *entry, const tl_parameters *all, size_t combination) {
    json_object *values = json_object_new_object();
    for (size_t place = 0; place < all->count; place++) {
        const size_t i = parameter_in_place(all, place);
        tl_json_set_text(values, all->at[i].name, tl_parameter_value(all, i, combination));
    }
    json_object_object_add(entry, "parameters", values);
}

/* Returns the JSON document, which the caller owns. */
static json_object *make_document(const tl_time_export *what) {
    json_object *root = json_object_new_object();
    json_object *list = add_list(root, "results");
    for (size_t i = 0; i < what->run->result_count; i++) {
        const tl_result *result = &what->run->results[i];
        const tl_timed_runs runs = tl_timed_runs_of(result);
        if (!runs.count) continue;
        const double figures[TL_COUNT(FIGURES)] = {
            runs.mean,  runs.deviation, result->seconds.median, runs.user, runs.system,
            runs.least, runs.most};
        json_object *entry = json_object_new_object();
        json_object_array_add(list, entry);
        tl_json_set_text(entry, "command", what->commands->at[i].name);
        for (size_t k = 0; k < TL_COUNT(FIGURES); k++)
            tl_json_set_real(entry, FIGURES[k], figures[k]);
        add_runs(entry, result);
        if (what->commands->parameters.count)
            add_parameters(entry, &what->commands->parameters, what->commands->at[i].combination);
    }
    tl_mask_json(root);
    return root;
}

bool tl_time_export_json(const tl_time_export *what, FILE *out, tl_error *err) {
    json_object *root = make_document(what);
    const bool ok = tl_json_write(root, out, err);
    json_object_put(root);
    return ok;
}

static void put_csv_row(json_object *entry, FILE *out) {
    tl_csv_write_text(out, tl_json_string(entry, "command"));
    for (size_t i = 0; i < TL_COUNT(FIGURES); i++) {
        char text[32] = "0";
        const double value = tl_json_real(entry, FIGURES[i]);
        if (isfinite(value)) tl_number_text(value, text);
        fprintf(out, ",%s", text);
    }
    json_object *parameters = tl_json_member(entry, "parameters");
    if (!parameters) return;
    json_object_iter each;
    json_object_object_foreachC(parameters, each) {
        const char *text = json_object_get_string(each.val);
        fputc(',', out);
        if (*text == '-' && !text[1 + strspn(text + 1, "0123456789.")])
            fputs(text, out); /* A negative number is no formula. */
        else
            tl_csv_write_text(out, text);
    }
}

bool tl_time_export_csv(const tl_time_export *what, FILE *out, tl_error *err) {
    const tl_parameters *parameters = &what->commands->parameters;
    fputs("command", out);
    for (size_t i = 0; i < TL_COUNT(FIGURES); i++) fprintf(out, ",%s", FIGURES[i]);
    for (size_t place = 0; place < parameters->count; place++) {
        char *heading =
            tl_text_of("parameter_%s", parameters->at[parameter_in_place(parameters, place)].name);
        if (!heading) return tl_fail_memory(err);
        fputc(',', out);
        tl_csv_write_text(out, heading);
        free(heading);
    }
    fputc('\n', out);
    json_object *root = make_document(what), *list = tl_json_member(root, "results");
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        put_csv_row(json_object_array_get_idx(list, i), out);
        fputc('\n', out);
    }
    json_object_put(root);
    return tl_flush(out, err);
}

typedef struct unit {
    const char *name, *symbol;
    double seconds;
    int decimals;
} unit;

static const unit UNITS[] = {
    {"second", "s", 1, 3}, {"millisecond", "ms", 1e-3, 1}, {"microsecond", "µs", 1e-6, 1}};

/* Without a name, it returns the largest unit that the time fills. NULL for an unknown name. */
static const unit *find_unit(const char *name, double seconds) {
    for (size_t i = 0; i < TL_COUNT(UNITS); i++)
        if (name ? strcmp(name, UNITS[i].name) == 0 : seconds >= UNITS[i].seconds) return &UNITS[i];
    return name ? NULL : &UNITS[TL_COUNT(UNITS) - 1];
}

bool tl_time_unit_exists(const char *name) { return find_unit(name, 0) != NULL; }

/* A fence is longer than any row of backticks within it. */
static void put_code(const char *text, FILE *out) {
    size_t ticks = 0;
    for (const char *at = text; *at; at++)
        if (strspn(at, "`") > ticks) ticks = strspn(at, "`");
    for (size_t i = 0; i <= ticks; i++) fputc('`', out);
    if (ticks) fputc(' ', out);
    for (const char *at = text; *at; at++) {
        if (*at == '|') fputc('\\', out);
        fputc((unsigned char)*at < ' ' ? ' ' : *at, out);
    }
    if (ticks) fputc(' ', out);
    for (size_t i = 0; i <= ticks; i++) fputc('`', out);
}

/* The ratio's deviation is that of a quotient of two independent values. */
static void put_figures(tl_timed_runs runs, tl_timed_runs fastest, const unit *in, FILE *out) {
    fprintf(out, " | %.*f", in->decimals, runs.mean / in->seconds);
    if (runs.count > 1) fprintf(out, " ± %.*f", in->decimals, runs.deviation / in->seconds);
    const double ratio = runs.mean / fastest.mean;
    const double spread = hypot(runs.deviation / runs.mean, fastest.deviation / fastest.mean);
    fprintf(out, " | %.*f | %.*f | %.2f", in->decimals, runs.least / in->seconds, in->decimals,
            runs.most / in->seconds, ratio);
    if (runs.mean > fastest.mean && isfinite(spread)) fprintf(out, " ± %.2f", ratio * spread);
    fputs(" |\n", out);
}

bool tl_time_export_markdown(const tl_time_export *what, FILE *out, tl_error *err) {
    const tl_run *run = what->run;
    tl_timed_runs first = {0}, fastest = {.mean = INFINITY};
    for (size_t i = 0; i < run->result_count; i++) {
        const tl_timed_runs runs = tl_timed_runs_of(&run->results[i]);
        if (!first.count) first = runs;
        if (runs.count && runs.mean < fastest.mean) fastest = runs;
    }
    const unit *in = find_unit(what->unit, first.mean);
    fprintf(out, "| Command | Mean [%s] | Min [%s] | Max [%s] | Relative |\n", in->symbol,
            in->symbol, in->symbol);
    fputs("|:---|---:|---:|---:|---:|\n", out);
    for (size_t i = 0; i < run->result_count; i++) {
        const tl_timed_runs runs = tl_timed_runs_of(&run->results[i]);
        if (!runs.count) continue;
        char *name = shown_copy(what->commands->at[i].long_name);
        if (!name) return tl_fail_memory(err);
        fputs("| ", out);
        put_code(name, out);
        free(name);
        put_figures(runs, fastest, in, out);
    }
    return tl_flush(out, err);
}
