#include "runners/measure/suites.h"
#include "engine/base/suggest.h"
#include "engine/base/typed.h"
#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include "runners/process/interrupt.h"
#include "runners/process/paths.h"
#include "runners/process/process.h"
#include "runners/trial/external_trial.h"
#include "runners/workloads/registry.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void tl_suites_find_builtin(glob_t *paths) {
    char folder[PATH_MAX], pattern[2 * PATH_MAX + sizeof "*.yaml"], *end = pattern;
    for (const char *at = tl_path_shared("suites/", folder); *at; at++) {
        if (strchr("*?[\\", *at)) *end++ = '\\';
        *end++ = *at;
    }
    memcpy(end, "*.yaml", sizeof "*.yaml");
    *paths = (glob_t){0};
    glob(pattern, 0, NULL, paths);
}

/* A file of the user's comes before a built-in suite, so that a new one never displaces it. */
static bool locate(const char *name, char path[PATH_MAX], tl_error *err) {
    struct stat file;
    snprintf(path, PATH_MAX, "%s", name);
    if (strpbrk(name, "./") ||
        (stat(name, &file) == 0 && S_ISREG(file.st_mode) && !(file.st_mode & S_IXUSR)))
        return true;
    glob_t builtin;
    tl_suites_find_builtin(&builtin);
    tl_suggestion suggestion = {.typed = name};
    bool found = false;
    for (size_t i = 0; i < builtin.gl_pathc && !found; i++) {
        snprintf(path, PATH_MAX, "%s", builtin.gl_pathv[i]);
        char *stem = strrchr(builtin.gl_pathv[i], '/') + 1;
        *strrchr(stem, '.') = '\0';
        found = tl_same_name(name, stem);
        tl_suggest_offer(&suggestion, stem);
    }
    globfree(&builtin);
    tl_suggest_offer(&suggestion, "./FILE.yaml");
    return found || tl_fail_unknown(&suggestion, "suite", err);
}

static bool run_build_step(const tl_suite *suite, const char *const *step, FILE *log,
                           tl_error *err) {
    tl_progress_say(&(tl_progress){0}, "building %s: %s", suite->name, step[0]);
    tl_process process;
    const tl_process_spec spec = {
        .argv = step, .folder = suite->code_folder, .watch = suite->watch};
    if (!tl_process_start(&spec, &process, err)) return false;
    tl_process_wait(&process, -1, INFINITY);
    if (tl_process_end(&process, 0) && process.status == 0) return true;
    if (tl_interrupted())
        return tl_fail(err, TL_E_DEVICE, "run it again", "the build was interrupted");
    tl_process_print_output(&process, log);
    char end[128];
    return tl_fail(err, TL_E_DEVICE,
                   "correct the code or the suite's 'build'; the end of its output stands above",
                   "the build step '%s' %s", step[0],
                   tl_process_describe_end(&process, end, sizeof end));
}

bool tl_suite_build(const tl_suite *suite, FILE *log, tl_error *err) {
    for (size_t i = 0; i < suite->build_count; i++)
        if (!run_build_step(suite, suite->build[i], log, err))
            return tl_fail_within(err, "%s", suite->path);
    return true;
}

/* The cases are read only afterwards, since a build may make their workloads or input files. */
static bool build_first(const char *path, tl_suite_options settings, tl_error *err) {
    tl_suite *outline;
    settings.skip_cases = true;
    if (!tl_suite_load(path, &settings, &outline, err)) return false;
    const bool built = tl_suite_build(outline, stderr, err);
    tl_suite_free(outline);
    return built;
}

bool tl_suites_declare(const tl_suites *suites, const char *assignment) {
    for (size_t i = 0; i < suites->count; i++)
        if (tl_suite_declares(suites->at[i], assignment)) return true;
    return false;
}

static size_t count_words(const char *const *words) {
    size_t count = 0;
    while (words && words[count]) count++;
    return count;
}

static bool load_one(const tl_suite_request *request, const char *name, tl_suites *suites,
                     tl_error *err) {
    char path[PATH_MAX], code_folder[PATH_MAX];
    tl_suite_options settings = {.code_root = request->place ? code_folder : NULL,
                                 .set = request->set,
                                 .set_count = count_words(request->set),
                                 .ignore_undeclared = count_words(request->names) > 1,
                                 .threads = request->threads,
                                 .cores = tl_machine_usable_cores(),
                                 .skip_cases = request->skip_cases,
                                 .find_workload = tl_workload_find,
                                 .load_workloads = tl_workloads_load};
    if (!locate(name, path, err)) return false;
    /* A built-in suite has no code beside it, so a path in one of its variables is the user's. */
    const bool is_builtin = strcmp(name, path) != 0;
    if (is_builtin && !request->place) settings.code_root = ".";
    if (request->place && !request->place(request->context, path, code_folder, err)) return false;
    if (request->build && !build_first(path, settings, err)) return false;
    if (!tl_suite_load(path, &settings, &suites->at[suites->count], err)) return false;
    tl_suite *suite = suites->at[suites->count++];
    return !request->adjust || request->adjust(request->context, suite, err);
}

bool tl_suites_load(const tl_suite_request *request, tl_suites *suites, tl_error *err) {
    const size_t count = count_words(request->names);
    *suites = (tl_suites){.at = calloc(count + 1, sizeof *suites->at)};
    if (!suites->at) return tl_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!load_one(request, request->names[i], suites, err)) return false;
    for (size_t i = 0; i < count; i++)
        if (!tl_external_expand(suites->at[i], err)) return false;
    for (const char *const *assignment = request->set; assignment && *assignment; assignment++)
        if (!tl_suites_declare(suites, *assignment))
            return tl_fail(err, TL_E_INPUT, "declare it under 'vars'",
                           "--set %s: none of the suites has that variable", *assignment);
    return true;
}

void tl_suites_clear(tl_suites *suites) {
    for (size_t i = 0; i < suites->count; i++) tl_suite_free(suites->at[i]);
    free(suites->at);
}
