/* Built-in programs with seeded weights, written as .pt2 files when they are first needed. */
#ifndef TL_WORKLOADS_GRAPHS_PROGRAM_SAMPLES_H
#define TL_WORKLOADS_GRAPHS_PROGRAM_SAMPLES_H

#include <limits.h>
#include <trueline/error.h>

#define TL_PROGRAM_SAMPLES "mlp-cond whitening mx-mlp gpt2-tiny gpt2-block"

/* Gives the file of the sample with this name. A name with a dot or a slash is a path already. */
bool tl_program_sample_path(const char *name, char path[PATH_MAX], tl_error *err);

#endif
