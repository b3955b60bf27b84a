/* The order in which layers deserve more bits. A layer's damage is taken to follow the squared
 * error of its weights, and the layers' damages to add up. */
#ifndef TL_ASSESS_ALLOTMENT_H
#define TL_ASSESS_ALLOTMENT_H

#include "runners/assess/trial_model.h"

/* One layer gets a wider format, or is kept. */
typedef struct tl_widening {
    size_t layer;
    tl_mx_format format;
    int64_t bytes; /* That it adds. */
} tl_widening;

/* Lists the steps from MXFP4 throughout to keeping all, the most gain for a byte first. `damages`
 * has each layer's in MXFP4. The formats are those that a model's folder can have. The caller frees
 * `*steps`. */
bool tl_order_widenings(const tl_trial_model *model, const double *damages, tl_widening **steps,
                        size_t *count, tl_error *err);

#endif
