/* Pools: which stream may have which block, and when. */
#include "engine/core/handles.h"
#include "engine/memory/allocator.h"
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The memory of one stream. Small blocks are kept apart, or they would pin large segments. */
typedef struct lane {
    struct lane *next;
    tl_stream *stream;
    tl_allocator small, large;
} lane;

/* A block that a tensor has, or had until it was freed under other streams' work. */
typedef struct loan {
    void *data; /* The tensor's, with the range of offsets that lie in the block. */
    int64_t begin, end;
    tl_pool_block *block;
    struct loan *next_waiting;
    tl_event **events; /* Where that work ends. */
    size_t event_count;
} loan;

struct tl_pool {
    pthread_mutex_t lock;
    tl_supply supply;
    bool keeps_memory;
    lane *lanes;
    void *loans; /* A tree of <search.h>. */
    loan *waiting;
    int64_t allocated, peak_allocated, retries;
};

bool tl_pool_create(tl_device *device, const tl_pool_options *options, tl_pool **pool,
                    tl_error *err) {
    tl_pool_options chosen = {0};
    if (options && options->size == 0)
        return tl_fail(err, TL_E_INPUT, "set it to sizeof(tl_pool_options)",
                       "the options' size is zero");
    if (options) tl_copy_sized(&chosen, sizeof chosen, options);
    tl_pool *made = calloc(1, sizeof *made);
    if (!made) return tl_fail_memory(err);
    if (!tl_supply_open(&made->supply, device, &chosen, err)) {
        free(made);
        return false;
    }
    made->keeps_memory = chosen.keeps_memory;
    pthread_mutex_init(&made->lock, NULL);
    *pool = made;
    return true;
}

/* Loans do not overlap, so one that overlaps the key is the one sought. */
static int compare_loans(const void *left, const void *right) {
    const loan *a = left, *b = right;
    if (a->data != b->data) return (uintptr_t)a->data < (uintptr_t)b->data ? -1 : 1;
    return a->end <= b->begin ? -1 : a->begin >= b->end;
}

static void drop_events(loan *lent) {
    while (lent->event_count) tl_event_destroy(lent->events[--lent->event_count]);
    free(lent->events);
    lent->events = NULL;
}

static void end_loan(void *ended) {
    loan *lent = ended;
    drop_events(lent);
    tl_allocator_put_back(lent->block);
    free(lent);
}

