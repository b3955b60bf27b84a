/* An NVIDIA device's clocks and power, from NVML. Nothing here changes a setting. */
#ifndef TL_GPU_CUDA_SENSORS_H
#define TL_GPU_CUDA_SENSORS_H

#include <trueline/device.h>

enum { TL_CUDA_VERSION_SIZE = 80 };

/* NVML numbers devices differently from CUDA, so they are matched by PCI address. */
bool tl_cuda_sensors_open(const char *pci_address, void **sensors,
                          char driver_version[TL_CUDA_VERSION_SIZE], tl_error *err);
void tl_cuda_sensors_close(void); /* Once for each that was opened. */
void tl_cuda_sensors_read(void *sensors, tl_clocks *clocks);

#endif
