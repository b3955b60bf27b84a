/* Loads the suites that a user names, from files or from the built-in ones. */
#ifndef TL_MEASURE_SUITES_H
#define TL_MEASURE_SUITES_H

#include "runners/suite/suite.h"
#include <glob.h>
#include <limits.h>
#include <stdio.h>

/* Gives the folder at which the paths to code in the file `suite` start. */
typedef bool tl_place_code(const void *context, const char *suite, char folder[PATH_MAX],
                           tl_error *err);

/* Lists end with NULL. */
typedef struct tl_suite_request {
    const char *const *names; /* Files, or the names of built-in suites. */
    const char *const *set;   /* "NAME=VALUE" for the suites' variables. It may be NULL. */
    int threads;              /* Above 0, it overrides every case's. */
    bool build;               /* The build steps run before the cases are read. */
    bool skip_cases;          /* Only the back ends and targets are wanted. */
    tl_place_code *place;     /* If NULL, paths to code start at each suite's own folder. */
    /* Unless NULL, it may change a suite before its programs list their members. */
    bool (*adjust)(const void *context, tl_suite *suite, tl_error *err);
    const void *context; /* For `place` and `adjust`. */
} tl_suite_request;

typedef struct tl_suites {
    tl_suite **at;
    size_t count;
} tl_suites;

/* Loads the suites, with one case for each member of a program that has several. The caller clears
 * `suites` even on failure. */
bool tl_suites_load(const tl_suite_request *request, tl_suites *suites, tl_error *err);
void tl_suites_clear(tl_suites *suites);

/* Tells whether any of the suites has the variable of "NAME=VALUE". */
bool tl_suites_declare(const tl_suites *suites, const char *assignment);

/* Lists the files of the built-in suites. The caller passes `paths` to globfree. */
void tl_suites_find_builtin(glob_t *paths);

/* Runs the suite's build steps. The end of the output of one that fails goes to `log`. */
bool tl_suite_build(const tl_suite *suite, FILE *log, tl_error *err);

#endif
