/* How much other programs use of the CPUs on which this process may run. */
#ifndef TL_HOST_LOAD_H
#define TL_HOST_LOAD_H

#include <stdbool.h>
#include <sys/types.h>

/* All are seconds from some moment on. What is unknown is NaN. */
typedef struct tl_load {
    double now;
    double used; /* By anyone, a hypervisor's other guests included. */
    double own;  /* By this process and its worker. */
} tl_load;

/* Reads /proc/stat below `root`, which is "" except in tests. */
tl_load tl_load_read(const char *root, pid_t worker);

/* Returns how many CPUs others kept busy in between, or NaN if that was too short to tell. */
double tl_load_of_others(tl_load before, tl_load after);

/* Tells whether so many would take CPUs from a case, or much of the caches and bandwidth. */
bool tl_load_is_busy(double others, int threads, int cpus);

#endif
