#include "json_text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/pt2.h>

/* json-c takes most of a kilobyte for an object, and a tenth of that for another value. */
enum { MOST_OBJECTS = 2000000, MOST_VALUES = 10000000 };

static size_t skip_space(const char *text, size_t at, size_t length) {
    while (at < length && text[at] && strchr(" \t\r\n", text[at])) at++;
    return at;
}

/* Finds the end of the object, array or string at `*at`, and refuses one that is too large. */
static bool measure(const char *text, size_t *at, size_t length, tl_error *err) {
    size_t objects = 0, values = 0, depth = 0;
    for (bool quoted = false; *at < length;) {
        const char c = text[(*at)++];
        if (quoted && c == '\\' && *at < length) (*at)++;
        if (c == '"') quoted = !quoted;
        if (quoted) continue;
        objects += c == '{';
        values += c == ',' || c == '[';
        if (c == '{' || c == '[') depth++;
        if ((c == '}' || c == ']') && depth) depth--;
        if (!depth && c && strchr("\"}],", c)) break;
    }
    return (objects <= MOST_OBJECTS && values <= MOST_VALUES) ||
           tl_fail(err, TL_E_INPUT, "split the model",
                   "its JSON passes the limit of %d objects or %d values", MOST_OBJECTS,
                   MOST_VALUES);
}

static bool refuse_syntax(const char *why, size_t at, tl_error *err) {
    return tl_fail_damaged(err, "its JSON is truncated or damaged at byte %zu (%s)", at, why);
}

static bool parse_next(json_tokener *parser, const char *text, size_t *at, size_t length,
                       json_object **value, tl_error *err) {
    size_t end = *at;
    *value = NULL;
    if (!measure(text, &end, length, err)) return false;
    json_tokener_reset(parser);
    *value = json_tokener_parse_ex(parser, text + *at, (int)(end - *at));
    *at = skip_space(text, *at + json_tokener_get_parse_end(parser), length);
    const enum json_tokener_error error = json_tokener_get_error(parser);
    if (error == json_tokener_error_depth)
        return tl_fail_damaged(err, "its JSON nests deeper than the limit of %d", TL_PT2_MAX_DEPTH);
    return error == json_tokener_success ||
           refuse_syntax(error == json_tokener_continue ? "it ends early"
                                                        : json_tokener_error_desc(error),
                         *at, err);
}

static json_tokener *new_parser(size_t length, tl_error *err) {
    json_tokener *parser = length < INT32_MAX ? json_tokener_new_ex(TL_PT2_MAX_DEPTH) : NULL;
    if (parser)
        json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS |
                                           JSON_TOKENER_VALIDATE_UTF8);
    else
        (void)tl_fail_memory(err);
    return parser;
}

bool tl_json_parse_bounded(const char *text, size_t length, json_object **value, tl_error *err) {
    *value = NULL;
    json_tokener *parser = new_parser(length, err);
    if (!parser) return false;
    size_t at = 0;
    const bool ok = parse_next(parser, text, &at, length, value, err) &&
                    (at == length || refuse_syntax("more follows its end", at, err));
    json_tokener_free(parser);
    if (!ok) json_object_put(*value);
    if (!ok) *value = NULL;
    return ok;
}

static bool take(const char *text, size_t *at, size_t length, char wanted) {
    *at = skip_space(text, *at, length);
    if (*at == length || text[*at] != wanted) return false;
    *at = skip_space(text, *at + 1, length);
    return true;
}

bool tl_json_visit(const char *text, size_t length, tl_json_visitor *visit, void *context,
                   tl_error *err) {
    json_tokener *parser = new_parser(length, err);
    if (!parser) return false;
    size_t at = 0;
    bool ok = take(text, &at, length, '{') || refuse_syntax("expected an object", at, err);
    for (bool first = true; ok && !take(text, &at, length, '}'); first = false) {
        json_object *key = NULL, *value = NULL;
        ok =
            (first || take(text, &at, length, ',') || refuse_syntax("expected a comma", at, err)) &&
            parse_next(parser, text, &at, length, &key, err) &&
            ((tl_json_text_at(key, "") && take(text, &at, length, ':')) ||
             refuse_syntax("expected a name", at, err)) &&
            parse_next(parser, text, &at, length, &value, err) &&
            visit(context, json_object_get_string(key), value, err);
        json_object_put(key);
        json_object_put(value);
    }
    json_tokener_free(parser);
    return ok && (at == length || refuse_syntax("more follows its end", at, err));
}

json_object *tl_json_at(json_object *from, const char *path, json_type type) {
    while (from && *path) {
        char key[64] = {0};
        const size_t length = strcspn(path, ".");
        memcpy(key, path, length < sizeof key ? length : sizeof key - 1);
        if (!json_object_object_get_ex(from, key, &from)) return NULL;
        path += length + (path[length] == '.');
    }
    return json_object_is_type(from, type) ? from : NULL;
}

