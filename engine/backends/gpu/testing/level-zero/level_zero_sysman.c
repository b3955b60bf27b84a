/* Sysman. It sees one card with two tiles, each with a clock for its cores and one for its memory.
 */
#include "engine/backends/gpu/testing/level-zero/level_zero.h"
#include "engine/base/clock.h"

struct _zes_freq_handle_t {
    uint32_t tile;
    zes_freq_domain_t type;
};

static struct _zes_freq_handle_t domains[] = {{0, ZES_FREQ_DOMAIN_GPU},
                                              {0, ZES_FREQ_DOMAIN_MEMORY},
                                              {1, ZES_FREQ_DOMAIN_GPU},
                                              {1, ZES_FREQ_DOMAIN_MEMORY}};

static ze_result_t init(uint32_t flags) {
    return flags ? ZE_RESULT_ERROR_INVALID_ENUMERATION : ZE_RESULT_SUCCESS;
}

static ze_result_t get_drivers(uint32_t *count, zes_driver_handle_t *drivers) {
    if (*count && drivers) *drivers = (zes_driver_handle_t)&domains[0];
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t sim_zesDriverGetDeviceByUuidExp(zes_driver_handle_t driver,
                                                   ze_device_uuid_t uuid,
                                                   zes_device_handle_t *device, ze_bool_t *is_tile,
                                                   uint32_t *tile) {
    (void)driver;
    *device = (zes_device_handle_t)&domains[1];
    *is_tile = true;
    *tile = uuid.id[0];
    return CALL(*tile < SIM_DEVICES ? SIM_OK : SIM_INVALID_VALUE);
}

static ze_result_t sim_zesDeviceEnumFrequencyDomains(zes_device_handle_t device, uint32_t *count,
                                                     zes_freq_handle_t *to) {
    (void)device;
    for (uint32_t i = sim_ze_settle(count, TL_COUNT(domains), to); i--;) to[i] = &domains[i];
    return CALL(SIM_OK);
}

static ze_result_t sim_zesFrequencyGetProperties(zes_freq_handle_t domain,
                                                 zes_freq_properties_t *to) {
    to->type = domain->type;
    to->onSubdevice = true;
    to->subdeviceId = domain->tile;
    return CALL(SIM_OK);
}

static ze_result_t sim_zesFrequencyGetState(zes_freq_handle_t domain, zes_freq_state_t *to) {
    const bool is_core = domain->type == ZES_FREQ_DOMAIN_GPU;
    to->actual = is_core ? SIM_CORE_MHZ(domain->tile) : SIM_MEMORY_MHZ(domain->tile);
    to->throttleReasons = is_core && domain->tile ? ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP |
                                                        ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT
                                                  : 0;
    return CALL(SIM_OK);
}

/* The card's domain of power comes before its tiles'. */
struct _zes_pwr_handle_t {
    int tile;
};

static struct _zes_pwr_handle_t powers[] = {{-1}, {0}, {1}};

static ze_result_t sim_zesDeviceEnumPowerDomains(zes_device_handle_t device, uint32_t *count,
                                                 zes_pwr_handle_t *to) {
    (void)device;
    for (uint32_t i = sim_ze_settle(count, TL_COUNT(powers), to); i--;) to[i] = &powers[i];
    return CALL(SIM_OK);
}

static ze_result_t sim_zesPowerGetProperties(zes_pwr_handle_t domain, zes_power_properties_t *to) {
    to->onSubdevice = domain->tile >= 0;
    to->subdeviceId = to->onSubdevice ? (uint32_t)domain->tile : 0;
    return CALL(SIM_OK);
}

static ze_result_t sim_zesPowerGetEnergyCounter(zes_pwr_handle_t domain,
                                                zes_power_energy_counter_t *to) {
    const int watts = domain->tile < 0 ? SIM_WATTS(0) + SIM_WATTS(1) : SIM_WATTS(domain->tile);
    to->timestamp = (uint64_t)(1e6 * tl_now());
    to->energy = to->timestamp * (uint64_t)watts;
    return CALL(SIM_OK);
}

static ze_result_t sim_zesPowerGetLimits(zes_pwr_handle_t domain,
                                         zes_power_sustained_limit_t *sustained,
                                         zes_power_burst_limit_t *burst,
                                         zes_power_peak_limit_t *peak) {
    (void)burst, (void)peak;
    *sustained = (zes_power_sustained_limit_t){true, 1000 * SIM_LIMIT_WATTS(domain->tile), 1000};
    return CALL(SIM_OK);
}

SIM_ZE_TABLE(zesGetPowerProcAddrTable, zes_power_dditable_t,
             .pfnGetProperties = sim_zesPowerGetProperties,
             .pfnGetEnergyCounter = sim_zesPowerGetEnergyCounter,
             .pfnGetLimits = sim_zesPowerGetLimits)
SIM_ZE_TABLE(zesGetDeviceProcAddrTable, zes_device_dditable_t,
             .pfnEnumPowerDomains = sim_zesDeviceEnumPowerDomains,
             .pfnEnumFrequencyDomains = sim_zesDeviceEnumFrequencyDomains)
SIM_ZE_TABLE(zesGetFrequencyProcAddrTable, zes_frequency_dditable_t,
             .pfnGetProperties = sim_zesFrequencyGetProperties,
             .pfnGetState = sim_zesFrequencyGetState)

/* These entries are newer than the headers may be, so they are set by position, in functions whose
 * C names do not clash with the headers' own. */
typedef void (*entry)(void);
#define LATER_ENTRY(getter, position, function)                                                    \
    __attribute__((visibility("default")))                                                         \
    ze_result_t later_##getter(ze_api_version_t version, entry *table) __asm__(#getter);           \
    ze_result_t later_##getter(ze_api_version_t version, entry *table) {                           \
        if (version >= ZE_MAKE_VERSION(1, 9)) table[position] = (entry)(function);                 \
        return ZE_RESULT_SUCCESS;                                                                  \
    }

LATER_ENTRY(zesGetGlobalProcAddrTable, 0, init)
LATER_ENTRY(zesGetDriverProcAddrTable, 2, get_drivers)
LATER_ENTRY(zesGetDriverExpProcAddrTable, 0, sim_zesDriverGetDeviceByUuidExp)
