#include "runners/sides/pair/python_package.h"
#include "engine/base/typed.h"
#include "results/base/members.h"
#include "runners/sides/trees/files.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const PROJECT_FILES[] = {"pyproject.toml", "setup.cfg", "setup.py"};

static bool is_package(const char *folder) { return tl_folder_has(folder, "__init__.py"); }

/* A library within a package is found from that package's path, as its modules are. */
static bool is_module(const tl_loaded_file *file, const char *folder) {
    const char *name = basename(file->path);
    if (!file->is_compiled) return tl_path_has_ending(name, "py");
    return strstr(name, ".cpython-") || strstr(name, ".abi3.") || strstr(name, ".pypy") ||
           is_package(folder);
}

static bool cut_after_site(char *folder) {
    char *site = strstr(folder, "/site-packages");
    if (!site) site = strstr(folder, "/dist-packages");
    if (site) *strchrnul(site + 1, '/') = '\0';
    return site != NULL;
}

/* A namespace package has no __init__.py. It shows in that Python listed the folder above it. */
static void climb_to_root(const tl_loaded *loaded, char folder[PATH_MAX]) {
    while (is_package(folder) && tl_path_go_up(folder)) continue;
    char parent[PATH_MAX];
    tl_path_print(parent, "%s", folder);
    while (tl_path_go_up(parent) && tl_map_find(&loaded->folders, folder) &&
           tl_map_find(&loaded->folders, parent) && strcmp(basename(folder), "src") != 0)
        tl_path_go_up(folder);
}

bool tl_python_package_of(const tl_loaded *loaded, const tl_loaded_file *file,
                          tl_python_package *package) {
    char *root = tl_path_print(package->root, "%s", file->path);
    tl_path_go_up(root);
    if (!is_module(file, root)) return false;
    if (!cut_after_site(root)) {
        climb_to_root(loaded, root);
        if (tl_folder_has(root, "os.py") || strcmp(basename(root), "lib-dynload") == 0)
            return false;
    }
    const char *entry = file->path + strlen(root) + 1;
    tl_path_print(package->entry, "%.*s", (int)strcspn(entry, "/"), entry);
    return true;
}

bool tl_python_package_has(const tl_python_package *package, const char *path) {
    const char *relative = tl_path_within(package->root, path);
    return relative && relative[0] && tl_path_within(package->entry, relative + 1);
}

/* Most of the modules must be there, so that a folder which merely bears the name does not count.
 */
bool tl_python_package_is_in(const tl_python_package *package, const tl_loaded *loaded,
                             const char *root) {
    size_t present = 0, all = 0;
    for (size_t i = 0; i < loaded->files.count; i++) {
        const tl_loaded_file *file = tl_map_at(&loaded->files, i);
        if (!file->is_code || !tl_python_package_has(package, file->path)) continue;
        const bool is_present = tl_folder_has(root, file->path + strlen(package->root));
        present += is_present;
        all += is_present || !file->is_compiled;
    }
    return present > 0 && 2 * present >= all;
}

static bool is_project(const tl_gate_side *side, const char *folder) {
    if (strcmp(folder, side->whole) == 0 || strcmp(folder, side->root) == 0) return true;
    for (size_t i = 0; i < TL_COUNT(PROJECT_FILES); i++)
        if (tl_folder_has(folder, PROJECT_FILES[i])) return true;
    return false;
}

/* A project keeps its packages at its top, or in a folder there such as src. */
static bool may_be_root(const tl_gate_side *side, const char *folder) {
    if (is_project(side, folder)) return true;
    char parent[PATH_MAX];
    tl_path_go_up(tl_path_print(parent, "%s", folder));
    return is_project(side, parent) && !is_package(folder) &&
           strcmp(basename(folder), "build") != 0;
}

bool tl_python_package_search(const tl_python_package *package, const tl_loaded *loaded,
                              const tl_gate_side *side, const json_object *index,
                              char root[PATH_MAX]) {
    const json_object *paths = tl_json_member(index, package->entry);
    for (size_t i = 0; i < tl_json_length(paths); i++) {
        const char *relative = json_object_get_string(json_object_array_get_idx(paths, i));
        tl_path_go_up(tl_path_print(root, "%s%s", side->whole, relative));
        if (!tl_path_is_auxiliary(relative) && may_be_root(side, root) &&
            tl_python_package_is_in(package, loaded, root))
            return true;
    }
    root[0] = '\0';
    return false;
}

/* Reads the value of the first "name =" that starts a line or a call's arguments. */
static bool read_project_name(const char *path, char name[NAME_MAX + 1]) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool found = false;
    char line[1024];
    while (!found && fgets(line, sizeof line, file)) {
        const char *call = strstr(line, "setup(");
        const char *start = call ? call + strlen("setup(") : line;
        found = sscanf(start, " name%*[ =\"']%255[A-Za-z0-9_.-]", name) == 1;
    }
    fclose(file);
    return found;
}

bool tl_python_package_is_named_by(const tl_python_package *package, const char *folder) {
    char path[PATH_MAX], imported[PATH_MAX], name[NAME_MAX + 1];
    tl_path_print(imported, "%.*s", (int)strcspn(package->entry, "."), package->entry);
    for (size_t i = 0; i < TL_COUNT(PROJECT_FILES); i++)
        if (read_project_name(tl_path_print(path, "%s/%s", folder, PROJECT_FILES[i]), name) &&
            tl_same_name(name, imported))
            return true;
    return false;
}

bool tl_python_is_signpost(const tl_loaded_file *file) {
    enum { LONGEST_CONSOLE_SCRIPT = 1500 };
    const char *name = basename(file->path);
    if (name[0] == '_' && strstr(name, "editable")) return true;
    FILE *script = file->is_compiled ? NULL : fopen(file->path, "re");
    if (!script) return false;
    char text[LONGEST_CONSOLE_SCRIPT + 1] = "";
    const size_t length = fread(text, 1, LONGEST_CONSOLE_SCRIPT, script);
    fclose(script);
    return length < LONGEST_CONSOLE_SCRIPT && strncmp(text, "#!", 2) == 0 &&
           strstr(text, "sys.argv[0]") && strstr(text, "sys.exit(");
}
