/* What the virtual memory of the stand-ins for CUDA and HIP has in common. */
#ifndef TL_GPU_TESTING_RUNTIME_PAGES_H
#define TL_GPU_TESTING_RUNTIME_PAGES_H

#include "engine/backends/gpu/testing/core/pages.h"
#include "engine/backends/gpu/testing/runtime/runtime.h"

/* Their descriptions go in as the 32-bit words that the libraries read, so that a wrong layout in
 * the caller's header shows. Both vendors number the values alike. */
sim_status sim_pages_granularity(size_t *size, const void *properties);
sim_status sim_pages_reserve(void *address, size_t size, size_t alignment, uint64_t flags);
sim_status sim_pages_free(const void *address, size_t size);
sim_status sim_pages_create(void *handle, size_t size, const void *properties, uint64_t flags);
sim_status sim_pages_release(void *handle);
sim_status sim_pages_map(const void *address, size_t size, size_t offset, void *handle,
                         uint64_t flags);
sim_status sim_pages_set_access(const void *address, size_t size, const void *access, size_t count);
sim_status sim_pages_unmap(const void *address, size_t size);

/* IPC handles; see core/ipc.h. The one flag, which enables peer access, is required. */
sim_status sim_handle_share(void *handle, const void *address);
sim_status sim_handle_open(void *address, const void *handle, unsigned flags);
sim_status sim_handle_close(const void *address);

#endif
