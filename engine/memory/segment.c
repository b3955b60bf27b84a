#include "engine/memory/segment.h"
#include "engine/core/handles.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_PAGE = 2 * TL_MIB, SHARED_SEGMENT = 16 * TL_MIB, SMALL_RANGE = 256 * TL_MIB };

struct tl_page {
    void *handle;
    bool is_mapped;
};

static bool open_virtual_memory(tl_supply *supply, tl_error *err) {
    const tl_device *device = supply->device;
    const tl_virtual_memory *calls =
        tl_device_is_host(device) ? &tl_host_virtual_memory : device->backend->virtual_memory;
    if (!calls)
        return tl_fail(err, TL_E_UNSUPPORTED, "use fixed segments",
                       "%s cannot reserve addresses and map memory to them", device->backend->name);
    tl_copy_sized(&supply->calls, sizeof supply->calls, calls);
    calls = &supply->calls;
    if (!calls->granularity || !calls->reserve || !calls->unreserve || !calls->map || !calls->unmap)
        return tl_fail(err, TL_E_INPUT, "see <trueline/backend.h>",
                       "%s lacks some of the virtual-memory functions", device->backend->name);
    int64_t unit = 0;
    if (!calls->granularity(device->context, &unit, err)) return false;
    if (unit <= 0)
        return tl_fail(err, TL_E_UNSUPPORTED, "use fixed segments", "%s gives no size for a page",
                       device->backend->name);
    supply->page_size = tl_round_up(USUAL_PAGE, unit);
    return true;
}

bool tl_supply_open(tl_supply *supply, tl_device *device, const tl_pool_options *options,
                    tl_error *err) {
    *supply = (tl_supply){.device = device, .limit = options->limit};
    if (options->limit < 0)
        return tl_fail(err, TL_E_INPUT, "use 0 for no limit", "a pool's limit is negative");
    if (options->segments == TL_SEGMENTS_FIXED) return true;
    if (options->segments != TL_SEGMENTS_EXPANDABLE)
        return tl_fail(err, TL_E_INPUT, "see <trueline/pool.h>", "%d is no kind of segments",
                       (int)options->segments);
    return open_virtual_memory(supply, err) || tl_fail_within(err, "expandable segments");
}

static bool check_limit(const tl_supply *supply, int64_t more, tl_error *err) {
    return !supply->limit || more <= supply->limit - supply->reserved ||
           tl_fail(err, TL_E_MEMORY, "raise the limit or use a smaller input",
                   "%" PRId64 " more would pass its limit of %" PRId64, more, supply->limit);
}

static void count_taken(tl_supply *supply, int64_t bytes) {
    supply->device_allocations++;
    supply->reserved += bytes;
    if (supply->reserved > supply->peak_reserved) supply->peak_reserved = supply->reserved;
}

static bool allocate(tl_supply *supply, int64_t bytes, tl_segment *segment, tl_error *err) {
    const tl_device *device = supply->device;
    if (!check_limit(supply, bytes, err)) return false;
    if (tl_device_is_host(device)) {
        if (posix_memalign(&segment->data, TL_BLOCK_ALIGNMENT, (size_t)bytes) != 0)
            return tl_fail_memory(err);
    } else if (!device->backend->allocate(device->context, bytes, &segment->data, err)) {
        return false;
    }
    segment->size = bytes;
    count_taken(supply, bytes);
    return true;
}

/* Blocks of middling size share a segment, unless memory is too short for that. */
static bool create_fixed(tl_supply *supply, int64_t bytes, tl_segment *segment, tl_error *err) {
    const bool shares = bytes > TL_MIB && bytes <= SHARED_SEGMENT / 2;
    const int64_t roomy = shares ? SHARED_SEGMENT : tl_round_up(bytes, USUAL_PAGE);
    return allocate(supply, roomy, segment, err) ||
           (err->code == TL_E_MEMORY && bytes < roomy && allocate(supply, bytes, segment, err));
}

