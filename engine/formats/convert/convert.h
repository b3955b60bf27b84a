/* Converting one tensor file to another, a piece at a time. */
#ifndef TL_FORMATS_CONVERT_CONVERT_H
#define TL_FORMATS_CONVERT_CONVERT_H

#include "engine/formats/tensors/items.h"

#include <trueline/device.h>

/* What becomes of one tensor. */
typedef struct tl_convert_job {
    const char *model; /* Where an archive has several; otherwise NULL. */
    tl_item from, to;
    bool changes;
    const char *note;                  /* Why it does not, or NULL. */
    const struct tl_convert_job *twin; /* An earlier job whose result this one shares. */

    /* Quantizing measures these over the blocks that are finite, and counts the others. */
    bool is_measured;
    double signal, noise, worst_error;
    int64_t nan_blocks;
} tl_convert_job;

typedef struct tl_conversion {
    const char *in, *out;
    bool quantize, dequantize;
    tl_mx_format format;
    tl_mx_rule rule;
    const char *const *keep; /* Patterns, ending with NULL. */
    tl_device *device;       /* One that computes on host memory, if it quantizes or dequantizes. */

    void *context;
    bool (*progress)(void *context, const char *name, int64_t done,
                     int64_t total); /* False stops it. */
    void (*report)(void *context, const tl_convert_job *job);
    void (*warn)(void *context, const char *text);

    int64_t bytes_in, bytes_out; /* The files' sizes, afterwards. */
} tl_conversion;

/* `out` appears whole or not at all, and may be `in`. */
bool tl_convert(tl_conversion *conversion, tl_error *err);

#endif
