#include "engine/backends/gpu/hip/sensors.h"
#include "engine/backends/gpu/vendor/describe.h"
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of the layouts of gpu_metrics for discrete GPUs, only revision 1.3 has throttling bits that mean
 * the same on every chip (the kernel's gpu_metrics_v1_3.indep_throttle_status). */
enum { FORMAT_AT = 2, CONTENT_AT = 3, HOTSPOT_AT = 6, THROTTLING_AT = 112, METRICS_SIZE = 120 };

/* RDNA 3 and 4 set the hot spot's bit even when cold, so it counts only from this temperature. */
enum { HOTSPOT_BIT = 36, HOT_CELSIUS = 100 };

static const tl_throttle_reason reasons[] = {{UINT64_C(0xffff), "power cap"},
                                             {UINT64_C(0xffff) << 16, "current limit"},
                                             {UINT64_C(0xffff) << 32, "temperature"},
                                             {UINT64_C(0xff) << 56, "firmware limit"}};

bool tl_amd_sensors_open(const char *device_folder, tl_amd_sensors *sensors, tl_error *err) {
    char pattern[sizeof sensors->monitor];
    snprintf(pattern, sizeof pattern, "%s/hwmon/hwmon*", device_folder);
    glob_t found = {0};
    const bool ok = glob(pattern, 0, NULL, &found) == 0;
    snprintf(sensors->monitor, sizeof sensors->monitor, "%s", ok ? found.gl_pathv[0] : "");
    globfree(&found);
    return ok || tl_fail(err, TL_E_ABSENT, "", "%s has no hwmon folder", device_folder);
}

static size_t read_file(const tl_amd_sensors *sensors, const char *name, void *to, size_t size) {
    char path[sizeof sensors->monitor + 32];
    snprintf(path, sizeof path, "%s/%s", sensors->monitor, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    const size_t count = fread(to, 1, size, file);
    fclose(file);
    return count;
}

/* Frequencies are in hertz, and powers in microwatts. */
static double millionth_of(const tl_amd_sensors *sensors, const char *name) {
    char digits[32] = "";
    read_file(sensors, name, digits, sizeof digits - 1);
    return (double)strtoull(digits, NULL, 10) / 1e6;
}

void tl_amd_sensors_read(const tl_amd_sensors *sensors, tl_clocks *clocks) {
    if (!*sensors->monitor) return;
    clocks->core_mhz = millionth_of(sensors, "freq1_input");
    clocks->memory_mhz = millionth_of(sensors, "freq2_input");
    if (clocks->size >= sizeof *clocks) {
        clocks->watts = millionth_of(sensors, "power1_average"); /* A chip has this or the next. */
        if (clocks->watts == 0) clocks->watts = millionth_of(sensors, "power1_input");
        clocks->limit_watts = millionth_of(sensors, "power1_cap");
    }

    unsigned char metrics[METRICS_SIZE];
    if (read_file(sensors, "../../gpu_metrics", metrics, sizeof metrics) != sizeof metrics ||
        metrics[FORMAT_AT] != 1 || metrics[CONTENT_AT] != 3)
        return;
    uint64_t active;
    memcpy(&active, metrics + THROTTLING_AT, sizeof active);
    if (active == UINT64_MAX) return; /* The driver fills what it does not know with ones. */
    uint16_t hotspot;
    memcpy(&hotspot, metrics + HOTSPOT_AT, sizeof hotspot);
    if (hotspot < HOT_CELSIUS) active &= ~(UINT64_C(1) << HOTSPOT_BIT);
    tl_describe_throttling(clocks, active, reasons, TL_COUNT(reasons));
}
