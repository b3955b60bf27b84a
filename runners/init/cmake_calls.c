#include "runners/init/cmake_calls.h"

#include "results/base/text_file.h"
#include "results/import/lines.h"
#include "runners/sides/trees/files.h"
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n\""

static const char *word_at(json_object *words, size_t index) {
    return index < tl_json_length(words) ? json_object_get_string(tl_json_item(words, index)) : "";
}

const char *tl_cmake_argument(json_object *call, size_t index) {
    return word_at(tl_json_member(call, "arguments"), index);
}

size_t tl_cmake_argument_count(json_object *call) {
    return tl_json_length(tl_json_member(call, "arguments"));
}

static void drop_comments(char *text) {
    for (char *mark = strchr(text, '#'); mark; mark = strchr(mark, '#'))
        memset(mark, ' ', strcspn(mark, "\n"));
}

static bool is_call(const char *line, const char *command) {
    const size_t length = strlen(command);
    return strncasecmp(line, command, length) == 0 && *tl_unindented(line + length) == '(';
}

static json_object *arguments_of(const char *line) {
    json_object *words = json_object_new_array();
    const char *word = strchr(line, '(') + 1;
    for (word += strspn(word, SPACE); *word && *word != ')'; word += strspn(word, SPACE)) {
        const size_t length = strcspn(word, SPACE ")");
        json_object_array_add(words, json_object_new_string_len(word, (int)length));
        word += length;
    }
    return words;
}

/* `open` has the arguments of each `if` that has not ended. An `else` has none. */
static void follow_branches(const char *line, json_object *open) {
    const bool is_other = is_call(line, "else") || is_call(line, "elseif");
    if ((is_other || is_call(line, "endif")) && tl_json_length(open))
        json_object_array_del_idx(open, tl_json_length(open) - 1, 1);
    if (is_call(line, "else"))
        json_object_array_add(open, json_object_new_array());
    else if (is_other || is_call(line, "if"))
        json_object_array_add(open, arguments_of(line));
}

static json_object *conditions_of(json_object *open) {
    json_object *conditions = json_object_new_object();
    for (size_t i = 0; i < tl_json_length(open); i++) {
        json_object *words = tl_json_item(open, i);
        for (size_t k = 0; k < tl_json_length(words); k++)
            if (!k || strcmp(word_at(words, k - 1), "NOT") != 0)
                tl_json_set_bool(conditions, word_at(words, k), true);
    }
    return conditions;
}

/* CMake has each call begin a line. */
static void find_calls(const char *path, const char *text, const char *command,
                       json_object *calls) {
    json_object *open = json_object_new_array();
    for (const char *line = text; *line; line = tl_next_line(line)) {
        const char *start = tl_unindented(line);
        follow_branches(start, open);
        if (!is_call(start, command)) continue;
        json_object *call = json_object_new_object();
        tl_json_set_text(call, "file", path);
        json_object_object_add(call, "arguments", arguments_of(start));
        json_object_object_add(call, "conditions", conditions_of(open));
        json_object_array_add(calls, call);
    }
    json_object_put(open);
}

json_object *tl_cmake_calls(const tl_draft *draft, const char *command) {
    json_object *calls = json_object_new_array();
    for (size_t i = 0;;) {
        const char *path = tl_draft_next(draft, "?(*/)CMakeLists.txt", &i);
        if (!path) return calls;
        char *text = tl_draft_read(path);
        if (!text) continue;
        drop_comments(text);
        find_calls(path, text, command, calls);
        free(text);
    }
}

static bool asks_for(json_object *call, const char *option) {
    return tl_json_bool(tl_json_member(call, "conditions"), option);
}

bool tl_cmake_needs_option(json_object *call, json_object *folders, const char *option) {
    for (size_t i = 0; i < tl_json_length(folders); i++) {
        json_object *addition = tl_json_item(folders, i);
        const char *parent = tl_json_string(addition, "file");
        char folder[PATH_MAX];
        tl_path_print(folder, "%.*s%s/", (int)(basename(parent) - parent), parent,
                      tl_cmake_argument(addition, 0));
        if (asks_for(addition, option) && tl_after(tl_json_string(call, "file"), folder))
            return true;
    }
    return asks_for(call, option);
}
