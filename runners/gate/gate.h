/* Measuring two sides against each other. See docs/reference/gate.md. */
#ifndef TL_GATE_GATE_H
#define TL_GATE_GATE_H

#include "results/records/comparison.h"
#include "results/store/store.h"
#include "runners/sides/side.h"

/* Checks what `gate` and `bisect` both need of the command line, and catches interruptions. */
bool tl_gate_begin(const tl_options *options, double *budget, tl_error *err);

/* Compares two loaded sides, applies the options, and stores the comparison and a run for each
 * side. An interruption ends it early, and stores the runs alone. The caller frees `*comparison`
 * even on failure. */
bool tl_gate_run(tl_gate_side *base, tl_gate_side *head, const tl_options *options, double budget,
                 tl_store *store, tl_comparison **comparison, tl_error *err);

#endif
