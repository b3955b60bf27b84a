/* A loaded file of code is a stray in two cases.
 * 1. It lies in the other side, or in the user's checkout, and the side's own is not the same.
 * 2. It lies elsewhere, and the other side loads either it or its own file of that name. Yet it is
 * a copy of the project's code: the sides have a file or a package of that name, or their builds
 * wrote it. */
#include "runners/sides/pair/own_code.h"
#include "results/base/members.h"
#include "runners/sides/build.h"
#include "runners/sides/environment.h"
#include "runners/sides/harness.h"
#include "runners/sides/pair/python_package.h"
#include "runners/sides/trees/files.h"
#include <string.h>

enum { BASE, HEAD, SIDES };

static const char PYTHON_RECIPE[] =
    "give each side an installation of its own, with build: [[python3, -m, venv, .bench], "
    "[.bench/bin/pip, install, .]], and run .bench/bin/python. To share a file on purpose, put its "
    "absolute path under 'harness'";
static const char NATIVE_RECIPE[] =
    "have 'build' make it, and any prefix, in the side's own folder; name programs by relative "
    "paths, and libraries by an rpath of $ORIGIN or env: {LD_LIBRARY_PATH: build}. To share a file "
    "on purpose, put its absolute path under 'harness'";
static const char ONE_DIRECTORY_RECIPE[] =
    "put the variable in the name of what is built, or give two directories";

typedef struct review {
    tl_gate_side *sides[SIDES];
    json_object *indexes[SIDES]; /* Of the sides' files; made when first needed. */
    json_object *packages;       /* The installed ones that were looked at, and if they are ours. */
    bool redirected;
    tl_error refusal; /* The first. It holds if nothing could be redirected, or if it is final. */
    bool is_final;
} review;

#define REFUSE(r, recipe, ...)                                                                     \
    ((r)->refusal.code ? (void)0 : tl_error_set(&(r)->refusal, TL_E_INPUT, recipe, __VA_ARGS__))

static json_object *index_of(review *r, int side) {
    if (!r->indexes[side])
        r->indexes[side] = tl_folder_index(r->sides[side]->whole, r->sides[!side]->whole);
    return r->indexes[side];
}

/* Returns the innermost of the sides' folders and the user's checkout that holds the file as its
 * own, or NULL if the file is installed somewhere. */
static const char *find_home(const review *r, const char *path) {
    const char *home = NULL;
    for (int side = 0; side < SIDES; side++) {
        const tl_gate_side *s = r->sides[side];
        const char *const places[] = {s->whole, tl_side_is_revision(s) ? s->top : ""};
        for (size_t i = 0; i < TL_COUNT(places); i++)
            if (tl_path_within(places[i], path) && (!home || strlen(places[i]) > strlen(home)))
                home = places[i];
    }
    return home && !tl_file_is_in_environment(home, path) ? home : NULL;
}

/* Both sides get the change, so that they find their code in the same way. Returns whether it is
 * news to either. A side whose folder is "" has none. */
static bool redirect(review *r, const char *variable, char folders[SIDES][PATH_MAX]) {
    bool is_new = false;
    for (int side = 0; side < SIDES; side++)
        if (folders[side][0])
            is_new |= tl_side_search_first(r->sides[side], variable, folders[side]);
    r->redirected |= is_new;
    return is_new;
}

static const char *search_path_for(const tl_loaded_file *file) {
    return file->use & TL_FILE_RUN ? "PATH" : "LD_LIBRARY_PATH";
}

/* Sending Python to sources whose extension is not built would break the package or, worse, have it
 * fall back on slower code on both sides. */
static bool check_extensions(review *r, const tl_python_package *package, const tl_loaded *loaded,
                             char roots[SIDES][PATH_MAX]) {
    for (size_t i = 0; i < loaded->files.count; i++) {
        const tl_loaded_file *file = tl_map_at(&loaded->files, i);
        if (!file->is_compiled || !tl_python_package_has(package, file->path)) continue;
        for (int side = 0; side < SIDES; side++) {
            if (!roots[side][0] || tl_folder_has(roots[side], file->path + strlen(package->root)))
                continue;
            r->is_final = true;
            return tl_fail(&r->refusal, TL_E_INPUT, PYTHON_RECIPE,
                           "both sides would run the extension module %s, since %s has not built "
                           "its own",
                           file->path, r->sides[side]->role);
        }
    }
    return true;
}

/* Finds each side's copy of a package. `home` is the side or checkout that it came from, or NULL.
 */
static void find_roots(review *r, const tl_python_package *package, const tl_loaded *loaded,
                       const char *home, char roots[SIDES][PATH_MAX]) {
    const char *below = home ? tl_path_within(home, package->root) : NULL;
    for (int side = 0; side < SIDES; side++) {
        tl_path_print(roots[side], "%s%s", r->sides[side]->whole, below ? below : "");
        if (!below || !tl_folder_has(roots[side], package->entry))
            tl_python_package_search(package, loaded, r->sides[side], index_of(r, side),
                                     roots[side]);
    }
}

