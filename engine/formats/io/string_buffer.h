/* Writing JSON as text. */
#ifndef TL_FORMATS_IO_STRING_BUFFER_H
#define TL_FORMATS_IO_STRING_BUFFER_H

#include "engine/base/map.h"

#include <stdint.h>

/* Text that grows. A failure is remembered, and reported by tl_string_check. Start as {0}. */
typedef struct tl_string_buffer {
    char *at;
    size_t length, capacity;
    bool out_of_memory, not_utf8;
} tl_string_buffer;

void tl_string_add(tl_string_buffer *text, const char *format, ...) TL_PRINTF(2, 3);
void tl_string_add_bytes(tl_string_buffer *text, const char *bytes, size_t count);
void tl_string_add_quoted(tl_string_buffer *text, const char *string); /* As a JSON string. */
void tl_string_add_numbers(tl_string_buffer *text, const int64_t *numbers, int count); /* [1,2] */
void tl_string_add_map(tl_string_buffer *text, const tl_map *map); /* {"a":"b"} */
bool tl_string_check(const tl_string_buffer *text, tl_error *err);
void tl_string_clear(tl_string_buffer *text);

/* The length of the character at `at`, or 0 if it is not valid UTF-8. */
int tl_utf8_length(const unsigned char *at);

#endif
