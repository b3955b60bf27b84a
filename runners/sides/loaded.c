#include "runners/sides/loaded.h"
#include "runners/sides/trees/files.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

tl_loaded *tl_loaded_new(tl_error *err) {
    tl_loaded *loaded = calloc(1, sizeof *loaded);
    if (!loaded) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    loaded->watch = tl_watch_new(err);
    if (loaded->watch) return loaded;
    free(loaded);
    return NULL;
}

void tl_loaded_forget(tl_loaded *loaded) {
    json_object_put(tl_watch_take(loaded->watch));
    tl_map_clear(&loaded->files, free);
    tl_map_clear(&loaded->folders, NULL);
    *loaded = (tl_loaded){.watch = loaded->watch, .needs_privilege = loaded->needs_privilege};
}

void tl_loaded_free(tl_loaded *loaded) {
    if (!loaded) return;
    tl_loaded_forget(loaded);
    tl_watch_free(loaded->watch);
    free(loaded);
}

const char *tl_loaded_blind_spot(const tl_loaded *loaded) {
    if (loaded->needs_privilege) return "a program changes its user, as sudo does";
    return tl_watch_blind_spot(loaded->watch);
}

/* Python reads FOLDER/__pycache__/NAME.TAG.pyc in place of FOLDER/NAME.py. */
static const char *source_of(const char *path, char source[PATH_MAX]) {
    static const char cache[] = "/__pycache__/";
    const char *found = strstr(path, cache);
    if (!found || !tl_path_has_ending(path, "pyc")) return path;
    const char *name = found + strlen(cache);
    return tl_path_print(source, "%.*s/%.*s.py", (int)(found - path), path, (int)strcspn(name, "."),
                         name);
}

static bool is_the_kernels(const char *path) {
    if (tl_path_within("/dev", path)) return !tl_path_within("/dev/shm", path);
    return tl_path_within("/proc", path) || tl_path_within("/sys", path);
}

static tl_loaded_file *add_file(tl_loaded *loaded, const char *path, const char *asked,
                                tl_error *err) {
    const size_t size = strlen(asked) + 1;
    tl_loaded_file *file = calloc(1, sizeof *file + size);
    void **slot = file ? tl_map_slot(&loaded->files, path, err) : NULL;
    if (!slot) {
        free(file);
        (void)tl_fail_memory(err);
        return NULL;
    }
    *slot = file;
    memcpy(file->asked, asked, size);
    file->path = tl_map_key(&loaded->files, loaded->files.count - 1);
    file->is_compiled = tl_file_is_compiled(path);
    file->is_code = file->is_compiled || tl_file_is_script(path);
    return file;
}

bool tl_loaded_add(tl_loaded *loaded, const char *asked, int use, tl_error *err) {
    char source[PATH_MAX], path[PATH_MAX];
    struct stat status;
    asked = source_of(asked, source);
    if (is_the_kernels(asked) || !realpath(asked, path) || stat(path, &status) != 0) return true;
    if (S_ISDIR(status.st_mode)) return tl_map_put(&loaded->folders, path, loaded, err);
    if (!S_ISREG(status.st_mode)) return true;
    tl_loaded_file *file = tl_map_find(&loaded->files, path);
    if (!file) file = add_file(loaded, path, asked, err);
    if (!file) return false;
    file->use |= use;
    if (use & TL_FILE_RUN) {
        file->is_code = true;
        loaded->needs_privilege |=
            (status.st_mode & S_ISUID) && status.st_uid != geteuid() && geteuid() != 0;
    }
    return true;
}

bool tl_loaded_update(tl_loaded *loaded, tl_error *err) {
    json_object *paths = tl_watch_take(loaded->watch);
    if (!paths) return tl_fail_memory(err);
    bool ok = true;
    json_object_iter each;
    json_object_object_foreachC(paths, each) {
        ok = ok && tl_loaded_add(loaded, each.key, json_object_get_int(each.val), err);
    }
    json_object_put(paths);
    return ok;
}
