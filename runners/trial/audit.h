/* Holds a worker's times against single calls on new inputs, by the harness's own clock. */
#ifndef TL_TRIAL_AUDIT_H
#define TL_TRIAL_AUDIT_H

#include <stdbool.h>

struct tl_trial;

/* Seconds by the harness's clock, less any wait for a CPU. NaN is not measured. */
typedef struct tl_call_times {
    double giving;   /* Writing the inputs, and `upload`. */
    double fresh;    /* A request for one call, on inputs that the worker has not seen. */
    double download; /* After that call. */
    double again;    /* The same request, once the same values have been given again. */
    double warm;     /* The same request, straight after another. */
    double batched;  /* One call's share of a request for several. */
    double copying;  /* A `download` straight after another. */
    double before;   /* As `again`, but on the old inputs, just before the new ones. */
    double paging;   /* What the page faults of the `warm` call may have cost. */
} tl_call_times;

/* Gives the worker the case's later inputs for the first time, and clocks and judges calls on them.
 * The trial must have samples. */
bool tl_audit_later_inputs(struct tl_trial *trial);

/* Returns the least that a call has taken so far, by either clock. */
double tl_audit_call_seconds(const struct tl_trial *trial);

/* Clocks calls on further inputs for as long as the trial's times are in doubt, and fails if they
 * are not those of a call on new inputs. New inputs must be given before any further call. */
bool tl_audit_conclude(struct tl_trial *trial);

#endif
