/* A table has a series for each of its benchmarks and each of its columns of results. Without keys
 * it has one benchmark, and each row is a run. Otherwise a commit's rows make a run, and a
 * benchmark's second row at that commit begins its second. */
#include "results/import/table/table.h"

#include "results/import/benchmarks.h"
#include "results/import/meaning.h"
#include "results/import/sheet/spellings.h"
#include "results/import/table/columns.h"
#include <stdlib.h>
#include <string.h>

typedef struct table {
    const tl_sheet *sheet;
    const tl_import *import;
    tl_layout columns;
    char decimal;
    size_t *results; /* Those columns. */
    size_t result_count;
    tl_benchmarks series; /* For each benchmark, one for each of `results`, without samples. */
    double *per_second;   /* For each series: what makes seconds of it, or 0 if each row says. */
    double *values;       /* For each row, one for each of `results`. */
    int64_t *dates;       /* For each row, or NULL. */
    json_object *used_globs;
} table;

static bool check_row(const table *t, size_t row, tl_error *err) {
    const tl_layout *c = &t->columns;
    for (size_t i = 0; i < c->key_count; i++) {
        if (c->roles[c->keys[i]] != TL_COLUMN_NAME || *tl_sheet_cell(t->sheet, row, c->keys[i]))
            continue;
        tl_error_set(err, TL_E_INPUT, "name the benchmark in every row", "the cell is empty");
        return tl_sheet_blame(t->sheet, row, c->keys[i], err);
    }
    const char *commit = tl_sheet_cell(t->sheet, row, c->commit);
    if (strstr(commit, "E+") && tl_spelt_like("[0-9]?([.,]+([0-9]))E+*", commit))
        tl_error_set(err, TL_E_INPUT, "format the column as text, and enter it again",
                     "a spreadsheet has turned the commit into the number %.60s", commit);
    else if (tl_spelt_like("@(?(grand )total?(s)|sum|average|mean|median)", commit))
        tl_error_set(err, TL_E_INPUT, "remove the row", "'%s' sums up other rows", commit);
    else if (!*commit && !t->import->commit && !t->import->commit_optional)
        tl_error_set(err, TL_E_INPUT, "fill it in, or give --commit", "the cell is empty");
    else
        return true;
    return tl_sheet_blame(t->sheet, row, c->commit, err);
}

static bool list_results(table *t, tl_error *err) {
    bool *numeric = calloc(t->sheet->width, sizeof *numeric);
    t->results = calloc(t->sheet->width, sizeof *t->results);
    bool ok = (numeric && t->results) || tl_fail_memory(err);
    for (size_t column = 0; ok && column < t->sheet->width; column++) {
        numeric[column] = t->columns.roles[column] == TL_COLUMN_RESULT;
        if (numeric[column]) t->results[t->result_count++] = column;
    }
    ok = ok && tl_sheet_find_decimal(t->sheet, numeric, &t->decimal, err);
    free(numeric);
    return ok;
}

static bool read_cells(table *t, tl_error *err) {
    const tl_sheet *sheet = t->sheet;
    t->values = calloc(sheet->row_count * t->result_count + 1, sizeof *t->values);
    if (!t->values) return tl_fail_memory(err);
    for (size_t row = 1; row < sheet->row_count; row++) {
        if (!check_row(t, row, err)) return false;
        double *values = t->values + row * t->result_count;
        for (size_t i = 0; i < t->result_count; i++)
            if (!tl_sheet_number(sheet, row, t->results[i], t->decimal, &values[i], err))
                return false;
    }
    if (t->columns.date == sheet->width) return true;
    t->dates = calloc(sheet->row_count, sizeof *t->dates);
    return t->dates ? tl_layout_read_dates(&t->columns, t->dates, err) : tl_fail_memory(err);
}

/* Returns a parameter's value, with a number in one spelling: 1,024 and 1024.0 are 1024. */
static const char *parameter_value(const table *t, size_t row, size_t column,
                                   char plain[static TL_NUMBER_ROOM]) {
    const char *cell = tl_sheet_cell(t->sheet, row, column);
    if (!tl_plain_number(cell, t->decimal, plain)) return cell;
    char *point = strchr(plain, '.');
    if (point && point > plain && !point[1 + strspn(point + 1, "0")]) *point = '\0';
    return plain;
}

/* What one row and one column say about their series. */
typedef struct description {
    const char *heading;
    const char *subject; /* The heading, or the row's last name if that only says "value". */
    tl_unit unit;
    bool unit_is_apart; /* It comes from the column of units. */
} description;

static description describe(const table *t, size_t row, size_t column) {
    const tl_layout *c = &t->columns;
    description d = {.heading = tl_sheet_cell(t->sheet, 0, column)};
    d.subject = d.heading;
    const bool is_value = tl_is_value_heading(d.heading);
    for (size_t i = 0; is_value && i < c->key_count && c->roles[c->keys[i]] == TL_COLUMN_NAME; i++)
        d.subject = tl_sheet_cell(t->sheet, row, c->keys[i]);
    d.unit = tl_unit_of(d.heading);
    if (*d.unit.text) return d;
    const char *given = tl_sheet_cell(t->sheet, row, c->unit);
    d.unit_is_apart = !tl_is_blank(given) && tl_layout_unit_applies(c, column);
    d.unit = d.unit_is_apart ? tl_unit_named(given) : tl_unit_of(d.subject);
    return d;
}

