#include "results/records/cases.h"

#include "results/base/array.h"
#include "results/base/status.h"
#include <stdlib.h>
#include <string.h>

size_t tl_run_find_backend(const tl_run *run, const char *name) {
    size_t i = 0;
    while (i < run->backend_count && strcmp(run->backends[i].name, name) != 0) i++;
    return i;
}

static int compare_cases(const tl_result *a, const tl_result *b) {
    const int order = strcmp(a->case_name, b->case_name);
    return order ? order : strcmp(a->suite, b->suite);
}

static int by_case(const void *left, const void *right) {
    const tl_entry *a = left, *b = right;
    const int order = compare_cases(a->result, b->result);
    return order ? order : TL_ORDER(a->result, b->result);
}

static int by_first_position(const void *left, const void *right) {
    const tl_entry *a = left, *b = right;
    const int order = TL_ORDER(a->first, b->first);
    return order ? order : TL_ORDER(a->result, b->result);
}

static void mark_fastest(tl_entry *entries, size_t count) {
    tl_entry *best = NULL;
    for (tl_entry *entry = entries; entry < entries + count; entry++)
        if (tl_result_is_ranked(entry->result) &&
            (!best || tl_speedup(entry->result, best->result).median > 1))
            best = entry;
    for (const tl_entry *entry = entries; best && entry < entries + count; entry++) {
        if (entry == best || !tl_result_is_ranked(entry->result)) continue;
        best->fastest = tl_speedup(best->result, entry->result).low > 1;
        if (!best->fastest) return;
    }
}

static void compare_within_case(const tl_cases *cases, tl_entry *entries, size_t count) {
    const tl_result *baseline = NULL;
    for (size_t i = count; i-- > 0;)
        if (&cases->run->backends[entries[i].backend] == cases->baseline)
            baseline = entries[i].result;
    for (size_t i = 0; i < count; i++) {
        entries[i].first = entries[0].result;
        entries[i].speedup = tl_speedup(entries[i].result, baseline);
    }
    mark_fastest(entries, count);
}

static void count_entry(tl_tally *tally, const tl_entry *entry) {
    const tl_result *result = entry->result;
    switch (result->status) {
    case TL_STATUS_WRONG:
        if (*result->known_wrong)
            tally->known++;
        else
            tally->wrong++;
        return;
    case TL_STATUS_FAILED: tally->failed++; return;
    case TL_STATUS_SKIPPED: tally->skipped++; return;
    case TL_STATUS_OK: tally->ok++;
    }
    tally->fastest += entry->fastest;
    tl_geomean_add(&tally->speedup, entry->speedup.median);
    const tl_figure figure = tl_worst_figure(result);
    if (tl_figure_is_worse(figure, tally->worst)) {
        tally->worst = figure;
        tally->worst_result = result;
    }
}

bool tl_cases_make(const tl_run *run, tl_cases *cases, tl_error *err) {
    const size_t count = run->result_count;
    tl_entry *entries = calloc(count + 1, sizeof *entries);
    tl_tally *tallies = calloc(run->backend_count + 1, sizeof *tallies);
    *cases = (tl_cases){.run = run, .entries = entries, .count = count, .tallies = tallies};
    if (!entries || !tallies) {
        tl_cases_free(cases);
        return tl_fail_memory(err);
    }
    for (size_t i = run->backend_count; i-- > 0;)
        if (run->backends[i].baseline && !*run->backends[i].absent)
            cases->baseline = &run->backends[i];
    for (size_t i = 0; i < count; i++) {
        entries[i].result = &run->results[i];
        entries[i].backend = tl_run_find_backend(run, run->results[i].backend);
    }
    qsort(entries, count, sizeof *entries, by_case);
    for (size_t start = 0, end = 0; start < count; start = end, cases->case_count++) {
        while (end < count && !compare_cases(entries[start].result, entries[end].result)) end++;
        compare_within_case(cases, entries + start, end - start);
    }
    qsort(entries, count, sizeof *entries, by_first_position);
    for (const tl_entry *entry = entries; entry < entries + count; entry++) {
        count_entry(&tallies[entry->backend], entry);
        count_entry(&cases->total, entry);
        cases->several_suites |= strcmp(entry->result->suite, run->results->suite) != 0;
        cases->timed |=
            !isnan(entry->result->seconds.median) || !isnan(entry->result->cold_seconds.median);
    }
    return true;
}

bool tl_is_program_backend(const char *name) { return strcmp(name, TL_NO_BACKEND) == 0; }

bool tl_run_has_only_programs(const tl_run *run) {
    return run->backend_count == 1 && tl_is_program_backend(run->backends->name);
}

void tl_cases_free(tl_cases *cases) {
    free(cases->entries);
    free(cases->tallies);
    *cases = (tl_cases){0};
}

tl_tally tl_run_tally(const tl_run *run) {
    tl_tally tally = {0};
    for (size_t i = 0; i < run->result_count; i++)
        count_entry(&tally, &(tl_entry){.result = &run->results[i]});
    return tally;
}

int tl_run_exit_status(const tl_run *run) {
    const tl_tally tally = tl_run_tally(run);
    if (tally.wrong) return TL_EXIT_WRONG;
    return tally.failed || !(tally.ok + tally.known) ? TL_EXIT_UNMEASURED : TL_EXIT_GOOD;
}
