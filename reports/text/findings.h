/* All that a reader must hear about a run besides its numbers, gravest first. Results of one back
 * end with the same thing to say form one finding. */
#ifndef TL_REPORTS_TEXT_FINDINGS_H
#define TL_REPORTS_TEXT_FINDINGS_H

#include "reports/text/tables.h"

typedef enum tl_finding_kind {
    TL_MENTION_WRONG,
    TL_MENTION_FAILED,
    TL_MENTION_KNOWN,
    TL_MENTION_FIXED,
    TL_MENTION_ABSENT,
    TL_MENTION_SKIPPED,
    TL_MENTION_NOTE
} tl_finding_kind;

typedef struct tl_mention {
    tl_finding_kind kind;
    size_t backend;
    const char *text;
    const tl_result *result; /* NULL for an absent back end. */
} tl_mention;

typedef struct tl_findings {
    tl_mention *mentions; /* Each finding's are together. */
    size_t count;
} tl_findings;

/* Does as tl_cases_make, and leaves out the skips of operations that a back end never claimed. They
 * stay where they are all that explains why a case, or a back end, has no result. */
bool tl_cases_to_show(const tl_run *run, tl_cases *cases, tl_error *err);

bool tl_findings_make(const tl_cases *cases, tl_findings *findings, tl_error *err);
void tl_findings_free(tl_findings *findings);

/* Returns how many mentions belong to the finding that starts at `start`. */
size_t tl_finding_size(const tl_findings *findings, size_t start);

const char *tl_finding_title(tl_finding_kind kind);
tl_style tl_finding_style(tl_finding_kind kind);

#endif
