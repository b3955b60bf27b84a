/* From what the user calls base and head to two sides. */
#ifndef TL_SIDES_REVISIONS_H
#define TL_SIDES_REVISIONS_H

#include "runners/sides/side.h"

typedef struct tl_side_names {
    /* A directory or a revision. A branch stands for its merge base with head, and so does A in
     * "A...B". In "A..B" it stands for itself. B, which may be left out, is head. */
    const char *base;
    const char *head;    /* If NULL, it is the working directory. */
    bool only_revisions; /* The working directory then stands for its last commit. */
} tl_side_names;

/* Finds the two sides that the user named. Start from {0}, and clear both sides even on failure. */
bool tl_sides_find(const tl_side_names *names, tl_gate_side *base, tl_gate_side *head,
                   tl_error *err);

#endif
