/* One side of a gate: where its code is, and its suites once that is built. See
 * docs/reference/sides.md. */
#ifndef TL_SIDES_SIDE_H
#define TL_SIDES_SIDE_H

#include "runners/measure/suites.h"
#include "runners/measure/worklist.h"
#include "runners/sides/loaded.h"
#include "runners/sides/trees/git.h"

/* What to load on a side. It is borrowed for as long as the side lives. */
typedef struct tl_side_request {
    tl_suite_request suites; /* Only `names`, `set` and `threads` count. */
    tl_selection selection;
} tl_side_request;

typedef struct tl_gate_side tl_gate_side;

struct tl_gate_side {
    const char *role;     /* Such as "base". */
    char name[256];       /* What the user typed. */
    char root[PATH_MAX];  /* The directory, or the working directory's place in `tree`. */
    char tree[PATH_MAX];  /* A revision's temporary working tree; "" for a directory. */
    char top[PATH_MAX];   /* The user's working tree that `tree` mirrors, or that holds `root`. */
    char whole[PATH_MAX]; /* The folder of all its files, which corresponds to the other side's. */
    char commit[TL_COMMIT];
    bool dirty;
    bool is_merge_base; /* Of the branch `name` and head, and older than that branch's tip. */

    /* Its relations to other sides. Each but the first may be NULL. */
    const tl_gate_side *other;
    const tl_gate_side *harness_from; /* If NULL, harness files come from the suite's own folder. */
    const tl_gate_side *bound_by;     /* The side whose copies of the suites hold too. */
    const tl_gate_side *stands_for;   /* The directory of which this is a temporary copy. */

    /* For a head that has moved to a temporary tree: what it was, and the file that it left. */
    tl_gate_side *in_place;
    char leftover[PATH_MAX];

    tl_side_request request;
    tl_suites outlines; /* The suites without their cases, which is enough to build. */
    tl_suites suites;
    struct tl_binding *binding; /* What `bound_by` changed in them. */
    tl_worklist worklist;

    bool unbuildable;     /* Loading failed in a build step. */
    bool lacks_benchmark; /* A build step failed for want of something that the other side adds. */
    double checked_out, build_start, build_end; /* As files' times go. */
    json_object *built;    /* If the sides share a directory: the hashes of what it built. */
    json_object *supplied; /* The paths of the files that it was given from the checkout. */
    json_object *replaced; /* The names of its own files that harness files displaced. */

    tl_loaded *loaded;       /* The files that its programs opened; NULL if it is not watched. */
    tl_loaded *build_loaded; /* The same for its build steps; also NULL if it has none. */
    json_object *folders;    /* For PATH and the like: an array of the folders to search first. */
    bool writes_bytecode;    /* Its Python programs do, whatever the environment says. */
    bool leaves_retired;     /* The cases that only base's suite has are not run. */
    tl_hash code;            /* Known once every case has been checked. */
};

static inline bool tl_side_is_revision(const tl_gate_side *side) { return side->tree[0] != '\0'; }

/* These find a directory or else a revision, and a revision alone. Start from {0}, and clear the
 * side even on failure. */
bool tl_side_find(tl_gate_side *side, const char *role, const char *name, tl_error *err);
bool tl_side_find_revision(tl_gate_side *side, const char *role, const char *name, tl_error *err);

/* Makes a side for a commit of the repository at `top`, whose root is the counterpart of `here`. */
bool tl_side_of_commit(tl_gate_side *side, const char *commit, const char *top, const char *here,
                       tl_error *err);

/* Makes a side for a temporary tree of a checkout, with the changes that are not committed yet. */
bool tl_side_of_checkout(tl_gate_side *side, const tl_gate_side *checkout, tl_error *err);

/* Checks the side out, builds it, and reads its suites and its worklist. A side that stands alone
 * is its own `other`. */
bool tl_side_load(tl_gate_side *side, const tl_gate_side *other, const tl_side_request *request,
                  tl_error *err);

/* These are the steps of tl_side_load, with tl_side_build between them. The second may be repeated.
 */
bool tl_side_check_out(tl_gate_side *side, const tl_gate_side *other,
                       const tl_side_request *request, tl_error *err);
bool tl_side_read_suites(tl_gate_side *side, tl_error *err);

/* Makes the worklist anew, after a change of `request.selection`. */
bool tl_side_list_cases(tl_gate_side *side, tl_error *err);

/* Finds the side's counterpart of the folder of a suite file, where its paths to code start. */
void tl_side_place(const tl_gate_side *side, const char *suite, char folder[PATH_MAX]);

/* Copies a file into the side's tree, and remembers that no build made it. */
bool tl_side_supply(tl_gate_side *side, const char *from, const char *to, tl_error *err);

/* Puts the side's role and name before the cause, and returns false. */
bool tl_side_blame(const tl_gate_side *side, tl_error *err);

void tl_side_clear(tl_gate_side *side); /* It removes a temporary working tree. */

#endif