static bool was_written_by(const tl_gate_side *side, const tl_loaded_file *file) {
    const double changed = tl_file_change_time(file->path);
    return side->build_start > 0 && changed >= side->build_start && changed <= side->build_end;
}

/* Case 1: `side` loaded a file whose home is not its own folder. */
static void review_borrowed(review *r, int side, const tl_loaded_file *file, const char *home) {
    const tl_gate_side *s = r->sides[side];
    const char *relative = tl_path_within(home, file->path);
    char own[PATH_MAX], folders[SIDES][PATH_MAX];
    if (tl_files_are_equal(file->path, tl_path_print(own, "%s%s", s->whole, relative))) return;
    tl_python_package package;
    const bool is_python = tl_python_package_of(s->loaded, file, &package);
    if (is_python) {
        find_roots(r, &package, s->loaded, home, folders);
        if (!check_extensions(r, &package, s->loaded, folders)) return;
    } else {
        for (int each = 0; each < SIDES; each++) {
            tl_path_print(folders[each], "%s%s", r->sides[each]->whole, relative);
            if (tl_folder_has(r->sides[each]->whole, relative))
                tl_path_go_up(folders[each]);
            else
                folders[each][0] = '\0';
        }
    }
    /* A script that the side never had is a tool or a new benchmark, unless a build put it there. A
     * compiled file is more likely one that the suite forgot to build. */
    const bool is_built =
        was_written_by(r->sides[BASE], file) || was_written_by(r->sides[HEAD], file);
    if (!folders[side][0] && !file->is_compiled && !is_built) return;
    const bool is_searched = is_python || file->is_compiled || (file->use & TL_FILE_RUN);
    if (folders[side][0] && is_searched &&
        redirect(r, is_python ? "PYTHONPATH" : search_path_for(file), folders))
        return;
    REFUSE(r, is_python ? PYTHON_RECIPE : NATIVE_RECIPE, "%s loads %s, which is not its own%s",
           s->role, file->path, folders[side][0] ? "" : ", and its build makes no such file");
}

/* Returns whether the package is the project's own. One that only the other side holds, and loads,
 * is a dependency that head has taken in or given up. */
static bool review_installed_package(review *r, int side, const tl_python_package *package,
                                     const tl_loaded_file *file) {
    const tl_gate_side *s = r->sides[side];
    char roots[SIDES][PATH_MAX];
    find_roots(r, package, s->loaded, NULL, roots);
    const bool is_named = tl_python_package_is_named_by(package, s->root) ||
                          tl_python_package_is_named_by(package, s->whole);
    if (!roots[side][0] && !is_named) return false;
    if (check_extensions(r, package, s->loaded, roots) && !redirect(r, "PYTHONPATH", roots))
        REFUSE(r, PYTHON_RECIPE, "%s loads the installed copy %s", s->role, file->path);
    return true;
}

/* Counts the side's different files of the same name and kind, and gives the folder of one. */
static size_t find_namesakes(review *r, int side, const tl_loaded_file *file,
                             char folder[PATH_MAX]) {
    const json_object *paths = tl_json_member(index_of(r, side), basename(file->asked));
    size_t count = 0;
    folder[0] = '\0';
    for (size_t i = 0; i < tl_json_length(paths); i++) {
        const char *relative = json_object_get_string(json_object_array_get_idx(paths, i));
        char path[PATH_MAX];
        tl_path_print(path, "%s%s", r->sides[side]->whole, relative);
        const bool is_alike = file->is_compiled
                                  ? tl_file_is_compiled(path)
                                  : tl_file_is_script(path) && !tl_path_is_auxiliary(relative);
        if (!is_alike || (count > 0 && tl_files_are_equal(path, folder))) continue;
        tl_path_print(folder, "%s", path);
        count++;
    }
    tl_path_go_up(folder);
    return count;
}

/* Tells whether a side loaded a file of its own whose path ends in `ending`. */
static bool loaded_own(const review *r, int side, const char *ending) {
    const tl_gate_side *s = r->sides[side];
    for (size_t i = 0; i < s->loaded->files.count; i++) {
        const tl_loaded_file *file = tl_map_at(&s->loaded->files, i);
        const char *end = strchr(file->asked, '\0');
        if (strlen(file->asked) < strlen(ending) || strcmp(end - strlen(ending), ending) != 0)
            continue;
        const char *home = find_home(r, file->path);
        if (home && strcmp(home, s->whole) == 0) return true;
    }
    return false;
}

