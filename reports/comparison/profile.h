/* A profile in the words that its reports share. */
#ifndef TL_REPORTS_COMPARISON_PROFILE_H
#define TL_REPORTS_COMPARISON_PROFILE_H

#include "reports/comparison/changes.h"
#include "reports/text/console.h"
#include "results/records/profile.h"

enum { TL_TOP_FUNCTIONS = 3 }; /* So many go with a verdict. */

enum { TL_GROWTH, TL_GROWTH_BOUNDS, TL_OWN_BASE, TL_OWN_HEAD, TL_FUNCTION };

/* One function of a profile. Its texts, and its row's last cell, are users'. */
typedef struct tl_function_words {
    tl_row row;
    char where[400];   /* Such as "parse.c:12, changed, waiting in nanosleep"; or "". */
    char callers[800]; /* Such as "parse (parse.c:40, changed) < main"; or "". */
} tl_function_words;

tl_function_words tl_function_words_of(const tl_change *change, size_t index);

/* The headings of those rows, and which are used. It has no rows. */
tl_table tl_function_columns(const tl_change *change);

/* Returns the number of a profile's functions, or `most` if that is less. */
size_t tl_count_functions(const tl_change *change, size_t most);

/* Says whether a change has a profile, or a note in place of one. */
bool tl_is_profiled(const tl_change *change);

/* Writes the top functions of each change that has. */
void tl_console_put_profiles(tl_console *console, const tl_comparison *comparison);

#endif
