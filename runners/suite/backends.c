/* A suite's back ends, and those that --backend names. */
#include "reader.h"

#include "engine/core/builtin_backends.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/device.h>

enum { MOST_DEVICE_DIGITS = 6, LONGEST_SHOWN = 100 };

static const char *const no_words[] = {NULL};
static const char EVERY_GPU[] = TL_EVERY_GPU;

static tl_suite_backend blank_backend(const tl_suite *suite) {
    return (tl_suite_backend){
        .folder = suite->code_folder, .env = no_words, .options = "{}", .watch = suite->watch};
}

static bool looks_like_path(const char *word) {
    const char *ending = strrchr(word, '.');
    return strchr(word, '/') || (ending && strcmp(ending, ".so") == 0);
}

static bool set_device_index(tl_suite_backend *backend, const char *digits, tl_error *err) {
    const size_t length = strspn(digits, "0123456789");
    if (length == 0 || length > MOST_DEVICE_DIGITS || digits[length])
        return tl_fail(err, TL_E_INPUT, "'trueline devices' lists the devices, numbered from 0",
                       "'%.100s' is not a device's number", digits);
    backend->device_index = (int)strtol(digits, NULL, 10);
    return true;
}

/* Gives the types one by one, and NULL past the last. */
static const char *type_at(size_t index) {
    static const char *const others[] = {"torch", "mpi", "openshmem"};
    size_t built_in = 0;
    while (tl_backend_name_at(built_in)) built_in++;
    if (index < built_in) return tl_backend_name_at(index);
    return index - built_in < TL_COUNT(others) ? others[index - built_in] : NULL;
}

/* Finds the type that "TYPE" or "TYPE:DEVICE" names. NULL on failure. */
static const char *find_type(const tl_suite *suite, const char *word, tl_error *err) {
    char typed[LONGEST_SHOWN + 1];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, ":"), word);
    for (size_t i = 0; type_at(i); i++)
        if (tl_same_name(typed, type_at(i))) return type_at(i);
    tl_suggestion suggestion = {.typed = typed};
    for (size_t i = 0; type_at(i); i++) tl_suggest_offer(&suggestion, type_at(i));
    for (size_t i = 0; i < suite->backend_count; i++)
        tl_suggest_offer(&suggestion, suite->backends[i].name);
    tl_suggest_error(&suggestion, "back end", err);
    return NULL;
}

/* Reads "TYPE" or "TYPE:DEVICE". A back end that has no name yet gets that word, in our spelling.
 */
static bool set_type(tl_suite *suite, tl_suite_backend *backend, const char *word, tl_error *err) {
    const char *type = find_type(suite, word, err);
    char *spelled =
        type ? tl_arena_print(suite->arena, err, "%s%s", type, strchrnul(word, ':')) : NULL;
    if (!spelled) return false;
    for (char *at = spelled; *at; at++) *at = (char)tolower((unsigned char)*at);
    if (!backend->name) backend->name = spelled;
    const char *colon = strchr(spelled, ':');
    if (strcmp(type, "torch") == 0) {
        backend->kind = TL_SUITE_TORCH;
        backend->device = colon ? colon + 1 : "cpu";
        return backend->device[0] ||
               tl_fail(err, TL_E_INPUT, "write torch or torch:cuda", "'torch:' lacks its device");
    }
    if (strcmp(type, "mpi") == 0 || strcmp(type, "openshmem") == 0) {
        backend->kind = TL_SUITE_LIBRARY;
        backend->library = type;
        return !colon || tl_fail(err, TL_E_INPUT, "its launcher chooses where the ranks run",
                                 "%s takes no device", type);
    }
    backend->kind = TL_SUITE_BUILT_IN;
    backend->module = type;
    return !colon || set_device_index(backend, colon + 1, err);
}

static bool set_plugin(tl_suite *suite, tl_suite_backend *backend, const char *path,
                       tl_error *err) {
    backend->kind = TL_SUITE_PLUGIN;
    if (!backend->name) backend->name = tl_arena_text(suite->arena, path, strlen(path), err);
    backend->module = tl_join_path(suite->arena, backend->folder, path, err);
    return backend->name && backend->module;
}

