/* Head is built in place, among what earlier builds left there. */
#ifndef TL_SIDES_PAIR_LEFTOVERS_H
#define TL_SIDES_PAIR_LEFTOVERS_H

#include "runners/sides/side.h"

/* Fails with the remedy if that kept head from being built as base was. */
bool tl_leftovers_review(const tl_gate_side *base, const tl_gate_side *head, tl_error *err);

#endif
