#include "runners/sides/pair/code_hash.h"
#include "runners/sides/trees/files.h"
#include <stdlib.h>
#include <string.h>

/* Returns the path from the top of whichever side holds it, or NULL if neither does. */
static const char *within_a_side(const tl_gate_side *side, const char *path) {
    const char *own = tl_path_within(side->whole, path);
    const char *others = tl_path_within(side->other->whole, path);
    return own && (!others || own > others) ? own : others;
}

static void add_text(tl_hash *hash, const char *text) { tl_hash_add(hash, text, strlen(text)); }

/* The side's own folder may stand anywhere in a word, as it does in a search path. */
static void add_word(tl_gate_side *side, const char *word) {
    if (!word) return;
    for (const char *at = strstr(word, side->whole); at; at = strstr(word, side->whole)) {
        tl_hash_add(&side->code, word, (size_t)(at - word));
        word = at + strlen(side->whole);
    }
    add_text(&side->code, word);
}

static void add_words(tl_gate_side *side, const char *const *words) {
    for (; words && *words; words++) add_word(side, *words);
}

static void add_suite_words(tl_gate_side *side) {
    const tl_worklist *worklist = &side->worklist;
    for (size_t i = 0; i < worklist->backend_count; i++) {
        const tl_suite_backend *backend = worklist->backends[i].spec;
        add_word(side, backend->module);
        add_word(side, backend->python);
        add_word(side, backend->kernel);
        add_word(side, backend->device);
        add_word(side, backend->options);
        add_words(side, backend->worker);
        add_words(side, backend->env);
        tl_hash_add(&side->code, &backend->device_index, sizeof backend->device_index);
        tl_hash_add(&side->code, &backend->compile, sizeof backend->compile);
    }
    for (size_t i = 0; i < worklist->case_count; i++) {
        const tl_suite_case *c = worklist->cases[i].record.spec;
        char number[32];
        add_words(side, c->run);
        add_words(side, c->env);
        tl_hash_add(&side->code, &c->settings.threads, sizeof c->settings.threads);
        for (size_t k = 0; k < tl_attrs_count(c->params); k++)
            add_word(side, tl_attr_format(tl_attrs_at(c->params, k), number));
    }
}

static int by_text(const void *one, const void *other) {
    return strcmp(((const tl_hash *)one)->hex, ((const tl_hash *)other)->hex);
}

/* Data outside the sides is the same for both wherever its path is, and may be very large. */
static tl_hash hash_file(const tl_gate_side *side, tl_loaded_file *file) {
    const char *relative = within_a_side(side, file->path);
    if (!file->contents.hex[0] && (relative || file->is_code))
        tl_hash_add_file(&file->contents, file->path);
    tl_hash hash = file->contents;
    add_text(&hash, relative ? relative : file->path);
    return hash;
}

bool tl_side_hash_code(tl_gate_side *side, tl_error *err) {
    const tl_loaded *loaded = side->loaded;
    tl_hash *hashes = calloc(loaded->files.count + 1, sizeof *hashes);
    if (!hashes) return tl_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < loaded->files.count; i++) {
        tl_loaded_file *file = tl_map_at(&loaded->files, i);
        const bool is_output = (file->use & TL_FILE_WRITTEN) && !file->is_code;
        if (!is_output) hashes[count++] = hash_file(side, file);
    }
    qsort(hashes, count, sizeof *hashes, by_text);
    side->code = (tl_hash){0};
    add_suite_words(side);
    for (size_t i = 0; i < count; i++) add_text(&side->code, hashes[i].hex);
    free(hashes);
    return true;
}

static bool note_words(tl_gate_side *side, const char *folder, const char *const *words,
                       tl_error *err) {
    for (size_t i = 0; words && words[i]; i++) {
        char path[PATH_MAX];
        tl_path_print(path, "%s/%s", words[i][0] == '/' ? "" : folder, words[i]);
        char *function = strrchr(basename(path), ':'); /* As in file.py:function. */
        if (function) *function = '\0';
        if (!tl_loaded_add(side->loaded, path, i == 0 ? TL_FILE_RUN : TL_FILE_READ, err))
            return false;
    }
    return true;
}

bool tl_side_note_named_files(tl_gate_side *side, tl_error *err) {
    const tl_worklist *worklist = &side->worklist;
    for (size_t i = 0; i < worklist->backend_count; i++) {
        const tl_suite_backend *backend = worklist->backends[i].spec;
        const char *const module[] = {backend->module, NULL};
        if (!note_words(side, backend->folder, backend->worker ? backend->worker : module, err))
            return false;
    }
    for (size_t i = 0; i < worklist->case_count; i++) {
        const tl_suite_case *c = worklist->cases[i].record.spec;
        if (!note_words(side, c->folder, c->run, err)) return false;
    }
    return true;
}
