/* Running a program in f64, which gives its judge the truth. */
#ifndef TL_PROGRAM_MODEL_TRUTH_H
#define TL_PROGRAM_MODEL_TRUTH_H

#include <trueline/model.h>

/* Has a model that is not yet in use compute in f64 whatever it would compute in f32, f16 or bf16.
 * Its inputs and weights keep their dtypes, and its outputs become f64. */
void tl_model_widen(tl_model *model);

#endif
