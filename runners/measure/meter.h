/* The energy that a worker's device uses. */
#ifndef TL_MEASURE_METER_H
#define TL_MEASURE_METER_H

#include "runners/host/rapl.h"
#include "runners/trial/limits.h"

typedef struct tl_meter {
    tl_worker *asked;     /* The worker that answers `sensors`, or NULL. */
    bool is_borrowed;     /* That is the probes' worker. */
    json_object *reading; /* Its last reply. */
    tl_rapl rapl;
    double moment, joules;
    tl_error why_not; /* Its code is TL_OK as long as there are joules. */
} tl_meter;

/* Finds a source: the running worker itself, or else RAPL on the host and the probes' worker on a
 * GPU. The caller closes the meter. */
void tl_meter_open(tl_meter *meter, tl_worker *worker, tl_limits *limits);
void tl_meter_close(tl_meter *meter);

/* Returns the joules since it was opened, or NaN. Where there is only a gauge of power, they are as
 * good as the readings are frequent. */
double tl_meter_read(tl_meter *meter);

/* Adds the source, or why there is none, and the power limit and clocks of the last reading. */
void tl_meter_describe(const tl_meter *meter, json_object *metrics);

#endif
