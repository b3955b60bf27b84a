/* Waiting for a GPU's every stream, even those that a plug-in keeps to itself. */
#ifndef TL_SERVER_WHOLE_DEVICE_H
#define TL_SERVER_WHOLE_DEVICE_H

/* Waits for the calling thread's CUDA or HIP device, if this process has loaded that driver.
 * Returns the seconds for which the device was still busy, or 0. */
double tl_wait_for_whole_device(void);

#endif
