/* Base's tree is fresh, but a head that is a checkout also holds files that git does not: what
 * earlier builds left, and ignored inputs. */
#ifndef TL_SIDES_PAIR_LEFTOVERS_H
#define TL_SIDES_PAIR_LEFTOVERS_H

#include "runners/sides/side.h"

/* These tell whether such a file had a part in head's build, or in its cases, and none in base's.
 * `found` gets its relative path. */
bool tl_leftovers_find_in_build(const tl_gate_side *base, const tl_gate_side *head,
                                char found[PATH_MAX]);
bool tl_leftovers_find_in_cases(const tl_gate_side *base, const tl_gate_side *head,
                                char found[PATH_MAX]);

/* Fails with the remedy if a `size` case would count such a file. */
bool tl_leftovers_review_sizes(const tl_gate_side *base, const tl_gate_side *head, tl_error *err);

#endif
