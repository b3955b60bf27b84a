/* A loaded case inside the engine's worker: its tensors on the device, and a plan for each step. */
#ifndef TL_SERVER_LOADED_CASE_H
#define TL_SERVER_LOADED_CASE_H

#include "runners/case/wire.h"
#include <trueline/device.h>

typedef struct tl_program tl_program;

tl_program *tl_program_load(tl_device *device, int arena_fd, const json_object *request,
                            tl_error *err);
void tl_program_free(tl_program *program); /* Takes NULL. */

const char *tl_program_kernel(const tl_program *program);
json_object *tl_program_metrics(const tl_program *program); /* Of loading it. */
bool tl_program_upload(tl_program *program, tl_error *err);
bool tl_program_download(tl_program *program, tl_error *err);

/* One sample: the total time of `calls` calls. */
bool tl_program_time(tl_program *program, int64_t calls, bool cold, double *seconds, tl_error *err);

#endif
