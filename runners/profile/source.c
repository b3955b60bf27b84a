#include "runners/profile/source.h"
#include "results/base/text_file.h"
#include "runners/sides/trees/files.h"
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* It ends with the last line that is indented further than its `def`, which may follow decorators.
 * The line that closes its parameters is not indented further. */
static const char *end_of_python(const char *start) {
    const size_t indent = strspn(start, BLANKS);
    bool has_begun = start[indent] != '@';
    const char *end = tl_next_line(start);
    for (const char *line = end; *line; line = tl_next_line(line)) {
        const size_t own = strspn(line, BLANKS);
        if (strchr("#\r\n", line[own])) continue;
        if (has_begun && own <= indent && line[own] != ')') break;
        has_begun |= begins_with(line + own, "def ") || begins_with(line + own, "async ");
        end = tl_next_line(line);
    }
    return end;
}

/* Returns the last character of the comment or literal that begins here, or else `at`. */
static const char *skip_inert(const char *at) {
    if (begins_with(at, "//")) return at + strcspn(at, "\n") - 1;
    if (begins_with(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 1 : at;
    }
    if (*at == '\'' && at[1] && at[2] == '\'') return at + 2;
    if (begins_with(at, "'\\") && at[2] && at[3] == '\'') return at + 3;
    if (*at != '"') return at;
    const char *end = at + 1;
    while (*end && *end != '"') end += *end == '\\' && end[1] ? 2 : 1;
    return *end ? end : at;
}

/* It ends with the brace that closes its first. */
static const char *end_of_braces(const char *start) {
    int depth = 0;
    const char *at = start;
    for (; *at; at++) {
        at = skip_inert(at);
        depth += (*at == '{') - (*at == '}');
        if (*at == '}' && depth <= 0) return at + 1;
    }
    return at;
}

static size_t length_of(const tl_frame *frame, const char *start) {
    if (strcmp(frame->name, "<module>") == 0) return strlen(start);
    return (size_t)((frame->module ? end_of_braces(start) : end_of_python(start)) - start);
}

static bool has_same_text(const tl_frame *frame, const char *head, const char *base) {
    for (int line = 1; line < frame->line && *head; line++) head = tl_next_line(head);
    const size_t length = length_of(frame, head);
    const char *const end = base + strlen(base);
    for (const char *at = base; at < end; at++) {
        at = memmem(at, (size_t)(end - at), head, length);
        if (!at) return false;
        if (length_of(frame, at) == length) return true;
    }
    return false;
}

/* Each byte is a character in Latin-1, so a file in any encoding can be read as that. */
static char *read_source(const char *folder, const char *below) {
    char path[PATH_MAX], *text;
    tl_text_file_read(tl_path_print(path, "%s%s", folder, below), "ISO-8859-1", &text,
                      &(tl_error){0});
    return text;
}

static bool is_touched(const tl_profile_request *request, const tl_frame *frame,
                       const char *below) {
    const tl_gate_side *base = request->sides[TL_BASE].side, *head = request->sides[TL_HEAD].side;
    if (!base || tl_file_is_in_environment(head->whole, frame->file)) return false;
    char *after = read_source(head->whole, below), *before = read_source(base->whole, below);
    const bool touched = after && !(before && has_same_text(frame, after, before));
    free(after);
    free(before);
    return touched;
}

void tl_describe_function(const tl_profile_request *request, const tl_frame *frame,
                          json_object *object) {
    char real[PATH_MAX], top[PATH_MAX];
    const bool is_there = frame->file && *frame->file == '/' && realpath(frame->file, real) &&
                          realpath(request->sides[TL_HEAD].side->whole, top);
    const char *below = is_there ? tl_path_within(top, real) : NULL;
    tl_json_set_text(object, "function", frame->name);
    if (frame->file) {
        tl_json_set_text(object, "file", below && *below ? below + 1 : frame->file);
        tl_json_set_int(object, "line", frame->line);
    }
    tl_json_set_bool(object, "touched", below && is_touched(request, frame, below));
}
