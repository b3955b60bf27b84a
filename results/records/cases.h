/* A loaded run seen case by case, and what it amounts to. */
#ifndef TL_RESULTS_RECORDS_CASES_H
#define TL_RESULTS_RECORDS_CASES_H

#include "results/records/figures.h"
#include <trueline/error.h>

/* An entry is a result with what the other back ends' results say about it. */
typedef struct tl_entry {
    const tl_result *result;
    const tl_result *first; /* The first of the same suite and case. */
    size_t backend;         /* Its place in the run's back ends. */
    tl_interval speedup;    /* Over the baseline. */
    bool fastest;           /* Among two or more, and clear of every other's interval. */
} tl_entry;

/* A tally is one back end's share of a run. */
typedef struct tl_tally {
    size_t ok, wrong, known, failed, skipped; /* `known` are wrong as the suite expected. */
    size_t fastest;
    tl_geomean speedup;
    tl_figure worst; /* Among the results that are ok. */
    const tl_result *worst_result;
} tl_tally;

typedef struct tl_cases {
    const tl_run *run;
    const tl_run_backend *baseline; /* NULL if the run has none that is present. */
    tl_entry *entries;              /* One for each result, with each case's together. */
    size_t count, case_count;
    tl_tally *tallies; /* One for each back end. */
    tl_tally total;
    bool several_suites;
    bool timed; /* Whether any result has a time. */
} tl_cases;

bool tl_cases_make(const tl_run *run, tl_cases *cases, tl_error *err);
void tl_cases_free(tl_cases *cases);

/* Returns a back end's place in the run, or run->backend_count if there is no such back end. */
size_t tl_run_find_backend(const tl_run *run, const char *name);

/* The first says whether a back end's name stands for users' programs, and the second whether a run
 * has only those. */
bool tl_is_program_backend(const char *name);
bool tl_run_has_only_programs(const tl_run *run);

/* Counts a run's results by their status. */
tl_tally tl_run_tally(const tl_run *run);

/* Returns 1 if a result is wrong and no known fault; else 3 if one failed or none ran; else 0. */
int tl_run_exit_status(const tl_run *run);

#endif
