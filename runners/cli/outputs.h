/* The guard of users' files. An output never replaces an input of the command, a store, another
 * output, or a file that is not of its own kind. See docs/reference/secrets.md. */
#ifndef TL_CLI_OUTPUTS_H
#define TL_CLI_OUTPUTS_H

#include "runners/cli/options.h"
#include <trueline/attrs.h>

typedef enum tl_output_kind {
    TL_OUTPUT_JUNIT,
    TL_OUTPUT_MARKDOWN,
    TL_OUTPUT_TIME_JSON,
    TL_OUTPUT_TIME_CSV,
    TL_OUTPUT_TIME_MARKDOWN,
    TL_OUTPUT_REPORT, /* The path is the report's folder. */
    TL_OUTPUT_RECIPE,
    TL_OUTPUT_TENSORS
} tl_output_kind;

/* Checks the outputs that flags name: --junit, --markdown, those of `time`, and standard output. */
bool tl_outputs_check_shared(const tl_options *options, tl_error *err);

/* Fails if writing `path` would destroy something. It changes no file. A NULL path passes. */
bool tl_output_check(const tl_options *options, tl_output_kind kind, const char *path,
                     tl_error *err);

/* Returns the path of an export, or NULL if there is none or it means standard output, as "-" does.
 */
const char *tl_output_file(const char *path);

/* Fails if the file could not be written. It leaves it as it was. A NULL path passes. */
bool tl_output_can_write(const char *path, tl_error *err);

/* Fills `err` for a write that failed, from errno, and returns false. */
bool tl_output_fail(const char *path, tl_error *err);

/* Fails if `path` is a file that one of a case's parameters names. */
bool tl_output_check_params(const tl_attrs *params, const char *path, tl_error *err);

#endif
