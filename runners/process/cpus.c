#include "runners/process/cpus.h"
#include <sched.h>

int tl_cpu_choose(void) { return sched_getcpu(); }

void tl_cpu_pin(pid_t thread, int cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    if (cpu >= 0) CPU_SET(cpu, &set);
    if (thread > 0 && (cpu >= 0 || sched_getaffinity(0, sizeof set, &set) == 0))
        sched_setaffinity(thread, sizeof set, &set);
}