static bool set_from_word(tl_suite *suite, tl_suite_backend *backend, const char *word,
                          tl_error *err) {
    return looks_like_path(word) ? set_plugin(suite, backend, word, err)
                                 : set_type(suite, backend, word, err);
}

static bool is_type_as_spelled(const char *word) {
    const size_t length = strcspn(word, ":");
    for (size_t i = 0; type_at(i); i++)
        if (strlen(type_at(i)) == length && strncmp(word, type_at(i), length) == 0) return true;
    return false;
}

/* What a word names exactly, be it a type or a file, comes before what it only resembles. */
static const tl_suite_backend *find_listed(const tl_suite *suite, const char *word) {
    const tl_suite_backend *alike = NULL;
    for (size_t i = 0; i < suite->backend_count; i++) {
        const tl_suite_backend *backend = &suite->backends[i];
        if (strcmp(word, backend->name) == 0) return backend;
        if (!alike && tl_same_name(word, backend->name)) alike = backend;
    }
    return looks_like_path(word) || is_type_as_spelled(word) ? NULL : alike;
}

const tl_suite_backend *tl_suite_backend_named(tl_suite *suite, const char *word, tl_error *err) {
    const tl_suite_backend *listed = find_listed(suite, word);
    if (listed) return listed;
    tl_suite_backend *backend = tl_arena_array(suite->arena, 1, sizeof *backend, err);
    if (!backend) return NULL;
    *backend = blank_backend(suite);
    backend->folder = tl_real_folder(suite->arena, ".", err);
    if (!backend->folder || !set_from_word(suite, backend, word, err)) return NULL;
    /* torch:cuda is the suite's own torch, on another device. */
    const tl_suite_backend *torch = find_listed(suite, "torch");
    if (torch && backend->kind == TL_SUITE_TORCH) backend->python = torch->python;
    return backend;
}

bool tl_read_env(tl_reader *r, const tl_entry *entry, void *field) {
    if (!tl_expect(r, entry, TL_NODE_MAP)) return false;
    const char **env =
        tl_arena_array(r->suite->arena, entry->value->count + 1, sizeof *env, r->err);
    if (!env) return false;
    *(const char ***)field = env;
    for (size_t i = 0; i < entry->value->count; i++) {
        const tl_entry *variable = &entry->value->entries[i];
        if (!variable->key[0] || strchr(variable->key, '='))
            return tl_refuse(r, variable->line, "env", "write {NAME: value}",
                             "'%.100s' cannot name an environment variable", variable->key);
        if (!tl_expect(r, variable, TL_NODE_TEXT)) return false;
        env[i] =
            tl_arena_print(r->suite->arena, r->err, "%s=%s", variable->key, variable->value->text);
        if (!env[i]) return false;
    }
    return true;
}

static bool read_when(tl_reader *r, const tl_entry *entry, void *when_gpu) {
    if (!tl_expect(r, entry, TL_NODE_TEXT)) return false;
    *(bool *)when_gpu = tl_same_name(entry->value->text, "gpu");
    if (*(bool *)when_gpu || tl_same_name(entry->value->text, "always")) return true;
    tl_suggestion suggestion = {.typed = entry->value->text};
    tl_suggest_offer(&suggestion, "always");
    tl_suggest_offer(&suggestion, "gpu");
    return tl_refuse_unknown(r, entry->value->line, entry->key, &suggestion, "condition");
}

const tl_key tl_backend_fault_keys[] = {
    {"case", tl_read_name, offsetof(tl_known_wrong, pattern)},
    {"reason", tl_read_reason, offsetof(tl_known_wrong, reason)},
    {"versions", tl_read_versions, offsetof(tl_known_wrong, versions)},
    {0}};

static bool read_faults(tl_reader *r, const tl_entry *entry, void *target) {
    tl_suite_backend *backend = target;
    return tl_read_known_wrong(r, entry, tl_backend_fault_keys, &backend->known_wrong,
                               &backend->known_wrong_count);
}

