/* Progress on standard error: one line that is redrawn on a terminal, plain lines in a log. */
#ifndef TL_HOST_PROGRESS_H
#define TL_HOST_PROGRESS_H

#include <stddef.h>
#include <trueline/error.h>

typedef struct tl_progress {
    bool on_terminal;
    char phase[48];
    double phase_start, last_shown;
    size_t done_in_phase;
    double seconds_per_step; /* In the phase before. */
} tl_progress;

/* Begins a phase; `progress` starts as {0}. Steps of one phase, such as a round, are expected to
 * take alike. */
void tl_progress_begin_phase(tl_progress *progress, const char *format, ...) TL_PRINTF(2, 3);

/* Announces a step. `remaining` counts it and all later ones, in every phase. */
void tl_progress_step(tl_progress *progress, size_t remaining, const char *case_name,
                      const char *backend);

/* Prints a line that stays. */
void tl_progress_say(tl_progress *progress, const char *format, ...) TL_PRINTF(2, 3);

/* Wipes the line that is redrawn. */
void tl_progress_end(tl_progress *progress);

/* Says whether standard output or standard error is a pipe that nobody reads any more. */
bool tl_output_is_closed(void);

/* Replaces control characters, which could drive a terminal. */
void tl_make_printable(char *text);

#endif
