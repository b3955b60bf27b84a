/* CUDA's virtual memory, under the names that vendor/cuda_like_pages.c uses. */
#ifndef TL_GPU_CUDA_PAGES_H
#define TL_GPU_CUDA_PAGES_H

#include "engine/backends/gpu/vendor/cuda_like.h"

#define TL_PAGE_NOT_SUPPORTED CUDA_ERROR_NOT_SUPPORTED
#define TL_PAGE_GRANULARITY CU_MEM_ALLOC_GRANULARITY_MINIMUM
#define TL_PAGE_READ_WRITE CU_MEM_ACCESS_FLAGS_PROT_READWRITE

typedef CUmemAllocationProp tl_page_kind;
typedef CUmemAccessDesc tl_page_access;
typedef CUmemGenericAllocationHandle tl_page_handle;

#define TL_PAGE_FUNCTIONS(X)                                                                       \
    X(granularity, cuMemGetAllocationGranularity)                                                  \
    X(reserve, cuMemAddressReserve)                                                                \
    X(unreserve, cuMemAddressFree)                                                                 \
    X(create, cuMemCreate)                                                                         \
    X(release, cuMemRelease)                                                                       \
    X(map, cuMemMap)                                                                               \
    X(unmap, cuMemUnmap)                                                                           \
    X(set_access, cuMemSetAccess)

static inline tl_page_kind tl_page_kind_for(const tl_api_device *device) {
    return (tl_page_kind){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                          .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->details.device}};
}

static inline bool tl_pages_check_device(const tl_api_device *device, tl_error *err) {
    int supported = 0;
    return TL_API_CALL(err, device_attribute, &supported,
                       CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
                       device->details.device) &&
           (supported || tl_fail(err, TL_E_UNSUPPORTED, "use fixed segments",
                                 "this NVIDIA device has no virtual memory management"));
}

#endif
