#include "runners/assess/allotment.h"
#include "engine/formats/folder/layout.h"
#include "results/base/array.h"

typedef struct offer {
    tl_widening step;
    double gain; /* For each byte; negative if there is no step. */
} offer;

static offer best_offer(const tl_trial_layer *layer, size_t index, tl_mx_format now,
                        double damage) {
    offer best = {.gain = -1};
    const double for_each_noise = layer->noise[TL_MXFP4] > 0 ? damage / layer->noise[TL_MXFP4] : 0;
    for (tl_mx_format format = 0; format <= TL_KEPT; format++) {
        const int64_t bytes = layer->bytes[format] - layer->bytes[now];
        if (bytes <= 0 || (format != TL_KEPT && !tl_layout_of(format))) continue;
        /* `convert` keeps what would be no smaller. */
        if (format != TL_KEPT && layer->bytes[format] >= layer->bytes[TL_KEPT]) continue;
        const double gain =
            for_each_noise * (layer->noise[now] - layer->noise[format]) / (double)bytes;
        if (gain > best.gain) best = (offer){{index, format, bytes}, gain};
    }
    return best;
}

bool tl_order_widenings(const tl_trial_model *model, const double *damages, tl_widening **steps,
                        size_t *count, tl_error *err) {
    offer *offers = calloc(model->layer_count, sizeof *offers);
    if (!offers) return tl_fail_memory(err);
    for (size_t i = 0; i < model->layer_count; i++)
        offers[i] = best_offer(&model->layers[i], i, TL_MXFP4, damages[i]);
    bool ok = true;
    while (ok) {
        size_t best = 0;
        for (size_t i = 1; i < model->layer_count; i++)
            if (offers[i].gain > offers[best].gain) best = i;
        if (offers[best].gain < 0) break;
        tl_widening *step = tl_append(steps, count, sizeof *step);
        ok = step || tl_fail_memory(err);
        if (ok) *step = offers[best].step;
        offers[best] =
            best_offer(&model->layers[best], best, offers[best].step.format, damages[best]);
    }
    free(offers);
    return ok;
}
