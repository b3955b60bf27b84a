/* The energy that the processors and their memory use, from Linux's powercap files. */
#ifndef TL_HOST_RAPL_H
#define TL_HOST_RAPL_H

#include <stddef.h>
#include <trueline/error.h>

typedef struct tl_rapl {
    struct tl_rapl_zone *zones;
    size_t count;
    double joules;
    double limit_watts; /* The packages' long-term limits together, or NaN. */
} tl_rapl;

/* Finds the counters below `root`, which is "" except in tests. The caller closes `rapl`, even
 * after a failure. */
bool tl_rapl_open(const char *root, tl_rapl *rapl, tl_error *err);
void tl_rapl_close(tl_rapl *rapl);

/* Returns the joules since it was opened, or NaN once a counter could not be read. A counter may
 * wrap once between two readings, which at full power takes minutes. */
double tl_rapl_read(tl_rapl *rapl);

#endif
