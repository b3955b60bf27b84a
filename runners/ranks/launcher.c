/* The back ends mpi and openshmem: finding the user's launcher, and the program that it starts. */
#include "runners/process/paths.h"
#include "runners/ranks/processes.h"

typedef struct library {
    const char *name, *launcher, *compiler;
} library;

static const library libraries[] = {{"mpi", "mpiexec", "mpicc"}, {"openshmem", "oshrun", "oshcc"}};

static const library *find_library(const char *name) {
    for (size_t i = 0; i < TL_COUNT(libraries); i++)
        if (strcmp(libraries[i].name, name) == 0) return &libraries[i];
    return NULL;
}

bool tl_is_rank_library(const char *module) { return find_library(module); }

static bool is_runnable(const char *word) {
    if (strchr(word, '/')) return access(word, X_OK) == 0;
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        const int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", length ? length : 1, length ? folder : ".", word);
        if (access(path, X_OK) == 0) return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

static bool check_options(json_object *options, tl_error *err) {
    json_object_iter option;
    if (!options) return true;
    json_object_object_foreachC(options, option) {
        const size_t count = tl_json_length(option.val);
        bool valid = strcmp(option.key, "launcher") == 0
                         ? count > 0
                         : strcmp(option.key, "program") == 0 &&
                               json_object_is_type(option.val, json_type_string);
        for (size_t i = 0; i < count; i++)
            valid = valid && json_object_array_get_idx(option.val, i);
        if (!valid)
            return tl_fail(err, TL_E_INPUT,
                           "the options are 'launcher', a list of words, and 'program', a path",
                           "cannot use the option '%.100s'", option.key);
    }
    return true;
}

static bool find_program(const library *wanted, json_object *options, char path[PATH_MAX],
                         tl_error *err) {
    char name[64], usual[PATH_MAX], source[PATH_MAX];
    const char *given = tl_json_string(options, "program");
    snprintf(name, sizeof name, "libexec/trueline/rank-%s", wanted->name);
    if (!given[0]) given = tl_path_installed(name, usual);
    if (realpath(given, path) && access(path, X_OK) == 0) return true;
    snprintf(name, sizeof name, "ranks/%s.c", wanted->name);
    return tl_fail(err, TL_E_ABSENT, "see docs/reference/workloads/collectives.md",
                   "there is no program for its ranks; build one with '%s -O2 -o %s %s'",
                   wanted->compiler, given, tl_path_shared(name, source));
}

json_object *tl_launcher_command(const char *name, json_object *options, int ranks, tl_error *err) {
    const library *wanted = find_library(name);
    const json_object *given = tl_json_member(options, "launcher");
    if (!check_options(options, err)) return NULL;
    json_object *words = json_object_new_array();
    for (size_t i = 0; i < tl_json_length(given); i++)
        json_object_array_add(words, json_object_get(json_object_array_get_idx(given, i)));
    if (!given) json_object_array_add(words, json_object_new_string(wanted->launcher));
    const char *launcher = json_object_get_string(json_object_array_get_idx(words, 0));
    char program[PATH_MAX];
    if ((is_runnable(launcher) ||
         tl_fail(err, TL_E_ABSENT, "install the library, or name its launcher in the options",
                 "its launcher '%s' is not there", launcher)) &&
        find_program(wanted, options, program, err)) {
        json_object_array_add(words, json_object_new_string("-n"));
        json_object_array_add(words, json_object_new_int(ranks));
        json_object_array_add(words, json_object_new_string(program));
        return words;
    }
    json_object_put(words);
    return NULL;
}

bool tl_rank_library_greet(const char *name, json_object *options, json_object *reply,
                           tl_error *err) {
    json_object *words = tl_launcher_command(name, options, 1, err);
    if (!words) return false;
    json_object *device = json_object_new_object(), *properties = json_object_new_object();
    json_object_array_del_idx(words, tl_json_length(words) - 3, 2);
    tl_json_set_text(properties, "command", tl_json_line(words));
    tl_json_set_text(device, "name", "the hosts that its launcher chooses");
    tl_json_set_text(device, "limits_from", "cpu");
    tl_json_set_int(reply, "protocol", TL_PROTOCOL);
    json_object_object_add(reply, "device", device);
    json_object_object_add(reply, "properties", properties);
    json_object_put(words);
    return true;
}