void tl_pool_destroy(tl_pool *pool) {
    if (!pool) return;
    tdestroy(pool->loans, end_loan);
    for (loan *next = NULL; pool->waiting; pool->waiting = next) {
        next = pool->waiting->next_waiting;
        end_loan(pool->waiting);
    }
    for (lane *next = NULL; pool->lanes; pool->lanes = next) {
        next = pool->lanes->next;
        tl_allocator_trim(&pool->lanes->small);
        tl_allocator_trim(&pool->lanes->large);
        free(pool->lanes);
    }
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

/* Waits for other streams to finish with freed blocks: all of them if `allocator` is NULL,
 * otherwise those of the allocator, oldest first, until it has room for `bytes`. */
static bool reclaim(tl_pool *pool, const tl_allocator *allocator, int64_t bytes, tl_error *err) {
    for (loan **link = &pool->waiting;
         *link && !(allocator && tl_allocator_has_room(allocator, bytes));) {
        loan *lent = *link;
        if (allocator && lent->block->allocator != allocator) {
            link = &lent->next_waiting;
            continue;
        }
        double unused;
        for (size_t i = 0; i < lent->event_count; i++)
            if (!tl_event_elapsed(lent->events[i], lent->events[i], &unused, err)) return false;
        *link = lent->next_waiting;
        end_loan(lent);
    }
    return true;
}

static bool trim(tl_pool *pool, tl_error *err) {
    if (!reclaim(pool, NULL, 0, err)) return false;
    for (lane *each = pool->lanes; each; each = each->next) {
        if (each->stream && !tl_stream_synchronize(each->stream, err)) return false;
        tl_allocator_trim(&each->small);
        tl_allocator_trim(&each->large);
    }
    return true;
}

bool tl_pool_trim(tl_pool *pool, tl_error *err) {
    if (pool->keeps_memory)
        return tl_fail(err, TL_E_INPUT, "destroy it, after the graphs that use it",
                       "a pool that keeps its memory cannot be trimmed");
    pthread_mutex_lock(&pool->lock);
    const bool ok = trim(pool, err);
    pthread_mutex_unlock(&pool->lock);
    return ok;
}

/* Without streams of its own a back end finishes each call, so all work is in one order. */
static bool has_streams(const tl_pool *pool) { return pool->supply.device->backend->stream_create; }

static lane *lane_of(tl_pool *pool, tl_stream *stream) {
    if (!has_streams(pool)) stream = NULL;
    for (lane *known = pool->lanes; known; known = known->next)
        if (known->stream == stream) return known;
    lane *added = calloc(1, sizeof *added);
    if (!added) return NULL;
    added->next = pool->lanes;
    added->stream = stream;
    added->small.supply = added->large.supply = &pool->supply;
    return pool->lanes = added;
}

static bool take_block(tl_pool *pool, tl_stream *stream, int64_t bytes, tl_pool_block **block,
                       tl_error *err) {
    lane *own = lane_of(pool, stream);
    if (!own) return tl_fail_memory(err);
    tl_allocator *allocator = bytes <= TL_MIB ? &own->small : &own->large;
    if (!reclaim(pool, allocator, bytes, err)) return false;
    if (tl_allocator_take(allocator, bytes, block, err)) return true;
    if (err->code != TL_E_MEMORY || pool->keeps_memory) return false;
    pool->retries++;
    return trim(pool, err) && tl_allocator_take(allocator, bytes, block, err);
}

/* A fixed segment may be a handle, which cannot be offset. The start of an expandable one may be
 * unmapped, which some drivers refuse as a kernel's argument. */
static void locate(const tl_pool *pool, loan *lent) {
    const tl_pool_block *block = lent->block;
    const bool by_address = pool->supply.page_size;
    lent->data = by_address ? (char *)block->segment->data + block->offset : block->segment->data;
    lent->begin = by_address ? 0 : block->offset;
    lent->end = lent->begin + block->size;
}

static bool lend(tl_pool *pool, tl_stream *stream, int64_t bytes, tl_tensor *tensor,
                 tl_error *err) {
    loan *lent = calloc(1, sizeof *lent);
    if (!lent) return tl_fail_memory(err);
    if (!take_block(pool, stream, bytes, &lent->block, err)) {
        free(lent);
        return tl_fail_within(err,
                              "allocating %" PRId64 " bytes from a pool with %" PRId64
                              " allocated and %" PRId64 " reserved",
                              bytes, pool->allocated, pool->supply.reserved);
    }
    locate(pool, lent);
    if (!tsearch(lent, &pool->loans, compare_loans)) {
        end_loan(lent);
        return tl_fail_memory(err);
    }
    pool->allocated += bytes;
    if (pool->allocated > pool->peak_allocated) pool->peak_allocated = pool->allocated;
    tensor->device = pool->supply.device;
    tensor->data = lent->data;
    tensor->offset = lent->begin - tl_tensor_lowest(tensor);
    return true;
}

static bool check_stream(const tl_pool *pool, const tl_stream *stream, tl_error *err) {
    return (stream && stream->device == pool->supply.device) ||
           tl_fail(err, TL_E_INPUT, "create both on one device",
                   "the stream does not belong to the pool's device");
}

bool tl_pool_allocate(tl_pool *pool, tl_stream *stream, tl_tensor *tensor, tl_error *err) {
    const int64_t span = tl_tensor_span(tensor);
    tensor->data = NULL;
    if (stream && !check_stream(pool, stream, err)) return false;
    if (span < 0 || span > INT64_MAX / 4)
        return tl_fail(err, TL_E_MEMORY, "use a smaller input", "cannot allocate %" PRId64 " bytes",
                       span);
    pthread_mutex_lock(&pool->lock);
    const bool ok =
        lend(pool, stream, tl_round_up(span ? span : 1, TL_BLOCK_ALIGNMENT), tensor, err);
    pthread_mutex_unlock(&pool->lock);
    return ok;
}

static bool mark_streams(tl_pool *pool, loan *lent, tl_stream *const *others, size_t count,
                         tl_error *err) {
    lent->events = calloc(count, sizeof(tl_event *));
    bool ok = lent->events || tl_fail_memory(err);
    while (ok && lent->event_count < count) {
        const size_t i = lent->event_count;
        ok = tl_event_create(pool->supply.device, &lent->events[i], err);
        if (ok) lent->event_count++;
        ok = ok && tl_event_record(lent->events[i], others[i], err);
    }
    if (!ok) drop_events(lent);
    return ok;
}

static bool take_back(tl_pool *pool, const tl_tensor *tensor, tl_stream *const *others,
                      size_t count, tl_error *err) {
    const loan key = {.data = tensor->data, .begin = tensor->offset, .end = tensor->offset + 1};
    loan *const *found = tfind(&key, &pool->loans, compare_loans);
    if (!found)
        return tl_fail(err, TL_E_INPUT, "free each tensor once, to the pool that gave it",
                       "the tensor is not allocated from this pool");
    loan *lent = *found;
    if (count && !mark_streams(pool, lent, others, count, err)) return false;
    tdelete(lent, &pool->loans, compare_loans);
    pool->allocated -= lent->block->size;
    if (count) {
        loan **last = &pool->waiting;
        while (*last) last = &(*last)->next_waiting;
        *last = lent;
    } else {
        end_loan(lent);
    }
    return true;
}

bool tl_pool_free_after(tl_pool *pool, tl_tensor *tensor, tl_stream *const *others, size_t count,
                        tl_error *err) {
    if (!tensor || !tensor->data) return true;
    for (size_t i = 0; i < count; i++)
        if (!check_stream(pool, others[i], err)) return false;
    pthread_mutex_lock(&pool->lock);
    const bool ok = take_back(pool, tensor, others, has_streams(pool) ? count : 0, err);
    pthread_mutex_unlock(&pool->lock);
    if (ok) tensor->data = NULL;
    return ok;
}

bool tl_pool_free(tl_pool *pool, tl_tensor *tensor, tl_error *err) {
    return tl_pool_free_after(pool, tensor, NULL, 0, err);
}

void tl_pool_read_stats(tl_pool *pool, tl_pool_stats *stats) {
    pthread_mutex_lock(&pool->lock);
    tl_pool_stats now = {.size = stats->size,
                         .allocated = pool->allocated,
                         .peak_allocated = pool->peak_allocated,
                         .reserved = pool->supply.reserved,
                         .peak_reserved = pool->supply.peak_reserved,
                         .device_allocations = pool->supply.device_allocations,
                         .retries = pool->retries};
    pthread_mutex_unlock(&pool->lock);
    if (now.peak_reserved)
        now.fragmentation = 1 - (double)now.peak_allocated / (double)now.peak_reserved;
    memcpy(stats, &now, stats->size < sizeof now ? stats->size : sizeof now);
}

void tl_pool_reset_peaks(tl_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->peak_allocated = pool->allocated;
    pool->supply.peak_reserved = pool->supply.reserved;
    pthread_mutex_unlock(&pool->lock);
}
