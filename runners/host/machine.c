#include "runners/host/machine.h"
#include "engine/core/builtin_backends.h"
#include "results/base/members.h"
#include "runners/host/cgroup.h"
#include "runners/host/progress.h"
#include "runners/process/process.h"
#include <fnmatch.h>
#include <glob.h>
#include <gnu/libc-version.h>
#include <hwloc.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { TEXT = 256 };

/* What follows `key` on the first line of a file that starts with it; "" if there is none. */
static TL_PRINTF(3, 4) char *read_value(char value[TEXT], const char *key, const char *format,
                                        ...) {
    char path[PATH_MAX], line[TEXT];
    va_list args;
    va_start(args, format);
    vsnprintf(path, sizeof path, format, args);
    va_end(args);
    value[0] = '\0';
    FILE *file = fopen(path, "re");
    while (file && !value[0] && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            sscanf(line + strlen(key) + strspn(line + strlen(key), " \t\""), "%255[^\"\n]", value);
    if (file) fclose(file);
    return value;
}

static double physical_memory(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static const tl_cgroup_limits *limits(void) {
    static tl_cgroup_limits known;
    if (known.memory == 0) known = tl_cgroup_read("");
    return &known;
}

double tl_machine_memory(void) { return fmin(physical_memory(), limits()->memory); }

double tl_machine_cpu_quota(void) { return limits()->cpus; }

int tl_machine_usable_cpus(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* The threads of one core have the same list of siblings. */
int tl_machine_usable_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
    json_object *cores = json_object_new_object();
    char siblings[TEXT];
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) &&
            *read_value(siblings, "", "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
                        cpu))
            tl_json_set_bool(cores, siblings, true);
    const int count = json_object_object_length(cores);
    json_object_put(cores);
    return (int)fmax(fmin(count ? count : tl_machine_usable_cpus(), tl_machine_cpu_quota()), 1);
}

bool tl_machine_cpu_has(const char *flag) {
    char *line = NULL;
    size_t capacity = 0;
    FILE *file = fopen("/proc/cpuinfo", "re");
    bool is_list = false, has = false;
    while (file && !is_list && getline(&line, &capacity, file) > 0)
        is_list = fnmatch("flags*", line, 0) == 0 || fnmatch("Features*", line, 0) == 0;
    for (char *rest = line; is_list && rest && !has;) has = strcmp(strsep(&rest, " \n"), flag) == 0;
    free(line);
    if (file) fclose(file);
    return has;
}

static void set_if_known(json_object *object, const char *key, const char *value) {
    if (value && value[0]) tl_json_set_text(object, key, value);
}

static void describe_cpu(hwloc_topology_t topology, json_object *hardware) {
    static const struct {
        const char *key;
        hwloc_obj_type_t type;
    } caches[] = {{"l1d_bytes", HWLOC_OBJ_L1CACHE},
                  {"l2_bytes", HWLOC_OBJ_L2CACHE},
                  {"l3_bytes", HWLOC_OBJ_L3CACHE}};
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    if (package) {
        set_if_known(hardware, "cpu", hwloc_obj_get_info_by_name(package, "CPUModel"));
        set_if_known(hardware, "cpu_family",
                     hwloc_obj_get_info_by_name(package, "CPUFamilyNumber"));
        set_if_known(hardware, "cpu_model", hwloc_obj_get_info_by_name(package, "CPUModelNumber"));
        set_if_known(hardware, "cpu_model", hwloc_obj_get_info_by_name(package, "CPUPart"));
    }
    tl_json_set_int(hardware, "cores", hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE));
    tl_json_set_int(hardware, "threads", hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU));
    for (size_t i = 0; i < TL_COUNT(caches); i++) {
        hwloc_obj_t cache = hwloc_get_obj_by_type(topology, caches[i].type, 0);
        if (cache) tl_json_set_int(hardware, caches[i].key, (int64_t)cache->attr->cache.size);
    }
}

enum { PCI_DISPLAY = 0x03, PCI_ACCELERATOR = 0x12, PCI_CLASS_SHIFT = 16 };

/* Returns NULL for a device that is no GPU. */
static const char *maker_of_gpu(long vendor, long kind) {
    for (size_t i = 0; tl_builtin_backend_at(i); i++) {
        const tl_builtin_backend *backend = tl_builtin_backend_at(i);
        if (!backend->vendor || backend->pci_vendor != vendor) continue;
        if (kind == PCI_DISPLAY || (kind == PCI_ACCELERATOR && backend->has_pci_accelerators))
            return backend->vendor;
    }
    return NULL;
}

/* From the PCI bus, so that the answer does not depend on which back ends were built or run. */
static bool name_gpu(const char *folder, char name[TEXT]) {
    char text[TEXT];
    const long vendor = strtol(read_value(text, "", "%s/vendor", folder), NULL, 16);
    const long kind = strtol(read_value(text, "", "%s/class", folder), NULL, 16) >> PCI_CLASS_SHIFT;
    const char *maker = maker_of_gpu(vendor, kind);
    if (!maker) return false;
    const char *address = strrchr(folder, '/') + 1;
    if (!*read_value(name, "Model:", "/proc/driver/nvidia/gpus/%s/information", address) &&
        !*read_value(name, "", "%s/product_name", folder))
        snprintf(name, TEXT, "%s GPU %.16s", maker, read_value(text, "", "%s/device", folder));
    return true;
}

