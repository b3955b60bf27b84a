/* What only a judge asks of a model: to run in f64, or with weights that it changes. */
#ifndef TL_PROGRAM_MODEL_TRUTH_H
#define TL_PROGRAM_MODEL_TRUTH_H

#include <trueline/model.h>
#include <trueline/pt2.h>

/* Has a model that is not yet in use compute in f64 whatever it would compute in f32, f16 or bf16.
 * Its inputs and weights keep their dtypes, and its outputs become f64.
 *
 * With a `dither` between 0.5 and 1, each result is also multiplied by that, rounded to its own
 * dtype and divided again. It then errs as much as in that dtype, but differently for each dither.
 * With 0 nothing is rounded. */
void tl_model_widen(tl_model *model, double dither);

/* Gives the stored form of a model that is not yet in use. From then on nothing is packed, folded
 * or computed once from a floating weight. So on the host, every launch reads what the memory from
 * tl_pt2_tensor_load holds at that time, unless the program itself changes that weight. */
tl_pt2_model *tl_model_expose_weights(tl_model *model);

#endif
