/* Virtual memory on the host. Pages that may not be touched take no memory and count for none. */
#include "engine/memory/segment.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool granularity(void *context, int64_t *bytes, tl_error *err) {
    (void)context, (void)err;
    *bytes = sysconf(_SC_PAGESIZE);
    return true;
}

static bool fail_in(const char *function, tl_error *err) {
    return tl_fail(err, TL_E_MEMORY, "free some memory or use a smaller input", "%s: %s", function,
                   strerror(errno));
}

/* The range begins on a page of the pool's, so that each can be one huge page of the system's. */
static bool reserve(void *context, int64_t bytes, int64_t page_size, void **range, tl_error *err) {
    (void)context;
    char *wider =
        mmap(NULL, (size_t)(bytes + page_size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wider == MAP_FAILED) return fail_in("mmap", err);
    const int64_t before = tl_round_up((intptr_t)wider, page_size) - (intptr_t)wider;
    if (before) munmap(wider, (size_t)before);
    munmap(wider + before + bytes, (size_t)(page_size - before));
    *range = wider + before;
    madvise(*range, (size_t)bytes, MADV_HUGEPAGE); /* Only advice, so it may fail. */
    return true;
}

static void unreserve(void *context, void *range, int64_t bytes) {
    (void)context;
    munmap(range, (size_t)bytes);
}

static bool map(void *context, void *address, int64_t bytes, void **page, tl_error *err) {
    (void)context;
    *page = NULL;
    return mprotect(address, (size_t)bytes, PROT_READ | PROT_WRITE) == 0 ||
           fail_in("mprotect", err);
}

static void unmap(void *context, void *address, int64_t bytes, void *page) {
    (void)context, (void)page;
    madvise(address, (size_t)bytes, MADV_DONTNEED);
    mprotect(address, (size_t)bytes, PROT_NONE);
}

const tl_virtual_memory tl_host_virtual_memory = {.size = sizeof(tl_virtual_memory),
                                                  .granularity = granularity,
                                                  .reserve = reserve,
                                                  .unreserve = unreserve,
                                                  .map = map,
                                                  .unmap = unmap};
