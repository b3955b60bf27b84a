/* What `history` and `report` share. */
#ifndef TL_CLI_COMMANDS_HISTORY_H
#define TL_CLI_COMMANDS_HISTORY_H

#include "results/history/history.h"
#include "runners/cli/options.h"

/* The rules borrow from the options. */
bool tl_history_rules_from(const tl_options *options, tl_history_rules *rules, tl_error *err);

#endif
