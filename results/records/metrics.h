/* The names of the metrics and error figures that one part of the harness writes and another reads.
 * They are stored and exported, and workers in other languages use them, so they never change. */
#ifndef TL_RESULTS_RECORDS_METRICS_H
#define TL_RESULTS_RECORDS_METRICS_H

/* These are metrics of a round's process. */
#define TL_METRIC_WALL_SECONDS "wall_seconds"
#define TL_METRIC_CPU_SECONDS "cpu_seconds"
#define TL_METRIC_QUEUED_SECONDS "queued_seconds"
#define TL_METRIC_PEAK_BYTES "peak_bytes"
#define TL_METRIC_RESIDENT_GROWTH_BYTES "resident_growth_bytes"
#define TL_METRIC_PROCESS_PEAK_BYTES                                                               \
    "process_peak_bytes"                              /* A worker's, with all that it holds.       \
                                                       */
#define TL_METRIC_LAUNCHED_SECONDS "launched_seconds" /* A held call's time, when not held. */

/* These say what may make a round's time mislead. The first three are text. */
#define TL_METRIC_THROTTLED "throttled"
#define TL_METRIC_HANDICAP "handicap"
#define TL_METRIC_TOO_MANY_THREADS "too_many_threads"
#define TL_METRIC_OTHER_CPUS "other_cpus" /* What other programs used of the CPUs meanwhile. */
#define TL_METRIC_BUSY "busy"             /* It is 1 if that was enough to matter, or else 0. */

/* The sustained mode records these in one round. Seconds and joules are for one call. */
#define TL_METRIC_SUSTAINED_FOR_SECONDS "sustained_for_seconds"
#define TL_METRIC_SUSTAINED_SECONDS "sustained_seconds"
#define TL_METRIC_SINGLE_CALLS "single_calls" /* How many the next three are of. */
#define TL_METRIC_CALL_MEDIAN_SECONDS "call_median_seconds"
#define TL_METRIC_CALL_P99_SECONDS "call_p99_seconds"
#define TL_METRIC_CALL_SLOWEST_SECONDS "call_slowest_seconds"
#define TL_METRIC_JOULES "joules"
#define TL_METRIC_WATTS "watts"
#define TL_METRIC_POWER_LIMIT_WATTS "power_limit_watts"
#define TL_METRIC_ENERGY_FROM "energy_from"
#define TL_METRIC_NO_ENERGY "no_energy" /* Why there are no joules. */

/* Only `time` records these. */
#define TL_METRIC_USER_SECONDS "user_seconds"
#define TL_METRIC_SYSTEM_SECONDS "system_seconds"
#define TL_METRIC_EXIT_CODE "exit_code"

/* These are metrics of a round's graph. The peak of its pool shares its name with a process's. */
#define TL_METRIC_CAPTURE_SECONDS "capture_seconds"
#define TL_METRIC_GRAPH_KERNELS "graph_kernels"
#define TL_METRIC_GRAPH_BREAKS "graph_breaks"
#define TL_METRIC_FIRST_BREAK "first_break"
#define TL_METRIC_BUFFER_BYTES "buffer_bytes"
#define TL_METRIC_POOL_PEAK_BYTES "peak_bytes"
#define TL_METRIC_FRAGMENTATION "fragmentation"

/* These are among a result's numerics. */
#define TL_FIGURE_UNVERIFIED "unverified"
#define TL_FIGURE_RELATIVE_ERROR "relative_error"
#define TL_FIGURE_AGAINST_ERROR "against_error"
#define TL_FIGURE_KL "kl"
#define TL_FIGURE_PERPLEXITY "perplexity"
#define TL_FIGURE_TOP1_AGREEMENT "top1_agreement"
#define TL_FIGURE_BITS_PER_WEIGHT "bits_per_weight"
#define TL_FIGURE_SQNR_DB "sqnr_db"
#define TL_FIGURE_WORST_ERROR "worst_error"
#define TL_FIGURE_FILE_BYTES "file_bytes"
#define TL_FIGURE_PEAK_ALLOCATED "peak_allocated"
#define TL_FIGURE_PEAK_RESERVED "peak_reserved"
#define TL_FIGURE_DRIFT "drift"

#endif
