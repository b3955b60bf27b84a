/* An allocator: segments cut into blocks, for one stream and one class of sizes.
 *
 * 1. A segment's blocks cover it exactly, and are linked in the order of their addresses.
 * 2. No two free blocks are neighbours.
 * 3. Each free block is in the bin of its size, and every page of a taken block is mapped. */
#ifndef TL_MEMORY_ALLOCATOR_H
#define TL_MEMORY_ALLOCATOR_H

#include "engine/memory/segment.h"

enum { TL_ALLOCATOR_BINS = 64 };

typedef struct tl_pool_block {
    struct tl_allocator *allocator;
    tl_segment *segment;
    int64_t offset, size;
    bool is_free;
    struct tl_pool_block *before, *after;  /* In the segment. */
    struct tl_pool_block *previous, *next; /* In the bin. */
} tl_pool_block;

typedef struct tl_allocator {
    tl_supply *supply;
    tl_pool_block *bins[TL_ALLOCATOR_BINS]; /* By the size's highest bit. */
} tl_allocator;

bool tl_allocator_has_room(const tl_allocator *allocator,
                           int64_t bytes); /* Without more of the device's memory. */
bool tl_allocator_take(tl_allocator *allocator, int64_t bytes, tl_pool_block **taken,
                       tl_error *err);
void tl_allocator_put_back(tl_pool_block *block);
void tl_allocator_trim(tl_allocator *allocator); /* No queued work may use a free block. */

#endif
