/* A device address lies in pages that the host may not touch; the content is kept elsewhere,
 * between two guard zones that are checked when it is freed. */
#include "engine/backends/gpu/testing/core/ipc.h"
#include "engine/backends/gpu/testing/core/pages.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GUARD = SIM_GUARD, RUBBISH = 0xcd };

size_t sim_bytes_in_use(int device) {
    size_t used = sim_physical_bytes(device);
    for (const sim_allocation *a = NULL; (a = sim_next(SIM_ALLOCATION, a));)
        if (a->object.context->device == device && !sim_is_reserved(a->address)) used += a->size;
    return used;
}

/* A gap follows, so that no overrun lands in the next allocation. */
char *sim_take_addresses(size_t size) {
    char *address = mmap(NULL, size + GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED) sim_die("out of addresses");
    return address;
}

void sim_give_back_addresses(char *address, size_t size) { munmap(address, size + GUARD); }

sim_status sim_allocate(const sim_context *context, size_t size, bool on_host, void **address) {
    if (size == 0) return sim_violation(SIM_INVALID_VALUE, "an allocation of no bytes");
    void *memory = NULL;
    if (size > SIM_MEMORY - sim_bytes_in_use(context->device) ||
        posix_memalign(&memory, GUARD, size + 2 * GUARD) != 0)
        return SIM_OUT_OF_MEMORY;
    char *block = memset(memory, RUBBISH, size + 2 * GUARD);
    sim_allocation *made = sim_new(SIM_ALLOCATION, context, sizeof *made);
    made->size = size;
    made->bytes = block + GUARD;
    made->address = on_host ? made->bytes : sim_take_addresses(size);
    *address = made->address;
    return SIM_OK;
}

sim_allocation *sim_allocation_at(const void *address) {
    for (sim_allocation *a = NULL; (a = sim_next(SIM_ALLOCATION, a));)
        if ((uintptr_t)address - (uintptr_t)a->address < a->size) return a;
    return NULL;
}

sim_status sim_resolve(const sim_context *context, const void *address, size_t size,
                       const sim_allocation **allocation, void **bytes) {
    const sim_allocation *found = sim_allocation_at(address);
    if (!found) return sim_violation(SIM_INVALID_VALUE, "%p is in no allocation", address);
    SIM_TRY(sim_check(found, SIM_ALLOCATION, context));
    const size_t offset = (size_t)((const char *)address - found->address);
    if (size > found->size - offset)
        return sim_violation(SIM_INVALID_VALUE, "%zu bytes at %zu overrun an allocation of %zu",
                             size, offset, found->size);
    *allocation = found;
    *bytes = found->bytes + offset;
    return SIM_OK;
}

static bool is_intact(const char *guard) {
    for (int i = 0; i < GUARD; i++)
        if ((unsigned char)guard[i] != RUBBISH) return false;
    return true;
}

sim_status sim_release(const sim_context *context, const void *address) {
    sim_allocation *found = sim_allocation_at(address);
    if (!found || found->address != address || found->is_opened || sim_is_reserved(address))
        return sim_violation(SIM_INVALID_VALUE, "no allocation begins at %p", address);
    const sim_allocation gone = *found;
    SIM_TRY(sim_check(found, SIM_ALLOCATION, context));
    SIM_TRY(sim_delete(found));
    const bool intact = is_intact(gone.bytes - GUARD) && is_intact(gone.bytes + gone.size);
    if (gone.address != gone.bytes) sim_give_back_addresses(gone.address, gone.size);
    if (!gone.is_shared)
        free(gone.bytes - GUARD);
    else if (!sim_ipc_release(&gone))
        return sim_violation(SIM_INVALID_VALUE, "another process still has the memory open");
    return intact ? SIM_OK
                  : sim_violation(SIM_INVALID_VALUE, "a kernel wrote outside the %zu bytes",
                                  gone.size);
}
