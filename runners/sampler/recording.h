/* Writing the recording. */
#ifndef TL_SAMPLER_RECORDING_H
#define TL_SAMPLER_RECORDING_H

#include "runners/sampler/format.h"
#include <stddef.h>
#include <stdio.h>

extern FILE *tl_recording;

/* Records what went wrong, with the text of errno, and exits. That kills the traced processes. */
_Noreturn void tl_give_up(const char *what);

/* Returns `memory`, or gives up if it is NULL. */
void *tl_must_have(void *memory);

/* Returns a module's number, and records the module if it is new. */
size_t tl_module_number(const char *path);

#endif
