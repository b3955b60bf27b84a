/* A suite's back ends, and those that --backend names. */
#include "reader.h"

#include <stdlib.h>
#include <string.h>
#include <trueline/device.h>

static const char *const no_words[] = {NULL};

static tl_suite_backend blank_backend(const tl_suite *suite) {
    return (tl_suite_backend){.folder = suite->code_folder, .env = no_words, .options = "{}"};
}

static bool looks_like_path(const char *word) {
    const char *ending = strrchr(word, '.');
    return strchr(word, '/') || (ending && strcmp(ending, ".so") == 0);
}

static bool set_device_index(tl_suite_backend *backend, const char *digits, tl_error *err) {
    const size_t length = strspn(digits, "0123456789");
    if (length == 0 || length > 6 || digits[length])
        return tl_fail(err, TL_E_INPUT, "'trueline devices' lists the devices, numbered from 0",
                       "'%.100s' is not a device's number", digits);
    backend->device_index = (int)strtol(digits, NULL, 10);
    return true;
}

/* `word` is "NAME", "NAME:INDEX", "torch" or "torch:DEVICE", and outlives the back end. */
static bool set_type(tl_suite *suite, tl_suite_backend *backend, const char *word, tl_error *err) {
    const char *colon = strchr(word, ':');
    tl_suggestion suggestion = {.typed =
                                    tl_arena_text(suite->arena, word, strcspn(word, ":"), err)};
    if (!suggestion.typed) return false;
    if (strcmp(suggestion.typed, "torch") == 0) {
        backend->kind = TL_SUITE_TORCH;
        backend->device = colon ? colon + 1 : "cpu";
        return backend->device[0] ||
               tl_fail(err, TL_E_INPUT, "write torch or torch:cuda", "'torch:' lacks its device");
    }
    if (strcmp(word, "mpi") == 0 || strcmp(word, "openshmem") == 0) {
        backend->kind = TL_SUITE_LIBRARY;
        backend->library = word;
        return true;
    }
    for (size_t i = 0; tl_backend_name_at(i); i++) {
        if (strcmp(suggestion.typed, tl_backend_name_at(i)) != 0) continue;
        backend->kind = TL_SUITE_BUILT_IN;
        backend->module = tl_backend_name_at(i);
        return !colon || set_device_index(backend, colon + 1, err);
    }
    for (size_t i = 0; tl_backend_name_at(i); i++)
        tl_suggest_offer(&suggestion, tl_backend_name_at(i));
    tl_suggest_offer(&suggestion, "torch");
    tl_suggest_offer(&suggestion, "mpi");
    tl_suggest_offer(&suggestion, "openshmem");
    for (size_t i = 0; i < suite->backend_count; i++)
        tl_suggest_offer(&suggestion, suite->backends[i].name);
    return tl_fail_unknown(&suggestion, "back end", err);
}

static bool set_plugin(tl_suite *suite, tl_suite_backend *backend, const char *path,
                       tl_error *err) {
    backend->kind = TL_SUITE_PLUGIN;
    backend->module = tl_join_path(suite->arena, backend->folder, path, err);
    return backend->module != NULL;
}

static bool set_from_word(tl_suite *suite, tl_suite_backend *backend, tl_error *err) {
    return looks_like_path(backend->name) ? set_plugin(suite, backend, backend->name, err)
                                          : set_type(suite, backend, backend->name, err);
}

const tl_suite_backend *tl_suite_backend_named(tl_suite *suite, const char *word, tl_error *err) {
    for (size_t i = 0; i < suite->backend_count; i++)
        if (strcmp(suite->backends[i].name, word) == 0) return &suite->backends[i];
    tl_suite_backend *backend = tl_arena_array(suite->arena, 1, sizeof *backend, err);
    if (!backend) return NULL;
    *backend = blank_backend(suite);
    backend->name = tl_arena_text(suite->arena, word, strlen(word), err);
    backend->folder = tl_real_folder(suite->arena, ".", err);
    return backend->name && backend->folder && set_from_word(suite, backend, err) ? backend : NULL;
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
    *(bool *)when_gpu = strcasecmp(entry->value->text, "gpu") == 0;
    if (*(bool *)when_gpu || strcasecmp(entry->value->text, "always") == 0) return true;
    tl_suggestion suggestion = {.typed = entry->value->text};
    tl_suggest_offer(&suggestion, "always");
    tl_suggest_offer(&suggestion, "gpu");
    return tl_refuse_unknown(r, entry->value->line, entry->key, &suggestion, "condition");
}

const tl_key tl_backend_fault_keys[] = {
    {"case", tl_read_name, offsetof(tl_known_wrong, pattern)},
    {"reason", tl_read_reason, offsetof(tl_known_wrong, reason)},
    {0}};