static int64_t capacity_of(const tl_device *device) {
    return device->info.memory ? device->info.memory
                               : (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

/* Addresses cost nothing, so a range could hold all of the device's memory, if that is allowed. */
static bool create_expandable(tl_supply *supply, int64_t bytes, tl_segment *segment,
                              tl_error *err) {
    const int64_t capacity = capacity_of(supply->device);
    if (bytes > capacity)
        return tl_fail(err, TL_E_MEMORY, "use a smaller input", "the device has %" PRId64,
                       capacity);
    for (int64_t wanted = bytes > TL_MIB ? capacity : SMALL_RANGE;; wanted /= 2) {
        segment->size = tl_round_up(wanted > bytes ? wanted : bytes, supply->page_size);
        if (supply->calls.reserve(supply->device->context, segment->size, supply->page_size,
                                  &segment->data, err))
            return true;
        if (err->code != TL_E_MEMORY || wanted <= bytes) return false;
    }
}

bool tl_segment_create(tl_supply *supply, int64_t bytes, tl_segment *segment, tl_error *err) {
    *segment = (tl_segment){0};
    return supply->page_size ? create_expandable(supply, bytes, segment, err)
                             : create_fixed(supply, bytes, segment, err);
}

void tl_segment_destroy(tl_supply *supply, tl_segment *segment) {
    const tl_device *device = supply->device;
    if (supply->page_size) {
        tl_segment_unmap(supply, segment, 0, segment->size);
        supply->calls.unreserve(device->context, segment->data, segment->size);
        free(segment->pages);
        return;
    }
    if (tl_device_is_host(device))
        free(segment->data);
    else
        device->backend->release(device->context, segment->data);
    supply->reserved -= segment->size;
}

static bool list_pages(tl_segment *segment, int64_t count, tl_error *err) {
    if (count <= segment->page_count) return true;
    struct tl_page *pages = realloc(segment->pages, (size_t)count * sizeof *pages);
    if (!pages) return tl_fail_memory(err);
    memset(pages + segment->page_count, 0, (size_t)(count - segment->page_count) * sizeof *pages);
    segment->pages = pages;
    segment->page_count = count;
    return true;
}

int64_t tl_segment_unmapped(const tl_supply *supply, const tl_segment *segment, int64_t offset,
                            int64_t bytes) {
    const int64_t size = supply->page_size;
    int64_t missing = 0;
    for (int64_t i = size ? offset / size : 0; size && i * size < offset + bytes; i++)
        missing += i >= segment->page_count || !segment->pages[i].is_mapped;
    return missing * size;
}

bool tl_segment_map(tl_supply *supply, tl_segment *segment, int64_t offset, int64_t bytes,
                    tl_error *err) {
    const int64_t missing = tl_segment_unmapped(supply, segment, offset, bytes);
    if (!missing) return true;
    const int64_t size = supply->page_size, end = tl_round_up(offset + bytes, size) / size;
    if (!check_limit(supply, missing, err) || !list_pages(segment, end, err)) return false;
    for (int64_t i = offset / size; i < end; i++) {
        struct tl_page *page = &segment->pages[i];
        if (page->is_mapped) continue;
        if (!supply->calls.map(supply->device->context, (char *)segment->data + i * size, size,
                               &page->handle, err))
            return false;
        page->is_mapped = true;
        count_taken(supply, size);
    }
    return true;
}

void tl_segment_unmap(tl_supply *supply, tl_segment *segment, int64_t offset, int64_t bytes) {
    const int64_t size = supply->page_size;
    if (!size) return;
    const int64_t end = (offset + bytes) / size;
    for (int64_t i = tl_round_up(offset, size) / size; i < end && i < segment->page_count; i++) {
        struct tl_page *page = &segment->pages[i];
        if (!page->is_mapped) continue;
        supply->calls.unmap(supply->device->context, (char *)segment->data + i * size, size,
                            page->handle);
        page->is_mapped = false;
        supply->reserved -= size;
    }
}
