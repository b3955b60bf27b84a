/* Converting one tensor file to another, a piece at a time. */
#ifndef TL_FORMATS_CONVERT_CONVERT_H
#define TL_FORMATS_CONVERT_CONVERT_H

#include "engine/formats/tensors/items.h"

#include <trueline/device.h>

/* Sums of squares over the blocks that are finite, and a count of the others. */
typedef struct tl_quantization_error {
    double signal, noise, worst;
    int64_t nan_blocks;
} tl_quantization_error;

/* What becomes of one tensor. */
typedef struct tl_convert_job {
    const char *model; /* Where an archive has several; otherwise NULL. */
    tl_item from, to;
    bool changes;
    const char *note;                  /* Why it does not, or NULL. */
    const struct tl_convert_job *twin; /* An earlier job whose result this one shares. */

    /* An FP8 weight is multiplied by its `scale`, whose job names the weight as `scaled`. A scale
     * that is applied has no result, and is not reported. */
    struct tl_convert_job *scale;
    const struct tl_convert_job *scaled;
    bool is_applied;
    bool has_idle_scale; /* It is a weight of 16 bits or more, and needs none of the scale beside
                            it. */

    bool is_measured;
    tl_quantization_error error;
} tl_convert_job;

/* Gives the bytes that a job's tensor took, with those of its scale. */
int64_t tl_convert_bytes_before(const tl_convert_job *job);

/* What is to be quantized is first read once, to check that it can be. */
typedef enum tl_convert_stage { TL_CONVERT_CHECKING, TL_CONVERT_WRITING } tl_convert_stage;

typedef struct tl_conversion {
    const char *in, *out;
    bool quantize, dequantize;
    tl_mx_format format;
    tl_mx_rule rule;
    const char *const *keep; /* Patterns, ending with NULL. */
    tl_device *device;       /* One that computes on host memory, if it quantizes or dequantizes. */

    void *context;
    /* It is told the stage's bytes, those done and all of them. A false result stops the work. */
    bool (*progress)(void *context, const char *name, int64_t done, int64_t total);
    tl_convert_stage stage;
    void (*report)(void *context, const tl_convert_job *job);
    void (*warn)(void *context, const char *text);

    int64_t bytes_in, bytes_out; /* The files' sizes, afterwards. */
} tl_conversion;

/* `out` appears whole or not at all, and may be `in`. */
bool tl_convert(tl_conversion *conversion, tl_error *err);

#endif
