/* What a run consists of: the chosen back ends and cases of its suites, and each pair of them. */
#ifndef TL_MEASURE_WORKLIST_H
#define TL_MEASURE_WORKLIST_H

#include "runners/case/record.h"

/* Lists end with NULL; an empty one chooses all. */
typedef struct tl_selection {
    const char *const *backends, *const *filters;
    int rounds; /* 0: as the case says. */
    uint64_t seed;
} tl_selection;

/* Stands in where a case is a program, and has no back end. */
extern const tl_suite_backend tl_no_backend;

typedef struct tl_contender {
    const tl_suite_backend *spec;
    bool required, only_if_gpu, baseline;
} tl_contender;

typedef struct tl_entrant {
    const tl_suite_backend *spec; /* As the case's own suite describes it. */
    size_t contender;
} tl_entrant;

typedef struct tl_lined_case {
    const tl_suite *suite;
    tl_subject subject;
    int rounds;
    size_t first_pair, pair_count;
} tl_lined_case;

typedef struct tl_lineup {
    tl_contender *contenders;
    size_t contender_count;
    tl_lined_case *cases;
    size_t case_count;
    tl_entrant *pairs; /* Case by case. A pair's index is its place in the run. */
    size_t pair_count;
    tl_error absence; /* Of a required back end that has no case whose failure would show it. */
} tl_lineup;

bool tl_lineup_make(tl_suite *const *suites, size_t count, const tl_selection *selection,
                    tl_lineup *lineup, tl_error *err);
void tl_lineup_keep_shard(tl_lineup *lineup, size_t first, size_t stride); /* It may be empty. */
void tl_lineup_clear(tl_lineup *lineup);

bool tl_selection_has_case(const tl_selection *selection, const tl_suite_case *c);

#endif
