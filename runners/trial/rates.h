/* A device's bandwidths and peaks: which probes measure each, and on which back ends. */
#ifndef TL_TRIAL_RATES_H
#define TL_TRIAL_RATES_H

#include "results/records/device.h"
#include "runners/trial/probing.h"

enum { TL_DEVICE_NAME = 32, TL_MOST_TORCHES = 4 };

/* It points into itself, so it must not be copied. */
typedef struct tl_rate_source {
    char name[TL_DEVICE_NAME], module[TL_DEVICE_NAME]; /* Such as "cuda:1" and "cuda". */
    bool is_gpu;
    tl_suite_backend backend, library_backend;
    tl_prober own, library, torches[TL_MOST_TORCHES];
    tl_prober reached; /* What the run's own results have shown. */
    struct tl_rate_source *next;
} tl_rate_source;

/* `name` is a device's `limits_from`. `env` must outlive the source. */
void tl_rate_source_init(tl_rate_source *source, const char *name, const char *const *env,
                         bool is_gpu);
void tl_rate_source_add_torch(tl_rate_source *source, const tl_suite_backend *torch);
void tl_rate_source_each(tl_rate_source *source, void (*visit)(tl_prober *prober));

tl_precision tl_precision_of(const tl_suite_case *c);

/* Returns the probe that moves memory as the cost says. */
tl_probe tl_bandwidth_probe(const tl_cost *cost, int threads);

/* Returns the probe of plain multiply-adds, in f64 for that precision and otherwise in f32. */
tl_probe tl_arithmetic_probe(const tl_rate_source *source, tl_precision precision, int threads);

/* Returns the most operations a second that any way of computing in that precision has reached,
 * measuring our own probes `anew` if asked. It is NaN if the device may have matrix units for it
 * that no probe could reach. */
double tl_rate_source_peak(tl_rate_source *source, tl_precision precision, int threads, bool anew);

/* Tells it the rate of a right product. */
void tl_rate_source_tell_product(tl_rate_source *source, tl_precision precision, int threads,
                                 double rate);

#endif
