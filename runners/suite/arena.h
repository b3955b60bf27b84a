/* Memory that is freed all at once. */
#ifndef TL_SUITE_ARENA_H
#define TL_SUITE_ARENA_H

#include "engine/base/map.h"
#include <stddef.h>
#include <trueline/error.h>

typedef struct tl_arena tl_arena;

tl_arena *tl_arena_new(void);
void tl_arena_free(tl_arena *arena);

/* The arena owns what these return. They give NULL, with `err` filled, when memory runs out. Arrays
 * start zeroed, and a map does not own its values. */
void *tl_arena_array(tl_arena *arena, size_t count, size_t size, tl_error *err);
char *tl_arena_print(tl_arena *arena, tl_error *err, const char *format, ...) TL_PRINTF(3, 4);
char *tl_arena_text(tl_arena *arena, const char *text, size_t length, tl_error *err);
tl_map *tl_arena_map(tl_arena *arena, tl_error *err);

#endif
