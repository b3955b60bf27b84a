/* A range is two reservations of the host's: the addresses that the application holds, which stay
 * untouchable, and the content, whose pages exist only while they are mapped and open. So a kernel
 * that strays onto any other page faults, as it would on a GPU. */
#include "engine/backends/gpu/testing/core/pages.h"
#include <string.h>
#include <sys/mman.h>

typedef struct range {
    sim_object object;
    char *reservation, *address, *bytes;
    size_t size;
} range;

typedef struct physical {
    sim_object object;
    size_t size;
} physical;

typedef struct mapping {
    sim_object object; /* Its parent is its physical memory. */
    const range *within;
    size_t offset, size;
    sim_allocation *opened;
} mapping;

static sim_status check_size(size_t size) {
    return size && size % SIM_GRANULARITY == 0
               ? SIM_OK
               : sim_violation(SIM_INVALID_VALUE, "%zu is no multiple of the granularity", size);
}

static range *range_at(const void *address) {
    for (range *r = NULL; (r = sim_next(SIM_RANGE, r));)
        if ((uintptr_t)address - (uintptr_t)r->address < r->size) return r;
    return NULL;
}

bool sim_is_reserved(const void *address) { return range_at(address); }

static mapping *mapping_in(const range *within, size_t offset, size_t size) {
    for (mapping *m = NULL; (m = sim_next(SIM_MAPPING, m));)
        if (m->within == within && m->offset < offset + size && offset < m->offset + m->size)
            return m;
    return NULL;
}

static size_t reservation_size(size_t size) { return 2 * size + SIM_GRANULARITY; }

sim_status sim_range_reserve(const sim_context *context, size_t size, size_t alignment,
                             void *address) {
    SIM_TRY(check_size(size));
    if (alignment & (alignment - 1))
        return sim_violation(SIM_INVALID_VALUE, "the alignment is no power of two");
    if (alignment > SIM_GRANULARITY) sim_die("so wide an alignment is not simulated");
    char *reservation =
        mmap(NULL, reservation_size(size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reservation == MAP_FAILED) return SIM_OUT_OF_MEMORY;
    range *made = sim_new(SIM_RANGE, context, sizeof *made);
    made->reservation = reservation;
    made->address = reservation + -(uintptr_t)reservation % SIM_GRANULARITY;
    made->bytes = made->address + size;
    made->size = size;
    memcpy(address, &made->address, sizeof made->address);
    return SIM_OK;
}

sim_status sim_range_free(const sim_context *context, const void *address, size_t size) {
    range *found = range_at(address);
    if (!found || found->address != address || found->size != size)
        return sim_violation(SIM_INVALID_VALUE, "not a range as it was reserved");
    SIM_TRY(sim_check(found, SIM_RANGE, context));
    if (mapping_in(found, 0, size))
        return sim_violation(SIM_INVALID_VALUE, "the range still has a mapping");
    munmap(found->reservation, reservation_size(size));
    return sim_delete(found);
}

size_t sim_physical_bytes(int device) {
    size_t used = 0;
    for (const physical *p = NULL; (p = sim_next(SIM_PHYSICAL_MEMORY, p));)
        if (p->object.context->device == device) used += p->size;
    return used;
}

sim_status sim_physical_create(const sim_context *context, size_t size, void *handle) {
    SIM_TRY(check_size(size));
    if (size > SIM_MEMORY - sim_bytes_in_use(context->device)) return SIM_OUT_OF_MEMORY;
    physical *made = sim_new(SIM_PHYSICAL_MEMORY, context, sizeof *made);
    made->size = size;
    memcpy(handle, &made, sizeof(void *));
    return SIM_OK;
}

sim_status sim_physical_release(const sim_context *context, void *handle) {
    SIM_TRY(sim_check(handle, SIM_PHYSICAL_MEMORY, context));
    return sim_delete(handle);
}

sim_status sim_map(const sim_context *context, const void *address, size_t size, size_t offset,
                   void *handle) {
    const physical *memory = handle;
    const range *within = range_at(address);
    SIM_TRY(sim_check(memory, SIM_PHYSICAL_MEMORY, context));
    if (offset || size != memory->size)
        return sim_violation(SIM_INVALID_VALUE, "physical memory must be mapped whole");
    const size_t at = within ? (size_t)((const char *)address - within->address) : 0;
    if (!within || size > within->size - at)
        return sim_violation(SIM_INVALID_VALUE, "the addresses are not reserved");
    SIM_TRY(sim_check(within, SIM_RANGE, context));
    SIM_TRY(check_size((uintptr_t)address));
    if (mapping_in(within, at, size))
        return sim_violation(SIM_INVALID_VALUE, "the addresses are mapped already");
    mapping *made = sim_new(SIM_MAPPING, context, sizeof *made);
    made->object.parent = &memory->object;
    made->within = within;
    made->offset = at;
    made->size = size;
    return SIM_OK;
}

static sim_status find_whole(const sim_context *context, const void *address, size_t size,
                             mapping **found) {
    const range *within = range_at(address);
    const size_t at = within ? (size_t)((const char *)address - within->address) : 0;
    *found = mapping_in(within, at, size);
    if (!*found || (*found)->offset != at || (*found)->size != size)
        return sim_violation(SIM_INVALID_VALUE, "not one whole mapping");
    return sim_check(*found, SIM_MAPPING, context);
}

sim_status sim_open_mapping(const sim_context *context, const void *address, size_t size) {
    mapping *found = NULL;
    SIM_TRY(find_whole(context, address, size, &found));
    if (found->opened) return SIM_OK;
    char *bytes = found->within->bytes + found->offset;
    if (mprotect(bytes, size, PROT_READ | PROT_WRITE) != 0) return SIM_OUT_OF_MEMORY;
    memset(bytes, 0xcd, size);
    found->opened = sim_new(SIM_ALLOCATION, context, sizeof *found->opened);
    found->opened->address = (char *)address;
    found->opened->bytes = bytes;
    found->opened->size = size;
    return SIM_OK;
}

sim_status sim_unmap(const sim_context *context, const void *address, size_t size) {
    mapping *found = NULL;
    SIM_TRY(find_whole(context, address, size, &found));
    if (found->opened) SIM_TRY(sim_delete(found->opened));
    char *bytes = found->within->bytes + found->offset;
    madvise(bytes, size, MADV_DONTNEED);
    mprotect(bytes, size, PROT_NONE);
    return sim_delete(found);
}
