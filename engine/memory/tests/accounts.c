/* A pool on a device that only keeps accounts, with the Nth allocation of any kind failing. The
 * pool's sources are linked in with their malloc wrapped. */
#include "engine/base/random.h"
#include "engine/tests/device_rig.h"
#include <trueline/backend.h>

static struct accounts {
    long countdown, host_blocks, ranges, events;
    int64_t held, peak;
    uintptr_t next_address;
    int64_t sizes[4096]; /* Of each allocation or range; they lie 4 GiB apart. */
} books;

static bool is_granted(void) { return books.countdown-- != 0; }

static void *counted(void *block) {
    books.host_blocks += block != NULL;
    return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size), __real_free(void *block);
void *__wrap_malloc(size_t size), *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *old, size_t size), __wrap_free(void *block);

void *__wrap_malloc(size_t size) { return is_granted() ? counted(__real_malloc(size)) : NULL; }

void *__wrap_calloc(size_t count, size_t size) {
    return is_granted() ? counted(__real_calloc(count, size)) : NULL;
}

void *__wrap_realloc(void *old, size_t size) {
    return !old ? __wrap_malloc(size) : is_granted() ? __real_realloc(old, size) : NULL;
}

void __wrap_free(void *block) {
    books.host_blocks -= block != NULL;
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool hold(int64_t bytes, tl_error *err) {
    if (!is_granted()) return tl_fail_memory(err);
    books.held += bytes;
    if (books.held > books.peak) books.peak = books.held;
    return true;
}

static void *new_address(int64_t bytes) {
    books.sizes[++books.next_address] = bytes;
    return (void *)(books.next_address << 32);
}

static int64_t size_at(const void *address) { return books.sizes[(uintptr_t)address >> 32]; }

static bool allocate(void *context, int64_t bytes, void **data, tl_error *err) {
    (void)context;
    *data = new_address(bytes);
    return hold(bytes, err);
}

static void release(void *context, void *data) {
    (void)context;
    books.held -= size_at(data);
}

static bool granularity(void *context, int64_t *bytes, tl_error *err) {
    (void)context, (void)err;
    *bytes = 3 << 16; /* No power of two. */
    return true;
}

static bool reserve(void *context, int64_t bytes, int64_t page_size, void **range, tl_error *err) {
    (void)context;
    if (page_size % (3 << 16) || bytes % page_size) abort();
    if (!hold(0, err)) return false;
    books.ranges++;
    *range = new_address(bytes);
    return true;
}

static void unreserve(void *context, void *range, int64_t bytes) {
    (void)context;
    books.ranges -= size_at(range) == bytes;
}

static bool map(void *context, void *address, int64_t bytes, void **page, tl_error *err) {
    (void)context;
    *page = address;
    return hold(bytes, err);
}

static void unmap(void *context, void *address, int64_t bytes, void *page) {
    (void)context;
    if (page == address) books.held -= bytes;
}

static bool open_device(int index, void **context, tl_device_info *info, tl_error *err) {
    (void)index, (void)context, (void)err;
    info->memory = 24 << 20; /* So that a range fills up, and another is needed. */
    return true;
}

static bool stream_create(void *context, void **stream, tl_error *err) {
    (void)context, (void)stream, (void)err;
    return true;
}

static bool event_create(void *context, void **event, tl_error *err) {
    (void)context, (void)event;
    return hold(0, err) && ++books.events;
}

static void event_destroy(void *context, void *event) {
    (void)context, (void)event;
    books.events--;
}

static const tl_virtual_memory pages = {sizeof pages, granularity, reserve, unreserve, map, unmap};
static const tl_backend bookkeeper = {.size = sizeof bookkeeper,
                                      .name = "bookkeeper",
                                      .open = open_device,
                                      .allocate = allocate,
                                      .release = release,
                                      .stream_create = stream_create,
                                      .event_create = event_create,
                                      .event_destroy = event_destroy,
                                      .virtual_memory = &pages};

enum { SLOTS = 16 };

static bool is_consistent(tl_pool *pool, const tl_tensor *live) {
    int64_t allocated = 0;
    for (const tl_tensor *a = live; a < live + SLOTS; a++) {
        if (!a->data) continue;
        const intptr_t start = (intptr_t)a->data + a->offset, end = start + a->shape[0];
        allocated += (a->shape[0] + 511) / 512 * 512;
        if (start % 512 || (end & UINT32_MAX) > size_at(a->data)) return false;
        for (const tl_tensor *b = live; b < a; b++) {
            const intptr_t other = (intptr_t)b->data + b->offset;
            if (b->data && start < other + b->shape[0] && other < end) return false;
        }
    }
    tl_pool_stats stats = {.size = sizeof stats};
    tl_pool_read_stats(pool, &stats);
    return stats.allocated == allocated && allocated <= stats.peak_allocated &&
           allocated <= books.held && stats.reserved == books.held &&
           stats.peak_reserved == books.peak;
}

static void exercise(tl_pool *pool, tl_stream **streams, uint64_t seed, int steps) {
    tl_random random = {seed};
    tl_tensor live[SLOTS] = {0};
    for (int step = 1; step <= steps; step++) {
        tl_tensor *x = &live[tl_random_below(&random, SLOTS)];
        const int64_t bytes = 1 + (int64_t)tl_random_below(&random, step % 2 ? 300000 : 12 << 20);
        tl_error why = {0};
        const bool ok = x->data ? tl_pool_free_after(pool, x, streams, (size_t)step % 3, &why)
                                : tl_tensor_init(x, TL_U8, 1, &bytes, &why) &&
                                      tl_pool_allocate(pool, streams[bytes % 2], x, &why);
        if (step % 37 == 0) MUST(tl_pool_trim(pool, &err));
        if (!(ok || (why.code == TL_E_MEMORY && books.countdown < 0)) || !is_consistent(pool, live))
            cr_assert_fail("seed %d, step %d: %s", (int)seed, step, why.cause);
    }
}

/* False once `failing` is past the last allocation. */
static bool run(tl_segments segments, uint64_t seed, int steps, long failing) {
    books = (struct accounts){.countdown = failing};
    tl_device *device = NULL;
    tl_stream *streams[2] = {0};
    MUST(tl_device_open(&bookkeeper, 0, &device, &err));
    for (int i = 0; i < 2; i++) MUST(tl_stream_create(device, &streams[i], &err));
    const tl_pool_options options = {.size = sizeof options, .segments = segments};
    tl_pool *pool = NULL;
    if (tl_pool_create(device, &options, &pool, &(tl_error){0}))
        exercise(pool, streams, seed, steps);
    tl_pool_destroy(pool);
    cr_assert(!books.held && !books.host_blocks && !books.ranges && !books.events,
              "a leak after allocation %ld failed", failing);
    for (int i = 0; i < 2; i++) tl_stream_destroy(streams[i]);
    tl_device_close(device);
    return books.countdown < 0;
}

Test(accounts, blocks_never_overlap_and_statistics_add_up) {
    for (uint64_t seed = 0; seed < 40; seed++) run((tl_segments)(seed % 2), seed, 1500, 1L << 30);
}

Test(accounts, nothing_leaks_when_any_allocation_fails) {
    for (tl_segments kind = TL_SEGMENTS_FIXED; kind <= TL_SEGMENTS_EXPANDABLE; kind++) {
        long failing = 0;
        while (run(kind, 1, 100, failing)) failing++;
        cr_assert_gt(failing, 150);
    }
}
