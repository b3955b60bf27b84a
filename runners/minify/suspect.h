/* Finding the case to shrink. */
#ifndef TL_MINIFY_SUSPECT_H
#define TL_MINIFY_SUSPECT_H

#include "results/records/records.h"
#include "runners/measure/suites.h"
#include "runners/measure/worklist.h"

/* Where to look for a fault. */
typedef struct tl_suspect_request {
    tl_suite_request suites;
    bool names_suites; /* The user chose them, so a stored run's own suite is not wanted. */
    tl_selection selection;
    const char *db;
    const char *run; /* A stored run whose fault is to be rebuilt, or NULL. */
} tl_suspect_request;

typedef struct tl_suspect {
    const tl_suspect_request *request;
    tl_listed_case *c; /* NULL if no case shows a fault. */
    const tl_suite_backend *backend;
    size_t checked;

    tl_suites suites;
    tl_worklist worklist;
    tl_run *run;
    const tl_result *stored; /* The fault to rebuild, if a run was named. */
} tl_suspect;

/* Finds the first case that is wrong or fails. The suspect borrows the request, and the caller
 * clears it even on failure. */
bool tl_suspect_find(const tl_suspect_request *request, tl_suspect *suspect, tl_error *err);
void tl_suspect_clear(tl_suspect *suspect);

/* Returns the command line, from the word `trueline` on, with which `apply` runs a prepared case of
 * the suspect's on the inputs in `path`. The caller frees it. NULL if `apply` cannot run such a
 * case. */
char *tl_replay_command(const tl_suspect *suspect, const tl_case *c, const char *path,
                        const char *trueline);

#endif
