#include "runners/host/rapl.h"
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT = 64 };

typedef struct tl_rapl_zone {
    char folder[PATH_MAX];
    double last, range; /* Microjoules. */
} zone;

/* Gives "" for a file that cannot be read. */
static const char *read_text(const char *folder, const char *name, char text[TEXT]) {
    char path[PATH_MAX + TEXT];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(text, TEXT, file)) text[0] = '\0';
    if (file) fclose(file);
    return text;
}

static double read_number(const char *folder, const char *name) {
    char text[TEXT], *end;
    const double number = strtod(read_text(folder, name, text), &end);
    return end == text ? NAN : number;
}

/* The zones of cores and graphics are parts of their package's, and `psys` holds everything. */
static bool add_zone(tl_rapl *rapl, const char *folder, tl_error *err) {
    char name[TEXT];
    const bool is_package = strncmp(read_text(folder, "name", name), "package", 7) == 0;
    if (!is_package && strcmp(name, "dram\n") != 0) return true;
    zone *added = &rapl->zones[rapl->count++];
    snprintf(added->folder, sizeof added->folder, "%s", folder);
    added->last = read_number(folder, "energy_uj");
    added->range = read_number(folder, "max_energy_range_uj");
    if (is_package) rapl->limit_watts += 1e-6 * read_number(folder, "constraint_0_power_limit_uw");
    return !isnan(added->last) ||
           tl_fail(err, TL_E_ABSENT, "since Linux 5.10 only root may, unless root changes its mode",
                   "cannot read %s/energy_uj", folder);
}

/* AMD's processors have zones of this name too. Those of intel-rapl-mmio repeat them. */
bool tl_rapl_open(const char *root, tl_rapl *rapl, tl_error *err) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/sys/class/powercap/intel-rapl:*", root);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    *rapl = (tl_rapl){.zones = calloc(found.gl_pathc + 1, sizeof *rapl->zones)};
    bool ok = rapl->zones || tl_fail_memory(err);
    for (size_t i = 0; ok && i < found.gl_pathc; i++) ok = add_zone(rapl, found.gl_pathv[i], err);
    globfree(&found);
    if (!(rapl->limit_watts > 0)) rapl->limit_watts = NAN;
    return ok &&
           (rapl->count > 0 || tl_fail(err, TL_E_ABSENT, "", "this machine shows no RAPL counter"));
}

void tl_rapl_close(tl_rapl *rapl) { free(rapl->zones); }

double tl_rapl_read(tl_rapl *rapl) {
    for (zone *each = rapl->zones; each < rapl->zones + rapl->count; each++) {
        const double now = read_number(each->folder, "energy_uj");
        rapl->joules += 1e-6 * (now - each->last + (now < each->last ? each->range : 0));
        each->last = now;
    }
    return rapl->joules;
}