/* Writes "NAME/HEADING (UNIT)/n=8", and puts the parameters in `*params`. */
static void write_name(const table *t, size_t row, const description *d, FILE *out,
                       json_object **params) {
    const tl_layout *c = &t->columns;
    size_t i = 0;
    for (; i < c->key_count && c->roles[c->keys[i]] == TL_COLUMN_NAME; i++)
        fprintf(out, "%s%s", i ? "/" : "", tl_sheet_cell(t->sheet, row, c->keys[i]));
    if (d->subject == d->heading) fprintf(out, "%s%s", i ? "/" : "", d->heading);
    const bool hides_unit = strcmp(tl_unit_of(d->subject).text, d->unit.text) != 0;
    if (d->unit_is_apart && !d->unit.per_second && hides_unit) fprintf(out, " (%s)", d->unit.text);
    for (; i < c->key_count; i++) {
        char plain[TL_NUMBER_ROOM];
        const char *key = tl_parameter_name(tl_sheet_cell(t->sheet, 0, c->keys[i]));
        const char *value = parameter_value(t, row, c->keys[i], plain);
        if (*value) fprintf(out, "/%s=%s", key, value);
        tl_json_put_text(params, key, value);
    }
}

static bool is_named(table *t, const char *const *globs, const description *d, const char *name) {
    bool found = false;
    for (; globs && *globs; globs++) {
        const char *const alone[] = {*globs, NULL};
        if (!tl_any_glob_matches(alone, d->heading) && !tl_any_glob_matches(alone, d->subject) &&
            !tl_any_glob_matches(alone, name))
            continue;
        tl_json_put_real(&t->used_globs, *globs, 1);
        found = true;
    }
    return found;
}

static bool choose_direction(table *t, const description *d, const char *name, tl_better *better,
                             tl_error *err) {
    const bool higher = is_named(t, t->import->table.higher, d, name);
    const bool lower = is_named(t, t->import->table.lower, d, name);
    if (higher && lower)
        return tl_fail(err, TL_E_INPUT, "make one of the globs narrower",
                       "both --higher and --lower match '%.100s'", name);
    *better = tl_meaning_of(d->subject, d->unit.text).better;
    if (higher) *better = TL_BETTER_HIGHER;
    if (lower) *better = TL_BETTER_LOWER;
    return true;
}

static bool add_series(table *t, size_t row, size_t column, tl_error *err) {
    const description d = describe(t, row, column);
    char *name = NULL;
    size_t size;
    json_object *params = NULL;
    FILE *out = open_memstream(&name, &size);
    if (!out) return tl_fail_memory(err);
    write_name(t, row, &d, out, &params);
    /* Version 1 of the store knew no keys, which did no harm in a table of one benchmark. */
    const bool is_alone = t->columns.benchmarks.count == 1;
    tl_benchmark *series = NULL;
    if (fclose(out) == 0)
        series = tl_benchmarks_add(&t->series, name, is_alone ? d.heading : name, err);
    free(name);
    if (!series) {
        json_object_put(params);
        return tl_fail_memory(err);
    }
    series->params = params;

    tl_better better;
    if (!choose_direction(t, &d, series->name, &better, err)) return false;
    const bool is_time = d.unit.per_second;
    series->metric = !is_time || better == TL_BETTER_HIGHER;
    double *per_second = &t->per_second[t->series.count - 1];
    if (is_time && d.unit_is_apart)
        *per_second = 0;
    else
        *per_second = series->metric ? 1 : d.unit.per_second;
    if (!series->metric) return true;
    tl_json_put_text(&series->params, "better", tl_better_name(better));
    if (!series->params) return tl_fail_memory(err);
    tl_json_set_text(series->params, "unit", *per_second ? d.unit.text : "s");
    return true;
}

static bool check_globs_used(const table *t, const char *const *globs, tl_error *err) {
    for (; globs && *globs; globs++)
        if (!tl_json_member(t->used_globs, *globs))
            return tl_fail(err, TL_E_INPUT, "give a whole heading or name, or a glob",
                           "no column of numbers and no benchmark matches '%.100s'", *globs);
    return true;
}

static void note_unknown_directions(const table *t) {
    const char *first = NULL;
    size_t count = 0;
    for (const tl_benchmark *s = t->series.at; s < t->series.at + t->series.count; s++) {
        if (!s->metric || tl_better_named(tl_json_string(s->params, "better"))) continue;
        if (!first) first = s->name;
        count++;
    }
    if (!first) return;
    char others[64] = "";
    if (count > 1) snprintf(others, sizeof others, " and %zu more", count - 1);
    tl_import_note(t->import,
                   "nothing says which way is better for '%.100s'%s, so no change counts as an "
                   "improvement; give --higher or --lower",
                   first, others);
}

