#include "runners/init/draft.h"

#include "results/base/text_file.h"
#include "results/import/sheet/spellings.h"
#include "runners/sides/trees/files.h"
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_foreign(const FTSENT *folder) {
    static const char *const marks[] = {".git", "CMakeCache.txt", "pyvenv.cfg", "CACHEDIR.TAG"};
    if (tl_spelt_like(
            "@(.*|build|vendor|node_modules|@(third|3rd)?([_-])party|extern?(al)|?(_)deps|"
            "testdata|site-packages)",
            folder->fts_name))
        return true;
    for (size_t i = 0; i < TL_COUNT(marks); i++) {
        char path[PATH_MAX];
        tl_path_print(path, "%s/%s", folder->fts_path, marks[i]);
        if (access(path, F_OK) == 0) return true;
    }
    return false;
}

static int by_path(const void *a, const void *b) {
    return strcmp(json_object_get_string(*(json_object *const *)a),
                  json_object_get_string(*(json_object *const *)b));
}

bool tl_list_project_files(json_object *files, tl_error *err) {
    char *const roots[] = {(char *)".", NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk) return tl_fail(err, TL_E_IO, "", "cannot list this folder: %s", strerror(errno));
    for (FTSENT *file = fts_read(walk); file; file = fts_read(walk)) {
        if (file->fts_info == FTS_D && file->fts_level && is_foreign(file))
            fts_set(walk, file, FTS_SKIP);
        if (file->fts_info == FTS_F) TL_ADD_WORDS(files, file->fts_path + strlen("./"));
    }
    fts_close(walk);
    json_object_array_sort(files, by_path);
    return true;
}

const char *tl_draft_next(const tl_draft *draft, const char *glob, size_t *index) {
    while (*index < tl_json_length(draft->files)) {
        const char *path = json_object_get_string(tl_json_item(draft->files, (*index)++));
        if (fnmatch(glob, path, FNM_EXTMATCH) == 0) return path;
    }
    return NULL;
}

/* Only ASCII is looked for, and Latin-1 takes any byte. */
char *tl_draft_read(const char *path) {
    char *text;
    return tl_text_file_read(path, "ISO-8859-1", &text, &(tl_error){0}) ? text : NULL;
}

bool tl_file_is_like(const char *path, const char *glob) {
    char *text = tl_draft_read(path);
    const bool is_like = text && fnmatch(glob, text, 0) == 0;
    free(text);
    return is_like;
}

bool tl_draft_has(const tl_draft *draft, const char *paths, const char *glob) {
    for (size_t i = 0;;) {
        const char *path = tl_draft_next(draft, paths, &i);
        if (!path) return false;
        if (tl_file_is_like(path, glob)) return true;
    }
}

json_object *tl_words_with(json_object *list, const char *const *words) {
    if (!list) list = json_object_new_array();
    for (; *words; words++) json_object_array_add(list, json_object_new_string(*words));
    return list;
}

static void write_word(FILE *out, const char *word) {
    if (tl_spelt_like("+([-a-z0-9_./=+])", word) && strcmp(word, "-") != 0) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++) {
        if (*word == '\'') fputc('\'', out);
        fputc(*word, out);
    }
    fputc('\'', out);
}

static void write_list(FILE *out, json_object *words) {
    enum { WRAP_AFTER = 80 };
    size_t column = 0;
    fputc('[', out);
    for (size_t i = 0; i < tl_json_length(words); i++) {
        const char *word = json_object_get_string(tl_json_item(words, i));
        column += strlen(word) + strlen(", ");
        const bool wraps = i && column > WRAP_AFTER;
        if (wraps) column = strlen(word);
        if (i) fputs(wraps ? ",\n          " : ", ", out);
        write_word(out, word);
    }
    fputs("]\n", out);
    json_object_put(words);
}

void tl_draft_step(const tl_draft *draft, json_object *words) {
    fputs("  - ", draft->build);
    write_list(draft->build, words);
}

static void write_key(FILE *out, const char *key, const char *value) {
    if (!value) return;
    fprintf(out, "    %s: ", key);
    write_word(out, value);
    fputc('\n', out);
}

void tl_draft_add(const tl_draft *draft, const tl_draft_case *c) {
    FILE *out = draft->cases;
    TL_ADD_WORDS(draft->found, c->what);
    for (const char *line = c->comment; *line; line = tl_next_line(line))
        fprintf(out, "  # %.*s\n", (int)strcspn(line, "\n"), line);
    const char *workload = c->workload ? c->workload : "command";
    fprintf(out, "  - workload: %s\n", workload);
    write_key(out, "name", c->name);
    fputs(strcmp(workload, "size") == 0 ? "    files: " : "    run: ", out);
    write_list(out, c->run);
    write_key(out, "results", c->results);
}
