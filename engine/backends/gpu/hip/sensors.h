/* An AMD device's clocks and power, from the files of the amdgpu driver. They are only read. */
#ifndef TL_GPU_HIP_SENSORS_H
#define TL_GPU_HIP_SENSORS_H

#include <trueline/device.h>

typedef struct tl_amd_sensors {
    char monitor[256]; /* The device's hwmon folder; empty if it has none. */
} tl_amd_sensors;

/* `device_folder` is /sys/bus/pci/devices/ADDRESS. After a failure, reading gives nothing. */
bool tl_amd_sensors_open(const char *device_folder, tl_amd_sensors *sensors, tl_error *err);
void tl_amd_sensors_read(const tl_amd_sensors *sensors, tl_clocks *clocks);

#endif
