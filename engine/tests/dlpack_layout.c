/* Holds our copy of DLPack's layout against a real dlpack.h: the system's, or the one that
 * dlpack_exchange.py names in DLPACK_HEADER. */
#include "engine/core/dlpack_abi.h"

#ifdef DLPACK_HEADER
#include DLPACK_HEADER
#elif __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

#ifdef DLPACK_DLPACK_H_
#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs)
#define SAME_MEMBER(ours, theirs, member)                                                          \
    SAME(offsetof(ours, member), offsetof(theirs, member));                                        \
    SAME(sizeof(((ours *)0)->member), sizeof(((theirs *)0)->member))

SAME_MEMBER(tl_dl_tensor, DLTensor, data);
SAME_MEMBER(tl_dl_tensor, DLTensor, device.device_type);
SAME_MEMBER(tl_dl_tensor, DLTensor, device.device_id);
SAME_MEMBER(tl_dl_tensor, DLTensor, ndim);
SAME_MEMBER(tl_dl_tensor, DLTensor, dtype.code);
SAME_MEMBER(tl_dl_tensor, DLTensor, dtype.bits);
SAME_MEMBER(tl_dl_tensor, DLTensor, dtype.lanes);
SAME_MEMBER(tl_dl_tensor, DLTensor, shape);
SAME_MEMBER(tl_dl_tensor, DLTensor, strides);
SAME_MEMBER(tl_dl_tensor, DLTensor, byte_offset);
SAME_MEMBER(tl_dl_managed, DLManagedTensor, dl_tensor);
SAME_MEMBER(tl_dl_managed, DLManagedTensor, manager_ctx);
SAME_MEMBER(tl_dl_managed, DLManagedTensor, deleter);
SAME(TL_DL_INT, kDLInt);
SAME(TL_DL_UINT, kDLUInt);
SAME(TL_DL_FLOAT, kDLFloat);
SAME(TL_DL_BFLOAT, kDLBfloat);
SAME(TL_DL_COMPLEX, kDLComplex);
SAME(TL_DL_CPU, kDLCPU);
SAME(TL_DL_CUDA, kDLCUDA);
SAME(TL_DL_CUDA_HOST, kDLCUDAHost);
SAME(TL_DL_CUDA_MANAGED, kDLCUDAManaged);
SAME(TL_DL_ROCM, kDLROCM);
SAME(TL_DL_ROCM_HOST, kDLROCMHost);

#ifdef DLPACK_MAJOR_VERSION
SAME_MEMBER(tl_dl_versioned, struct DLManagedTensorVersioned, version.major);
SAME_MEMBER(tl_dl_versioned, struct DLManagedTensorVersioned, version.minor);
SAME_MEMBER(tl_dl_versioned, struct DLManagedTensorVersioned, manager_ctx);
SAME_MEMBER(tl_dl_versioned, struct DLManagedTensorVersioned, deleter);
SAME_MEMBER(tl_dl_versioned, struct DLManagedTensorVersioned, flags);
SAME_MEMBER(tl_dl_versioned, struct DLManagedTensorVersioned, dl_tensor);
SAME(TL_DL_MAJOR, DLPACK_MAJOR_VERSION);
SAME(TL_DL_FLAG_READ_ONLY, DLPACK_FLAG_BITMASK_READ_ONLY);
SAME(TL_DL_BOOL, kDLBool);
#if DLPACK_MINOR_VERSION >= 1
SAME(TL_DL_F8_E4M3, kDLFloat8_e4m3fn);
SAME(TL_DL_F8_E4M3FNUZ, kDLFloat8_e4m3fnuz);
SAME(TL_DL_F8_E5M2, kDLFloat8_e5m2);
SAME(TL_DL_F8_E5M2FNUZ, kDLFloat8_e5m2fnuz);
SAME(TL_DL_F8_E8M0, kDLFloat8_e8m0fnu);
SAME(TL_DL_F4, kDLFloat4_e2m1fn);
#endif
#endif
#endif
