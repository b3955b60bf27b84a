#include "engine/memory/allocator.h"
#include <stdlib.h>

static int bin_of(int64_t size) { return 63 - __builtin_clzll((unsigned long long)size); }

static void enter_bin(tl_pool_block *block) {
    tl_pool_block **bin = &block->allocator->bins[bin_of(block->size)];
    block->is_free = true;
    block->previous = NULL;
    block->next = *bin;
    if (*bin) (*bin)->previous = block;
    *bin = block;
}

static void leave_bin(tl_pool_block *block) {
    block->is_free = false;
    if (block->next) block->next->previous = block->previous;
    if (block->previous)
        block->previous->next = block->next;
    else
        block->allocator->bins[bin_of(block->size)] = block->next;
}

static tl_pool_block *best_fit(const tl_allocator *allocator, int64_t bytes) {
    tl_pool_block *best = NULL;
    for (int bin = bin_of(bytes); !best && bin < TL_ALLOCATOR_BINS; bin++) {
        for (tl_pool_block *block = allocator->bins[bin]; block; block = block->next) {
            if (block->size == bytes) return block;
            if (block->size > bytes && (!best || block->size < best->size)) best = block;
        }
    }
    return best;
}

bool tl_allocator_has_room(const tl_allocator *allocator, int64_t bytes) {
    const tl_pool_block *block = best_fit(allocator, bytes);
    return block &&
           tl_segment_unmapped(allocator->supply, block->segment, block->offset, bytes) == 0;
}

static bool grow(tl_allocator *allocator, int64_t bytes, tl_pool_block **whole, tl_error *err) {
    tl_segment *segment = malloc(sizeof *segment);
    tl_pool_block *block = malloc(sizeof *block);
    if (!((segment && block) || tl_fail_memory(err)) ||
        !tl_segment_create(allocator->supply, bytes, segment, err)) {
        free(segment);
        free(block);
        return false;
    }
    *block = (tl_pool_block){.allocator = allocator, .segment = segment, .size = segment->size};
    enter_bin(block);
    *whole = block;
    return true;
}

bool tl_allocator_take(tl_allocator *allocator, int64_t bytes, tl_pool_block **taken,
                       tl_error *err) {
    tl_pool_block *block = best_fit(allocator, bytes), *rest = NULL;
    if ((!block && !grow(allocator, bytes, &block, err)) ||
        !tl_segment_map(allocator->supply, block->segment, block->offset, bytes, err))
        return false;
    if (block->size > bytes) {
        rest = malloc(sizeof *rest);
        if (!rest) return tl_fail_memory(err);
    }
    leave_bin(block);
    if (rest) {
        *rest = *block;
        rest->offset += bytes;
        rest->size -= bytes;
        rest->before = block;
        if (rest->after) rest->after->before = rest;
        block->after = rest;
        block->size = bytes;
        enter_bin(rest);
    }
    *taken = block;
    return true;
}

static void absorb_next(tl_pool_block *block) {
    tl_pool_block *next = block->after;
    block->size += next->size;
    block->after = next->after;
    if (block->after) block->after->before = block;
    free(next);
}

void tl_allocator_put_back(tl_pool_block *block) {
    if (block->after && block->after->is_free) {
        leave_bin(block->after);
        absorb_next(block);
    }
    if (block->before && block->before->is_free) {
        block = block->before;
        leave_bin(block);
        absorb_next(block);
    }
    enter_bin(block);
}

void tl_allocator_trim(tl_allocator *allocator) {
    for (int bin = 0; bin < TL_ALLOCATOR_BINS; bin++) {
        for (tl_pool_block *block = allocator->bins[bin], *next = NULL; block; block = next) {
            next = block->next;
            if (block->before || block->after) {
                tl_segment_unmap(allocator->supply, block->segment, block->offset, block->size);
                continue;
            }
            leave_bin(block);
            tl_segment_destroy(allocator->supply, block->segment);
            free(block->segment);
            free(block);
        }
    }
}
