/* A Level Zero driver, which the real loader opens through ZE_ENABLE_ALT_DRIVERS. Device 0 has
 * f64; device 1 has none, and is the second tile of a card. */
#ifndef TL_GPU_TESTING_LEVEL_ZERO_H
#define TL_GPU_TESTING_LEVEL_ZERO_H

#include "engine/backends/gpu/testing/core/sim.h"

#pragma GCC visibility push(default)
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#pragma GCC visibility pop

/* The timer of Intel's Xe GPUs. Their largest usual allocation is 4 GiB; this one is in reach. */
enum { SIM_TICKS_PER_SECOND = 19200000, SIM_TIMESTAMP_BITS = 36, SIM_USUAL_ALLOCATION = 16 << 20 };

/* The first group of queues only copies. */
enum { SIM_COPY_GROUP, SIM_COMPUTE_GROUP, SIM_QUEUE_GROUPS };

struct _ze_device_handle_t {
    int index;
    bool has_f64;
    uint32_t local_bytes;
};

struct _ze_context_handle_t {
    sim_object object;
    sim_context context; /* Its device is the first that it was used with. */
    bool has_device;
};

struct _ze_command_list_handle_t {
    sim_stream stream; /* One that is not immediate records. */
    bool computes, is_closed;
};

ze_result_t sim_zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t device,
                                    const ze_command_list_desc_t *wanted,
                                    ze_command_list_handle_t *made);
ze_result_t sim_zeCommandListClose(ze_command_list_handle_t list);

ze_result_t sim_ze_result(sim_status status);

/* In these a function is named as in the API, after a prefix that the reports leave out. */
#define SIM_ZE_NAME (__func__ + sizeof "sim_" - 1)
#define CALL(work) sim_ze_result(sim_end(sim_begin(SIM_ZE_NAME) ? SIM_FAULT : (work)))
#define CALL_ANYWAY(work) sim_ze_result((sim_begin(SIM_ZE_NAME), sim_end(work)))

/* Defines the function from which the loader gets one of the tables. The loader's table may be
 * longer than our header's, and comes zeroed. */
#define SIM_ZE_TABLE(getter, type, ...)                                                            \
    ze_result_t getter(ze_api_version_t version, type *table) { /* NOLINT: `type` is one. */       \
        (void)version;                                                                             \
        *table = (type){__VA_ARGS__};                                                              \
        return ZE_RESULT_SUCCESS;                                                                  \
    }

/* A count of zero asks for the total; any other is lowered to it. Gives how many to fill in. */
uint32_t sim_ze_settle(uint32_t *count, uint32_t total, const void *array);

sim_status sim_ze_bind(ze_context_handle_t context, ze_device_handle_t device);
ze_device_handle_t sim_ze_device(int index);
ze_result_t sim_zeContextMakeMemoryResident(ze_context_handle_t context, ze_device_handle_t device,
                                            void *address, size_t size);

/* Fills in a launch from a kernel's arguments and group size as they are now. */
sim_status sim_ze_launch(ze_kernel_handle_t kernel, const sim_stream *stream, sim_launch *launch);

#endif
