#include "reports/text/tables.h"

#include "results/base/json.h"
#include "results/devices/typical.h"
#include "results/records/metrics.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

bool tl_table_begin(tl_table *table, const char *alignment, const char *const *headings,
                    size_t most_rows, tl_error *err) {
    assert(strlen(alignment) <= TL_MOST_COLUMNS);
    *table = (tl_table){.alignment = alignment, .rows = calloc(most_rows + 1, sizeof(tl_row))};
    for (size_t i = 0; alignment[i]; i++)
        table->headings.cells[i] = (tl_cell){.text = headings[i], .style = TL_DIM};
    return table->rows || tl_fail_memory(err);
}

void tl_table_add(tl_table *table, tl_row row) {
    for (size_t i = 0; table->alignment[i]; i++)
        table->used[i] |= *tl_cell_text(&row.cells[i]) != 0;
    table->rows[table->count++] = row;
}

void tl_table_free(tl_table *table) { free(table->rows); }

enum {
    BACKEND,
    TIME,
    TIME_BOUNDS,
    PER_ITEM,
    SPEEDUP,
    SPEEDUP_BOUNDS,
    LIMIT,
    ERROR,
    KERNEL,
    CAUTIONS
};

static tl_style status_style(const tl_result *result) {
    if (result->status == TL_STATUS_OK) return TL_PLAIN;
    return result->status == TL_STATUS_WRONG && *result->known_wrong ? TL_WARNING : TL_BAD;
}

static tl_phrase format_metric(const tl_result *result) {
    const char *unit = tl_json_string(result->params, "unit");
    return tl_phrase_of("%.6g%s%s", tl_json_real(result->numerics, "value"), *unit ? " " : "",
                        unit);
}

tl_cell tl_time_cell(const tl_entry *entry, double seconds) {
    const tl_result *result = entry->result;
    if (result->status == TL_STATUS_OK && tl_result_is_metric(result))
        return (tl_cell){.phrase = format_metric(result)};
    if (!isfinite(seconds))
        return (tl_cell){.text = tl_format_status(result), .style = status_style(result)};
    const tl_style if_real = entry->fastest ? TL_BOLD : TL_PLAIN;
    return (tl_cell){.phrase = tl_format_time(seconds),
                     .style = result->emulated ? TL_WARNING : if_real};
}

void tl_fill_speedup_cells(const tl_cases *cases, const tl_entry *entry, tl_cell cells[static 2]) {
    if (entry->result->emulated) {
        cells[0] = (tl_cell){.text = "emulated", .style = TL_WARNING};
    } else if (&cases->run->backends[entry->backend] != cases->baseline) {
        cells[0] = (tl_cell){.phrase = tl_format_ratio(entry->speedup.median)};
        cells[1] = (tl_cell){.phrase = tl_format_ratio_bounds(entry->speedup), .style = TL_DIM};
    }
}

tl_cell tl_caution_cell(const tl_cases *cases, const tl_entry *entry) {
    if (!tl_result_is_ranked(entry->result)) return (tl_cell){0};
    const tl_result *baseline = tl_baseline_of(cases, entry);
    const bool has_ratio = baseline != entry->result && tl_result_is_ranked(baseline);
    return (tl_cell){.phrase = tl_format_cautions(tl_result_cautions(entry->result),
                                                  has_ratio ? tl_result_cautions(baseline) : 0),
                     .style = TL_WARNING};
}

size_t tl_case_size(const tl_cases *cases, size_t start) {
    size_t end = start + 1;
    while (end < cases->count && cases->entries[end].first == cases->entries[start].first) end++;
    return end - start;
}

static tl_row result_row(const tl_cases *cases, const tl_entry *entry) {
    const tl_result *result = entry->result;
    tl_row row = {
        .cells = {
            [BACKEND] = {.text = tl_is_program_backend(result->backend) ? "" : result->backend},
            [TIME] = tl_time_cell(entry, result->seconds.median),
            [TIME_BOUNDS] = {.phrase = tl_format_time_bounds(result->seconds), .style = TL_DIM},
            [PER_ITEM] = {.phrase = tl_format_time_per_item(result)},
            [LIMIT] = {.phrase = tl_format_percent(result->limit_fraction)},
            [ERROR] = {.phrase = tl_format_error(tl_worst_figure(result)),
                       .style = status_style(result)},
            [KERNEL] = {.text = result->kernel, .style = TL_DIM},
            [CAUTIONS] = tl_caution_cell(cases, entry),
        }};
    tl_fill_speedup_cells(cases, entry, row.cells + SPEEDUP);
    return row;
}

static tl_row further_time_row(const char *name, tl_interval seconds) {
    return (tl_row){
        .follows = true,
        .cells = {[BACKEND] = {.text = name, .style = TL_DIM},
                  [TIME] = {.phrase = tl_format_time(seconds.median)},
                  [TIME_BOUNDS] = {.phrase = tl_format_time_bounds(seconds), .style = TL_DIM}}};
}

