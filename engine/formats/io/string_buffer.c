#include "engine/formats/io/string_buffer.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

static bool is_open(tl_string_buffer *text) {
    if (!text->stream) text->stream = open_memstream(&text->at, &text->length);
    text->out_of_memory |= !text->stream;
    return !text->out_of_memory;
}

void tl_string_add(tl_string_buffer *text, const char *format, ...) {
    if (!is_open(text)) return;
    va_list args;
    va_start(args, format);
    text->out_of_memory |= vfprintf(text->stream, format, args) < 0;
    va_end(args);
    text->out_of_memory |= fflush(text->stream) != 0;
}

void tl_string_add_bytes(tl_string_buffer *text, const char *bytes, size_t count) {
    if (!is_open(text)) return;
    text->out_of_memory |= fwrite(bytes, 1, count, text->stream) != count;
    text->out_of_memory |= fflush(text->stream) != 0;
}

void tl_string_add_quoted(tl_string_buffer *text, const char *string) {
    text->not_utf8 |= u8_check((const uint8_t *)string, strlen(string)) != NULL;
    json_object *value = json_object_new_string(string);
    const char *quoted =
        value ? json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    text->out_of_memory |= !quoted;
    if (quoted) tl_string_add_bytes(text, quoted, strlen(quoted));
    json_object_put(value);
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
    if (text->stream) fclose(text->stream);
    free(text->at);
    *text = (tl_string_buffer){0};
}
