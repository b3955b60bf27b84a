/* What a run consists of. Writers fill these with borrowed pointers; a run that was loaded owns all
 * that it points to. Text is never NULL in a loaded run, and an unknown number is NaN. */
#ifndef TL_RESULTS_RECORDS_RECORDS_H
#define TL_RESULTS_RECORDS_RECORDS_H

#include "results/records/metrics.h"
#include "results/stats/stats.h"
#include <json-c/json.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TL_NO_BACKEND "none" /* Stands for the back end of a case that is a program. */

/* This is the workload of a result whose value is `numerics.value` instead of a time. Its
 * parameters are `unit` and `better`, which is "lower" or "higher". */
#define TL_METRIC_WORKLOAD "metric"

typedef enum tl_status {
    TL_STATUS_OK,
    TL_STATUS_WRONG,
    TL_STATUS_SKIPPED,
    TL_STATUS_FAILED
} tl_status;

const char *tl_status_name(tl_status status);

/* A round is what one fresh process measured for one case. Times are seconds for one call. */
typedef struct tl_round {
    int index;
    int64_t calls; /* Calls averaged in each hot sample. */
    double *hot;
    size_t hot_count;
    double *cold; /* One call each, after a cache flush. */
    size_t cold_count;
    json_object *metrics; /* Flat, or NULL: clocks, throttling, compile time, peak memory. */
} tl_round;

/* An imported round has no samples if its file gave only their summary. These metrics hold that:
 * the median or else the mean, the standard deviation as a fraction of it, and the count. */
#define TL_SUMMARY_SECONDS "summary.seconds"
#define TL_SUMMARY_SPREAD "summary.spread"
#define TL_SUMMARY_COUNT "summary.count"

/* A result is that of one case on one back end. */
typedef struct tl_result {
    const char *suite;
    const char *case_name;
    const char *workload;
    json_object *params; /* Flat: every parameter of the workload, and `threads`. */
    const char *axis;    /* The parameter that plots run along, or "". */
    const char *item;    /* What `items` counts, such as "matrix", or "". */
    double items;        /* In one call; 0 if that means nothing. */
    const char *work;    /* The kind of work that the suite says it stands for, or "". */

    const char *backend;
    const char *kernel;
    tl_status status;
    const char *reason;
    const char *known_wrong; /* The suite's reason for expecting a fault, or "". */
    const char *note;        /* Worth showing though nothing is wrong, such as stray output. */
    bool emulated;
    const char *input_hash;
    const char *output_hash;
    json_object *numerics;   /* Name to number. */
    json_object *tolerances; /* Name to the number above which that figure is wrong. */

    double bytes, flops;    /* Of one call. */
    double bandwidth, peak; /* Measured, per second, at this thread count and working set. */
    const char *precision;  /* That of the peak, as tl_precision_name gives it, or "". */
    bool held;              /* It was timed on a held stream, which leaves its launches out. */

    /* History judges by these. Each is unknown unless it is above 0. */
    double unqueued; /* The median time without the wait for a CPU. */
    double probe;    /* The median time of the machine's fixed probe beside the rounds. */

    /* Filled on loading. Only a result that is ok has times. */
    tl_round *rounds;
    size_t round_count;
    tl_interval seconds; /* Across rounds, from the hot samples. */
    tl_interval cold_seconds;
    tl_interval launched;  /* Of a held result: its time with its launches. */
    double limit_fraction; /* max(bytes / bandwidth, flops / peak) over the median time. */
} tl_result;

/* This describes a back end as one run used it. */
typedef struct tl_run_backend {
    const char *name;
    const char *device;
    const char *absent; /* Why it did not run at all, or "". */
    bool baseline;      /* Speed-ups are given against this one. */
    bool emulated;
    bool is_gpu;
    double memory;           /* The bytes of a GPU's own. It is unknown unless it is above 0. */
    json_object *properties; /* Flat: versions and settings. */
} tl_run_backend;

typedef struct tl_run {
    int64_t id;          /* Within one store. Set by the store, like the next three. */
    const char *uuid;    /* Stays unique when stores are merged. */
    const char *started; /* UTC, ISO 8601. */
    bool complete;

    const char *kind; /* The command: "run", "verify", ... */
    const char *label;
    const char *command; /* Quoted for a shell. */
    const char *version;
    const char *commit; /* Of the working directory, or "". */
    const char *commit_subject;
    const char *commit_date; /* UTC, ISO 8601, or "". */
    bool dirty;
    uint64_t seed;
    const char *machine;      /* Its hardware in words, unless the user named it. */
    const char *target;       /* The Slurm target that ran on each of its nodes, or "". */
    const char *node;         /* Which of them this is, or "". */
    double price;             /* Of the machine, in any unit. It is unknown unless it is above 0. */
    json_object *hardware;    /* Flat: CPU, cores, caches, memory. */
    json_object *environment; /* Flat: system, compiler, relevant variables. */

    /* Filled on loading, in the order in which they were first stored. */
    tl_run_backend *backends;
    size_t backend_count;
    tl_result *results; /* By `position`. */
    size_t result_count;
} tl_run;

/* This key of a result's parameters is true if its case has `threads: all`. */
#define TL_ALL_THREADS "all_threads"

/* This is the kind of a run that `run --commits` made of a past commit. */
#define TL_BACKFILL_KIND "backfill"

/* Returns the time by which a run is newer or older than others: its start or, if it was filled in
 * later, its commit's date. */
const char *tl_run_moment(const tl_run *run);

/* Says whether the run is one side of a gate. */
bool tl_run_is_gate(const tl_run *run);

void tl_run_free(tl_run *run); /* Of a loaded run. */

/* With a rank after it, this is the metric that holds the rank's last collectives. A failed result
 * keeps the round that has these, without samples. */
#define TL_FLIGHT_METRIC "flight_rank_"
bool tl_result_has_only_flight_records(const tl_result *result);

#endif
