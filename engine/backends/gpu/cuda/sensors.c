#include "engine/backends/gpu/cuda/sensors.h"

#ifdef TL_HAVE_NVML
#include "engine/backends/gpu/vendor/describe.h"
#include "engine/backends/gpu/vendor/library.h"
#include <nvml.h>

#define FUNCTIONS(X)                                                                               \
    X(init, nvmlInit)                                                                              \
    X(shutdown, nvmlShutdown)                                                                      \
    X(error_text, nvmlErrorString)                                                                 \
    X(driver_version, nvmlSystemGetDriverVersion)                                                  \
    X(device_at, nvmlDeviceGetHandleByPciBusId)                                                    \
    X(clock, nvmlDeviceGetClockInfo)                                                               \
    X(energy, nvmlDeviceGetTotalEnergyConsumption)                                                 \
    X(power, nvmlDeviceGetPowerUsage)                                                              \
    X(power_limit, nvmlDeviceGetEnforcedPowerLimit)                                                \
    X(reasons, nvmlDeviceGetCurrentClocksEventReasons)

static struct { FUNCTIONS(TL_SYMBOL) } nvml = {FUNCTIONS(TL_SYMBOL_NAME)};

static tl_library library = {
    .files = (const char *const[]){"libnvidia-ml.so.1", NULL},
    .remedy = "",
    .symbols = &nvml,
    .symbols_size = sizeof nvml,
    .older_names = (const char *const[]){"nvmlDeviceGetCurrentClocksEventReasons",
                                         "nvmlDeviceGetCurrentClocksThrottleReasons", NULL}};

/* Idling slows no work, and a clock that the user has locked is as they want it. */
static const tl_throttle_reason reasons[] = {
    {nvmlClocksEventReasonSwPowerCap, "power cap"},
    {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "power brake"},
    {nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown,
     "temperature"},
    {nvmlClocksThrottleReasonHwSlowdown, "hardware slowdown"},
    {nvmlClocksEventReasonSyncBoost, "sync boost"}};

static bool check(nvmlReturn_t status, const char *function, tl_error *err) {
    return status == NVML_SUCCESS ||
           tl_describe_fault(err, false, function, nvml.error_text.call(status), NULL);
}

bool tl_cuda_sensors_open(const char *pci_address, void **sensors,
                          char driver_version[TL_CUDA_VERSION_SIZE], tl_error *err) {
    if (!tl_library_load(&library, err) || !check(nvml.init.call(), nvml.init.name, err))
        return false;
    nvmlDevice_t device = NULL;
    if (!check(nvml.driver_version.call(driver_version, TL_CUDA_VERSION_SIZE),
               nvml.driver_version.name, err) ||
        !check(nvml.device_at.call(pci_address, &device), nvml.device_at.name, err)) {
        tl_cuda_sensors_close();
        return false;
    }
    *sensors = device;
    return true;
}

void tl_cuda_sensors_close(void) { nvml.shutdown.call(); }

static double megahertz(nvmlDevice_t device, nvmlClockType_t type) {
    unsigned value = 0;
    return nvml.clock.call(device, type, &value) == NVML_SUCCESS ? value : 0;
}

/* Devices before Volta have no counter of energy. */
static void read_power(nvmlDevice_t device, tl_clocks *clocks) {
    unsigned long long millijoules = 0;
    unsigned milliwatts = 0;
    if (nvml.energy.call(device, &millijoules) == NVML_SUCCESS)
        clocks->joules = (double)millijoules / 1e3;
    if (nvml.power.call(device, &milliwatts) == NVML_SUCCESS) clocks->watts = milliwatts / 1e3;
    if (nvml.power_limit.call(device, &milliwatts) == NVML_SUCCESS)
        clocks->limit_watts = milliwatts / 1e3;
}

void tl_cuda_sensors_read(void *sensors, tl_clocks *clocks) {
    if (clocks->size >= sizeof *clocks) read_power(sensors, clocks);
    clocks->core_mhz = megahertz(sensors, NVML_CLOCK_SM);
    clocks->memory_mhz = megahertz(sensors, NVML_CLOCK_MEM);
    unsigned long long active = 0;
    if (nvml.reasons.call(sensors, &active) == NVML_SUCCESS)
        tl_describe_throttling(clocks, active, reasons, TL_COUNT(reasons));
}

#else

bool tl_cuda_sensors_open(const char *pci_address, void **sensors,
                          char driver_version[TL_CUDA_VERSION_SIZE], tl_error *err) {
    (void)pci_address, (void)sensors, (void)driver_version;
    return tl_fail(err, TL_E_ABSENT, "", "Trueline was built without nvml.h");
}

void tl_cuda_sensors_close(void) {}
void tl_cuda_sensors_read(void *sensors, tl_clocks *clocks) { (void)sensors, (void)clocks; }

#endif
