/* A heap: segments cut into blocks, for one stream and one class of sizes.
 *
 * 1. A segment's blocks cover it exactly, and are linked in the order of their addresses.
 * 2. No two free blocks are neighbours.
 * 3. Each free block is in the bin of its size, and every page of a taken block is mapped. */
#ifndef TL_MEMORY_HEAP_H
#define TL_MEMORY_HEAP_H

#include "engine/memory/segment.h"

enum { TL_HEAP_BINS = 64 };

typedef struct tl_heap_block {
    struct tl_heap *heap;
    tl_segment *segment;
    int64_t offset, size;
    bool is_free;
    struct tl_heap_block *before, *after;  /* In the segment. */
    struct tl_heap_block *previous, *next; /* In the bin. */
} tl_heap_block;

typedef struct tl_heap {
    tl_supply *supply;
    tl_heap_block *bins[TL_HEAP_BINS]; /* By the size's highest bit. */
} tl_heap;

bool tl_heap_has_room(const tl_heap *heap,
                      int64_t bytes); /* Without more of the device's memory. */
bool tl_heap_take(tl_heap *heap, int64_t bytes, tl_heap_block **taken, tl_error *err);
void tl_heap_put_back(tl_heap_block *block);
void tl_heap_trim(tl_heap *heap); /* No queued work may use a free block. */

#endif
