/* Loading vendors' libraries, and reading AMD's sensors. Neither needs a test driver. */
#include "engine/backends/gpu/hip/sensors.h"
#include "engine/backends/gpu/vendor/library.h"
#include <criterion/criterion.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct { TL_SYMBOL(root, sqrt) } maths = {TL_SYMBOL_NAME(root, sqrt)};

static bool load(const char *first, const char *second, const char *const *older, tl_error *err) {
    tl_library library = {(const char *const[]){first, second, NULL}, "install it", &maths,
                          sizeof maths, .older_names = older};
    return tl_library_load(&library, err);
}

Test(library, comes_from_the_first_file_that_is_there) {
    cr_assert(load("libabsent.so.7", "libm.so.6", NULL, &(tl_error){0}));
    cr_assert_eq(maths.root.call(9), 3);
}

Test(library, is_absent_with_its_name_and_a_remedy) {
    tl_error err;
    cr_assert(!load("libabsent.so.7", "libabsent.so.6", NULL, &err) && err.code == TL_E_ABSENT);
    cr_assert(strstr(err.cause, "libabsent.so.7"), "%s", err.cause);
    cr_assert_str_eq(err.remedy, "install it");
}

Test(library, explains_a_file_that_is_there_but_broken) {
    tl_error err;
    cr_assert(!load("libabsent.so.7", TL_SOURCE_DIR "/CMakeLists.txt", NULL, &err));
    cr_assert(strstr(err.cause, "CMakeLists.txt: invalid ELF header"), "%s", err.cause);
}

Test(library, takes_an_older_symbol_or_names_the_missing_one) {
    tl_error err;
    maths.root.name = "sqrt_v2";
    cr_assert(!load("libm.so.6", NULL, NULL, &err) && err.code == TL_E_ABSENT);
    cr_assert_str_eq(err.cause, "libm.so.6 is too old: it has no sqrt_v2");
    cr_assert(load("libm.so.6", NULL, (const char *const[]){"sqrt_v2", "sqrt", NULL}, &err));
    cr_assert_eq(maths.root.call(9), 3);
}

static char folder[] = "/tmp/trueline-sensors-XXXXXX";

static void enter_folder(void) { cr_assert(mkdtemp(folder) && chdir(folder) == 0); }

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS); }

TestSuite(amd_sensors, .init = enter_folder, .fini = remove_folder);

static void write_file(const char *path, const void *content, size_t size) {
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(content, 1, size, file) == size && fclose(file) == 0);
}

static tl_clocks read_with_metrics(const tl_amd_sensors *sensors, uint8_t content, uint64_t bits,
                                   uint8_t hotspot_celsius) {
    uint8_t metrics[120] = {sizeof metrics, 0, 1, content, [6] = hotspot_celsius};
    memcpy(metrics + 112, &bits, sizeof bits);
    write_file("gpu_metrics", metrics, sizeof metrics);
    tl_clocks clocks = {0};
    tl_amd_sensors_read(sensors, &clocks);
    return clocks;
}

Test(amd_sensors, give_clocks_and_reasons) {
    cr_assert(mkdir("hwmon", 0700) == 0 && mkdir("hwmon/hwmon12", 0700) == 0);
    write_file("hwmon/hwmon12/freq1_input", "2100000000\n", 11);
    write_file("hwmon/hwmon12/freq2_input", "1300000000\n", 11);
    tl_amd_sensors sensors;
    cr_assert(tl_amd_sensors_open(folder, &sensors, &(tl_error){0}));

    const uint64_t package_power = 1, memory_temperature = UINT64_C(1) << 34;
    const tl_clocks clocks = read_with_metrics(&sensors, 3, package_power | memory_temperature, 40);
    cr_assert(clocks.core_mhz == 2100 && clocks.memory_mhz == 1300);
    cr_assert_str_eq(clocks.throttled, "power cap, temperature");
    cr_assert(!read_with_metrics(&sensors, 3, UINT64_MAX, 40).throttled[0]);
    cr_assert(!read_with_metrics(&sensors, 5, package_power, 40).throttled[0]);

    const uint64_t hotspot = UINT64_C(1) << 36;
    cr_assert(!read_with_metrics(&sensors, 3, hotspot, 41).throttled[0]);
    cr_assert(read_with_metrics(&sensors, 3, hotspot, 110).throttled[0]);
}

Test(amd_sensors, give_power_only_when_asked) {
    cr_assert(mkdir("hwmon", 0700) == 0 && mkdir("hwmon/hwmon3", 0700) == 0);
    write_file("hwmon/hwmon3/power1_input", "412000000\n", 10);
    write_file("hwmon/hwmon3/power1_cap", "750000000\n", 10);
    tl_amd_sensors sensors;
    cr_assert(tl_amd_sensors_open(folder, &sensors, &(tl_error){0}));
    tl_clocks clocks = {.size = offsetof(tl_clocks, joules)};
    tl_amd_sensors_read(&sensors, &clocks);
    cr_assert_eq(clocks.watts, 0);
    clocks.size = sizeof clocks;
    tl_amd_sensors_read(&sensors, &clocks);
    cr_assert(clocks.watts == 412 && clocks.limit_watts == 750 && clocks.joules == 0);
    write_file("hwmon/hwmon3/power1_average", "400000000\n", 10);
    tl_amd_sensors_read(&sensors, &clocks);
    cr_assert_eq(clocks.watts, 400);
}

Test(amd_sensors, say_why_they_are_missing) {
    tl_amd_sensors sensors;
    tl_error err;
    cr_assert(!tl_amd_sensors_open(folder, &sensors, &err) && strstr(err.cause, "no hwmon"));
    const tl_clocks clocks = read_with_metrics(&sensors, 3, 1, 40);
    cr_assert(clocks.core_mhz == 0 && !clocks.throttled[0]);
}
