/* A Level Zero device's clocks and power, from Sysman. Nothing here changes a setting. */
#ifndef TL_GPU_LEVEL_ZERO_SENSORS_H
#define TL_GPU_LEVEL_ZERO_SENSORS_H

#include <level_zero/zes_api.h>
#include <trueline/device.h>

typedef struct tl_ze_sensors {
    zes_freq_handle_t core, memory; /* NULL: unknown. */
    zes_pwr_handle_t power;         /* Likewise. */
} tl_ze_sensors;

/* After a failure, reading gives nothing. */
bool tl_ze_sensors_open(ze_device_uuid_t uuid, tl_ze_sensors *sensors, tl_error *err);
void tl_ze_sensors_read(const tl_ze_sensors *sensors, tl_clocks *clocks);

#endif
