/* Text that grows, with what it takes to write JSON. */
#ifndef TL_FORMATS_IO_STRING_BUFFER_H
#define TL_FORMATS_IO_STRING_BUFFER_H

#include "engine/base/map.h"

#include <stdint.h>
#include <stdio.h>

/* It starts as {0}, and must not be moved or copied, since its stream points to it. A failure is
 * remembered, and reported by tl_string_check. */
typedef struct tl_string_buffer {
    char *at; /* NULL until something has been added. */
    size_t length;
    FILE *stream;
    bool out_of_memory, not_utf8;
} tl_string_buffer;

void tl_string_add(tl_string_buffer *text, const char *format, ...) TL_PRINTF(2, 3);
void tl_string_add_bytes(tl_string_buffer *text, const char *bytes, size_t count);

/* These add JSON: a string, a list such as [1,2], and a map of text such as {"a":"b"}. */
void tl_string_add_quoted(tl_string_buffer *text, const char *string);
void tl_string_add_numbers(tl_string_buffer *text, const int64_t *numbers, int count);
void tl_string_add_map(tl_string_buffer *text, const tl_map *map);

bool tl_string_check(const tl_string_buffer *text, tl_error *err);

/* Frees the text, and leaves the buffer ready for use. */
void tl_string_clear(tl_string_buffer *text);

#endif
