/* `init`: a first suite for the repository in the current folder. */
#ifndef TL_INIT_INIT_H
#define TL_INIT_INIT_H

#include <stdbool.h>
#include <trueline/error.h>

/* Writes bench.yaml and, on request, the workflow, and prints what it did. No file is replaced. */
bool tl_init(bool with_workflow, tl_error *err);

#endif