/* Empty text chooses none, so that a variable can leave the choice to TRUELINE_PYTHON. */
static bool read_python(tl_reader *r, const tl_entry *entry, void *python) {
    if (entry->value->kind == TL_NODE_TEXT && !entry->value->text[0]) return true;
    return tl_read_program(r, entry, python);
}

const tl_key tl_backend_keys[] = {{"name", tl_read_name, offsetof(tl_suite_backend, name)},
                                  {"type", NULL, 0},
                                  {"plugin", NULL, 0},
                                  {"worker", tl_read_command, offsetof(tl_suite_backend, worker)},
                                  {"kernel", tl_read_name, offsetof(tl_suite_backend, kernel)},
                                  {"device", NULL, 0},
                                  {"python", read_python, offsetof(tl_suite_backend, python)},
                                  {"compile", tl_read_bool, offsetof(tl_suite_backend, compile)},
                                  {"env", tl_read_env, offsetof(tl_suite_backend, env)},
                                  {"options", tl_read_options, offsetof(tl_suite_backend, options)},
                                  {"required", tl_read_bool, offsetof(tl_suite_backend, required)},
                                  {"baseline", tl_read_bool, offsetof(tl_suite_backend, baseline)},
                                  {"when", read_when, offsetof(tl_suite_backend, when_gpu)},
                                  {"known_wrong", read_faults, 0},
                                  {0}};

static bool is_every_gpu(const tl_suite_backend *backend) { return backend->module == EVERY_GPU; }

static void stand_for_every_gpu(tl_suite_backend *backend) {
    backend->kind = TL_SUITE_BUILT_IN;
    backend->name = EVERY_GPU;
    backend->module = EVERY_GPU;
}

static bool read_kind(tl_reader *r, const tl_node *map, tl_suite_backend *backend) {
    const tl_entry *type = tl_node_find(map, "type"), *plugin = tl_node_find(map, "plugin");
    if (!!type + !!plugin + !!backend->worker + !!backend->kernel > 1)
        return tl_refuse(r, map->line, "backends", "keep one of them",
                         "'type', 'plugin', 'worker' and 'kernel' exclude each other");
    if (!type && !plugin && !backend->name)
        return tl_refuse(r, map->line, "backends", "add one, like name: mine",
                         "this back end needs a 'name'");
    if (backend->worker || backend->kernel) {
        backend->kind = backend->worker ? TL_SUITE_WORKER : TL_SUITE_KERNEL;
        return true;
    }
    const tl_entry *source = plugin ? plugin : type;
    if (!source && tl_same_name(backend->name, EVERY_GPU)) {
        stand_for_every_gpu(backend);
        if (!tl_node_find(map, "when")) backend->when_gpu = true;
        return true;
    }
    if (!source) {
        source = tl_node_find(map, "name");
        backend->name = NULL; /* It is the type, and takes the type's spelling. */
    }
    const char *word;
    if (!tl_read_name(r, source, &word)) return false;
    const bool is_set = plugin ? set_plugin(r->suite, backend, word, r->err)
                               : set_type(r->suite, backend, word, r->err);
    return is_set || tl_fail_located(r, source->value->line, source->key);
}

static bool read_device(tl_reader *r, const tl_entry *entry, tl_suite_backend *backend) {
    const char *device;
    if (!tl_read_name(r, entry, &device)) return false;
    if (backend->module)
        return set_device_index(backend, device, r->err) ||
               tl_fail_located(r, entry->value->line, entry->key);
    backend->device = device;
    return true;
}

static bool allow_key(tl_reader *r, const tl_node *map, const char *key, bool allowed,
                      const char *owners) {
    const tl_entry *entry = tl_node_find(map, key);
    return !entry || allowed ||
           tl_refuse(r, entry->line, key, "remove it", "only %s can have this key", owners);
}

