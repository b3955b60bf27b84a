/* The hash that tells whether two sides ran the same code. */
#ifndef TL_SIDES_PAIR_CODE_HASH_H
#define TL_SIDES_PAIR_CODE_HASH_H

#include "runners/sides/side.h"

/* Sets `side->code` from the words of its cases and back ends, and from the files that they loaded.
 * Paths within a side count from its top, so that equal sides get equal hashes. */
bool tl_side_hash_code(tl_gate_side *side, tl_error *err);

/* Counts the files that the suites name as loaded. On some systems no others can be seen. */
bool tl_side_note_named_files(tl_gate_side *side, tl_error *err);

#endif
