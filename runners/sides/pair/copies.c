/* A file from outside a side is a copy of the project's code in two cases.
 * 1. It is a header or a script that shares its name, and most of its lines, with one of the
 * side's.
 * 2. It is a library, and the side's sources define most of its functions. */
#include "runners/sides/pair/copies.h"
#include "results/base/members.h"
#include "runners/sides/harness.h"
#include "runners/sides/trees/files.h"
#include "runners/sides/trees/source_text.h"
#include "runners/sides/trees/symbols.h"
#include <math.h>
#include <string.h>

static const char RECIPE[] =
    "have 'build' make it, and any prefix, in the side's own folder, and use it from there by a "
    "relative path, as in -Iinclude or -Lbuild. To share a file on purpose, put its absolute path "
    "under 'harness'";

typedef struct search {
    const tl_gate_side *side, *other;
    double first_build; /* When the earlier of the two builds began, or 0. */
    json_object *index;
    /* These are made when the first library is met. Paths are relative, as in the index. */
    json_object *changed;  /* The set of the sources in which the sides differ. */
    json_object *definers; /* For each function, an array of the sources that define it. */
} search;

static const tl_loaded *list_of(const tl_gate_side *side, bool of_build) {
    return of_build ? side->build_loaded : side->loaded;
}

static bool was_used(const tl_gate_side *side, bool by_build, const char *relative) {
    char path[PATH_MAX];
    const tl_loaded *loaded = list_of(side, by_build);
    return loaded &&
           tl_map_find(&loaded->files, tl_path_print(path, "%s%s", side->whole, relative));
}

static bool differs(const char *path, const tl_gate_side *other, const char *relative) {
    char counterpart[PATH_MAX];
    return !tl_files_are_equal(path, tl_path_print(counterpart, "%s%s", other->whole, relative));
}

/* Returns the changed file of the side's that a header or script is a version of, or NULL. */
static const char *find_original(const search *s, const tl_loaded_file *file, bool by_build) {
    const json_object *paths = tl_json_member(s->index, basename(file->path));
    const char *found = NULL;
    for (size_t i = 0; i < tl_json_length(paths); i++) {
        const char *relative = json_object_get_string(json_object_array_get_idx(paths, i));
        char own[PATH_MAX];
        tl_path_print(own, "%s%s", s->side->whole, relative);
        if (tl_path_is_auxiliary(relative) || !tl_folder_has(s->other->whole, relative) ||
            !differs(s->side == s->other ? file->path : own, s->other, relative) ||
            !tl_sources_are_akin(own, file->path))
            continue;
        /* A project may carry its own version of a file that a dependency has too. */
        const bool may_be_vendored = !by_build || tl_file_is_systems(file->path);
        if (may_be_vendored && was_used(s->side, by_build, relative)) return NULL;
        found = relative;
    }
    return found;
}

/* Calls `visit` with each source of the side's that is no test or example. */
static void visit_sources(search *s, void (*visit)(search *, const char *, const char *)) {
    json_object_iter name;
    json_object_object_foreachC(s->index, name) {
        for (size_t i = 0; tl_file_is_source(name.key) && i < tl_json_length(name.val); i++) {
            const char *relative = json_object_get_string(json_object_array_get_idx(name.val, i));
            char path[PATH_MAX];
            if (!tl_path_is_auxiliary(relative))
                visit(s, tl_path_print(path, "%s%s", s->side->whole, relative), relative);
        }
    }
}

static void note_if_changed(search *s, const char *path, const char *relative) {
    if (s->side == s->other ||
        (tl_folder_has(s->other->whole, relative) && differs(path, s->other, relative)))
        tl_json_set_bool(s->changed, relative, true);
}

static void note_definitions(search *s, const char *path, const char *relative) {
    json_object *names = tl_source_definitions(path);
    json_object_iter name;
    json_object_object_foreachC(names, name) {
        json_object *paths = tl_json_member_for(s->definers, name.key, json_object_new_array);
        if (paths) json_object_array_add(paths, json_object_new_string(relative));
    }
    json_object_put(names);
}

/* Returns the set of the side's sources that define a library's functions. It is empty unless they
 * define most of them. The caller releases it. */
static json_object *find_sources(search *s, const char *library) {
    if (!s->definers) {
        s->definers = json_object_new_object();
        visit_sources(s, note_definitions);
    }
    json_object *functions = tl_exported_functions(library), *sources = json_object_new_object();
    int defined = 0;
    json_object_iter function;
    json_object_object_foreachC(functions, function) {
        const json_object *paths = tl_json_member(s->definers, function.key);
        defined += paths != NULL;
        for (size_t i = 0; i < tl_json_length(paths); i++)
            tl_json_set_bool(sources, json_object_get_string(json_object_array_get_idx(paths, i)),
                             true);
    }
    const bool is_ours = 2 * defined > json_object_object_length(functions);
    json_object_put(functions);
    if (is_ours) return sources;
    json_object_put(sources);
    return json_object_new_object();
}