static bool read_backend(tl_reader *r, const tl_entry *item, tl_suite_backend *backend) {
    const tl_node *map = item->value;
    *backend = blank_backend(r->suite);
    if (map->kind == TL_NODE_TEXT) {
        const char *word;
        if (!tl_read_name(r, item, &word)) return false;
        if (tl_same_name(word, EVERY_GPU)) {
            stand_for_every_gpu(backend);
            backend->when_gpu = true;
            return true;
        }
        return set_from_word(r->suite, backend, word, r->err) ||
               tl_fail_located(r, map->line, item->key);
    }
    if (!tl_expect(r, item, TL_NODE_MAP) || !tl_read_keys(r, map, tl_backend_keys, backend) ||
        !read_kind(r, map, backend))
        return false;
    const tl_entry *device = tl_node_find(map, "device");
    const bool is_python = backend->kind == TL_SUITE_TORCH || backend->kernel;
    return (!device || read_device(r, device, backend)) &&
           allow_key(r, map, "python", is_python, "a back end of type torch, or a kernel,") &&
           allow_key(r, map, "compile", is_python, "a back end of type torch, or a kernel,") &&
           allow_key(r, map, "device", !backend->kernel, "a back end that is no kernel") &&
           allow_key(r, map, "options", !backend->module && !backend->kernel, "a worker or torch");
}

static bool add_backend(tl_reader *r, const tl_entry *item, const tl_suite_backend *backend) {
    tl_suite *suite = r->suite;
    if (tl_map_find(r->backends, backend->name))
        return tl_refuse(r, item->line, item->key, "give each a name of its own",
                         "duplicate back end '%.100s'", backend->name);
    for (size_t i = 0; backend->baseline && i < suite->backend_count; i++)
        if (suite->backends[i].baseline)
            return tl_refuse(r, item->line, "baseline", "keep one",
                             "'%.100s' is the baseline already", suite->backends[i].name);
    tl_suite_backend *added = &suite->backends[suite->backend_count];
    *added = *backend;
    suite->backend_count++;
    return tl_map_put(r->backends, added->name, added, r->err);
}

/* One that has an item of its own among the `count` listed keeps that. */
static bool add_every_gpu(tl_reader *r, const tl_entry *item, tl_suite_backend backend,
                          const tl_suite_backend *listed, size_t count) {
    for (size_t gpu = 0; tl_gpu_backend_name_at(gpu); gpu++) {
        backend.name = tl_gpu_backend_name_at(gpu);
        backend.module = backend.name;
        size_t own = 0;
        while (own < count && strcmp(listed[own].name, backend.name) != 0) own++;
        if (own == count && !add_backend(r, item, &backend)) return false;
    }
    return true;
}

size_t tl_count_gpu_backends(void) {
    size_t count = 0;
    while (tl_gpu_backend_name_at(count)) count++;
    return count;
}

bool tl_read_backends(tl_reader *r, const tl_entry *entry, void *target) {
    tl_suite *suite = target;
    tl_entry list = *entry;
    if (entry->value->kind == TL_NODE_TEXT && !tl_node_is_null(entry->value))
        list.value = tl_list_of_one(r, entry);
    if (!list.value || !tl_expect(r, &list, TL_NODE_LIST)) return false;
    const size_t count = list.value->count;
    tl_suite_backend *listed = tl_arena_array(r->scratch, count, sizeof *listed, r->err);
    suite->backends =
        tl_arena_array(suite->arena, count + tl_count_gpu_backends(), sizeof *listed, r->err);
    if (!listed || !suite->backends) return false;
    for (size_t i = 0; i < count; i++) {
        const tl_entry item = tl_list_item(&list, i);
        if (!read_backend(r, &item, &listed[i])) return false;
    }
    for (size_t i = 0; i < count; i++) {
        const tl_entry item = tl_list_item(&list, i);
        const bool added = is_every_gpu(&listed[i])
                               ? add_every_gpu(r, &item, listed[i], listed, count)
                               : add_backend(r, &item, &listed[i]);
        if (!added) return false;
    }
    return true;
}
