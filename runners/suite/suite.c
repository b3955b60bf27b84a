/* A suite's top level. */
#include "reader.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *const no_words[] = {NULL};

const char *tl_real_folder(tl_arena *arena, const char *folder, tl_error *err) {
    char real[PATH_MAX];
    if (realpath(folder, real)) return tl_arena_text(arena, real, strlen(real), err);
    tl_error_set(err, TL_E_INPUT, "check the path", "cannot find the folder %s: %s", folder,
                 strerror(errno));
    return NULL;
}

static bool read_build(tl_reader *r, const tl_entry *entry, void *target) {
    tl_suite *suite = target;
    if (!tl_expect(r, entry, TL_NODE_LIST)) return false;
    suite->build_count = entry->value->count;
    const char *const **steps =
        tl_arena_array(suite->arena, suite->build_count, sizeof *steps, r->err);
    if (!steps) return false;
    suite->build = steps;
    for (size_t i = 0; i < suite->build_count; i++) {
        const tl_entry step = tl_list_item(entry, i);
        if (!tl_read_command(r, &step, &steps[i])) return false;
    }
    return true;
}

static bool read_workloads(tl_reader *r, const tl_entry *entry, void *field) {
    const char **paths;
    if (entry->value->kind == TL_NODE_LIST && entry->value->count == 0) return true;
    if (!tl_read_words(r, entry, &paths)) return false;
    *(const char ***)field = paths;
    for (; *paths; paths++) {
        *paths = tl_join_path(r->suite->arena, r->suite->code_folder, *paths, r->err);
        if (!*paths) return false;
        if (r->options->skip_cases) continue;
        if (!r->options->load_workloads)
            return tl_refuse_value(r, entry, "remove the key", "this command loads no plug-ins");
        if (!r->options->load_workloads(*paths, r->err))
            return tl_fail_located(r, entry->value->line, entry->key);
    }
    return true;
}

static bool read_harness(tl_reader *r, const tl_entry *entry, void *globs) {
    if (entry->value->kind == TL_NODE_LIST && entry->value->count == 0) return true;
    return tl_read_words(r, entry, globs);
}

const tl_key tl_suite_keys[] = {{"name", tl_read_name, offsetof(tl_suite, name)},
                                {"description", tl_read_text, offsetof(tl_suite, description)},
                                {"vars", NULL, 0},
                                {"build", read_build, 0},
                                {"harness", read_harness, offsetof(tl_suite, harness)},
                                {"workloads", read_workloads, offsetof(tl_suite, workload_plugins)},
                                {"backends", tl_read_backends, 0},
                                {"targets", tl_read_targets, 0},
                                {"defaults", NULL, 0},
                                {"cases", NULL, 0},
                                {0}};

/* Such keys hold anchors, as in Docker Compose and GitLab, or point an editor at the schema. */
static bool is_ignored(const char *key) {
    return key[0] == '.' || strncmp(key, "x-", 2) == 0 || strcmp(key, "$schema") == 0;
}

static bool check_top_keys(tl_reader *r, const tl_node *root) {
    for (size_t i = 0; i < root->count; i++) {
        const tl_entry *entry = &root->entries[i];
        if (is_ignored(entry->key)) continue;
        const tl_key *key = tl_key_find(tl_suite_keys, entry->key);
        if (key && !tl_check_one_spelling(r, root, entry, key->name)) return false;
        if (key) continue;
        tl_suggestion suggestion = {.typed = entry->key};
        tl_keys_offer(tl_suite_keys, &suggestion);
        return tl_refuse_unknown(r, entry->line, NULL, &suggestion, "key");
    }
    return true;
}

static bool read_root(tl_reader *r, const tl_node *root) {
    if (root->kind != TL_NODE_MAP)
        return tl_refuse(r, root->line, NULL, "start with: cases: [{workload: eigh}]",
                         "this is not a suite, which is a map with the key 'cases'");
    tl_learn_secrets_in("", root);
    if (!check_top_keys(r, root) || !tl_read_vars(r, tl_node_find(root, "vars"))) return false;
    for (const tl_key *key = tl_suite_keys; key->name; key++) {
        const tl_entry *written = key->read ? tl_node_find(root, key->name) : NULL;
        tl_entry entry;
        if (!written || tl_node_is_null(written->value)) continue;
        if (!tl_substitute(r, written, NULL, &entry) ||
            !key->read(r, &entry, (char *)r->suite + key->offset))
            return false;
    }
    const tl_entry *cases = tl_node_find(root, "cases");
    if (!cases && !(r->options->skip_cases && r->suite->target_count))
        return tl_refuse(r, root->line, NULL, "add cases: [{workload: eigh}]",
                         "the key 'cases' is missing");
    return r->options->skip_cases || tl_read_cases(r, cases, tl_node_find(root, "defaults"));
}

static bool locate(tl_reader *r) {
    tl_suite *suite = r->suite;
    const char *slash = strrchr(suite->path, '/'), *file = slash ? slash + 1 : suite->path;
    const char *dot = strrchr(file, '.');
    const size_t stem = dot && dot > file ? (size_t)(dot - file) : strlen(file);
    suite->name = tl_arena_text(suite->arena, file, stem, r->err);
    char *path = tl_arena_text(r->scratch, suite->path, strlen(suite->path), r->err);
    if (!suite->name || !path) return false;
    const char *folder = r->options->folder ? r->options->folder : dirname(path);
    suite->folder = tl_real_folder(suite->arena, folder, r->err);
    if (!suite->folder) return false;
    const char *root = r->options->code_root;
    suite->code_folder = root ? tl_real_folder(suite->arena, root, r->err) : suite->folder;
    return suite->code_folder != NULL;
}

tl_suite *tl_suite_new(void) {
    tl_suite *suite = malloc(sizeof *suite);
    if (!suite) return NULL;
    *suite = (tl_suite){.name = "",
                        .description = "",
                        .path = "",
                        .folder = "",
                        .code_folder = "",
                        .vars = no_words,
                        .workload_plugins = no_words,
                        .arena = tl_arena_new()};
    if (suite->arena) return suite;
    free(suite);
    return NULL;
}

static bool read_suite(tl_reader *r, const char *path) {
    if (!r->suite || !r->scratch) return tl_fail_memory(r->err);
    r->suite->path = tl_keep(r, path);
    r->backends = tl_arena_map(r->scratch, r->err);
    if (!r->suite->path || !r->backends) return false;
    const tl_node *root = tl_read_document(r);
    return root && locate(r) && read_root(r, root);
}

bool tl_suite_load(const char *path, const tl_suite_options *options, tl_suite **suite,
                   tl_error *err) {
    tl_reader r = {
        .suite = tl_suite_new(), .options = options, .scratch = tl_arena_new(), .err = err};
    const bool ok = read_suite(&r, path);
    tl_arena_free(r.scratch);
    if (!ok) tl_suite_free(r.suite);
    *suite = ok ? r.suite : NULL;
    return ok;
}

void tl_suite_free(tl_suite *suite) {
    if (!suite) return;
    for (size_t i = 0; i < suite->case_count; i++) {
        /* The members of one program share theirs. */
        if (i > 0 && suite->cases[i].params == suite->cases[i - 1].params) continue;
        tl_attrs_free(suite->cases[i].params);
        tl_attrs_free(suite->cases[i].written);
    }
    tl_arena_free(suite->arena);
    free(suite);
}
