/* A .pt2 in memory, whose layers can be given the values that MX formats leave of them. It runs on
 * the `cpu` back end, in this process. */
#ifndef TL_ASSESS_TRIAL_MODEL_H
#define TL_ASSESS_TRIAL_MODEL_H

#include "engine/formats/pt2/archive.h"
#include "results/records/assessment.h"
#include "runners/workloads/graphs/language.h"
#include "runners/workloads/graphs/program_case.h"
#include <trueline/mx.h>

#define TL_KEPT TL_MX_FORMAT_COUNT /* In place of a format. */

typedef struct tl_trial_layer {
    char *name;
    int64_t weights;
    int64_t bytes[TL_KEPT + 1]; /* In each format. */
    double noise[TL_KEPT + 1];  /* The squared error, in each format that it has had. */
    tl_mx_format format;        /* The one that it has now. */
} tl_trial_layer;

typedef struct tl_trial_model {
    tl_program_call call;
    tl_case *tensors;      /* Its inputs, and the original's outputs. */
    tl_pt2 *original;      /* The file again, for the weights as they were. */
    tl_pt2_room room;      /* For one of those. */
    tl_pt2_model *weights; /* Those that the session reads. */
    tl_session *session;
    tl_device *device;
    tl_stream *stream;
    tl_mx_rule rule;
    bool is_language_model;
    tl_tokens tokens;
    int64_t token_count;
    tl_trial_layer *layers;
    size_t layer_count;
    int64_t other_bytes; /* In the tensors that stay as they are. */
} tl_trial_model;

typedef struct tl_trial_model_request {
    const char *file, *inputs;
    const char *const *keep; /* As for `convert`. */
    tl_mx_rule rule;
    int threads;
} tl_trial_model_request;

/* Loads the model, finds its layers and runs the original. Start from {0}, and clear the model even
 * on failure. */
bool tl_trial_model_open(tl_trial_model *model, const tl_trial_model_request *request,
                         tl_error *err);
void tl_trial_model_clear(tl_trial_model *model);

bool tl_trial_model_set_format(tl_trial_model *model, size_t layer, tl_mx_format format,
                               tl_error *err);

/* Runs the model with the formats that its layers have now. */
bool tl_trial_model_measure(tl_trial_model *model, tl_damage *damage, tl_error *err);

#endif
