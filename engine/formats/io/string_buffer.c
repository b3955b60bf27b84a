#include "engine/formats/io/string_buffer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *make_room(tl_string_buffer *text, size_t bytes) {
    if (!text->out_of_memory && text->length + bytes >= text->capacity) {
        text->capacity = 2 * (text->length + bytes) + 256;
        char *grown = realloc(text->at, text->capacity);
        if (grown) text->at = grown;
        text->out_of_memory = !grown;
    }
    return text->out_of_memory ? NULL : text->at + text->length;
}

void tl_string_add(tl_string_buffer *text, const char *format, ...) {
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

void tl_string_add_bytes(tl_string_buffer *text, const char *bytes, size_t count) {
    char *to = make_room(text, count);
    if (!to) return;
    memcpy(to, bytes, count);
    to[count] = '\0';
    text->length += count;
}

int tl_utf8_length(const unsigned char *at) {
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

void tl_string_add_quoted(tl_string_buffer *text, const char *string) {
    char *to = make_room(text, 6 * strlen(string) + 2);
    if (!to) return;
    *to++ = '"';
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        const int length = tl_utf8_length(at);
        text->not_utf8 |= !length;
        if (*at == '"' || *at == '\\') *to++ = '\\';
        to = *at < ' ' ? to + sprintf(to, "\\u%04x", *at) : mempcpy(to, at, (size_t)length);
        at += length ? length : 1;
    }
    text->length = (size_t)(stpcpy(to, "\"") - text->at);
}

void tl_string_add_numbers(tl_string_buffer *text, const int64_t *numbers, int count) {
    tl_string_add(text, "[");
    for (int i = 0; i < count; i++) tl_string_add(text, "%s%" PRId64, i ? "," : "", numbers[i]);
    tl_string_add(text, "]");
}

void tl_string_add_map(tl_string_buffer *text, const tl_map *map) {
    tl_string_add(text, "{");
    for (size_t i = 0; i < map->count; i++) {
        if (i) tl_string_add(text, ",");
        tl_string_add_quoted(text, tl_map_key(map, i));
        tl_string_add(text, ":");
        tl_string_add_quoted(text, tl_map_at(map, i));
    }
    tl_string_add(text, "}");
}

bool tl_string_check(const tl_string_buffer *text, tl_error *err) {
    if (text->out_of_memory || !text->at) return tl_fail_memory(err);
    return !text->not_utf8 ||
           tl_fail(err, TL_E_INPUT, "rename it", "a name or a metadata value is not valid UTF-8");
}

void tl_string_clear(tl_string_buffer *text) {
    free(text->at);
    *text = (tl_string_buffer){0};
}
