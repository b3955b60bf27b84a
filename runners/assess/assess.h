/* `assess`: the damage that each MX format does to a model, and the best formats for a budget. */
#ifndef TL_ASSESS_ASSESS_H
#define TL_ASSESS_ASSESS_H

#include "runners/assess/trial_model.h"

/* The most that a recipe may have. At most one is set, and the others are NaN. */
typedef struct tl_budget {
    double bits, kl, error;
} tl_budget;

/* The assessment borrows its names from the model. With a budget, the model's layers are left in
 * the recipe's formats. Start from {0}, and clear it even on failure. */
bool tl_assess(tl_trial_model *model, tl_budget budget, tl_assessment *assessment, tl_error *err);
void tl_assessment_clear(tl_assessment *assessment);

#endif
