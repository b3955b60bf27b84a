#include "engine/formats/folder/new_folder.h"
#include "engine/formats/folder/folder.h"
#include "engine/formats/json/access.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* It lists what was written, so that a later conversion replaces nothing else. */
static const char MANIFEST[] = ".trueline-files.json";

static const char WEIGHTS[] =
    "*.@(safetensors|bin|pt|pt2|pth|ckpt|h5|msgpack|ot|onnx|onnx_data|gguf|"
    "tflite|npz|index.json)";
/* Those of chat templates, and of the modules of sentence-transformers. */
static const char NEEDED_FOLDERS[] = "@(additional_chat_templates|+([0-9])_*)";

static FTS *start_walk(const char *folder, int options) {
    return fts_open((char *[]){(char *)folder, NULL}, options | FTS_NOCHDIR, NULL);
}

static const char *relative_path(const FTSENT *entry, const char *folder) {
    const char *path = entry->fts_path + strlen(folder);
    return path + strspn(path, "/");
}

/* Returns an object with each file's size and time by its relative path, or NULL. */
static json_object *list_files(const char *folder) {
    FTS *walk = start_walk(folder, FTS_PHYSICAL);
    if (!walk) return NULL;
    json_object *files = json_object_new_object();
    for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        const char *path = relative_path(entry, folder);
        if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || strcmp(path, MANIFEST) == 0)
            continue;
        const struct stat *status = entry->fts_statp;
        char stamp[64] = "";
        if (entry->fts_info == FTS_F)
            snprintf(stamp, sizeof stamp, "%lld bytes at %lld.%09ld", (long long)status->st_size,
                     (long long)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
        json_object_object_add(files, path, json_object_new_string(stamp));
    }
    fts_close(walk);
    return files;
}

static void remove_folder(const char *folder) {
    FTS *walk = start_walk(folder, FTS_PHYSICAL);
    for (FTSENT *entry = walk ? fts_read(walk) : NULL; entry; entry = fts_read(walk))
        if (entry->fts_info != FTS_D) (void)remove(entry->fts_path);
    if (walk) fts_close(walk);
}

static bool check_replaceable(const char *folder, tl_error *err) {
    json_object *written = NULL, *files = list_files(folder);
    if (!files) return tl_fail_write(err);
    (void)tl_folder_read_json(folder, MANIFEST, &written, &(tl_error){0});
    bool ok = true;
    json_object_iter file;
    json_object_object_foreachC(files, file) {
        if (ok && !json_object_equal(file.val, tl_json_member(written, file.key)))
            ok = tl_fail(err, TL_E_INPUT, "name a new folder, or move that one away",
                         "it holds %.200s, which Trueline did not write so; it was left untouched",
                         file.key[0] ? file.key : "something");
    }
    json_object_put(written);
    json_object_put(files);
    return ok;
}

bool tl_new_folder_open(tl_new_folder *folder, const char *path, tl_error *err) {
    *folder = (tl_new_folder){0};
    struct stat status;
    if (stat(path, &status) == 0) {
        if (!S_ISDIR(status.st_mode))
            return tl_fail(err, TL_E_INPUT, "name a new folder", "it is a file");
        if (!realpath(path, folder->target)) return tl_fail_write(err);
        if (!check_replaceable(folder->target, err)) return false;
    } else {
        size_t length = strlen(path);
        while (length > 1 && path[length - 1] == '/') length--;
        snprintf(folder->target, sizeof folder->target, "%.*s", (int)length, path);
    }
    char temporary[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(temporary, PATH_MAX, "%s.trueline-%d.part", folder->target, getpid()) >=
            PATH_MAX ||
        mkdir(temporary, 0777) != 0)
        return tl_fail_write(err);
    memcpy(folder->temporary, temporary, sizeof temporary);
    return true;
}

bool tl_new_folder_write_json(const tl_new_folder *folder, const char *name, json_object *value,
                              tl_error *err) {
    const int style =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    char path[PATH_MAX];
    return json_object_to_file_ext(tl_path_in(folder->temporary, name, path), value, style) == 0 ||
           tl_fail_write(err);
}

static bool copy_file(const char *source, const char *target) {
    enum { PIECE = 1 << 30 };
    const int from = open(source, O_RDONLY | O_CLOEXEC);
    if (from < 0) return false;
    const int to = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    ssize_t copied = to < 0 ? -1 : 1;
    while (copied > 0) copied = sendfile(to, from, NULL, PIECE);
    close(from);
    return to >= 0 && close(to) == 0 && copied == 0;
}

static bool is_left_out(const FTSENT *entry) {
    if (entry->fts_level != 1) return false;
    if (entry->fts_info == FTS_D)
        return fnmatch(NEEDED_FOLDERS, entry->fts_name, FNM_EXTMATCH) != 0;
    return fnmatch(WEIGHTS, entry->fts_name, FNM_EXTMATCH) == 0;
}

static bool copy_entry(const tl_new_folder *folder, const FTSENT *entry, const char *name,
                       tl_error *err) {
    char target[PATH_MAX];
    tl_path_in(folder->temporary, name, target);
    errno = entry->fts_errno ? entry->fts_errno : ENOENT;
    const bool ok = entry->fts_info == FTS_D
                        ? mkdir(target, 0777) == 0
                        : entry->fts_info == FTS_F && copy_file(entry->fts_path, target);
    return ok || tl_fail(err, TL_E_IO, "check that it can be read, and that the disk has room",
                         "cannot copy %.200s: %m", name);
}

/* A cache of downloads holds links, which are followed. */
bool tl_new_folder_copy_rest(const tl_new_folder *folder, const char *source, json_object *left_out,
                             tl_error *err) {
    FTS *walk = start_walk(source, FTS_LOGICAL);
    if (!walk) return tl_fail_memory(err);
    bool ok = true;
    for (FTSENT *entry = fts_read(walk); ok && entry; entry = fts_read(walk)) {
        if (entry->fts_level == FTS_ROOTLEVEL || entry->fts_info == FTS_DP) continue;
        const char *name = relative_path(entry, source);
        const bool is_hidden = entry->fts_name[0] == '.' || strstr(name, ".trueline-");
        if (is_hidden || is_left_out(entry) || strcmp(name, TL_FOLDER_CONFIG) == 0) {
            if (!is_hidden) json_object_object_add(left_out, name, NULL);
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        ok = copy_entry(folder, entry, name, err);
    }
    fts_close(walk);
    json_object_object_del(left_out, TL_FOLDER_CONFIG);
    return ok;
}

bool tl_new_folder_commit(tl_new_folder *folder, tl_error *err) {
    json_object *files = list_files(folder->temporary);
    const bool is_listed =
        files ? tl_new_folder_write_json(folder, MANIFEST, files, err) : tl_fail_memory(err);
    json_object_put(files);
    if (!is_listed) return false;
    if (rename(folder->temporary, folder->target) == 0) {
        folder->temporary[0] = '\0';
        return true;
    }
    if (errno != ENOTEMPTY && errno != EEXIST) return tl_fail_write(err);
    /* The earlier result takes the temporary name, and goes with it. */
    return check_replaceable(folder->target, err) &&
           (renameat2(AT_FDCWD, folder->temporary, AT_FDCWD, folder->target, RENAME_EXCHANGE) ==
                0 ||
            tl_fail(err, TL_E_IO, "remove the earlier result first", "cannot replace it: %m"));
}

void tl_new_folder_close(tl_new_folder *folder) {
    if (folder->temporary[0]) remove_folder(folder->temporary);
}
