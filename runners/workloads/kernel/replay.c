/* The command that runs one kernel on one case again. */
#include "runners/host/quote.h"
#include "runners/workloads/kernel/kernel.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns the part of a path below the current folder, or else all of it. */
static const char *from_here(const char *path) {
    char here[PATH_MAX];
    const size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    const bool is_below = length && strncmp(path, here, length) == 0 && path[length] == '/';
    return is_below ? path + length + 1 : path;
}

static void add_kernel(FILE *out, const tl_suite_backend *backend) {
    char path[2 * PATH_MAX];
    const bool is_relative = backend->kernel[0] != '/';
    snprintf(path, sizeof path, "%s%s%s", is_relative ? backend->folder : "",
             is_relative ? "/" : "", backend->kernel);
    if (strcmp(backend->kernel, TL_REFERENCE_KERNEL) != 0)
        tl_write_word(out, "%s", from_here(path));
    if (backend->compile) tl_write_word(out, "--compile");
}

static void add_param(FILE *out, const tl_suite_case *spec, const tl_attr *param, bool has_file) {
    const char *name = param->name;
    char number[32];
    const char *value = tl_attr_format(param, number);
    const tl_attr_spec *declared = tl_declared_param(spec->workload, name);
    if (declared && declared->initial && strcmp(value, declared->initial) == 0) return;
    if (has_file && (!strcmp(name, "hard") || !strcmp(name, "vary") || !strcmp(name, "input")))
        return;
    if (!declared || strcmp(name, "flops") == 0)
        tl_write_word(out, "%s=%s", name, value);
    else if (param->kind == TL_ATTR_BOOL)
        tl_write_word(out, "--%s", name);
    else if (strcmp(name, "python") == 0)
        tl_write_word(out, "--python=%s", value);
    else
        tl_write_word(out, "--%s=%s", strcmp(name, "input") == 0 ? "in" : name, from_here(value));
}

char *tl_kernel_replay_command(const char *trueline, const tl_suite_case *spec,
                               const tl_suite_backend *backend, uint64_t seed, const char *inputs) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    tl_write_quoted(trueline, out);
    tl_write_word(out, "check");
    add_kernel(out, backend);
    for (size_t i = 0; i < tl_attrs_count(spec->params); i++)
        add_param(out, spec, tl_attrs_at(spec->params, i), inputs != NULL);
    const tl_case_settings *settings = &spec->settings;
    if (settings->tolerance_count == 1 && !settings->tolerances[0].figure)
        tl_write_word(out, "tolerance=%g", settings->tolerances[0].limit);
    if (settings->threads != 1) tl_write_word(out, "--threads=%d", settings->threads);
    if (inputs) {
        tl_write_word(out, "--in=%s", inputs);
        tl_write_word(out, "--hard=none");
        tl_write_word(out, "--untimed");
    } else {
        tl_write_word(out, "--seed=%llu", (unsigned long long)seed);
    }
    fclose(out);
    return text;
}
