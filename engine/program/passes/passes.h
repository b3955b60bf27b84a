/* Rewriting a lowered program for the cpu back end, once it is known what the program changes and
 * who reads each value. Eager calls and graphs both get the result. */
#ifndef TL_PROGRAM_PASSES_H
#define TL_PROGRAM_PASSES_H

#include "engine/program/lowering/lowering.h"

void tl_ir_rewrite_for_cpu(tl_lowering *l); /* Runs each of the passes below on every block. */

/* A pass gets each operation of a block in turn, while l->block holds the steps before it. It gives
 * true if it has added what takes the operation's place, and else the operation is kept. */
typedef bool tl_pass(tl_lowering *l, tl_step *step);

/* A product with a weight that never changes becomes a convolution, so the weight is packed once.
 */
tl_pass tl_pass_pack_weights;

/* A pointwise operation on a product that nothing else reads becomes a part of that product. */
tl_pass tl_pass_fuse_ending;

#endif
