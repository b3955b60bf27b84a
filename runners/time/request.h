/* What `time` is asked to do. Lists end with NULL, and what was not given is NULL or 0. The words
 * mean what they mean to hyperfine; see docs/reference/time.md. */
#ifndef TL_TIME_REQUEST_H
#define TL_TIME_REQUEST_H

typedef struct tl_time_request {
    const char *const *commands, *const *names, *const *prepares;
    const char *const *lists; /* Pairs of a parameter and its values. */
    const char *const *scan;  /* A parameter, its first value and its last. */
    const char *step;
    const char *setup, *cleanup;
    const char *shell;            /* A command line, "default" or "none". */
    const char *input;            /* A file, or "null". */
    const char *ignored_failures; /* TL_ALL_FAILURES, or exit statuses with commas between them. */
    int shown_on;                 /* The descriptor that takes the commands' output. */

    int warmup;
    int runs; /* With 0, the next three and the evidence decide. */
    int least_runs, most_runs;
    double budget;
} tl_time_request;

#define TL_ALL_FAILURES "all-non-zero"

#endif
