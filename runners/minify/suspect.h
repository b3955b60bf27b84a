/* Finding the case to shrink. */
#ifndef TL_MINIFY_SUSPECT_H
#define TL_MINIFY_SUSPECT_H

#include "results/records/records.h"
#include "runners/cli/requests.h"
#include "runners/measure/worklist.h"

typedef struct tl_suspect {
    tl_listed_case *c; /* NULL if no case shows a fault. */
    const tl_suite_backend *backend;
    size_t checked;

    tl_suites suites;
    tl_worklist worklist;
    tl_run *run;
    const tl_result *stored; /* With --run: the fault to rebuild. */
} tl_suspect;

/* The first case of the command line's suites that is wrong or fails. Clear it even on failure. */
bool tl_suspect_find(const tl_options *options, tl_suspect *suspect, tl_error *err);
void tl_suspect_clear(tl_suspect *suspect);

/* The `apply` command that runs a prepared case of the suspect's on the inputs in `path`, for the
 * caller to free. NULL if `apply` cannot run such a case. */
char *tl_replay_command(const tl_suspect *suspect, const tl_case *c, const char *path,
                        const tl_options *options);

#endif
