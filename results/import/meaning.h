/* What the name and unit of a reported figure say about it. */
#ifndef TL_RESULTS_IMPORT_MEANING_H
#define TL_RESULTS_IMPORT_MEANING_H

#include <stdbool.h>

/* Among a round's metrics, this comes before the name of a figure that the benchmark reported. */
#define TL_COUNTER_PREFIX "counter."

/* The round's metric for the processor time of one call, as the benchmark reported it. */
#define TL_CPU_SECONDS "cpu_seconds_per_call"

typedef enum tl_better { TL_BETTER_UNKNOWN, TL_BETTER_LOWER, TL_BETTER_HIGHER } tl_better;

typedef struct tl_meaning {
    const char *name; /* The figure's name for users: the given one, less TL_COUNTER_PREFIX. */
    tl_better better;
    /* It is a rate, a processor time or a count of cycles, which adds nothing to a time that was
     * measured with it. Where a figure stands alone, as a `metric` result does, this is moot. */
    bool restates_time;
} tl_meaning;

/* Says which way is better for a key of an imported round's metrics, or for a CSV's heading. `unit`
 * is NULL or "" if only the name can tell it. The answer is unknown unless the words are plain. */
tl_meaning tl_meaning_of(const char *name, const char *unit);

/* These turn a direction into the parameter `better` of a `metric` result, and back. */
const char *tl_better_name(tl_better better);
tl_better tl_better_named(const char *name);

#endif
