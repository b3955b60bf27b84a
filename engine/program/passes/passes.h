/* Rewriting a lowered program for the cpu back end, once it is known what the program changes and
 * who reads each value. Eager calls and graphs both get the result. */
#ifndef TL_PROGRAM_PASSES_H
#define TL_PROGRAM_PASSES_H

#include "engine/program/lowering/lowering.h"

void tl_ir_rewrite_for_cpu(tl_lowering *l); /* Runs each of the passes below on every block. */

/* A pass gets each operation of a block in turn, while l->block holds the steps before it. It gives
 * true if it has added what takes the operation's place, and else the operation is kept. */
typedef bool tl_pass(tl_lowering *l, tl_step *step);

/* The operation of this block that wrote x's storage last, if neither that storage nor its own
 * inputs ever change. So they can still be read where the pass now stands. Or NULL. */
tl_step *tl_pass_writer(const tl_lowering *l, tl_view x);

bool tl_step_has(const tl_step *step, const char *attr, const char *text);
bool tl_lie_alike(tl_view a, tl_view b); /* In dtype, shape and strides. */

/* RMS norm, GELU and grouped attention, where a model spells them out. */
tl_pass tl_pass_find_idioms;

/* A weight that never changes is put once into the order that its product reads best. */
tl_pass tl_pass_pack_weights;

/* A pointwise operation on a product that nothing else reads becomes a part of that product. */
tl_pass tl_pass_fuse_ending;

/* Once the constant work is done on the host: drops the masks that attention can do without. */
bool tl_simplify_masks(const tl_steps *steps, tl_error *err);

#endif
