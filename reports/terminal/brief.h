/* The short form of a run's table, which has one line for each case. */
#ifndef TL_REPORTS_TERMINAL_BRIEF_H
#define TL_REPORTS_TERMINAL_BRIEF_H

#include "reports/text/console.h"

/* Says whether the full table would fill more than a screen, and the short one can stand for it. */
bool tl_is_worth_shortening(const tl_cases *cases);

/* Prints the short table. It returns false if memory ran out. */
bool tl_put_brief_table(tl_console *console, const tl_cases *cases);

#endif
