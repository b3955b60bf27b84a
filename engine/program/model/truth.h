/* Running a program in f64, which gives its judge the truth. */
#ifndef TL_PROGRAM_MODEL_TRUTH_H
#define TL_PROGRAM_MODEL_TRUTH_H

#include <trueline/model.h>

/* Has a model that is not yet in use compute in f64 whatever it would compute in f32, f16 or bf16.
 * Its inputs and weights keep their dtypes, and its outputs become f64.
 *
 * With a `dither` between 0.5 and 1, each result is also multiplied by that, rounded to its own
 * dtype and divided again. It then errs as much as in that dtype, but differently for each dither.
 * With 0 nothing is rounded. */
void tl_model_widen(tl_model *model, double dither);

#endif
