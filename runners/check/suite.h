/* The suite that a command line of `check` stands for. */
#ifndef TL_CHECK_SUITE_H
#define TL_CHECK_SUITE_H

#include "runners/suite/suite.h"
#include <stdio.h>

/* A text is NULL where its flag was not given. */
typedef struct tl_check_request {
    const char *const *operands; /* Kernels and KEY=VALUEs. The list ends with NULL. */
    const char *reference, *inputs, *hard, *vary, *input, *python;
    bool compile, backward;
    bool omits_baseline; /* The reference is no back end, as a gate would time it against itself. */
    int threads;
} tl_check_request;

/* Writes the suite as YAML. Its paths start at the current folder. */
bool tl_check_write_suite(const tl_check_request *request, FILE *out, tl_error *err);

/* Loads that suite, which the caller frees. */
bool tl_check_load_suite(const tl_check_request *request, tl_suite **suite, tl_error *err);

#endif
