/* A comparison in the order and the words that its three reports share. */
#ifndef TL_REPORTS_COMPARISON_CHANGES_H
#define TL_REPORTS_COMPARISON_CHANGES_H

#include "reports/text/tables.h"
#include "results/records/comparison.h"

/* How much of a reader's attention a change needs, most first. */
typedef enum tl_weight {
    TL_WEIGHT_REGRESSION,
    TL_WEIGHT_BROKEN,  /* It fails on both sides, or base could not be measured. */
    TL_WEIGHT_LEANING, /* Undecided, but it leans toward slower. */
    TL_WEIGHT_UNDECIDED,
    TL_WEIGHT_EXCUSED, /* Accepted, or already wrong on base. */
    TL_WEIGHT_NEWS,
    TL_WEIGHT_NONE
} tl_weight;

tl_weight tl_change_weight(const tl_change *change);

/* Visits the changes by weight, and the worst of the problems first. Start with NULL; NULL ends. */
const tl_change *tl_next_change(const tl_comparison *comparison, const tl_change *previous);
size_t tl_count_changes(const tl_comparison *comparison, tl_weight weight);
bool tl_has_several_suites(const tl_comparison *comparison);

enum {
    TL_CHANGE_VERDICT,
    TL_CHANGE_SIZE,
    TL_CHANGE_BOUNDS,
    TL_CHANGE_BASE,
    TL_CHANGE_HEAD,
    TL_CHANGE_PAIRS,
    TL_CHANGE_BACKEND,
    TL_CHANGE_CASE
};

tl_row tl_change_row(const tl_change *change);

/* The headings, and which columns any change uses. It has no rows. */
tl_table tl_change_columns(const tl_comparison *comparison);

/* What is to be said beyond its row. Some are "". Only the first three hold users' text. */
enum { TL_REMARKS = 6, TL_USERS_REMARKS = 3, TL_REMARK_NEXT_STEP = 2 };
typedef struct tl_remarks {
    tl_cell at[TL_REMARKS];
} tl_remarks;

tl_remarks tl_change_remarks(const tl_change *change);

typedef struct tl_sentence {
    char text[320];
} tl_sentence;

tl_sentence tl_comparison_headline(const tl_comparison *comparison); /* "Fail: 1 slower, 7 same" */
tl_sentence tl_comparison_legend(const tl_comparison *comparison);

/* Returns each sentence that goes with the headline, and then NULL. They may hold users' text. */
const char *tl_headline_remark(const tl_comparison *comparison, size_t index);

tl_phrase tl_format_side(const tl_side *side); /* "commit 0123456789, run 4", or "" */

#endif
