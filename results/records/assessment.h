/* What quantizing does to a model's output. See docs/reference/assess.md. */
#ifndef TL_RESULTS_RECORDS_ASSESSMENT_H
#define TL_RESULTS_RECORDS_ASSESSMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of the first output against the original's. It has an `error`, or else the other figures if
 * it holds the logits of a language model; the rest are NaN. */
typedef struct tl_damage {
    double error; /* Relative, in norm. */
    double kl, perplexity, top1_agreement;
} tl_damage;

/* The model with some formats for its layers. */
typedef struct tl_assessed_model {
    const char *name; /* "original", a format's, or "recipe". */
    int64_t bytes;    /* Of all its tensors. */
    double bits;      /* For each weight of the layers that may be quantized. */
    tl_damage damage;
} tl_assessed_model;

typedef struct tl_assessed_layer {
    const char *name; /* Its weight's. */
    int64_t weights;
    double share;       /* Of all layers' damage, when each alone is in MXFP4. */
    tl_damage damage;   /* With this layer alone in MXFP4. */
    const char *format; /* The recipe's, "kept", or NULL without a recipe. */
} tl_assessed_layer;

typedef struct tl_assessment {
    const char *file, *rule;
    bool is_language_model;
    int64_t tokens; /* That were judged, if it is one. */
    tl_assessed_model *models;
    size_t model_count;
    tl_assessed_layer *layers; /* The most damaging first. */
    size_t layer_count;
} tl_assessment;

#endif
