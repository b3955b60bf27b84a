/* The steps that write and read files, which the engine's worker does on the host. */
#ifndef TL_SERVER_FILE_STEPS_H
#define TL_SERVER_FILE_STEPS_H

#include "runners/case/wire.h"

enum { TL_FILE_STEP_TENSORS = 2 };

typedef struct tl_file_step {
    const char *op;
    bool (*run)(const json_object *attrs, const tl_tensor *tensors, tl_error *err);
} tl_file_step;

/* Returns NULL if `op` is no such step. */
const tl_file_step *tl_file_step_find(const char *op);

/* Copies the MX tensor `name` of a file into blocks and scales, whose shapes it must have. */
bool tl_mx_file_load(const char *path, const char *name, const tl_tensor packed[2], tl_error *err);

#endif
