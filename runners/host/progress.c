#include "runners/host/progress.h"
#include "engine/base/clock.h"
#include "results/records/cases.h"
#include "results/secrets/secrets.h"
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, MOST_SECONDS_SHOWN = 90 };
static const double LOG_INTERVAL = 10;
static const double WEIGHT_OF_LAST_PHASE = 5; /* In steps. */

/* U+0080 to U+009F in UTF-8. */
static bool is_high_control(const unsigned char *at) {
    return at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
}

void tl_make_printable(char *text) {
    tl_mask(text);
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (is_high_control(at))
            memset(at, '?', 2);
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
}

static double seconds_per_step(const tl_progress *progress) {
    const double weight = progress->seconds_per_step > 0 ? WEIGHT_OF_LAST_PHASE : 0;
    if (progress->done_in_phase == 0) return progress->seconds_per_step;
    return (tl_now() - progress->phase_start + weight * progress->seconds_per_step) /
           ((double)progress->done_in_phase + weight);
}

void tl_progress_begin_phase(tl_progress *progress, const char *format, ...) {
    const char *terminal = getenv("TERM");
    *progress = (tl_progress){.on_terminal = isatty(STDERR_FILENO) &&
                                             !(terminal && strcmp(terminal, "dumb") == 0),
                              .phase_start = tl_now(),
                              .seconds_per_step = seconds_per_step(progress)};
    va_list args;
    va_start(args, format);
    vsnprintf(progress->phase, sizeof progress->phase, format, args);
    va_end(args);
}

static int terminal_width(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col
                                                                           : USUAL_WIDTH;
}

void tl_progress_step(tl_progress *progress, size_t remaining, const char *case_name,
                      const char *backend) {
    const double left = seconds_per_step(progress) * (double)remaining;
    progress->done_in_phase++;
    if (!progress->on_terminal && tl_now() - progress->last_shown < LOG_INTERVAL) return;
    progress->last_shown = tl_now();
    char estimate[48] = "", line[512];
    if (left > 0)
        snprintf(estimate, sizeof estimate, ", about %.0f %s left",
                 left < MOST_SECONDS_SHOWN ? left + 0.5 : left / 60,
                 left < MOST_SECONDS_SHOWN ? "s" : "min");
    const bool is_program = tl_is_program_backend(backend);
    snprintf(line, sizeof line, "%s, %zu to go%s: %s%s%s", progress->phase, remaining, estimate,
             case_name, is_program ? "" : " on ", is_program ? "" : backend);
    tl_make_printable(line);
    if (progress->on_terminal)
        fprintf(stderr, "\r\033[K%.*s", terminal_width() - 1, line);
    else
        fprintf(stderr, "%s\n", line);
}

void tl_progress_end(tl_progress *progress) {
    if (progress->on_terminal) fputs("\r\033[K", stderr);
}

void tl_progress_say(tl_progress *progress, const char *format, ...) {
    char line[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    tl_make_printable(line);
    tl_progress_end(progress);
    fprintf(stderr, "%s\n", line);
}

bool tl_output_is_closed(void) {
    struct pollfd outputs[] = {{.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
    poll(outputs, TL_COUNT(outputs), 0);
    return (outputs[0].revents | outputs[1].revents) & POLLERR;
}
