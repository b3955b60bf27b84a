/* HIP's virtual memory, under the names that vendor/cuda_like_pages.c uses. */
#ifndef TL_GPU_HIP_PAGES_H
#define TL_GPU_HIP_PAGES_H

#include "engine/backends/gpu/vendor/cuda_like.h"
#include <string.h>

#define TL_PAGE_NOT_SUPPORTED hipErrorNotSupported
#define TL_PAGE_GRANULARITY hipMemAllocationGranularityMinimum
#define TL_PAGE_READ_WRITE hipMemAccessFlagsProtReadWrite

/* hipMemAllocationProp as ROCm 6 and 7 have it. Its members were reordered during ROCm 5 under the
 * same symbols, so the header at hand cannot be trusted to match the library. */
typedef struct tl_page_kind {
    hipMemAllocationType type;
    hipMemAllocationHandleType handle_type;
    hipMemLocation location;
    void *for_windows;
    uint32_t flags;
} tl_page_kind;

#if HIP_VERSION_MAJOR >= 6
_Static_assert(sizeof(tl_page_kind) == sizeof(hipMemAllocationProp) &&
                   offsetof(tl_page_kind, location) == offsetof(hipMemAllocationProp, location),
               "hipMemAllocationProp has changed");
#endif

typedef hipMemAccessDesc tl_page_access;
typedef hipMemGenericAllocationHandle_t tl_page_handle;

#define TL_PAGE_FUNCTIONS(X)                                                                       \
    X(granularity, hipMemGetAllocationGranularity)                                                 \
    X(reserve, hipMemAddressReserve)                                                               \
    X(unreserve, hipMemAddressFree)                                                                \
    X(create, hipMemCreate)                                                                        \
    X(release, hipMemRelease)                                                                      \
    X(map, hipMemMap)                                                                              \
    X(unmap, hipMemUnmap)                                                                          \
    X(set_access, hipMemSetAccess)

static inline tl_page_kind tl_page_kind_for(const tl_api_device *device) {
    return (tl_page_kind){.type = hipMemAllocationTypePinned,
                          .location = {.type = hipMemLocationTypeDevice, .id = device->context}};
}

/* On RDNA 4, work may start before a fresh mapping is visible to it, and then reads zeros; see
 * ROCm/rocm-systems#11693. */
static inline bool tl_pages_check_device(const tl_api_device *device, tl_error *err) {
    if (device->version / 10000000 < 6)
        return tl_fail(err, TL_E_UNSUPPORTED, "install ROCm 6 or later, or use fixed segments",
                       "the virtual memory of ROCm %d is not supported",
                       device->version / 10000000);
    if (strncmp(device->architecture, "gfx12", 5) == 0)
        return tl_fail(err, TL_E_UNSUPPORTED, "use fixed segments",
                       "on %s, AMD's driver may lose what is written to freshly mapped memory",
                       device->architecture);
    return true;
}

#endif
