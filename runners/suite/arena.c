#include "arena.h"

#include <assert.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 64 * 1024, ALIGNMENT = _Alignof(max_align_t) };

typedef struct block {
    struct block *previous;
    size_t used, capacity;
    _Alignas(max_align_t) char bytes[];
} block;

typedef struct owned_map {
    tl_map map;
    struct owned_map *next;
} owned_map;

struct tl_arena {
    block *last;
    owned_map *maps;
};

tl_arena *tl_arena_new(void) { return calloc(1, sizeof(tl_arena)); }

void tl_arena_free(tl_arena *arena) {
    if (!arena) return;
    for (owned_map *owned = arena->maps; owned; owned = owned->next)
        tl_map_clear(&owned->map, NULL);
    while (arena->last) {
        block *previous = arena->last->previous;
        free(arena->last);
        arena->last = previous;
    }
    free(arena);
}

static bool make_room(tl_arena *arena, size_t bytes) {
    if (arena->last && arena->last->capacity - arena->last->used >= bytes) return true;
    const size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
    block *fresh = calloc(1, sizeof(block) + capacity);
    if (!fresh) return false;
    fresh->previous = arena->last;
    fresh->capacity = capacity;
    arena->last = fresh;
    return true;
}

void *tl_arena_array(tl_arena *arena, size_t count, size_t size, tl_error *err) {
    assert(size > 0);
    const size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (count > SIZE_MAX / 2 / size || !make_room(arena, bytes)) {
        (void)tl_fail_memory(err);
        return NULL;
    }
    void *start = arena->last->bytes + arena->last->used;
    arena->last->used += bytes;
    return start;
}

char *tl_arena_print(tl_arena *arena, tl_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const size_t bytes = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = tl_arena_array(arena, bytes, 1, err);
    if (!text) return NULL;
    va_start(args, format);
    vsnprintf(text, bytes, format, args);
    va_end(args);
    return text;
}

char *tl_arena_text(tl_arena *arena, const char *text, size_t length, tl_error *err) {
    char *copy = tl_arena_array(arena, length + 1, 1, err);
    return copy ? memcpy(copy, text, length) : NULL;
}

tl_map *tl_arena_map(tl_arena *arena, tl_error *err) {
    owned_map *owned = tl_arena_array(arena, 1, sizeof *owned, err);
    if (!owned) return NULL;
    owned->next = arena->maps;
    arena->maps = owned;
    return &owned->map;
}
