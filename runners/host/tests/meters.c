/* Energy and load, from files as the kernel's powercap.rst and proc(5) describe them. */
#include "runners/host/load.h"
#include "runners/host/rapl.h"
#include "runners/host/tests/root.h"
#include <criterion/criterion.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

TestSuite(meters, .init = make_root, .fini = remove_root);

static void put_in_zone(const char *zone, const char *file, const char *text) {
    char name[128];
    snprintf(name, sizeof name, "sys/class/powercap/%s/%s", zone, file);
    put(name, text);
}

static void put_zone(const char *zone, const char *name, const char *microjoules) {
    put_in_zone(zone, "name", name);
    put_in_zone(zone, "energy_uj", microjoules);
    put_in_zone(zone, "max_energy_range_uj", "100000000\n");
    put_in_zone(zone, "constraint_0_power_limit_uw", "125000000\n");
}

static void put_zones(const char *first, const char *second, const char *rest) {
    put_zone("intel-rapl:0", "package-0\n", first);
    put_zone("intel-rapl:1", "package-1\n", second);
    put_zone("intel-rapl:0:0", "core\n", rest);
    put_zone("intel-rapl:0:1", "dram\n", rest);
    put_zone("intel-rapl:2", "psys\n", rest);
    put_zone("intel-rapl-mmio:0", "package-0\n", first);
}

Test(meters, rapl_counts_each_joule_once_and_across_a_wrap) {
    put_zones("1000000\n", "99000000\n", "0\n");
    tl_rapl rapl;
    cr_assert(tl_rapl_open(root, &rapl, &(tl_error){0}));
    cr_assert_float_eq(rapl.limit_watts, 250, 1e-9);
    put_zones("11000000\n", "19000000\n", "3000000\n");
    cr_assert_float_eq(tl_rapl_read(&rapl), 10 + 20 + 3, 1e-9);
    put_zones("12000000\n", "19000000\n", "3000000\n");
    cr_assert_float_eq(tl_rapl_read(&rapl), 34, 1e-9);
    put_zones("", "19000000\n", "3000000\n");
    cr_assert(isnan(tl_rapl_read(&rapl)));
    tl_rapl_close(&rapl);
}

Test(meters, rapl_says_why_it_has_nothing) {
    tl_rapl rapl;
    tl_error err;
    cr_assert(!tl_rapl_open(root, &rapl, &err) && strstr(err.cause, "no RAPL counter"));
    tl_rapl_close(&rapl);
    put_in_zone("intel-rapl:0", "name", "package-0\n");
    cr_assert(!tl_rapl_open(root, &rapl, &err) && strstr(err.cause, "energy_uj"));
    cr_assert(strstr(err.remedy, "root"));
    tl_rapl_close(&rapl);
}

Test(meters, load_is_that_of_our_own_cpus) {
    const int cpu = sched_getcpu();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    char text[256];
    snprintf(text, sizeof text,
             "cpu  9999 0 0 0 0 0 0 0 0 0\ncpu%d 1 2 4 8 16 32 64 128 256 512\n"
             "cpu%d 999 0 0 0 0 0 0 0 0 0\nintr 5 5\n",
             cpu, cpu + 1);
    put("proc/stat", text);
    cr_assert_float_eq(tl_load_read(root, getpid()).used * (double)sysconf(_SC_CLK_TCK),
                       1 + 2 + 4 + 32 + 64 + 128, 1e-9);
}

Test(meters, others_are_what_is_left_and_matter_when_they_crowd) {
    const tl_load before = {.now = 10, .used = 100, .own = 5};
    cr_assert_float_eq(tl_load_of_others(before, (tl_load){12, 105, 7}), 1.5, 1e-9);
    cr_assert_eq(tl_load_of_others(before, (tl_load){12, 101.9, 7}), 0);
    cr_assert(isnan(tl_load_of_others(before, (tl_load){10.01, 105, 5})));
    cr_assert(isnan(tl_load_of_others(before, (tl_load){12, NAN, 5})));
    cr_assert(tl_load_is_busy(1, 1, 2) && tl_load_is_busy(1, 8, 8) && tl_load_is_busy(20, 1, 64));
    cr_assert(!tl_load_is_busy(0.2, 2, 2) && !tl_load_is_busy(2, 1, 64));
}
