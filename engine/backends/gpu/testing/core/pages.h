/* The simulated GPU's virtual memory. Its rules are the strictest of the three vendors':
 *
 * 1. Addresses and sizes are multiples of the granularity, and physical memory is mapped whole.
 * 2. A mapping is unmapped whole, not under queued work, and before its range or memory goes.
 * 3. A mapping is unusable until it is opened: given access, or on Level Zero made resident.
 * 4. A kernel may run on over the mappings after its argument's; a copy may not. */
#ifndef TL_GPU_TESTING_PAGES_H
#define TL_GPU_TESTING_PAGES_H

#include "engine/backends/gpu/testing/core/sim.h"

enum { SIM_GRANULARITY = 2 << 20 };

sim_status sim_range_reserve(const sim_context *context, size_t size, size_t alignment,
                             void *address);
sim_status sim_range_free(const sim_context *context, const void *address, size_t size);
sim_status sim_physical_create(const sim_context *context, size_t size, void *handle);
sim_status sim_physical_release(const sim_context *context, void *handle);
sim_status sim_map(const sim_context *context, const void *address, size_t size, size_t offset,
                   void *handle);
sim_status sim_open_mapping(const sim_context *context, const void *address, size_t size);
sim_status sim_unmap(const sim_context *context, const void *address, size_t size);

/* For memory.c. */
bool sim_is_reserved(const void *address);
size_t sim_physical_bytes(int device);
size_t sim_bytes_in_use(int device);

#endif
