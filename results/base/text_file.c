#include "results/base/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_MIB = 512, MOST_BYTES = MOST_MIB << 20, FIRST_ROOM = 1 << 16, MOST_NESTING = 64 };
enum { MOST_UTF8_PER_BYTE = 4 };

static const char SPACE[] = " \t\r\n";

typedef struct bytes {
    char *at;
    size_t size;
} bytes;

static bool fail_too_large(tl_error *err) {
    return tl_fail(err, TL_E_INPUT, "split it into several files, or name a run in its store",
                   "it is larger than the limit of %d MiB", MOST_MIB);
}

/* The file may be a pipe, whose size is not known before its end. */
static bool read_all(FILE *file, bytes *content, tl_error *err) {
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && status.st_size > MOST_BYTES)
        return fail_too_large(err);
    for (size_t room = FIRST_ROOM;; room = room < MOST_BYTES ? 2 * room : room + 1) {
        char *grown = realloc(content->at, room);
        if (!grown) return tl_fail_memory(err);
        content->at = grown;
        content->size += fread(grown + content->size, 1, room - content->size, file);
        if (content->size > MOST_BYTES) return fail_too_large(err);
        if (ferror(file))
            return tl_fail(err, TL_E_INPUT, "name a result file", "cannot read it: %s",
                           strerror(errno));
        if (content->size < room) return true;
    }
}

/* Steps past a byte order mark, and returns the encoding that it declares, or NULL. */
static const char *take_mark(bytes *content) {
    /* The first mark begins with the third. */
    static const struct {
        const char *encoding, *mark;
        size_t size;
    } marks[] = {{"UTF-32LE", "\xff\xfe\0\0", 4},
                 {"UTF-32BE", "\0\0\xfe\xff", 4},
                 {"UTF-16LE", "\xff\xfe", 2},
                 {"UTF-16BE", "\xfe\xff", 2},
                 {"UTF-8", "\xef\xbb\xbf", 3}};
    for (size_t i = 0; i < TL_COUNT(marks); i++) {
        if (content->size < marks[i].size || memcmp(content->at, marks[i].mark, marks[i].size) != 0)
            continue;
        content->at += marks[i].size;
        content->size -= marks[i].size;
        return marks[i].encoding;
    }
    return NULL;
}

/* `text` has room for the worst case. */
static bool decode(bytes in, const char *encoding, char *text, tl_error *err) {
    const char *marked = take_mark(&in);
    if (marked) encoding = marked;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return tl_fail(err, TL_E_INPUT, "'iconv --list' names them, such as windows-1252",
                       "unknown encoding '%.60s'", encoding);
    char *end = text;
    size_t room = MOST_UTF8_PER_BYTE * in.size;
    const bool decoded = iconv(converter, &in.at, &in.size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    *end = '\0';

    const char *zero = text + strlen(text);
    if (zero < end)
        return tl_fail(err, TL_E_INPUT,
                       "unpack it, or save a spreadsheet as CSV; for UTF-16 without a byte order "
                       "mark, give --encoding utf-16le",
                       "it is not text: line %zu has a zero byte", tl_line_number(text, zero));
    if (!decoded)
        return tl_fail(err, TL_E_INPUT,
                       marked ? "correct that line, or save the file again"
                              : "save it as UTF-8, or name its encoding, as in --encoding "
                                "windows-1252",
                       "line %zu is not %s: it has the byte 0x%02X", tl_line_number(text, end),
                       encoding, (unsigned char)*in.at);
    return text[strspn(text, SPACE)] || tl_fail_broken(err, "it is empty");
}

bool tl_text_file_read(const char *path, const char *encoding, char **text, tl_error *err) {
    *text = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file) return tl_fail(err, TL_E_INPUT, "check the path", "%s", strerror(errno));
    bytes content = {0};
    bool ok = read_all(file, &content, err);
    fclose(file);
    char *decoded = ok ? malloc(MOST_UTF8_PER_BYTE * content.size + 1) : NULL;
    if (ok && !decoded) ok = tl_fail_memory(err);
    ok = ok && decode(content, encoding ? encoding : "UTF-8", decoded, err);
    free(content.at);
    if (ok)
        *text = decoded;
    else
        free(decoded);
    return ok;
}