/* The judge allows for quantized activations, so the usual figure does not show what they cost. */
static void add_quantizing_row(const tl_result *result, tl_table *table) {
    json_object *error = tl_json_member(result->numerics, TL_FIGURE_RELATIVE_ERROR);
    if (!error || strncmp(tl_json_string(result->params, "activations"), "mx", 2) != 0) return;
    tl_table_add(
        table, (tl_row){.follows = true,
                        .cells = {[BACKEND] = {.text = "(quantizing)", .style = TL_DIM},
                                  [ERROR] = {.phrase = tl_format_percent(tl_json_number(error))}}});
}

/* A ratio stands on the line of the time that it was taken from. */
static void add_result_rows(const tl_cases *cases, const tl_entry *entry, tl_row row,
                            tl_table *table) {
    const tl_result *result = entry->result;
    tl_row launched = further_time_row("(launched)", result->launched);
    if (result->held && tl_differ_in_launches(result, tl_baseline_of(cases, entry)) &&
        !result->emulated) {
        memcpy(launched.cells + SPEEDUP, row.cells + SPEEDUP, 2 * sizeof(tl_cell));
        memset(row.cells + SPEEDUP, 0, 2 * sizeof(tl_cell));
    }
    if (result->held && entry->fastest) {
        launched.cells[TIME].style = TL_BOLD;
        row.cells[TIME].style = TL_PLAIN;
    }
    tl_table_add(table, row);
    if (result->held && !isnan(result->launched.median)) tl_table_add(table, launched);
    if (!isnan(result->cold_seconds.median))
        tl_table_add(table, further_time_row("(cold)", result->cold_seconds));
    add_quantizing_row(result, table);
}

bool tl_table_of_results(const tl_cases *cases, tl_table *table, tl_error *err) {
    const bool timed = cases->timed;
    const char *const headings[] = {"back end",
                                    timed ? "time" : "status",
                                    "95% interval",
                                    NULL,
                                    timed ? "speed-up" : "",
                                    "95% interval",
                                    "of limit",
                                    "error",
                                    "kernel",
                                    ""};
    if (!tl_table_begin(table, "lr+rr+rrww", headings, 4 * cases->count, err)) return false;
    table->headings.cells[PER_ITEM].phrase =
        tl_phrase_of("per %s", tl_phrase_start(tl_common_item(cases->run), 16).text);
    const tl_result *named = NULL;
    for (const tl_entry *entry = cases->entries; entry < cases->entries + cases->count; entry++) {
        if (entry->result->status == TL_STATUS_SKIPPED) continue;
        tl_row row = result_row(cases, entry);
        if (named != entry->first) row.begins_case = entry->first;
        named = entry->first;
        add_result_rows(cases, entry, row, table);
    }
    return true;
}

static tl_cell count_cell(size_t count, tl_style style) {
    return (tl_cell){
        .phrase = tl_phrase_of("%zu", count), .text = count ? NULL : "", .style = style};
}

tl_cell tl_backend_caution_cell(const tl_cases *cases, size_t index) {
    tl_typical_speed typical;
    if (!tl_typical_speed_of(cases, index, &typical)) return (tl_cell){0};
    const bool is_baseline = &cases->run->backends[index] == cases->baseline;
    return (tl_cell){
        .phrase = tl_format_cautions(typical.cautions, is_baseline ? 0 : typical.baseline_cautions),
        .style = TL_WARNING};
}

static tl_row tally_row(const tl_cases *cases, size_t index) {
    const tl_run_backend *backend = &cases->run->backends[index];
    const tl_tally *tally = &cases->tallies[index];
    tl_cell speedup = {0};
    if (backend->emulated)
        speedup = (tl_cell){.text = "emulated, not ranked", .style = TL_WARNING};
    else if (backend == cases->baseline && cases->timed)
        speedup = (tl_cell){.text = "baseline", .style = TL_DIM};
    else
        speedup = (tl_cell){.phrase = tl_format_speedups(&tally->speedup), .style = TL_BOLD};
    return (tl_row){.cells = {{.text = tl_format_backend(backend->name)},
                              {.phrase = tl_phrase_of("%zu", tally->ok)},
                              count_cell(tally->wrong, TL_BAD),
                              count_cell(tally->failed, TL_BAD),
                              count_cell(tally->known, TL_WARNING),
                              count_cell(tally->skipped, TL_PLAIN),
                              speedup,
                              {.phrase = tl_format_figure(tally->worst)},
                              tl_backend_caution_cell(cases, index)}};
}

bool tl_table_of_backends(const tl_cases *cases, tl_table *table, tl_error *err) {
    const char *const headings[] = {"back end",
                                    "ok",
                                    "wrong",
                                    "failed",
                                    "known faults",
                                    "skipped",
                                    cases->timed ? "speed-up (geometric mean)" : "",
                                    "largest error that passed",
                                    ""};
    if (!tl_table_begin(table, "lrrrrrllw", headings, cases->run->backend_count, err)) return false;
    for (size_t i = 0; i < cases->run->backend_count; i++)
        if (!*cases->run->backends[i].absent) tl_table_add(table, tally_row(cases, i));
    return true;
}
