#include "runners/host/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 1024 };

typedef struct mount {
    char group[LINE]; /* The group that it shows. In a container that is not the topmost. */
    char point[LINE];
    char type[LINE];
    char options[LINE];
} mount;

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX + LINE];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* Returns the file's first number, or its second. "max", -1 and a missing file are NaN. */
static double read_number(const char *folder, const char *name, bool second) {
    char line[LINE] = "";
    FILE *file = open_in(folder, name);
    if (!file) return NAN;
    const bool has_line = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    if (!has_line) return NAN;
    const double number = strtod(second ? strchrnul(line, ' ') : line, NULL);
    return number > 0 ? number : NAN;
}

/* A group has the files of one version only, and fmin passes over NaN. */
static void apply_group(const char *folder, tl_cgroup_limits *limits) {
    limits->memory = fmin(limits->memory, read_number(folder, "memory.max", false));
    limits->memory = fmin(limits->memory, read_number(folder, "memory.limit_in_bytes", false));
    limits->cpus = fmin(limits->cpus, read_number(folder, "cpu.max", false) /
                                          read_number(folder, "cpu.max", true));
    limits->cpus = fmin(limits->cpus, read_number(folder, "cpu.cfs_quota_us", false) /
                                          read_number(folder, "cpu.cfs_period_us", false));
}

static void apply_ancestry(const char *root, const mount *m, const char *group,
                           tl_cgroup_limits *limits) {
    const size_t shown = strcmp(m->group, "/") == 0 ? 0 : strlen(m->group);
    if (strncmp(group, m->group, shown) != 0 || (group[shown] && group[shown] != '/')) return;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, m->point, group + shown) >= PATH_MAX)
        return;
    char *below_mount = folder + strlen(root) + strlen(m->point);
    for (char *end = strchr(below_mount, '\0'); end; end = strrchr(below_mount, '/')) {
        *end = '\0';
        apply_group(folder, limits);
    }
}

/* Version 2 has one hierarchy, which lists no controllers. */
static bool shows(const mount *m, const char *controllers) {
    if (!*controllers) return strcmp(m->type, "cgroup2") == 0;
    char options[LINE + 2], wanted[LINE + 2];
    snprintf(options, sizeof options, ",%s,", m->options);
    snprintf(wanted, sizeof wanted, ",%s,", controllers);
    return strcmp(m->type, "cgroup") == 0 && strstr(options, wanted);
}

static bool parse_mount(const char *line, mount *m) {
    const char *separator = strstr(line, " - ");
    return separator && sscanf(line, "%*s %*s %*s %1023s %1023s", m->group, m->point) == 2 &&
           sscanf(separator, " - %1023s %*s %1023s", m->type, m->options) == 2;
}

static void apply_hierarchy(const char *root, const char *controllers, const char *group,
                            tl_cgroup_limits *limits) {
    FILE *mounts = open_in(root, "proc/self/mountinfo");
    if (!mounts) return;
    char line[LINE];
    mount m;
    while (fgets(line, sizeof line, mounts))
        if (parse_mount(line, &m) && shows(&m, controllers))
            apply_ancestry(root, &m, group, limits);
    fclose(mounts);
}

tl_cgroup_limits tl_cgroup_read(const char *root) {
    tl_cgroup_limits limits = {INFINITY, INFINITY};
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups) return limits;
    char line[LINE]; /* NUMBER:CONTROLLERS:GROUP */
    while (fgets(line, sizeof line, groups)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group) apply_hierarchy(root, controllers, group, &limits);
    }
    fclose(groups);
    return limits;
}