static void describe_gpus(json_object *hardware) {
    glob_t found;
    if (glob("/sys/bus/pci/devices/*", 0, NULL, &found) != 0) return;
    json_object *counts = json_object_new_object();
    char name[TEXT], all[4 * TEXT] = "";
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (name_gpu(found.gl_pathv[i], name))
            tl_json_set_int(counts, name, tl_json_int(counts, name) + 1);
    json_object_iter each;
    json_object_object_foreachC(counts, each) {
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%d x %s", all[0] ? ", " : "",
                 json_object_get_int(each.val), each.key);
    }
    set_if_known(hardware, "gpus", all);
    json_object_put(counts);
    globfree(&found);
}

json_object *tl_machine_hardware(void) {
    json_object *hardware = json_object_new_object();
    struct utsname system;
    if (uname(&system) == 0) {
        tl_json_set_text(hardware, "cpu", system.machine);
        tl_json_set_text(hardware, "architecture", system.machine);
    }
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) == 0) {
        if (hwloc_topology_load(topology) == 0) describe_cpu(topology, hardware);
        hwloc_topology_destroy(topology);
    }
    tl_json_set_int(hardware, "memory_gib", (int64_t)ceil(physical_memory() / 0x1p30));
    describe_gpus(hardware);
    return hardware;
}

void tl_machine_name(const json_object *hardware, char *name, size_t capacity) {
    /* Cloud machines give one name to several generations; the numbers tell them apart. */
    const char *family = tl_json_string(hardware, "cpu_family");
    const char *model = tl_json_string(hardware, "cpu_model"),
               *gpus = tl_json_string(hardware, "gpus");
    char numbers[64] = "";
    if (model[0])
        snprintf(numbers, sizeof numbers, " (%s%s%s)", family, family[0] ? "/" : "", model);
    snprintf(name, capacity, "%s%s, %d cores, %d GiB%s%s", tl_json_string(hardware, "cpu"), numbers,
             (int)tl_json_int(hardware, "cores"), (int)tl_json_int(hardware, "memory_gib"),
             gpus[0] ? ", " : "", gpus);
}

static bool matches_any(const char *const *globs, size_t count, const char *name, int flags) {
    for (size_t i = 0; i < count; i++)
        if (globs[i] && fnmatch(globs[i], name, flags) == 0) return true;
    return false;
}

/* Only variables that steer computation: a store is shared, and others may hold secrets. */
static bool is_relevant(const char *name) {
    static const char *const common[] = {"TRUELINE_*",
                                         "OMP_*",
                                         "GOMP_*",
                                         "KMP_*",
                                         "MKL_*",
                                         "ATEN_CPU_*",
                                         "*_VISIBLE_DEVICES",
                                         "PYTORCH_*",
                                         "MALLOC_*",
                                         "LD_PRELOAD",
                                         "LD_LIBRARY_PATH",
                                         "GLIBC_TUNABLES"};
    static const char *const left_out[] = {"*TOKEN*", "*SECRET*", "*KEY*", "*PASS*"};
    if (matches_any(left_out, TL_COUNT(left_out), name, FNM_CASEFOLD)) return false;
    for (size_t i = 0; tl_builtin_backend_at(i); i++)
        if (matches_any(tl_builtin_backend_at(i)->variables, TL_BACKEND_VARIABLES, name, 0))
            return true;
    return matches_any(common, TL_COUNT(common), name, 0);
}

json_object *tl_machine_environment(void) {
    json_object *environment = json_object_new_object();
    char text[TEXT];
    struct utsname system;
    set_if_known(environment, "system", read_value(text, "PRETTY_NAME=", "/etc/os-release"));
    set_if_known(environment, "kernel", uname(&system) == 0 ? system.release : NULL);
    set_if_known(environment, "glibc", gnu_get_libc_version());
    set_if_known(environment, "compiler", TL_COMPILER);
    set_if_known(environment, "governor",
                 read_value(text, "", "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"));
    tl_json_set_int(environment, "usable_cpus", tl_machine_usable_cpus());
    if (isfinite(tl_machine_cpu_quota()))
        tl_json_set_real(environment, "cpu_quota", tl_machine_cpu_quota());
    for (char **entry = environ; *entry; entry++) {
        const size_t length = strcspn(*entry, "=");
        snprintf(text, sizeof text, "%.*s", (int)length, *entry);
        if ((*entry)[length] && is_relevant(text))
            tl_json_set_text(environment, text, *entry + length + 1);
    }
    return environment;
}

void tl_folder_commit(const char *folder, char commit[80], bool *dirty) {
    const char *const head[] = {"git",      "-C",      folder, "rev-parse",
                                "--verify", "--quiet", "HEAD", NULL};
    const char *const changes[] = {
        "git", "-C", folder, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no",
        NULL};
    char text[TL_PROCESS_TAIL] = "";
    const bool answered = tl_process_ask(head, text, sizeof text);
    const bool is_commit = answered && !text[strspn(text, "0123456789abcdef")];
    snprintf(commit, 80, "%.79s", is_commit ? text : "");
    if (!answered && strstr(text, "safe.directory"))
        tl_progress_say(&(tl_progress){0},
                        "warning: the run will have no commit, since git says: %s", text);
    *dirty = commit[0] && (!tl_process_ask(changes, text, sizeof text) || text[0]);
}
