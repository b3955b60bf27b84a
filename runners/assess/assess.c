#include "runners/assess/assess.h"
#include "results/base/array.h"
#include "runners/assess/allotment.h"
#include "runners/host/progress.h"
#include <math.h>

enum { BITS_IN_A_BYTE = 8 };

typedef struct assessing {
    tl_trial_model *model;
    tl_budget budget;
    tl_assessment *result;
    double *damages; /* Each layer's, in a measure that adds up. */
    tl_widening *steps;
    size_t step_count;
    tl_progress progress;
    tl_error *err;
} assessing;

static const char *name_of(tl_mx_format format) {
    return format == TL_KEPT ? "kept" : tl_mx_format_info(format)->name;
}

static int64_t count_weights(const tl_trial_model *model) {
    int64_t weights = 0;
    for (size_t i = 0; i < model->layer_count; i++) weights += model->layers[i].weights;
    return weights;
}

static int64_t count_bytes(const tl_trial_model *model, tl_mx_format format) {
    int64_t bytes = 0;
    for (size_t i = 0; i < model->layer_count; i++) bytes += model->layers[i].bytes[format];
    return bytes;
}

static double bits_of(const tl_trial_model *model, int64_t bytes) {
    return BITS_IN_A_BYTE * (double)bytes / (double)count_weights(model);
}

static bool check_budget(const assessing *a) {
    const double least = bits_of(a->model, count_bytes(a->model, TL_MXFP4));
    if (a->budget.bits < least)
        return tl_fail(a->err, TL_E_INPUT, "allow more",
                       "no recipe has %g bits for a weight: MXFP4 takes %.4g", a->budget.bits,
                       least);
    if (a->model->is_language_model && !isnan(a->budget.error))
        return tl_fail(a->err, TL_E_INPUT, "give a budget of KL",
                       "it is a language model, whose logits' error says little");
    return a->model->is_language_model || isnan(a->budget.kl) ||
           tl_fail(
               a->err, TL_E_INPUT, "give a budget of error",
               "it has no KL, since its first output is not a logit for each token of an input");
}

/* Measures the model as it is now, and adds it to the result. */
static bool add_model(assessing *a, const char *name) {
    const tl_trial_model *model = a->model;
    tl_assessed_model *added =
        tl_append(&a->result->models, &a->result->model_count, sizeof *added);
    if (!added) return tl_fail_memory(a->err);
    int64_t bytes = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        bytes += model->layers[i].bytes[model->layers[i].format];
    *added = (tl_assessed_model){
        .name = name, .bytes = model->other_bytes + bytes, .bits = bits_of(model, bytes)};
    return tl_trial_model_measure(a->model, &added->damage, a->err);
}

static bool set_all(assessing *a, tl_mx_format format) {
    for (size_t i = 0; i < a->model->layer_count; i++) {
        const int64_t *bytes = a->model->layers[i].bytes;
        const tl_mx_format own = bytes[format] < bytes[TL_KEPT] ? format : TL_KEPT;
        if (!tl_trial_model_set_format(a->model, i, own, a->err)) return false;
    }
    return true;
}

static bool try_formats(assessing *a) {
    if (!add_model(a, "original")) return false;
    tl_progress_begin_phase(&a->progress, "formats");
    for (tl_mx_format format = 0; format < TL_KEPT; format++) {
        tl_progress_step(&a->progress, TL_KEPT - format, "all layers", name_of(format));
        if (!set_all(a, format) || !add_model(a, name_of(format))) return false;
    }
    return set_all(a, TL_KEPT);
}

/* An output that is not finite is the worst that a layer can do. */
static double as_summand(const tl_trial_model *model, tl_damage damage) {
    const double most = 1e30;
    return fmin(model->is_language_model ? damage.kl : damage.error * damage.error, most);
}

