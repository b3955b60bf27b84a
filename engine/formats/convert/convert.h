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
    tl_mx_format format; /* The one that it is to have, if the conversion quantizes. */
    bool is_in_recipe;
    bool changes;
    bool is_transposed;                /* Its last two dimensions change places as it is widened. */
    const char *note;                  /* Why it does not, or NULL. */
    const struct tl_convert_job *twin; /* An earlier job whose result this one shares. */

    /* An FP8 weight is multiplied by its `scale`, whose job names the weight as `scaled`. A scale
     * that is applied has no result, and is not reported. */
    struct tl_convert_job *scale;
    const struct tl_convert_job *scaled;
    bool is_applied;
    bool has_idle_scale; /* It is a weight of 16 bits or more, and needs none of the scale beside
                            it. */

    tl_output *output;   /* The file that it goes to. */
    tl_entry *stored[2]; /* In a folder: the entries of its shard that hold it. */

    bool is_measured;
    tl_quantization_error error;
} tl_convert_job;

/* Gives the bytes that a job's tensor took, with those of its scale. */
int64_t tl_convert_bytes_before(const tl_convert_job *job);

/* What is to be quantized is first read once, to check that it can be. */
typedef enum tl_convert_stage { TL_CONVERT_CHECKING, TL_CONVERT_WRITING } tl_convert_stage;

typedef struct tl_conversion {
    const char *in;
    const char *out; /* With NULL, it only reports the jobs that would give a .pt2. */
    bool quantize, dequantize;
    tl_mx_format format;
    const tl_map *recipe; /* NULL, or in place of `format` a tl_mx_format for each name. */
    bool takes_any_model; /* A folder's type of model need not be known to load. */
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

/* Tells whether the result is a folder: `in` is a model's, and `out` has no file's ending. */
bool tl_converts_to_folder(const tl_conversion *conversion);

/* `out` appears whole or not at all. A file may be `in`. */
bool tl_convert(tl_conversion *conversion, tl_error *err);

#endif
