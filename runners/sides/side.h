/* One side of a gate: where its code is, and its suites once that is built. */
#ifndef TL_SIDES_SIDE_H
#define TL_SIDES_SIDE_H

#include "runners/cli/requests.h"
#include "runners/sides/git.h"
#include "runners/measure/worklist.h"

typedef struct tl_gate_side {
    const char *role, *name; /* Such as "base", and what the user typed. */
    char root[PATH_MAX];     /* The directory, or the working directory's place in `tree`. */
    char tree[PATH_MAX];     /* A revision's temporary working tree; "" for a directory. */
    char top[PATH_MAX];      /* The user's working tree that `tree` mirrors. */
    char commit[TL_COMMIT];
    bool dirty;
    bool unbuildable; /* Loading failed in a build step. */
    tl_words set;     /* --set, then its own. */
    tl_suites suites;
    tl_worklist worklist;
    tl_hash code;
} tl_gate_side;

/* Finds the directory, or else the revision. Start from {0}, and clear it even on failure. */
bool tl_side_find(tl_gate_side *side, const char *role, const char *name, tl_error *err);
bool tl_side_find_revision(tl_gate_side *side, const char *role, const char *name, tl_error *err);

/* Checks it out, builds it and loads the suites that `options` names, for its code. */
bool tl_side_load(tl_gate_side *side, const tl_gate_side *other, const tl_options *options,
                  const tl_words *own_set, tl_error *err);
bool tl_side_line_up(tl_gate_side *side, const tl_options *options, tl_error *err); /* Anew. */
void tl_side_clear(tl_gate_side *side); /* Removes its working tree. */

/* Of the programs, scripts and modules that the worklist names, and of the words that name them. */
tl_hash tl_side_hash_code(const tl_gate_side *side, bool with_words);

#endif
