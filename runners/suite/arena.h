/* Memory that is freed all at once, and an index by name that lives in it. */
#ifndef TL_SUITE_ARENA_H
#define TL_SUITE_ARENA_H

#include <stddef.h>
#include <trueline/error.h>

typedef struct tl_arena tl_arena;

tl_arena *tl_arena_new(void);
void tl_arena_free(tl_arena *arena);

/* These return NULL, with `err` filled, when memory runs out. Arrays start zeroed. */
void *tl_arena_array(tl_arena *arena, size_t count, size_t size, tl_error *err);
char *tl_arena_print(tl_arena *arena, tl_error *err, const char *format, ...) TL_PRINTF(3, 4);
char *tl_arena_text(tl_arena *arena, const char *text, size_t length, tl_error *err);

typedef struct tl_index tl_index;

tl_index *tl_index_new(tl_arena *arena, tl_error *err);
const void *tl_index_get(const tl_index *index, const char *name);

/* Replaces any earlier value. `name` must outlive the index. */
bool tl_index_put(tl_index *index, const char *name, const void *value, tl_error *err);

#endif
