#include "runners/case/wire.h"
#include "runners/sides/side.h"
#include <stdlib.h>
#include <string.h>

typedef struct hashing {
    tl_hash hash;
    bool with_words;
    const char *folder;
    json_object *seen; /* Many cases name one file. */
} hashing;

static bool add_file(hashing *h, const char *folder, int folder_length, const char *word) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", word[0] == '/' ? 0 : folder_length, folder, word);
    if (!tl_json_member(h->seen, path)) {
        bool found = tl_hash_add_file(&h->hash, path);
        char *function = strrchr(path, ':'); /* As in file.py:function. */
        if (!found && function) {
            *function = '\0';
            found = tl_hash_add_file(&h->hash, path);
            *function = ':';
        }
        tl_json_set_bool(h->seen, path, found);
    }
    return tl_json_bool(h->seen, path);
}

static void add_from_search_path(hashing *h, const char *name) {
    for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
        const size_t length = strcspn(at, ":");
        if (add_file(h, at, (int)length, name)) return;
        at += length;
    }
}

static void add_word(hashing *h, const char *word, bool is_program) {
    if (!word) return;
    const size_t length = strlen(h->folder);
    const char *relative = strncmp(word, h->folder, length) == 0 ? word + length : word;
    if (h->with_words) tl_hash_add(&h->hash, relative, strlen(relative));
    if (!add_file(h, h->folder, (int)length, word) && is_program && !strchr(word, '/'))
        add_from_search_path(h, word);
}

static void add_words(hashing *h, const char *const *words) {
    for (size_t i = 0; words && words[i]; i++) add_word(h, words[i], i == 0);
}

static void add_backend(hashing *h, const tl_suite_backend *backend) {
    if (backend == &tl_no_backend) return;
    h->folder = backend->folder;
    add_word(h, backend->module, false);
    add_word(h, backend->python, true);
    add_word(h, backend->options, false);
    add_words(h, backend->worker);
    add_words(h, backend->env);
}

static void add_case(hashing *h, const tl_suite_case *c) {
    h->folder = c->folder;
    add_words(h, c->run);
    add_words(h, c->env);
    char number[32];
    for (size_t i = 0; h->with_words && i < tl_attrs_count(c->params); i++) {
        const char *value = tl_attr_format(tl_attrs_at(c->params, i), number);
        tl_hash_add(&h->hash, value, strlen(value));
    }
}

tl_hash tl_side_hash_code(const tl_gate_side *side, bool with_words) {
    hashing h = {.with_words = with_words, .seen = json_object_new_object()};
    const tl_worklist *worklist = &side->worklist;
    for (size_t i = 0; i < worklist->backend_count; i++)
        add_backend(&h, worklist->backends[i].spec);
    for (size_t i = 0; i < worklist->case_count; i++) add_case(&h, worklist->cases[i].record.spec);
    json_object_put(h.seen);
    return h.hash;
}
