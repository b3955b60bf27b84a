/* The pieces of hardware behind a run's back ends, each with what was measured of it. */
#ifndef TL_RESULTS_DEVICES_LIST_H
#define TL_RESULTS_DEVICES_LIST_H

#include "results/compare/ranking.h"
#include "results/records/device.h"

#define TL_NO_DEVICE SIZE_MAX

enum { TL_CAUTIONS = 4 };
_Static_assert(TL_CAUTION_END == 1 << TL_CAUTIONS, "each caution has a count");

/* This flag is a device's and not a result's: "all" threads were fewer than its cores. */
enum { TL_CAUTION_FEW_CORES = TL_CAUTION_END };

/* Back ends on one machine that name the same device share an entry. */
typedef struct tl_listed_device {
    const tl_run *run; /* Its machine's newest. */
    size_t place;
    const char *name;
    bool is_gpu;
    bool portable_only; /* Nothing tuned for it ran. */
    size_t faults;      /* Its results that were wrong or failed, known faults apart. */
    size_t timed;
    unsigned cautions;
    size_t
        struck[TL_CAUTIONS]; /* How many of its times each caution holds for, lowest flag first. */
    tl_device_facts facts;
    unsigned peak_cautions[TL_PRECISIONS], bandwidth_cautions; /* Of the results behind them. */
} tl_listed_device;

typedef struct tl_device_list {
    tl_listed_device *at;
    size_t count;
    size_t *of_backend; /* TL_NO_DEVICE if it is emulated, or its device is not listed. */
} tl_device_list;

/* These return false if memory ran out. The list points into the runs, and the caller frees it even
 * after a failure. Only that of a ranking has the devices that got nothing right. */
bool tl_list_devices_of_run(const tl_cases *cases, tl_device_list *list);
bool tl_list_devices_of_ranking(const tl_ranking *ranking, tl_device_list *list);
void tl_device_list_free(tl_device_list *list);

/* Returns the cautions of a device's result, with those of its sustained phase and of the cores. */
unsigned tl_cautions_on(const tl_listed_device *device, const tl_result *result);
bool tl_was_throttled_when_sustained(const tl_result *result);

/* Says whether a case of the run names its kind of work, as those of `hardware` do. */
bool tl_run_names_work(const tl_run *run);

#endif