static bool try_layers(assessing *a) {
    tl_trial_model *model = a->model;
    tl_assessed_layer *layers = a->result->layers;
    double total = 0;
    tl_progress_begin_phase(&a->progress, "layers");
    for (size_t i = 0; i < model->layer_count; i++) {
        layers[i] =
            (tl_assessed_layer){.name = model->layers[i].name, .weights = model->layers[i].weights};
        tl_progress_step(&a->progress, model->layer_count - i, layers[i].name, name_of(TL_MXFP4));
        if (!tl_trial_model_set_format(model, i, TL_MXFP4, a->err) ||
            !tl_trial_model_measure(model, &layers[i].damage, a->err) ||
            !tl_trial_model_set_format(model, i, TL_KEPT, a->err))
            return false;
        a->damages[i] = as_summand(model, layers[i].damage);
        total += a->damages[i];
    }
    for (size_t i = 0; i < model->layer_count; i++)
        layers[i].share = total > 0 ? a->damages[i] / total : 0;
    return true;
}

/* Gives the layers the formats that the first `count` steps lead to. */
static bool take_steps(assessing *a, size_t count) {
    for (size_t layer = 0; layer < a->model->layer_count; layer++) {
        tl_mx_format format = TL_MXFP4;
        for (size_t i = 0; i < count; i++)
            if (a->steps[i].layer == layer) format = a->steps[i].format;
        if (!tl_trial_model_set_format(a->model, layer, format, a->err)) return false;
    }
    return true;
}

/* Where a step does not fit, a smaller one of another layer still may. */
static bool meet_bits(assessing *a) {
    const double allowed = a->budget.bits * (double)count_weights(a->model) / BITS_IN_A_BYTE;
    int64_t bytes = count_bytes(a->model, TL_MXFP4);
    if (!take_steps(a, 0)) return false;
    for (const tl_widening *step = a->steps; step < a->steps + a->step_count; step++) {
        const tl_trial_layer *layer = &a->model->layers[step->layer];
        const int64_t after = bytes + layer->bytes[step->format] - layer->bytes[layer->format];
        if ((double)after > allowed) continue;
        bytes = after;
        if (!tl_trial_model_set_format(a->model, step->layer, step->format, a->err)) return false;
    }
    return true;
}

/* Damages add up only roughly, so the model itself is asked. All steps leave it as it was. */
static bool meet_damage(assessing *a) {
    size_t fewest = 0, enough = a->step_count;
    while (fewest < enough) {
        const size_t middle = (fewest + enough) / 2;
        tl_damage damage;
        if (!take_steps(a, middle) || !tl_trial_model_measure(a->model, &damage, a->err))
            return false;
        if (damage.kl <= a->budget.kl || damage.error <= a->budget.error)
            enough = middle;
        else
            fewest = middle + 1;
    }
    return take_steps(a, enough);
}

static bool choose_recipe(assessing *a) {
    if (isnan(a->budget.bits) && isnan(a->budget.kl) && isnan(a->budget.error)) return true;
    if (!tl_order_widenings(a->model, a->damages, &a->steps, &a->step_count, a->err) ||
        !(isnan(a->budget.bits) ? meet_damage(a) : meet_bits(a)))
        return false;
    for (size_t i = 0; i < a->model->layer_count; i++)
        a->result->layers[i].format = name_of(a->model->layers[i].format);
    return add_model(a, "recipe");
}

static int most_damaging_first(const void *left, const void *right) {
    const tl_assessed_layer *a = left, *b = right;
    return TL_ORDER(b->share, a->share);
}

bool tl_assess(tl_trial_model *model, tl_budget budget, tl_assessment *assessment, tl_error *err) {
    *assessment = (tl_assessment){.file = model->call.path,
                                  .rule = tl_mx_rule_name(model->rule),
                                  .is_language_model = model->is_language_model,
                                  .layers = calloc(model->layer_count, sizeof *assessment->layers),
                                  .layer_count = model->layer_count};
    assessing a = {model, budget, assessment, calloc(model->layer_count, sizeof(double)),
                   .err = err};
    const bool ok = ((assessment->layers && a.damages) || tl_fail_memory(err)) &&
                    check_budget(&a) && try_formats(&a) && try_layers(&a) && choose_recipe(&a);
    tl_progress_end(&a.progress);
    if (ok)
        qsort(assessment->layers, model->layer_count, sizeof *assessment->layers,
              most_damaging_first);
    assessment->tokens = model->token_count;
    free(a.damages);
    free(a.steps);
    return ok;
}

void tl_assessment_clear(tl_assessment *assessment) {
    free(assessment->models);
    free(assessment->layers);
}