static bool find_series(table *t, tl_error *err) {
    const tl_groups *benchmarks = &t->columns.benchmarks;
    t->per_second = calloc(benchmarks->count * t->result_count + 1, sizeof *t->per_second);
    if (!t->per_second) return tl_fail_memory(err);
    for (size_t row = 1, known = 0; row < t->sheet->row_count; row++) {
        if (benchmarks->of_row[row] < known) continue;
        known++;
        for (size_t i = 0; i < t->result_count; i++)
            if (!add_series(t, row, t->results[i], err)) return false;
    }
    note_unknown_directions(t);
    return check_globs_used(t, t->import->table.higher, err) &&
           check_globs_used(t, t->import->table.lower, err);
}

/* Puts the rows of one run into one group. */
static bool find_runs(const table *t, tl_groups *runs, tl_error *err) {
    const tl_sheet *sheet = t->sheet;
    size_t *so_far = calloc(sheet->row_count, sizeof *so_far);
    size_t *repetition = calloc(sheet->row_count, sizeof *repetition);
    bool ok = (so_far && repetition) || tl_fail_memory(err);
    ok = ok &&
         tl_groups_split_by(sheet, &t->columns.commits, t->columns.benchmarks.of_row, runs, err);
    for (size_t row = 1; ok && row < sheet->row_count; row++)
        repetition[row] = so_far[runs->of_row[row]]++;
    ok = ok && tl_groups_split_by(sheet, &t->columns.commits, repetition, runs, err);
    free(so_far);
    free(repetition);
    return ok;
}

/* Lends `run` the row's series, with its values as their samples. */
static void add_row(const table *t, size_t row, tl_benchmarks *run) {
    const size_t first = t->columns.benchmarks.of_row[row] * t->result_count;
    for (size_t i = 0; i < t->result_count; i++) {
        double *value = &t->values[row * t->result_count + i];
        if (isnan(*value)) continue;
        const double per_second = t->per_second[first + i];
        *value /= per_second ? per_second : t->columns.per_second[row];
        tl_benchmark *benchmark = &run->at[run->count++];
        *benchmark = t->series.at[first + i];
        benchmark->samples = value;
        benchmark->count = 1;
    }
}

/* `next` leads from each row to the next of its run, or to 0. `room` has a place for each series.
 */
static bool deliver_run(const table *t, size_t row, const size_t *next, tl_benchmark *room,
                        json_object *seen, tl_error *err) {
    const char *commit = tl_sheet_cell(t->sheet, row, t->columns.commit);
    tl_benchmarks run = {.workload = TL_CSV_WORKLOAD,
                         .at = room,
                         .commit = *commit ? commit : NULL,
                         .machine = tl_sheet_cell(t->sheet, row, t->columns.machine)};
    if (t->dates) tl_date_text(t->dates[row], run.started);
    bool ok = tl_layout_read_settings(&t->columns, row, next, &run.environment, err);
    for (; row; row = next[row]) add_row(t, row, &run);
    ok = ok && tl_benchmarks_deliver(&run, t->import, seen, err);
    json_object_put(run.environment);
    return ok;
}

static bool deliver_runs(const table *t, const tl_groups *runs, tl_error *err) {
    size_t *first = calloc(runs->count, sizeof *first);
    size_t *next = calloc(t->sheet->row_count, sizeof *next);
    tl_benchmark *room = calloc(t->series.count + 1, sizeof *room);
    json_object *seen = json_object_new_object();
    bool ok = (first && next && room && seen) || tl_fail_memory(err);
    for (size_t row = t->sheet->row_count - 1; ok && row > 0; row--) {
        next[row] = first[runs->of_row[row]];
        first[runs->of_row[row]] = row;
    }
    for (size_t i = 0; ok && i < runs->count; i++)
        ok = deliver_run(t, first[i], next, room, seen, err);
    free(first);
    free(next);
    free(room);
    json_object_put(seen);
    return ok;
}

bool tl_read_table(const tl_sheet *sheet, const tl_import *import, tl_error *err) {
    size_t headed = sheet->width;
    while (headed > 1 && !*tl_sheet_cell(sheet, 0, headed - 1)) headed--;
    table t = {.sheet = sheet, .import = import, .decimal = import->table.decimal};
    tl_groups runs = {0};
    const bool ok = tl_sheet_check_widths(sheet, headed, err) &&
                    tl_layout_find(sheet, import, &t.columns, err) && list_results(&t, err) &&
                    read_cells(&t, err) && find_series(&t, err) && find_runs(&t, &runs, err) &&
                    deliver_runs(&t, &runs, err);
    tl_groups_free(&runs);
    tl_layout_free(&t.columns);
    tl_benchmarks_free(&t.series);
    json_object_put(t.used_globs);
    free(t.results);
    free(t.per_second);
    free(t.values);
    free(t.dates);
    return ok;
}
