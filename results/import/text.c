#include "results/import/text.h"

#include "results/import/benchmarks.h"
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_MIB = 512, MOST_BYTES = MOST_MIB << 20, MOST_NESTING = 64 };

static bool fail_too_large(tl_error *err) {
    return tl_fail(err, TL_E_INPUT, "split it into several files",
                   "it is larger than the limit of %d MiB", MOST_MIB);
}

static bool read_all(FILE *file, char **bytes, size_t *size, tl_error *err) {
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && status.st_size > MOST_BYTES)
        return fail_too_large(err);
    for (size_t room = 1 << 16;; room = room < MOST_BYTES ? 2 * room : room + 1) {
        char *grown = realloc(*bytes, room + 1);
        if (!grown) return tl_fail_memory(err);
        *bytes = grown;
        *size += fread(grown + *size, 1, room - *size, file);
        grown[*size] = '\0';
        if (*size > MOST_BYTES) return fail_too_large(err);
        if (ferror(file))
            return tl_fail(err, TL_E_INPUT, "name a result file", "cannot read it: %s",
                           strerror(errno));
        if (*size < room) return true;
    }
}

static bool is_utf8(const char *text) {
    for (const char *start = text; *text; start = text)
        if (tl_utf8_next(&text) == TL_REPLACEMENT && text == start + 1) return false;
    return true;
}

static bool convert(const char *encoding, char **bytes, size_t *size, tl_error *err) {
    size_t room = 3 * *size;
    char *in = *bytes, *text = malloc(room + 1), *out = text;
    if (!text) return tl_fail_memory(err);
    iconv_t converter = iconv_open("UTF-8", encoding);
    const bool opened = (intptr_t)converter != -1;
    const bool ok = opened && iconv(converter, &in, size, &out, &room) != (size_t)-1;
    if (opened) iconv_close(converter);
    const ptrdiff_t place = in - *bytes;
    *out = '\0';
    free(*bytes);
    *bytes = text;
    *size = (size_t)(out - text);
    return ok || tl_fail(err, TL_E_INPUT, "save it as UTF-8", "byte %td is neither UTF-8 nor %s",
                         place + 1, encoding);
}

static bool decode(const tl_import *import, char **text, size_t size, tl_error *err) {
    const bool is_utf16 = !strncmp(*text, "\xff\xfe", 2) || !strncmp(*text, "\xfe\xff", 2);
    if (is_utf16 && !convert("UTF-16", text, &size, err)) return false;
    if (strlen(*text) < size)
        return tl_fail(err, TL_E_INPUT, "unpack it, or save a spreadsheet as CSV",
                       "it is not text: byte %zu is zero", strlen(*text) + 1);
    if (strncmp(*text, "\xef\xbb\xbf", 3) == 0) {
        memmove(*text, *text + 3, size - 2);
    } else if (!is_utf8(*text)) {
        if (!convert("WINDOWS-1252", text, &size, err)) return false;
        tl_import_note(import, "it is not UTF-8, and was read as Windows-1252");
    }
    return (*text)[strspn(*text, " \t\r\n")] || tl_fail_broken(err, "it is empty");
}

bool tl_import_load(const tl_import *import, char **text, tl_error *err) {
    *text = NULL;
    FILE *file = fopen(import->path, "rbe");
    if (!file) return tl_fail(err, TL_E_INPUT, "check the path", "%s", strerror(errno));
    size_t size = 0;
    const bool ok = read_all(file, text, &size, err) && decode(import, text, size, err);
    fclose(file);
    return ok;
}

const char *tl_next_line(const char *text) {
    text += strcspn(text, "\r\n");
    return text + (text[0] == '\r' && text[1] == '\n' ? 2 : *text != '\0');
}

static size_t line_at(const char *text, const char *place) {
    size_t line = 1;
    while (*(text = tl_next_line(text)) && text <= place) line++;
    return line;
}

/* json-c knows NaN and Infinity, but not what printf writes. */
static void respell_non_finite(char *text) {
    static const char *const words[] = {"-nan(ind)", "-infinity", "infinity",
                                        "-inf",      "inf",       "-nan"};
    for (bool quoted = false; *text; text++) {
        if (quoted && *text == '\\' && text[1])
            text++;
        else if (*text == '"')
            quoted = !quoted;
        else if (!quoted && (*text == '-' || tolower((unsigned char)*text) == 'i'))
            for (size_t i = 0; i < TL_COUNT(words); i++)
                if (strncasecmp(text, words[i], strlen(words[i])) == 0)
                    memcpy(memset(text, ' ', strlen(words[i])), (char[]){'N', 'a', 'N'}, 3);
    }
}

bool tl_import_parse_json(char *text, json_object **root, tl_error *err) {
    json_tokener *tokener = json_tokener_new_ex(MOST_NESTING);
    *root = NULL;
    if (!tokener) return tl_fail_memory(err);
    respell_non_finite(text);
    *root = json_tokener_parse_ex(tokener, text, (int)strlen(text));
    const enum json_tokener_error code = json_tokener_get_error(tokener);
    const char *end = text + json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    end += strspn(end, " \t\r\n");
    if (*root && !*end) return true;
    const size_t line = line_at(text, end);
    if (*root) return tl_fail_broken(err, "line %zu follows the end of the JSON", line);
    if (code == json_tokener_continue)
        return tl_fail_broken(err, "line %zu: the JSON is cut short", line);
    if (code == json_tokener_error_depth)
        return tl_fail_broken(err, "line %zu: nesting passes the limit of %d", line, MOST_NESTING);
    return tl_fail_broken(err, "line %zu is not JSON: %s", line, json_tokener_error_desc(code));
}
