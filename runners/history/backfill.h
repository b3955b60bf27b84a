/* Fills in a history: builds past commits in temporary working trees, as the gate does, and stores
 * a run of each. */
#ifndef TL_HISTORY_BACKFILL_H
#define TL_HISTORY_BACKFILL_H

#include "runners/measure/begin_run.h"
#include "runners/sides/side.h"

typedef enum tl_commit_state {
    TL_COMMIT_MEASURED,
    TL_COMMIT_KNOWN, /* The store had a result of each case on this machine. */
    TL_COMMIT_UNBUILDABLE,
    TL_COMMIT_EMPTY /* It has none of the cases that a later commit has. */
} tl_commit_state;

typedef struct tl_filled_commit {
    const char *commit, *subject;
    tl_commit_state state;
    const tl_run *run; /* It is NULL unless the commit was measured. */
    int status;        /* What a `run` of this commit alone would exit with. */
} tl_filled_commit;

typedef struct tl_backfill {
    /* "A..B" is B and its first parents, back to but without A. One revision is that commit alone,
     * which is measured even if the store has it. */
    const char *commits;
    tl_side_request request;
    const tl_run_origin *origin;

    /* It is called as each commit ends, the newest first, with what it may only borrow. */
    void (*tell)(const tl_filled_commit *commit, void *context);
    void *context;
} tl_backfill;

/* A commit that does not build or is empty is stepped over. Any other failure, or an interruption,
 * ends the work; the runs so far stay in the store. */
bool tl_backfill_run(const tl_backfill *backfill, tl_store *store, tl_error *err);

#endif
