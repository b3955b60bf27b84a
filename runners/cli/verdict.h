/* How `gate`, `bisect` and `compare` begin and end. */
#ifndef TL_CLI_VERDICT_H
#define TL_CLI_VERDICT_H

#include "runners/cli/options.h"
#include "runners/gate/gate.h"

/* Reads --accept and --inconclusive, and refuses a bad --junit or --markdown before any time is
 * spent. What an earlier comparison left in those files gives way to "not finished". */
bool tl_verdict_begin(const tl_options *options, tl_verdict_rules *rules, tl_error *err);

/* Does that for `gate` and `bisect`, checks what else they need, and catches interruptions. */
bool tl_gate_begin(const tl_options *options, tl_gate_settings *settings, tl_error *err);

/* Writes the outputs that the options ask for, and returns the exit status. If standard output
 * fails, the comparison counts as stopped. */
int tl_verdict_show(tl_comparison *comparison, const tl_options *options);

/* Complains, and puts the cause where tl_verdict_begin wrote. Returns the exit status. */
int tl_verdict_fail(const tl_options *options, const tl_error *err);

#endif
