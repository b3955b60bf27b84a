#include "runners/sides/trees/source_text.h"
#include "results/base/members.h"
#include "runners/sides/trees/files.h"
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_SIGNATURE = 2000, SHORTEST_TELLING_LINE = 8, FEW_LINES = 2, MANY_LINES = 20 };

static bool is_in_word(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

/* Tells whether the parenthesis at `open` is closed, and then followed by a body. */
static bool has_body(tl_file_view file, size_t open) {
    int depth = 0;
    for (size_t at = open; at < file.size && at < open + LONGEST_SIGNATURE; at++) {
        const char letter = file.bytes[at];
        depth += (letter == '(') - (letter == ')');
        if (depth < 0 || (depth == 0 && (letter == ';' || letter == '}'))) return false;
        if (depth == 0 && letter == '{') return true;
    }
    return false;
}

static bool is_static(tl_file_view file, size_t name) {
    size_t start = name;
    while (start > 0 && name - start < LONGEST_SIGNATURE && !strchr(";{}/", file.bytes[start - 1]))
        start--;
    return memmem(file.bytes + start, name - start, "static", strlen("static")) != NULL;
}

json_object *tl_source_definitions(const char *path) {
    json_object *names = json_object_new_object();
    const tl_file_view file = tl_file_view_open(path);
    for (size_t open = 0; open < file.size; open++) {
        if (file.bytes[open] != '(') continue;
        size_t end = open;
        while (end > 0 && isspace((unsigned char)file.bytes[end - 1])) end--;
        size_t start = end;
        while (start > 0 && is_in_word(file.bytes[start - 1])) start--;
        if (start == end || !has_body(file, open) || is_static(file, start)) continue;
        char name[PATH_MAX];
        tl_json_set_bool(names, tl_path_print(name, "%.*s", (int)(end - start), file.bytes + start),
                         true);
    }
    tl_file_view_close(file);
    return names;
}

bool tl_source_includes(const char *path, const char *name) {
    static const char *const marks[] = {"\"\"", "/\"", "<>", "/>"};
    const tl_file_view file = tl_file_view_open(path);
    bool found = false;
    for (size_t i = 0; i < TL_COUNT(marks) && file.size > 0 && !found; i++) {
        char quoted[PATH_MAX];
        tl_path_print(quoted, "%c%s%c", marks[i][0], name, marks[i][1]);
        found = memmem(file.bytes, file.size, quoted, strlen(quoted)) != NULL;
    }
    tl_file_view_close(file);
    return found;
}

/* Unrelated files share their licence, their imports, and lines such as "#endif". */
static bool is_telling(const char *line) {
    static const char *const starts[] = {"*", "/", "-", "# ", "#include", "import ", "from "};
    for (size_t i = 0; i < TL_COUNT(starts); i++)
        if (strncmp(line, starts[i], strlen(starts[i])) == 0) return false;
    return strlen(line) >= SHORTEST_TELLING_LINE;
}

static json_object *read_lines(const char *path) {
    json_object *lines = json_object_new_object();
    FILE *file = fopen(path, "re");
    if (!file) return lines;
    char line[1024];
    bool is_in_comment = false;
    while (fgets(line, sizeof line, file)) {
        const char *start = line + strspn(line, " \t");
        is_in_comment |= strncmp(start, "/*", strlen("/*")) == 0;
        line[strcspn(line, "\r\n")] = '\0';
        if (!is_in_comment && is_telling(start)) tl_json_set_bool(lines, start, true);
        if (strstr(start, "*/")) is_in_comment = false;
    }
    fclose(file);
    return lines;
}

bool tl_sources_are_akin(const char *one, const char *other) {
    json_object *first = read_lines(one), *second = read_lines(other);
    int shared = 0;
    json_object_iter line;
    json_object_object_foreachC(first, line) { shared += tl_json_bool(second, line.key); }
    const bool fills_first = 2 * shared > json_object_object_length(first);
    const bool fills_second = 2 * shared > json_object_object_length(second);
    const bool akin = (fills_first && fills_second && shared >= FEW_LINES) ||
                      ((fills_first || fills_second) && shared >= MANY_LINES);
    json_object_put(first);
    json_object_put(second);
    return akin;
}
