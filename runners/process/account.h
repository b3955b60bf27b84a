/* How long a thread waited for a CPU, by the scheduler's own account. Sleep and I/O do not count.
 */
#ifndef TL_PROCESS_ACCOUNT_H
#define TL_PROCESS_ACCOUNT_H

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef struct tl_account {
    double running, queued, timeslices;
} tl_account;

/* Reads the account of a process's main thread. All is NaN if the kernel keeps no account. */
static inline tl_account tl_account_read(pid_t pid) {
    char text[96];
    snprintf(text, sizeof text, "/proc/%d/schedstat", (int)pid);
    const int fd = open(text, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    if (fd >= 0) close(fd);
    if (length <= 0) return (tl_account){NAN, NAN, NAN};
    text[length] = '\0';
    char *next;
    const double running = strtod(text, &next), queued = strtod(next, &next);
    return (tl_account){1e-9 * running, 1e-9 * queued, strtod(next, NULL)};
}

static inline double tl_cpu_time(clockid_t clock) {
    struct timespec used;
    clock_gettime(clock, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static const double TL_SERIAL_SHARE = 0.95; /* Of the CPU time, in the main thread. */

/* Returns the part of `wall` that is the machine's doing. NaN unless the main thread did the work,
 * since a program's own threads may compete for a CPU. */
static inline double tl_account_excuse(double queued, double wall, double cpu, double main_cpu) {
    const double idle = wall - cpu, excused = queued < idle ? queued : idle;
    if (isnan(queued) || !(main_cpu >= TL_SERIAL_SHARE * cpu)) return NAN;
    return excused > 0 ? excused : 0;
}

#endif
