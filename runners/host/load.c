#include "runners/host/load.h"
#include "engine/base/clock.h"
#include "runners/process/account.h"
#include <ctype.h>
#include <limits.h>
#include <sched.h>
#include <string.h>

/* The kernel counts in ticks, so each busy thread adds to the error. */
static const double SHORTEST_SECONDS = 0.05, LEAST_CPUS = 0.5, ERROR_FOR_EACH_THREAD = 0.05;
static const double LARGE_SHARE = 0.25;

/* A CPU's line goes on with user, nice, system, idle, iowait, irq, softirq and steal. */
static double used_ticks(char *numbers) {
    enum { IDLE = 3, IOWAIT = 4, COLUMNS = 8 };
    double sum = 0;
    for (int column = 0; column < COLUMNS; column++) {
        const double ticks = strtod(numbers, &numbers);
        if (column != IDLE && column != IOWAIT) sum += ticks;
    }
    return sum;
}

static double read_used(const char *root) {
    char path[PATH_MAX], line[512];
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return NAN;
    snprintf(path, sizeof path, "%s/proc/stat", root);
    FILE *file = fopen(path, "re");
    if (!file) return NAN;
    double ticks = 0;
    while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0) {
        if (!isdigit((unsigned char)line[3])) continue;
        char *numbers;
        const size_t cpu = strtoul(line + 3, &numbers, 10);
        if (cpu < CPU_SETSIZE && CPU_ISSET(cpu, &allowed)) ticks += used_ticks(numbers);
    }
    fclose(file);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

tl_load tl_load_read(const char *root, pid_t worker) {
    clockid_t clock;
    const double theirs = clock_getcpuclockid(worker, &clock) == 0 ? tl_cpu_time(clock) : NAN;
    return (tl_load){tl_now(), read_used(root), theirs + tl_cpu_time(CLOCK_PROCESS_CPUTIME_ID)};
}

double tl_load_of_others(tl_load before, tl_load after) {
    const double seconds = after.now - before.now;
    const double others = (after.used - before.used - (after.own - before.own)) / seconds;
    if (seconds < SHORTEST_SECONDS) return NAN;
    return others < 0 ? 0 : others;
}

bool tl_load_is_busy(double others, int threads, int cpus) {
    if (others < fmax(LEAST_CPUS, ERROR_FOR_EACH_THREAD * threads)) return false;
    return others + threads > cpus || others >= LARGE_SHARE * cpus;
}