/* Returns whether a program or library is a copy of one that the sides have. */
static bool review_installed_program(review *r, int side, const tl_loaded_file *file) {
    const bool is_run = file->use & TL_FILE_RUN, is_systems = tl_file_is_systems(file->path);
    if (!file->is_compiled && (!is_run || is_systems)) return false;
    /* A script may well run the system's `sort` beside the project's own. */
    if (is_systems && is_run && loaded_own(r, side, strrchr(file->asked, '/'))) return false;
    char folders[SIDES][PATH_MAX];
    const size_t on_base = find_namesakes(r, BASE, file, folders[BASE]);
    const size_t on_head = find_namesakes(r, HEAD, file, folders[HEAD]);
    /* A checkout may hold a bundle of system libraries that has nothing to do with the suite. */
    if (is_systems && !is_run ? !on_base || !on_head : !on_base && !on_head) return false;
    if (on_base == 1 && on_head == 1 && redirect(r, search_path_for(file), folders)) return true;
    REFUSE(r, NATIVE_RECIPE, "%s loads %s, though %s has a %s of its own in %s",
           r->sides[side]->role, file->asked, r->sides[on_head ? HEAD : BASE]->role,
           basename(file->asked), folders[on_head ? HEAD : BASE]);
    return true;
}

/* Refuses a shared file if the sides differ in one of `sources`, from which it may be made. */
static void refuse_if_changed(review *r, const tl_loaded_file *file, const json_object *sources) {
    for (size_t i = 0; i < tl_json_length(sources); i++) {
        const char *relative = json_object_get_string(json_object_array_get_idx(sources, i));
        char before[PATH_MAX], after[PATH_MAX];
        tl_path_print(before, "%s%s", r->sides[BASE]->whole, relative);
        tl_path_print(after, "%s%s", r->sides[HEAD]->whole, relative);
        const bool fits = file->is_compiled ? tl_file_is_source(before) : tl_file_is_script(before);
        if (fits && !tl_path_is_auxiliary(relative) && !tl_files_are_equal(before, after))
            REFUSE(r, NATIVE_RECIPE, "both sides load %s, though they differ in %s", file->asked,
                   relative + 1);
    }
}

/* A program that was installed by hand leaves no namesake, but its source may bear its name. */
static void review_by_source(review *r, const tl_loaded_file *file) {
    static const char *const endings[] = {"c", "cc", "cpp", "cu", "rs", "go", "zig", "sh", "py"};
    const char *stem = basename(file->asked);
    const bool is_library = file->is_compiled && strncmp(stem, "lib", strlen("lib")) == 0;
    if (!is_library && !(file->use & TL_FILE_RUN)) return;
    if (is_library) stem += strlen("lib");
    for (size_t i = 0; i < TL_COUNT(endings); i++) {
        char name[PATH_MAX];
        tl_path_print(name, "%.*s.%s", (int)strcspn(stem, "."), stem, endings[i]);
        refuse_if_changed(r, file, tl_json_member(index_of(r, BASE), name));
    }
}

/* A file in Go's build cache is named by its contents, so no build can replace another's. */
static bool is_named_by_contents(const char *path) {
    enum { HASH_DIGITS = 64 };
    const char *name = basename(path);
    return strspn(name, "0123456789abcdef") == HASH_DIGITS && strcmp(name + HASH_DIGITS, "-d") == 0;
}

/* What base's build alone installs in an environment is a dependency, which head's found there. */
static void review_by_time(review *r, const tl_loaded_file *file, bool is_python) {
    const bool is_written = was_written_by(r->sides[HEAD], file) ||
                            (!is_python && was_written_by(r->sides[BASE], file));
    if (is_written && !is_named_by_contents(file->path))
        REFUSE(r, is_python ? PYTHON_RECIPE : NATIVE_RECIPE,
               "both sides load %s, which their builds install in the same place", file->path);
}

/* Case 2: `side` loaded this file, whose home is neither side. */
static void review_installed(review *r, int side, const tl_loaded_file *file) {
    if (tl_python_is_signpost(file)) return;
    tl_python_package package;
    const bool is_python = tl_python_package_of(r->sides[side]->loaded, file, &package);
    const bool is_shared = tl_map_find(&r->sides[!side]->loaded->files, file->path);
    const char *name = is_python ? file->path + strlen(package.root) : strrchr(file->asked, '/');
    /* Otherwise each side has an installation of its own. */
    if (!is_shared &&
        (tl_path_within(r->sides[side]->whole, file->path) || !loaded_own(r, !side, name)))
        return;
    if (is_python) {
        char key[PATH_MAX];
        tl_path_print(key, "%d %s/%s", side, package.root, package.entry);
        if (!tl_json_member(r->packages, key))
            tl_json_set_bool(r->packages, key, review_installed_package(r, side, &package, file));
        if (tl_json_bool(r->packages, key)) return;
    } else if (review_installed_program(r, side, file)) {
        return;
    }
    if (!is_shared) return;
    if (!is_python && !tl_file_is_systems(file->path)) review_by_source(r, file);
    review_by_time(r, file, is_python);
}

