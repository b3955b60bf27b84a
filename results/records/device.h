/* What results say of the device that they ran on: its peaks, its memory and its power. */
#ifndef TL_RESULTS_RECORDS_DEVICE_H
#define TL_RESULTS_RECORDS_DEVICE_H

#include "results/records/records.h"

typedef enum tl_precision {
    TL_PRECISION_F64,
    TL_PRECISION_F32,
    TL_PRECISION_TF32,
    TL_PRECISION_BF16,
    TL_PRECISION_F16,
    TL_PRECISION_FP8,
    TL_PRECISION_INT8,
    TL_PRECISIONS
} tl_precision;

const char *tl_precision_name(tl_precision precision);

/* Both are per second. A GPU has only `whole`. A CPU has that from cases that use all of its
 * cores. */
typedef struct tl_rates {
    double whole, one_core;
} tl_rates;

enum { TL_LEVEL_L1, TL_LEVEL_L2, TL_LEVEL_L3, TL_LEVEL_MEMORY, TL_LEVELS };

typedef struct tl_memory_level {
    const char *name;
    double set_bytes;   /* The working set with which it was measured. */
    tl_rates bandwidth; /* The bytes that are read. */
    double latency;     /* The seconds of one load that waits for the one before. */
} tl_memory_level;

/* Each figure is the best that any back end gave, a probe's from its best sample, or NaN. */
typedef struct tl_device_facts {
    tl_rates peaks[TL_PRECISIONS]; /* Operations. */
    tl_memory_level levels[TL_LEVELS];
    tl_rates bandwidth; /* The bytes that are read from and written to main memory. */
    double threads;     /* Those behind a CPU's `whole`. */
    double memory_bytes;
    double to_device, to_host; /* Bytes per second. */
    double launch_seconds;     /* From a launch until the host knows that it has ended. */
    double watts;              /* The most that a sustained case drew. */
    double power_limit_watts;
    double sustained_share; /* The least rate after heating, over the rate before it. */
    double price;           /* Of the whole machine. */
} tl_device_facts;

/* Within these bounds, no ratio of prices overflows. */
static inline bool tl_is_price(double price) { return price >= 1e-9 && price <= 1e15; }

tl_device_facts tl_device_facts_none(void);

/* Adds what one result says. Unless that is ranked, it says nothing. */
void tl_device_facts_add(tl_device_facts *facts, const tl_run *run, const tl_run_backend *backend,
                         const tl_result *result);

#endif
