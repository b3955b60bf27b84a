/* The pieces of hardware behind a run's back ends, each with what was measured of it. */
#ifndef TL_RESULTS_DEVICES_LIST_H
#define TL_RESULTS_DEVICES_LIST_H

#include "results/compare/ranking.h"
#include "results/records/device.h"

#define TL_NO_DEVICE SIZE_MAX

enum { TL_CAUTIONS = 4 };
_Static_assert(TL_CAUTION_END == 1 << TL_CAUTIONS, "each caution has a count");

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
} tl_listed_device;

typedef struct tl_device_list {
    tl_listed_device *at;
    size_t count;
    size_t *of_backend; /* TL_NO_DEVICE if it is emulated, or its device got nothing right. */
} tl_device_list;

/* These return false if memory ran out. The list points into the runs, and the caller frees it even
 * after a failure. */
bool tl_list_devices_of_run(const tl_cases *cases, tl_device_list *list);
bool tl_list_devices_of_ranking(const tl_ranking *ranking, tl_device_list *list);
void tl_device_list_free(tl_device_list *list);

/* Says whether a case of the run names its kind of work, as those of `hardware` do. */
bool tl_run_names_work(const tl_run *run);

#endif
