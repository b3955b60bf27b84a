/* DLPack 1.0's layout and numbers under names of our own, because distributions still ship 0.6.
 * tests/dlpack_layout.c holds them against the real header. */
#ifndef TL_CORE_DLPACK_ABI_H
#define TL_CORE_DLPACK_ABI_H

#include <trueline/dlpack.h>

enum { TL_DL_MAJOR = 1, TL_DL_MINOR = 0, TL_DL_FLAG_READ_ONLY = 1 };
enum {
    TL_DL_INT = 0,
    TL_DL_UINT = 1,
    TL_DL_FLOAT = 2,
    TL_DL_BFLOAT = 4,
    TL_DL_COMPLEX = 5,
    TL_DL_BOOL = 6,
    TL_DL_F8_E4M3 = 10, /* The rest came with version 1.1, which has the same layout. */
    TL_DL_F8_E4M3FNUZ = 11,
    TL_DL_F8_E5M2 = 12,
    TL_DL_F8_E5M2FNUZ = 13,
    TL_DL_F8_E8M0 = 14,
    TL_DL_F4 = 17
};
enum {
    TL_DL_CPU = 1,
    TL_DL_CUDA = 2,
    TL_DL_CUDA_HOST = 3,
    TL_DL_ROCM = 10,
    TL_DL_ROCM_HOST = 11,
    TL_DL_CUDA_MANAGED = 13
};

typedef struct tl_dl_tensor {
    void *data;
    struct {
        int32_t device_type, device_id;
    } device;
    int32_t ndim;
    struct {
        uint8_t code, bits;
        uint16_t lanes;
    } dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} tl_dl_tensor;

typedef struct tl_dl_managed {
    tl_dl_tensor dl_tensor;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensor *self);
} tl_dl_managed;

typedef struct tl_dl_versioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    tl_dl_tensor dl_tensor;
} tl_dl_versioned;

#endif
