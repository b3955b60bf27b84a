#include "engine/backends/gpu/level-zero/api.h"
#include "engine/backends/gpu/vendor/describe.h"

enum { MAX_DRIVERS = 16, MAX_DOMAINS = 32 };

/* Versions 1.5 and 1.9 added these, and the headers that we accept may be older. The way before
 * them needs a variable in the environment and does not work on Intel's xe driver. */
typedef ze_result_t sysman_init(uint32_t flags);
typedef ze_result_t sysman_drivers(uint32_t *count, zes_driver_handle_t *drivers);
typedef ze_result_t sysman_device(zes_driver_handle_t driver, ze_device_uuid_t uuid,
                                  zes_device_handle_t *device, ze_bool_t *is_tile, uint32_t *tile);

#define FUNCTIONS(X)                                                                               \
    X(domains, zesDeviceEnumFrequencyDomains)                                                      \
    X(properties, zesFrequencyGetProperties)                                                       \
    X(power_domains, zesDeviceEnumPowerDomains)                                                    \
    X(power_properties, zesPowerGetProperties)                                                     \
    X(energy, zesPowerGetEnergyCounter)                                                            \
    X(power_limits, zesPowerGetLimits)                                                             \
    X(state, zesFrequencyGetState)

static struct {
    TL_SYMBOL(init, sysman_init)
    TL_SYMBOL(drivers, sysman_drivers)
    TL_SYMBOL(device, sysman_device)
    FUNCTIONS(TL_SYMBOL)
} sysman = {.init.name = "zesInit",
            .drivers.name = "zesDriverGet",
            .device.name = "zesDriverGetDeviceByUuidExp",
            FUNCTIONS(TL_SYMBOL_NAME)};

#define CALL(err, function, ...)                                                                   \
    tl_ze_check(sysman.function.call(__VA_ARGS__), sysman.function.name, err)

static tl_library loader = {.files = (const char *const[]){"libze_loader.so.1", NULL},
                            .remedy = "",
                            .symbols = &sysman,
                            .symbols_size = sizeof sysman};

/* A range of clocks that the user has set is left out. */
static const tl_throttle_reason reasons[] = {
    {ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP | ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP,
     "power cap"},
    {ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT, "current limit"},
    {ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT, "temperature"},
    {ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT, "power brake"},
    {ZES_FREQ_THROTTLE_REASON_FLAG_HW_RANGE, "hardware slowdown"}};

/* What Level Zero calls a device may be one tile of what Sysman does. */
typedef struct place {
    zes_device_handle_t device;
    ze_bool_t is_tile;
    uint32_t tile;
} place;

static bool find_device(ze_device_uuid_t uuid, place *found, tl_error *err) {
    zes_driver_handle_t drivers[MAX_DRIVERS];
    uint32_t count = 0;
    if (!tl_library_load(&loader, err) || !CALL(err, init, 0) || !CALL(err, drivers, &count, NULL))
        return false;
    if (count == 0) return tl_fail(err, TL_E_ABSENT, "", "Sysman lists no driver");
    if (count > MAX_DRIVERS) count = MAX_DRIVERS;
    if (!CALL(err, drivers, &count, drivers)) return false;
    for (uint32_t i = 0; i < count; i++)
        if (CALL(err, device, drivers[i], uuid, &found->device, &found->is_tile, &found->tile))
            return true;
    return false;
}

/* Returns the tile's own domain, or else the whole card's, or NULL. */
static zes_pwr_handle_t find_power(place where) {
    zes_pwr_handle_t domains[MAX_DOMAINS], of_card = NULL;
    uint32_t count = MAX_DOMAINS;
    if (sysman.power_domains.call(where.device, &count, domains) != ZE_RESULT_SUCCESS) return NULL;
    for (uint32_t i = 0; i < count; i++) {
        zes_power_properties_t domain = {.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES};
        if (sysman.power_properties.call(domains[i], &domain) != ZE_RESULT_SUCCESS) continue;
        if (where.is_tile && domain.onSubdevice && domain.subdeviceId == where.tile)
            return domains[i];
        if (!domain.onSubdevice && !of_card) of_card = domains[i];
    }
    return of_card;
}

bool tl_ze_sensors_open(ze_device_uuid_t uuid, tl_ze_sensors *sensors, tl_error *err) {
    place where = {0};
    zes_freq_handle_t domains[MAX_DOMAINS];
    uint32_t count = MAX_DOMAINS;
    tl_ze_sensors found = *sensors = (tl_ze_sensors){0};
    if (!find_device(uuid, &where, err) || !CALL(err, domains, where.device, &count, domains))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        zes_freq_properties_t domain = {.stype = ZES_STRUCTURE_TYPE_FREQ_PROPERTIES};
        if (!CALL(err, properties, domains[i], &domain)) return false;
        if (where.is_tile && domain.onSubdevice && domain.subdeviceId != where.tile) continue;
        if (domain.type == ZES_FREQ_DOMAIN_GPU && !found.core) found.core = domains[i];
        if (domain.type == ZES_FREQ_DOMAIN_MEMORY && !found.memory) found.memory = domains[i];
    }
    found.power = find_power(where);
    *sensors = found;
    return found.core || found.memory || tl_fail(err, TL_E_ABSENT, "", "Sysman lists no clock");
}

static zes_freq_state_t state_of(zes_freq_handle_t domain) {
    zes_freq_state_t state = {.stype = ZES_STRUCTURE_TYPE_FREQ_STATE};
    if (!domain || sysman.state.call(domain, &state) != ZE_RESULT_SUCCESS)
        return (zes_freq_state_t){0};
    if (state.actual < 0) state.actual = 0;
    return state;
}

static void read_power(zes_pwr_handle_t domain, tl_clocks *clocks) {
    zes_power_energy_counter_t counter = {0};
    zes_power_sustained_limit_t limit = {0};
    if (sysman.energy.call(domain, &counter) == ZE_RESULT_SUCCESS)
        clocks->joules = (double)counter.energy / 1e6;
    if (sysman.power_limits.call(domain, &limit, NULL, NULL) == ZE_RESULT_SUCCESS &&
        limit.enabled && limit.power > 0)
        clocks->limit_watts = limit.power / 1e3;
}

void tl_ze_sensors_read(const tl_ze_sensors *sensors, tl_clocks *clocks) {
    if (sensors->power && clocks->size >= sizeof *clocks) read_power(sensors->power, clocks);
    const zes_freq_state_t core = state_of(sensors->core);
    clocks->core_mhz = core.actual;
    clocks->memory_mhz = state_of(sensors->memory).actual;
    tl_describe_throttling(clocks, core.throttleReasons, reasons, TL_COUNT(reasons));
}
