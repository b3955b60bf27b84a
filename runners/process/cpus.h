/* Keeping both processes of a pair on one CPU. */
#ifndef TL_PROCESS_CPUS_H
#define TL_PROCESS_CPUS_H

#include <sys/types.h>

/* Returns the CPU that we are on, which the scheduler has just found free and we are about to
 * leave. */
int tl_cpu_choose(void);

/* Pins a thread; -1 gives it our own CPUs again. */
void tl_cpu_pin(pid_t thread, int cpu);

#endif
