/* Writing JSON as text. */
#ifndef TL_FORMATS_IO_STRING_BUFFER_H
#define TL_FORMATS_IO_STRING_BUFFER_H

#include "engine/core/map.h"

#include <stdint.h>

/* Text that grows. A failure is remembered, and reported by tl_draft_check. Start as {0}. */
typedef struct tl_draft {
    char *at;
    size_t length, capacity;
    bool out_of_memory, not_utf8;
} tl_draft;

void tl_draft_add(tl_draft *text, const char *format, ...) TL_PRINTF(2, 3);
void tl_draft_add_bytes(tl_draft *text, const char *bytes, size_t count);
void tl_draft_add_quoted(tl_draft *text, const char *string); /* As a JSON string. */
void tl_draft_add_numbers(tl_draft *text, const int64_t *numbers, int count); /* [1,2] */
void tl_draft_add_map(tl_draft *text, const tl_map *map);                     /* {"a":"b"} */
bool tl_draft_check(const tl_draft *text, tl_error *err);
void tl_draft_clear(tl_draft *text);

/* The length of the character at `at`, or 0 if it is not valid UTF-8. */
int tl_utf8_length(const unsigned char *at);

#endif
