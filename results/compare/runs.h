/* The comparison of two loaded runs. */
#ifndef TL_RESULTS_COMPARE_RUNS_H
#define TL_RESULTS_COMPARE_RUNS_H

#include "results/records/comparison.h"

typedef struct tl_run_side {
    const char *name;
    const tl_run *run;
    const char *backend; /* The one to compare. NULL on both sides: each with its namesake. */
} tl_run_side;

typedef struct tl_compare_rules {
    double threshold, memory_threshold;
    bool (*selects)(const tl_result *result, const void *context); /* NULL: all. */
    const void *context;
} tl_compare_rules;

/* Compares two runs. The caller frees the comparison even on failure. */
bool tl_compare_runs(const tl_run_side *base, const tl_run_side *head,
                     const tl_compare_rules *rules, tl_comparison **comparison, tl_error *err);

/* Warns of all but the code that could make their times differ. It returns false if memory ran out.
 */
bool tl_warn_of_circumstances(const tl_run_side *base, const tl_run_side *head,
                              tl_comparison *comparison);

/* Adds "KEY (A, then B)" to `*text` for each member in which two flat objects differ. */
void tl_text_add_differences(const char **text, json_object *base, json_object *head);

#endif