/* A file without a global function of its own may be a header or a helper of those that have. */
static bool is_among_sources(const search *s, const char *relative, json_object *sources) {
    if (tl_json_bool(sources, relative)) return true;
    json_object_iter source;
    json_object_object_foreachC(sources, source) {
        char path[PATH_MAX];
        tl_path_print(path, "%s%s", s->side->whole, source.key);
        if (tl_source_includes(path, basename(relative))) return true;
    }
    return false;
}

/* Returns a changed file of the side's that a library is made from, or NULL. */
static const char *find_changed_source(search *s, const tl_loaded_file *file, bool by_build) {
    if (!s->changed) {
        s->changed = json_object_new_object();
        visit_sources(s, note_if_changed);
    }
    /* Interpreters and tools load the system's copies of libraries that many projects carry. */
    const bool may_be_vendored = !by_build && tl_file_is_systems(file->path);
    if (json_object_object_length(s->changed) == 0 || (may_be_vendored && s->side == s->other))
        return NULL;
    json_object *sources = find_sources(s, file->path);
    const char *found = NULL;
    json_object_iter changed;
    json_object_object_foreachC(s->changed, changed) {
        const bool is_built =
            was_used(s->side, true, changed.key) || was_used(s->other, true, changed.key);
        if (!found && !(may_be_vendored && is_built) && is_among_sources(s, changed.key, sources))
            found = changed.key;
    }
    json_object_put(sources);
    return found;
}

/* Sides that are given different installations, by their variables, each have their own. */
static bool other_has_another(const search *s, const tl_loaded_file *file, bool by_build) {
    const tl_loaded *loaded = list_of(s->other, by_build);
    if (!loaded || tl_map_find(&loaded->files, file->path)) return false;
    for (size_t i = 0; i < loaded->files.count; i++) {
        const tl_loaded_file *another = tl_map_at(&loaded->files, i);
        if (strcmp(basename(another->asked), basename(file->asked)) == 0 &&
            !tl_path_within(s->other->whole, another->path))
            return true;
    }
    return false;
}

static bool is_from_outside(const search *s, const tl_loaded_file *file, bool by_build) {
    if (tl_path_within(s->side->whole, file->path) || tl_file_is_truelines(file->path) ||
        tl_harness_shares(s->side, file->path) || tl_harness_shares(s->side, file->asked))
        return false;
    /* Each build may install its own in one place before it compiles against that. */
    return !by_build || tl_file_change_time(file->path) < s->first_build;
}

static bool review_file(search *s, const tl_loaded_file *file, bool by_build, tl_error *err) {
    /* The programs and shared libraries that a build loads are its tools. */
    const bool is_library = file->is_compiled && !(file->use & TL_FILE_RUN) &&
                            (!by_build || tl_path_has_ending(file->path, "a o"));
    const bool is_text = by_build ? tl_file_is_source(file->path) : file->is_code;
    if (!(file->is_compiled ? is_library : is_text) || !is_from_outside(s, file, by_build))
        return true;
    const char *source =
        is_library ? find_changed_source(s, file, by_build) : find_original(s, file, by_build);
    if (!source || other_has_another(s, file, by_build)) return true;
    return tl_fail(err, TL_E_INPUT, RECIPE,
                   "%s%s %s, an installed copy of the project's code, %s %s", s->side->role,
                   by_build ? "'s build reads" : " loads", file->path,
                   s->side == s->other ? "in place of" : "though the sides differ in", source + 1);
}

static bool review_list(search *s, bool of_build, tl_error *err) {
    const tl_loaded *loaded = list_of(s->side, of_build);
    for (size_t i = 0; loaded && i < loaded->files.count; i++)
        if (!review_file(s, tl_map_at(&loaded->files, i), of_build, err)) return false;
    return true;
}

static bool review_side(const tl_gate_side *side, const tl_gate_side *other, double first_build,
                        tl_error *err) {
    search s = {side, other, first_build, .index = tl_folder_index(side->whole, other->whole)};
    const bool ok = review_list(&s, true, err) && review_list(&s, false, err);
    json_object_put(s.index);
    json_object_put(s.changed);
    json_object_put(s.definers);
    return ok;
}

bool tl_copies_review(const tl_gate_side *base, const tl_gate_side *head, tl_error *err) {
    const double first_build = fmin(base->build_start, head->build_start);
    if (base == head) return review_side(base, base, first_build, err);
    return strcmp(base->whole, head->whole) == 0 ||
           (review_side(base, head, first_build, err) && review_side(head, base, first_build, err));
}
