#include "engine/core/handles.h"
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static void name_host(char *name, size_t capacity) {
    struct utsname system;
    snprintf(name, capacity, "%s CPU", uname(&system) == 0 ? system.machine : "host");
    FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
    if (!cpuinfo) return;
    char line[256], model[128];
    while (fgets(line, sizeof line, cpuinfo)) {
        if (sscanf(line, "model name : %127[^\n]", model) == 1) {
            snprintf(name, capacity, "%s", model);
            break;
        }
    }
    fclose(cpuinfo);
}

bool tl_backend_device_count(const tl_backend *backend, int *count, tl_error *err) {
    *count = backend->device_count ? 0 : 1;
    return !backend->device_count || backend->device_count(count, err);
}

bool tl_device_open(const tl_backend *backend, int index, tl_device **device, tl_error *err) {
    int count;
    if (!tl_backend_device_count(backend, &count, err)) return false;
    if (index < 0 || index >= count)
        return tl_fail(err, TL_E_ABSENT, "'trueline devices' lists them",
                       "%s has no device %d; it has %d, counted from 0", backend->name, index,
                       count);
    tl_device *opened = malloc(sizeof *opened);
    tl_attrs *properties = tl_attrs_new();
    bool ok = (opened && properties) || tl_fail_memory(err);
    if (ok) {
        *opened = (tl_device){
            .backend = backend,
            .index = index,
            .threads = 1,
            .info = {.size = sizeof opened->info, .limits_from = "cpu", .properties = properties}};
        name_host(opened->info.name, sizeof opened->info.name);
        if (backend->allocate) opened->info.limits_from[0] = '\0';
        ok = !backend->open || backend->open(index, &opened->context, &opened->info, err);
    }
    if (!ok) {
        tl_attrs_free(properties);
        free(opened);
        return false;
    }
    *device = opened;
    return true;
}

bool tl_device_open_named(const char *name, tl_device **device, tl_error *err) {
    char module[PATH_MAX];
    snprintf(module, sizeof module, "%s", name);
    char *colon = strrchr(module, ':'), *end = NULL;
    long index = colon && isdigit((unsigned char)colon[1]) ? strtol(colon + 1, &end, 10) : 0;
    if (end && !*end && index <= INT_MAX)
        *colon = '\0';
    else
        index = 0;
    const tl_backend *backend;
    return tl_backend_load(module, &backend, err) &&
           tl_device_open(backend, (int)index, device, err);
}

void tl_device_close(tl_device *device) {
    if (!device) return;
    if (device->backend->close) device->backend->close(device->context);
    tl_attrs_free(device->info.properties);
    free(device);
}

const tl_device_info *tl_device_describe(const tl_device *device) { return &device->info; }

bool tl_device_is_host(const tl_device *device) { return !device->backend->allocate; }

void tl_device_set_threads(tl_device *device, int threads) {
    device->threads = threads > 1 ? threads : 1;
}

bool tl_device_can_flush_cache(const tl_device *device) { return device->backend->flush_cache; }

void tl_device_read_sensors(tl_device *device, tl_clocks *sensors) {
    tl_clocks all = {.size = sensors->size < sizeof all ? sensors->size : sizeof all};
    if (device->backend->read_clocks) device->backend->read_clocks(device->context, &all);
    memcpy(sensors, &all, sensors->size < sizeof all ? sensors->size : sizeof all);
}

void tl_device_read_clocks(tl_device *device, tl_clocks *clocks) {
    clocks->size = offsetof(tl_clocks, joules);
    tl_device_read_sensors(device, clocks);
}