const char *tl_json_text_at(json_object *from, const char *path) {
    json_object *value = tl_json_at(from, path, json_type_string);
    const char *text = value ? json_object_get_string(value) : NULL;
    return text && strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

/* json-c reads a number that is too large as the largest. */
bool tl_json_whole(json_object *value, int64_t *number) {
    *number = json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : -1;
    return *number >= 0 && *number < INT64_MAX;
}

size_t tl_json_items(json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

bool tl_json_to_map(json_object *object, tl_map *map, tl_error *err) {
    if (!object) return true;
    if (!json_object_is_type(object, json_type_object))
        return tl_fail_damaged(err, "its metadata is not an object");
    json_object_iter member;
    json_object_object_foreachC(object, member) {
        const char *text = tl_json_text_at(member.val, "");
        if (!text) return tl_fail_damaged(err, "the metadata '%.200s' is not text", member.key);
        if (!tl_map_set_text(map, member.key, text, err)) return false;
    }
    return true;
}

static char *make_room(tl_draft *text, size_t bytes) {
    if (!text->out_of_memory && text->length + bytes >= text->capacity) {
        text->capacity = 2 * (text->length + bytes) + 256;
        char *grown = realloc(text->at, text->capacity);
        if (grown) text->at = grown;
        text->out_of_memory = !grown;
    }
    return text->out_of_memory ? NULL : text->at + text->length;
}

void tl_draft_add(tl_draft *text, const char *format, ...) {
    for (size_t needed = 0; make_room(text, needed);) {
        va_list args;
        va_start(args, format);
        needed =
            (size_t)vsnprintf(text->at + text->length, text->capacity - text->length, format, args);
        va_end(args);
        if (needed >= text->capacity - text->length) continue;
        text->length += needed;
        return;
    }
}

/* The length of the character at `at`, or 0 if it is not valid UTF-8. */
static int character_length(const unsigned char *at) {
    if (at[0] < 0x80) return 1;
    const int length = at[0] < 0xC2   ? 0
                       : at[0] < 0xE0 ? 2
                       : at[0] < 0xF0 ? 3
                       : at[0] < 0xF5 ? 4
                                      : 0;
    const int low = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
    const int high = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
    for (int i = 1; i < length; i++)
        if (at[i] < (i == 1 ? low : 0x80) || at[i] > (i == 1 ? high : 0xBF)) return 0;
    return length;
}

void tl_draft_add_quoted(tl_draft *text, const char *string) {
    char *to = make_room(text, 6 * strlen(string) + 2);
    if (!to) return;
    *to++ = '"';
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        const int length = character_length(at);
        text->not_utf8 |= !length;
        if (*at == '"' || *at == '\\') *to++ = '\\';
        to = *at < ' ' ? to + sprintf(to, "\\u%04x", *at) : mempcpy(to, at, (size_t)length);
        at += length ? length : 1;
    }
    text->length = (size_t)(stpcpy(to, "\"") - text->at);
}

void tl_draft_add_numbers(tl_draft *text, const int64_t *numbers, int count) {
    tl_draft_add(text, "[");
    for (int i = 0; i < count; i++) tl_draft_add(text, "%s%" PRId64, i ? "," : "", numbers[i]);
    tl_draft_add(text, "]");
}

void tl_draft_add_map(tl_draft *text, const tl_map *map) {
    tl_draft_add(text, "{");
    for (size_t i = 0; i < map->count; i++) {
        if (i) tl_draft_add(text, ",");
        tl_draft_add_quoted(text, tl_map_key(map, i));
        tl_draft_add(text, ":");
        tl_draft_add_quoted(text, tl_map_at(map, i));
    }
    tl_draft_add(text, "}");
}

bool tl_draft_check(const tl_draft *text, tl_error *err) {
    if (text->out_of_memory || !text->at) return tl_fail_memory(err);
    return !text->not_utf8 ||
           tl_fail(err, TL_E_INPUT, "rename it", "a name or a metadata value is not valid UTF-8");
}

void tl_draft_clear(tl_draft *text) {
    free(text->at);
    *text = (tl_draft){0};
}

json_object *tl_json_verbatim(tl_draft *text, tl_error *err) {
    json_object *value = NULL;
    if (tl_draft_check(text, err)) {
        char *copy = strdup(text->at);
        if (copy && (value = json_object_new_boolean(0)))
            json_object_set_serializer(value, json_object_userdata_to_json_string, copy,
                                       json_object_free_userdata);
        if (!value) free(copy);
        if (!value) (void)tl_fail_memory(err);
    }
    tl_draft_clear(text);
    return value;
}
