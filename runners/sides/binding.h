/* A change must not pass by editing the suite, so base's copy of the suite holds too. The stricter
 * of two limits counts, and the cases and back ends that head drops are still run. */
#ifndef TL_SIDES_BINDING_H
#define TL_SIDES_BINDING_H

#include "results/records/comparison.h"
#include "runners/sides/side.h"

typedef struct tl_bound_suite {
    tl_suite *suite;
    tl_suite *copy;        /* Base's copy, with its paths to code in the side that is bound. */
    size_t own_case_count; /* Any further cases of `suite` belong to `copy`. */
} tl_bound_suite;

typedef struct tl_binding {
    const tl_gate_side *side;
    tl_bound_suite *suites;
    size_t count;
    /* Each key is a sentence's start, and its value the set of the cases of which it holds. */
    bool has_new_harness; /* Head's suite has a glob there that base's copy lacks. */
    json_object *edits;
} tl_binding;

/* Loads base's copy of a suite for a side that has `bound_by`. `*copy` is NULL if base has none, or
 * if it is the same text. */
bool tl_load_base_copy(const tl_gate_side *side, const tl_suite *suite, bool skip_cases,
                       tl_suite **copy, tl_error *err);

/* Returns NULL on failure. It must be freed before the suites that it changed. */
tl_binding *tl_binding_new(const tl_gate_side *side, tl_error *err);
void tl_binding_free(tl_binding *binding); /* It takes NULL. */

/* Applies base's limits and back ends to a suite whose programs have not yet listed their cases. */
bool tl_binding_tighten(tl_binding *binding, tl_suite *suite, tl_error *err);

/* Applies the limits of base's case `old` to `c`. */
bool tl_binding_tighten_case(tl_binding *binding, const tl_bound_suite *bound, tl_suite_case *c,
                             const tl_suite_case *old, tl_error *err);

/* Notes that an edit, such as "The suite retires", holds of `subject`. */
void tl_binding_note(tl_binding *binding, const char *subject, const char *format, ...)
    TL_PRINTF(3, 4);

/* retired.c: adds the cases that only base's copies have, once the suites are loaded. */
bool tl_binding_restore_cases(tl_binding *binding, tl_error *err);

/* retired.c: tells whether the side's worklist has such a case. */
bool tl_side_runs_retired(const tl_gate_side *side);

#endif
