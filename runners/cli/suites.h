/* The suites that a command line names. */
#ifndef TL_CLI_SUITES_H
#define TL_CLI_SUITES_H

#include "runners/cli/options.h"
#include "runners/suite/suite.h"
#include <glob.h>
#include <limits.h>

typedef struct tl_suites {
    tl_suite **at;
    size_t count;
    bool build_failed;
} tl_suites;

/* Loads files or built-in names, with --set, --threads and --build applied. `names` ends with NULL.
 * Clear the result even on failure. */
bool tl_suites_load(const char *const *names, const tl_options *options, tl_suites *suites,
                    tl_error *err);

/* The same, with each suite's paths to code starting at the folder that `place` gives for it. */
typedef bool tl_place_code(const void *context, const char *suite, char folder[PATH_MAX],
                           tl_error *err);
bool tl_suites_load_placed(const char *const *names, const tl_options *options,
                           tl_place_code *place, const void *context, tl_suites *suites,
                           tl_error *err);

/* Just the back ends of --suite, or of a built-in suite that renames none. */
bool tl_suites_load_for_backends(const tl_options *options, tl_suites *suites, tl_error *err);

const char *const *tl_suites_named(const tl_options *options); /* The operands, or else quick. */
bool tl_suites_declare(const tl_suites *suites, const char *assignment);
void tl_suites_clear(tl_suites *suites);

void tl_suites_find_builtin(glob_t *paths); /* For globfree. */

/* Runs the suite's build steps; one that fails has its output shown. */
bool tl_suite_build(const tl_suite *suite, tl_error *err);

#endif