void tl_own_code_remember_build(tl_gate_side *side) {
    json_object *index = tl_folder_index(side->whole, "");
    side->built = json_object_new_object();
    json_object_iter name;
    json_object_object_foreachC(index, name) {
        for (size_t i = 0; i < tl_json_length(name.val); i++) {
            char path[PATH_MAX];
            tl_hash hash = {0};
            tl_path_print(path, "%s%s", side->whole,
                          json_object_get_string(json_object_array_get_idx(name.val, i)));
            if (tl_file_change_time(path) >= side->build_start && tl_hash_add_file(&hash, path))
                tl_json_set_text(side->built, path, hash.hex);
        }
    }
    json_object_put(index);
}

/* Two sides in one directory differ only in their variables, and may build into the same files. */
static void review_in_one_directory(review *r, const tl_loaded_file *file) {
    const tl_gate_side *base = r->sides[BASE];
    if (!base->built || (file->use & TL_FILE_WRITTEN)) return;
    const char *built = tl_json_string(base->built, file->path);
    tl_hash now = {0};
    const bool is_overwritten =
        built[0] ? tl_hash_add_file(&now, file->path) && strcmp(built, now.hex) != 0
                 : file->is_code && was_written_by(r->sides[HEAD], file);
    if (is_overwritten)
        REFUSE(r, ONE_DIRECTORY_RECIPE, "head's build overwrote base's %s", file->path);
}

static bool is_shared_on_purpose(const tl_gate_side *side, const tl_loaded_file *file) {
    return tl_harness_shares(side, file->path) || tl_harness_shares(side, file->asked);
}

static void review_file(review *r, int side, const tl_loaded_file *file) {
    const tl_gate_side *s = r->sides[side], *other = r->sides[!side];
    if (tl_file_is_truelines(file->path) || is_shared_on_purpose(s, file)) return;
    if (s == other && was_written_by(s, file)) return;
    if (s != other && strcmp(s->whole, other->whole) == 0) {
        if (side == BASE) review_in_one_directory(r, file);
        return;
    }
    if (!file->is_code) return;
    const char *home = find_home(r, file->path);
    if (home && strcmp(home, s->whole) != 0) review_borrowed(r, side, file, home);
    if (!home) review_installed(r, side, file);
}

bool tl_own_code_review(tl_gate_side *base, tl_gate_side *head, bool *redirected, tl_error *err) {
    review r = {.sides = {base, head}, .packages = json_object_new_object()};
    for (int side = 0; side < SIDES; side++) {
        tl_loaded *loaded = r.sides[side]->loaded;
        for (; loaded->reviewed < loaded->files.count && !r.is_final; loaded->reviewed++)
            review_file(&r, side, tl_map_at(&loaded->files, loaded->reviewed));
    }
    for (int side = 0; side < SIDES; side++) json_object_put(r.indexes[side]);
    json_object_put(r.packages);
    *redirected = r.redirected && !r.is_final;
    if (*redirected || !r.refusal.code) return true;
    *err = r.refusal;
    return false;
}

/* Returns a program that is installed by hand, if the side ran one and nothing of its own but shell
 * scripts. */
static const tl_loaded_file *find_stand_in(const review *r, const tl_gate_side *side) {
    const tl_loaded_file *found = NULL;
    for (size_t i = 0; i < side->loaded->files.count; i++) {
        const tl_loaded_file *file = tl_map_at(&side->loaded->files, i);
        if (!file->is_code || tl_file_is_truelines(file->path)) continue;
        const bool is_shell = !file->is_compiled && (tl_path_has_ending(file->path, "sh bash") ||
                                                     !strchr(basename(file->path), '.'));
        if (find_home(r, file->path)) {
            if (!is_shell) return NULL;
        } else if (file->is_compiled && (file->use & TL_FILE_RUN) &&
                   !tl_file_is_systems(file->path) && !is_shared_on_purpose(side, file)) {
            found = file;
        }
    }
    return found;
}

bool tl_own_code_review_equal(tl_gate_side *base, tl_gate_side *head, tl_error *err) {
    review r = {.sides = {base, head}};
    const tl_loaded_file *program = find_stand_in(&r, head);
    if (!program || strcmp(base->whole, head->whole) == 0) return true;
    json_object_iter name;
    json_object *index = index_of(&r, BASE);
    json_object_object_foreachC(index, name) {
        if (tl_file_is_source(name.key) && !r.refusal.code)
            refuse_if_changed(&r, program, name.val);
    }
    json_object_put(index);
    if (r.refusal.code) *err = r.refusal;
    return !r.refusal.code;
}