static bool read_faults(tl_reader *r, const tl_entry *entry, void *target) {
    tl_suite_backend *backend = target;
    return tl_read_known_wrong(r, entry, tl_backend_fault_keys, &backend->known_wrong,
                               &backend->known_wrong_count);
}

const tl_key tl_backend_keys[] = {{"name", tl_read_name, offsetof(tl_suite_backend, name)},
                                  {"type", NULL, 0},
                                  {"plugin", NULL, 0},
                                  {"worker", tl_read_command, offsetof(tl_suite_backend, worker)},
                                  {"device", NULL, 0},
                                  {"python", tl_read_program, offsetof(tl_suite_backend, python)},
                                  {"compile", tl_read_bool, offsetof(tl_suite_backend, compile)},
                                  {"env", tl_read_env, offsetof(tl_suite_backend, env)},
                                  {"options", tl_read_options, offsetof(tl_suite_backend, options)},
                                  {"required", tl_read_bool, offsetof(tl_suite_backend, required)},
                                  {"baseline", tl_read_bool, offsetof(tl_suite_backend, baseline)},
                                  {"when", read_when, offsetof(tl_suite_backend, when_gpu)},
                                  {"known_wrong", read_faults, 0},
                                  {0}};

static bool read_kind(tl_reader *r, const tl_node *map, tl_suite_backend *backend) {
    const tl_entry *type = tl_map_entry(map, "type"), *plugin = tl_map_entry(map, "plugin");
    if (!!type + !!plugin + !!backend->worker > 1)
        return tl_refuse(r, map->line, "backends", "keep one of them",
                         "'type', 'plugin' and 'worker' exclude each other");
    if (!type && !plugin && !backend->name)
        return tl_refuse(r, map->line, "backends", "add one, like name: mine",
                         "this back end needs a 'name'");
    if (backend->worker) {
        backend->kind = TL_SUITE_WORKER;
        return true;
    }
    const tl_entry *source = plugin ? plugin : type ? type : tl_map_entry(map, "name");
    const char *word;
    if (!tl_read_name(r, source, &word)) return false;
    if (!backend->name) backend->name = word;
    return (plugin ? set_plugin : set_type)(r->suite, backend, word, r->err) ||
           tl_fail_located(r, source->value->line, source->key);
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
    const tl_entry *entry = tl_map_entry(map, key);
    return !entry || allowed ||
           tl_refuse(r, entry->line, key, "remove it", "only %s can have this key", owners);
}

static bool read_backend(tl_reader *r, const tl_entry *item, tl_suite_backend *backend) {
    const tl_node *map = item->value;
    *backend = blank_backend(r->suite);
    if (map->kind == TL_NODE_TEXT) {
        if (!tl_read_name(r, item, &backend->name)) return false;
        return set_from_word(r->suite, backend, r->err) || tl_fail_located(r, map->line, item->key);
    }
    if (!tl_expect(r, item, TL_NODE_MAP) || !tl_read_keys(r, map, tl_backend_keys, backend) ||
        !read_kind(r, map, backend))
        return false;
    const tl_entry *device = tl_map_entry(map, "device");
    const bool torch = backend->kind == TL_SUITE_TORCH;
    return (!device || read_device(r, device, backend)) &&
           allow_key(r, map, "python", torch, "a back end of type torch") &&
           allow_key(r, map, "compile", torch, "a back end of type torch") &&
           allow_key(r, map, "options", !backend->module, "a worker or torch");
}

bool tl_read_backends(tl_reader *r, const tl_entry *entry, void *target) {
    tl_suite *suite = target;
    tl_entry list = *entry;
    if (entry->value->kind == TL_NODE_TEXT && !tl_node_is_null(entry->value))
        list.value = tl_list_of_one(r, entry);
    if (!list.value || !tl_expect(r, &list, TL_NODE_LIST)) return false;
    suite->backends =
        tl_arena_array(suite->arena, list.value->count, sizeof *suite->backends, r->err);
    if (!suite->backends) return false;
    const char *baseline = NULL;
    for (; suite->backend_count < list.value->count; suite->backend_count++) {
        const tl_entry item = tl_list_item(&list, suite->backend_count);
        tl_suite_backend *backend = &suite->backends[suite->backend_count];
        if (!read_backend(r, &item, backend)) return false;
        if (tl_index_get(r->backends, backend->name))
            return tl_refuse(r, item.line, item.key, "give each a name of its own",
                             "duplicate back end '%.100s'", backend->name);
        if (backend->baseline && baseline)
            return tl_refuse(r, item.line, "baseline", "keep one",
                             "'%.100s' is the baseline already", baseline);
        if (backend->baseline) baseline = backend->name;
        if (!tl_index_put(r->backends, backend->name, backend, r->err)) return false;
    }
    return true;
}
