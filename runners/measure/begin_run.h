/* Begins a run in the store. */
#ifndef TL_MEASURE_BEGIN_RUN_H
#define TL_MEASURE_BEGIN_RUN_H

#include "results/store/store.h"

/* What the user said of a run. */
typedef struct tl_run_origin {
    const char *command; /* The command line, as a shell would take it. */
    const char *label;   /* It may be NULL. */
    const char *machine; /* If NULL, the machine is named after its hardware. */
    uint64_t seed;
    double price; /* Of the machine, or 0. */
} tl_run_origin;

/* Gives the name under which this machine's runs are stored. */
enum { TL_MACHINE_NAME = 1280 };
void tl_run_origin_machine(const tl_run_origin *origin, char name[static TL_MACHINE_NAME]);

/* Completes `run` with its origin and the machine, and stores it. It must have its kind. Its label
 * defaults to the origin's, and its commit to the working directory's. */
bool tl_begin_run(tl_store *store, const tl_run_origin *origin, tl_run run, int64_t *run_id,
                  tl_error *err);

#endif
