/* The stand-in for NVML. It has the names of driver 525, so the newer one's absence is tested. */
#include "engine/backends/gpu/testing/core/sim.h"
#include "engine/base/clock.h"
#include <stdio.h>
#include <strings.h>

#pragma GCC visibility push(default)
#include <nvml.h>
#pragma GCC visibility pop

static int devices[SIM_DEVICES] = {0, 1};
static sim_object *sessions[64];
static size_t session_count;

static nvmlReturn_t result_of(sim_status status) {
    switch (status) {
    case SIM_OK: return NVML_SUCCESS;
    case SIM_FAULT: return NVML_ERROR_GPU_IS_LOST;
    case SIM_NOT_INITIALIZED: return NVML_ERROR_UNINITIALIZED;
    default: return NVML_ERROR_NOT_FOUND;
    }
}

static sim_status check_session(void) {
    return session_count ? SIM_OK : sim_violation(SIM_NOT_INITIALIZED, "nvmlInit must come first");
}

static sim_status begin_session(void) {
    if (session_count == TL_COUNT(sessions)) sim_die("nvmlShutdown is not being called");
    sessions[session_count++] = sim_new(SIM_SESSION, NULL, sizeof(sim_object));
    return SIM_OK;
}

static sim_status end_session(void) {
    SIM_TRY(check_session());
    return sim_delete(sessions[--session_count]);
}

static sim_status find_device(const char *wanted, nvmlDevice_t *device) {
    SIM_TRY(check_session());
    for (int i = 0; i < sim_setup.device_count; i++) {
        char address[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
        snprintf(address, sizeof address, SIM_PCI_FORMAT, i);
        *device = (nvmlDevice_t)&devices[i];
        if (strcasecmp(address, wanted) == 0) return SIM_OK;
    }
    return SIM_NOT_FOUND;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between releases.
const char *nvmlErrorString(nvmlReturn_t result) {
    return result == NVML_ERROR_GPU_IS_LOST ? "GPU is lost" : "Not Found";
}

nvmlReturn_t nvmlInit(void) { return result_of(SIM_CALL(begin_session())); }
nvmlReturn_t nvmlShutdown(void) { return result_of(SIM_CALL_ANYWAY(end_session())); }

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned capacity) {
    return result_of(SIM_CALL((snprintf(version, capacity, "0.0-test"), check_session())));
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char *address, nvmlDevice_t *device) {
    return result_of(SIM_CALL(find_device(address, device)));
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock) {
    const int index = *(int *)device;
    *clock = type == NVML_CLOCK_MEM ? SIM_MEMORY_MHZ(index) : SIM_CORE_MHZ(index);
    return result_of(SIM_CALL(check_session()));
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *reasons) {
    *reasons = *(int *)device
                   ? nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwThermalSlowdown
                   : nvmlClocksEventReasonGpuIdle | nvmlClocksEventReasonApplicationsClocksSetting;
    return result_of(SIM_CALL(check_session()));
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy) {
    *energy = (unsigned long long)(1e3 * SIM_WATTS(*(int *)device) * tl_now());
    return result_of(SIM_CALL(check_session()));
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power) {
    *power = 1000 * SIM_WATTS(*(int *)device);
    return result_of(SIM_CALL(check_session()));
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned *limit) {
    *limit = 1000 * SIM_LIMIT_WATTS(*(int *)device);
    return result_of(SIM_CALL(check_session()));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
