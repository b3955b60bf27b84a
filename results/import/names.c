#include "results/import/names.h"

#include "results/base/members.h"
#include "results/records/renames.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *tl_name_with_parameters(const char *command, json_object *params) {
    if (!json_object_is_type(params, json_type_object)) return strdup(command);
    char *name = NULL;
    size_t size, hidden = 0;
    FILE *out = open_memstream(&name, &size);
    if (!out) return NULL;
    fputs(command, out);
    json_object_object_foreach(params, key, value) {
        if (!value || tl_is_formerly(key, value)) continue;
        const char *text = json_object_get_string(value);
        if (strstr(command, text)) continue;
        fprintf(out, "%s%s=%s", hidden ? ", " : " (", key, text);
        hidden++;
    }
    if (hidden) fputc(')', out);
    if (fclose(out) == 0) return name;
    free(name);
    return NULL;
}

bool tl_may_have_earlier_name(const char *workload) {
    return strcmp(workload, TL_PYTEST_WORKLOAD) == 0 ||
           strcmp(workload, TL_HYPERFINE_WORKLOAD) == 0;
}

/* Returns the length of a name without the " #2" that a repeated one got. */
static size_t unnumbered_length(const char *name) {
    const char *mark = strrchr(name, '#');
    const bool is_numbered = mark && mark > name && mark[-1] == ' ' && mark[1] &&
                             !mark[1 + strspn(mark + 1, "0123456789")];
    return is_numbered ? (size_t)(mark - 1 - name) : strlen(name);
}

char *tl_present_name(const char *workload, const char *stored_name, json_object *params) {
    if (!tl_may_have_earlier_name(workload)) return strdup(stored_name);
    if (strcmp(workload, TL_PYTEST_WORKLOAD) == 0) {
        const char *test = tl_json_string(params, "test");
        return strdup(*test ? test : stored_name);
    }
    char *command = strndup(stored_name, unnumbered_length(stored_name));
    char *name = command ? tl_name_with_parameters(command, params) : NULL;
    /* If no parameter tells it from its namesakes, only its number does. */
    const bool keeps_number = name && strcmp(name, command) == 0;
    free(command);
    if (!keeps_number) return name;
    free(name);
    return strdup(stored_name);
}
