#include "runners/sides/environment.h"
#include "results/base/members.h"
#include "runners/sides/trees/files.h"
#include "runners/suite/arena.h"
#include <stdlib.h>
#include <string.h>

static const char *folder_at(const json_object *folders, size_t index) {
    return json_object_get_string(json_object_array_get_idx(folders, index));
}

bool tl_side_search_first(tl_gate_side *side, const char *variable, const char *folder) {
    if (!side->folders) side->folders = json_object_new_object();
    json_object *folders = tl_json_member_for(side->folders, variable, json_object_new_array);
    for (size_t i = 0; i < tl_json_length(folders); i++)
        if (strcmp(folder_at(folders, i), folder) == 0) return false;
    return folders && json_object_array_add(folders, json_object_new_string(folder)) == 0;
}

void tl_side_search_like(tl_gate_side *copy, const tl_gate_side *side) {
    if (!side->folders) return;
    const char *start = tl_side_is_revision(side) ? side->tree : side->top;
    json_object_iter variable;
    json_object_object_foreachC(side->folders, variable) {
        for (size_t i = 0; i < tl_json_length(variable.val); i++) {
            char folder[PATH_MAX];
            const char *below = tl_path_within(start, folder_at(variable.val, i));
            if (below)
                tl_side_search_first(copy, variable.key,
                                     tl_path_print(folder, "%s%s", copy->tree, below));
        }
    }
}

/* Returns the value that a program would see, or NULL. */
static const char *value_of(const char *const *env, const char *variable) {
    const size_t length = strlen(variable);
    const char *value = getenv(variable);
    for (; env && *env; env++)
        if (strncmp(*env, variable, length) == 0 && (*env)[length] == '=')
            value = *env + length + 1;
    return value;
}

static const char *put_first(tl_arena *arena, const char *variable, const json_object *folders,
                             const char *value, tl_error *err) {
    const char *text = tl_arena_print(arena, err, "%s=%s", variable, folder_at(folders, 0));
    for (size_t i = 1; text && i < tl_json_length(folders); i++)
        text = tl_arena_print(arena, err, "%s:%s", text, folder_at(folders, i));
    return text && value && value[0] ? tl_arena_print(arena, err, "%s:%s", text, value) : text;
}

/* Of two entries for one variable, the later counts. */
static bool extend(const tl_gate_side *side, tl_arena *arena, const char *const **env,
                   tl_error *err) {
    if (!side->folders && !side->writes_bytecode) return true;
    size_t count = 0;
    while (*env && (*env)[count]) count++;
    const size_t paths = side->folders ? (size_t)json_object_object_length(side->folders) : 0;
    const size_t room = count + paths + side->writes_bytecode + 1;
    const char **extended = tl_arena_array(arena, room, sizeof *extended, err);
    if (!extended) return false;
    for (size_t i = 0; i < count; i++) extended[i] = (*env)[i];
    if (side->writes_bytecode) extended[count++] = "PYTHONDONTWRITEBYTECODE=";
    const char *const *given = *env;
    *env = extended;
    if (!side->folders) return true;
    json_object_iter variable;
    json_object_object_foreachC(side->folders, variable) {
        const char *value = value_of(given, variable.key);
        extended[count] = put_first(arena, variable.key, variable.val, value, err);
        if (!extended[count]) return false;
        count++;
    }
    return true;
}

bool tl_side_set_environment(const tl_gate_side *side, tl_suite *suite, tl_error *err) {
    tl_watch *watch = side->loaded ? side->loaded->watch : NULL;
    suite->watch = watch;
    for (size_t i = 0; i < suite->case_count; i++) {
        suite->cases[i].watch = watch;
        if (!extend(side, suite->arena, &suite->cases[i].env, err)) return false;
    }
    for (size_t i = 0; i < suite->backend_count; i++) {
        suite->backends[i].watch = watch;
        if (!extend(side, suite->arena, &suite->backends[i].env, err)) return false;
    }
    return true;
}