const char *tl_next_line(const char *text) {
    text += strcspn(text, "\r\n");
    if (text[0] == '\r' && text[1] == '\n') return text + 2;
    return *text ? text + 1 : text;
}

size_t tl_line_number(const char *text, const char *place) {
    size_t line = 1;
    for (; text < place; text++) line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

static const char *skip_space(const char *text) { return text + strspn(text, SPACE); }

const char *tl_text_find_json(const char *text) {
    /* A CSV's title and a program's "[info]" may begin with a bracket too. */
    const char *first = skip_space(text);
    if (*first == '{' || (*first == '[' && strchr("[]{\"", *skip_space(first + 1)))) return first;
    for (const char *line = first; *line; line = tl_next_line(line)) {
        if (*line != '{') continue;
        const char *key = skip_space(line + 1);
        if (key[0] == '"' && key[1] != '"') return line; /* A CSV's cell doubles its quotes. */
    }
    return NULL;
}

/* json-c knows NaN and Infinity, but not what printf writes. */
static void respell_non_finite(char *word) {
    static const char *const spellings[] = {"-nan(ind)", "-infinity", "infinity", "-inf",
                                            "inf",       "-nan",      "nan"};
    for (size_t i = 0; i < TL_COUNT(spellings); i++) {
        const size_t length = strlen(spellings[i]);
        if (strncasecmp(word, spellings[i], length) != 0) continue;
        memset(word, ' ', length);
        memcpy(word, (char[]){'N', 'a', 'N'}, 3);
        return;
    }
}

/* Respells numbers that are not finite, and returns how many bytes to parse. That stops at a
 * single quote outside a string, which json-c would take for a double one even when strict. */
static size_t prepare_json(char *json) {
    bool quoted = false;
    char *at = json;
    for (; *at && (quoted || *at != '\''); at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && strchr("-iInN", *at))
            respell_non_finite(at);
    }
    return (size_t)(at - json);
}

static bool explain_json(const char *text, const char *place, enum json_tokener_error code,
                         tl_error *err) {
    const char *line_start = place;
    while (line_start > text && !strchr("\r\n", line_start[-1])) line_start--;
    const size_t line = tl_line_number(text, place);
    if (code == json_tokener_continue && !*place)
        return tl_fail_broken(err, "line %zu: the JSON is cut short", line);
    if (code == json_tokener_error_depth)
        return tl_fail_broken(err, "line %zu: nesting passes the limit of %d", line, MOST_NESTING);
    const char *before = place;
    while (before > text && strchr(SPACE, before[-1])) before--;
    const char *cause = json_tokener_error_desc(code);
    if (*place == '\'') cause = "a text needs double quotes";
    if (*place == '/') cause = "JSON has no comments";
    if ((*place == ']' || *place == '}') && before > text && before[-1] == ',')
        cause = "a comma follows the last item";
    return tl_fail_broken(err, "line %zu is not JSON at column %td: %s", line,
                          place - line_start + 1, cause);
}

bool tl_text_parse_json(char *text, json_object **root, tl_error *err) {
    *root = NULL;
    json_tokener *tokener = json_tokener_new_ex(MOST_NESTING);
    if (!tokener) return tl_fail_memory(err);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
    const char *found = tl_text_find_json(text);
    char *json = found ? text + (found - text) : text;
    const size_t length = prepare_json(json);
    json_object *value = json_tokener_parse_ex(tokener, json, length < INT_MAX ? (int)length : -1);
    const enum json_tokener_error code = json_tokener_get_error(tokener);
    const char *end = json + json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    if (code != json_tokener_success) return explain_json(text, end, code, err);
    end = skip_space(end);
    if (*end) {
        json_object_put(value);
        return tl_fail_broken(err, "line %zu follows the end of the JSON",
                              tl_line_number(text, end));
    }
    *root = value;
    return true;
}
