#include "engine/core/builtin_backends.h"
#include "engine/core/dlpack_abi.h"
#include "engine/core/handles.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    tl_dtype dtype;
    uint8_t code;
} type_codes[] = {{TL_F16, TL_DL_FLOAT},
                  {TL_F32, TL_DL_FLOAT},
                  {TL_F64, TL_DL_FLOAT},
                  {TL_BF16, TL_DL_BFLOAT},
                  {TL_C64, TL_DL_COMPLEX},
                  {TL_C128, TL_DL_COMPLEX},
                  {TL_I8, TL_DL_INT},
                  {TL_I16, TL_DL_INT},
                  {TL_I32, TL_DL_INT},
                  {TL_I64, TL_DL_INT},
                  {TL_U8, TL_DL_UINT},
                  {TL_U16, TL_DL_UINT},
                  {TL_U32, TL_DL_UINT},
                  {TL_U64, TL_DL_UINT},
                  {TL_BOOL, TL_DL_BOOL},
                  {TL_F8_E4M3, TL_DL_F8_E4M3},
                  {TL_F8_E4M3FNUZ, TL_DL_F8_E4M3FNUZ},
                  {TL_F8_E5M2, TL_DL_F8_E5M2},
                  {TL_F8_E5M2FNUZ, TL_DL_F8_E5M2FNUZ},
                  {TL_F8_E8M0, TL_DL_F8_E8M0},
                  {TL_F4X2, TL_DL_F4}};

/* A byte of FP4 is two lanes of four bits, as in PyTorch. */
static int lanes_per_element(tl_dtype dtype) { return dtype == TL_F4X2 ? 2 : 1; }

/* DLPack's type for a device's memory, or 0 if its allocations are not plain pointers. */
static int32_t device_type_of(const tl_device *device) {
    if (!device || tl_device_is_host(device)) return TL_DL_CPU;
    const tl_builtin_backend *builtin = tl_builtin_backend_find(device->backend->name);
    return builtin ? builtin->dlpack_device : 0;
}

static bool place(const tl_dl_tensor *from, tl_device *device, tl_tensor *view, tl_error *err) {
    const int32_t type = from->device.device_type, given = device_type_of(device);
    view->device = type == TL_DL_CUDA_MANAGED && given == TL_DL_CUDA ? device : NULL;
    if (type == TL_DL_CPU || type == TL_DL_CUDA_HOST || type == TL_DL_ROCM_HOST ||
        type == TL_DL_CUDA_MANAGED)
        return true;
    if (type != TL_DL_CUDA && type != TL_DL_ROCM)
        return tl_fail(err, TL_E_UNSUPPORTED, "copy it to the host first",
                       "a DLPack tensor on device type %d cannot be shared", type);
    view->device = device;
    return (type == given && from->device.device_id == device->index) ||
           tl_fail(err, TL_E_INPUT, "open that device and pass it", "the DLPack tensor is on %s:%d",
                   type == TL_DL_CUDA ? "cuda" : "hip", from->device.device_id);
}

static bool find_dtype(const tl_dl_tensor *from, tl_dtype *dtype, tl_error *err) {
    for (size_t i = 0; i < TL_COUNT(type_codes); i++) {
        *dtype = type_codes[i].dtype;
        if (from->dtype.code == type_codes[i].code &&
            from->dtype.bits == 8 * tl_dtype_size(*dtype) / lanes_per_element(*dtype) &&
            from->dtype.lanes > 0 && from->dtype.lanes % lanes_per_element(*dtype) == 0)
            return true;
    }
    return tl_fail(err, TL_E_UNSUPPORTED, "convert the tensor, or view it as uint8",
                   "DLPack's type code %d with %d bits and %d lanes is not supported",
                   from->dtype.code, from->dtype.bits, from->dtype.lanes);
}

static bool lay_out(const tl_dl_tensor *from, tl_tensor *view, tl_error *err) {
    tl_dtype dtype;
    if (!find_dtype(from, &dtype, err)) return false;
    const int lanes = from->dtype.lanes / lanes_per_element(dtype);
    if (from->ndim < 0 || from->ndim > TL_MAX_RANK - (lanes > 1) || (from->ndim && !from->shape))
        return tl_fail(err, TL_E_INPUT, "", "a DLPack tensor needs a shape of 0 to %d dimensions",
                       TL_MAX_RANK);
    int64_t shape[TL_MAX_RANK + 1];
    for (int dim = 0; dim < from->ndim; dim++) shape[dim] = from->shape[dim];
    shape[from->ndim] = lanes;
    if (!tl_tensor_init(view, dtype, from->ndim + (lanes > 1), shape, err)) return false;
    double reach = (double)from->byte_offset;
    for (int dim = 0; from->strides && dim < from->ndim; dim++) {
        if (shape[dim] <= 1) continue; /* Its stride may be anything. */
        reach += fabs((double)from->strides[dim]) * (double)shape[dim] * lanes *
                 (double)tl_dtype_size(dtype);
        if (reach < 0x1p62) view->strides[dim] = from->strides[dim] * lanes;
    }
    return reach < 0x1p62 || tl_fail(err, TL_E_INPUT, "check the library that made it",
                                     "a DLPack tensor's strides or offset overflow");
}

static bool view_of(const tl_dl_tensor *from, tl_device *device, tl_tensor *view, tl_error *err) {
    tl_tensor made;
    if (!lay_out(from, &made, err) || !place(from, device, &made, err)) return false;
    if (tl_tensor_elements(&made) > 0) {
        /* GPU kernels load a complex number whole, and count offsets in elements. */
        const size_t alignment =
            tl_dtype_size(made.device ? made.dtype : tl_dtype_real(made.dtype));
        if (!from->data || ((uintptr_t)from->data + from->byte_offset) % alignment != 0 ||
            (made.device && from->byte_offset % alignment != 0))
            return tl_fail(err, TL_E_INPUT, "pass a copy of it",
                           "a DLPack tensor's data is missing, or not aligned to %zu bytes",
                           alignment);
    }
    made.data = from->data;
    made.offset = (int64_t)from->byte_offset;
    *view = made;
    return true;
}

static bool check_given(const void *tensor, tl_error *err) {
    return tensor ||
           tl_fail(err, TL_E_INPUT, "check the capsule's name", "the DLPack tensor is NULL");
}

bool tl_dlpack_view(const struct DLManagedTensor *from, tl_device *device, tl_tensor *view,
                    tl_error *err) {
    return check_given(from, err) &&
           view_of(&((const tl_dl_managed *)from)->dl_tensor, device, view, err);
}

bool tl_dlpack_view_versioned(const struct DLManagedTensorVersioned *from, tl_dlpack_access access,
                              tl_device *device, tl_tensor *view, tl_error *err) {
    const tl_dl_versioned *managed = (const tl_dl_versioned *)from;
    if (!check_given(from, err)) return false;
    if (managed->version.major != TL_DL_MAJOR)
        return tl_fail(err, TL_E_VERSION, "ask its library for version 1, with max_version=(1, 0)",
                       "the tensor has DLPack version %" PRIu32 ".%" PRIu32, managed->version.major,
                       managed->version.minor);
    if (access == TL_DLPACK_WRITABLE && (managed->flags & TL_DL_FLAG_READ_ONLY))
        return tl_fail(err, TL_E_INPUT, "pass a writable one", "the DLPack tensor is read-only");
    return view_of(&managed->dl_tensor, device, view, err);
}

void tl_dlpack_release(struct DLManagedTensor *tensor) {
    const tl_dl_managed *managed = (const tl_dl_managed *)tensor;
    if (managed && managed->deleter) managed->deleter(tensor);
}

void tl_dlpack_release_versioned(struct DLManagedTensorVersioned *tensor) {
    const tl_dl_versioned *managed = (const tl_dl_versioned *)tensor;
    if (managed && managed->deleter) managed->deleter(tensor);
}

typedef struct loan {
    union { /* First, so that a deleter's argument is the loan. */
        tl_dl_managed plain;
        tl_dl_versioned versioned;
    };
    tl_tensor tensor;
    void (*done)(void *context);
    void *context;
} loan;

static void end_loan(loan *lent) {
    if (lent->done) lent->done(lent->context);
    free(lent);
}

static void delete_plain(struct DLManagedTensor *self) { end_loan((loan *)self); }
static void delete_versioned(struct DLManagedTensorVersioned *self) { end_loan((loan *)self); }

/* The offset goes into the pointer, since not every library honours `byte_offset`. */
static bool describe(tl_tensor *tensor, tl_dl_tensor *to, tl_error *err) {
    const bool empty = tl_tensor_elements(tensor) == 0;
    *to = (tl_dl_tensor){.data = empty ? NULL : tl_tensor_address(tensor),
                         .device = {device_type_of(tensor->device),
                                    tl_tensor_on_host(tensor) ? 0 : tensor->device->index},
                         .ndim = tensor->rank,
                         .shape = tensor->shape,
                         .strides = tensor->strides};
    if (!to->device.device_type)
        return tl_fail(err, TL_E_UNSUPPORTED, "copy it to the host with tl_stream_copy",
                       "memory of the %s back end cannot be shared through DLPack",
                       tensor->device->backend->name);
    if (!empty && !to->data)
        return tl_fail(err, TL_E_INPUT, "allocate it first", "a tensor has no memory");
    for (size_t i = 0; i < TL_COUNT(type_codes); i++) {
        if (type_codes[i].dtype != tensor->dtype) continue;
        to->dtype.code = type_codes[i].code;
        to->dtype.lanes = lanes_per_element(tensor->dtype);
        to->dtype.bits = 8 * tl_dtype_size(tensor->dtype) / to->dtype.lanes;
        return true;
    }
    return tl_fail(err, TL_E_UNSUPPORTED, "", "DLPack has no type for dtype %d",
                   (int)tensor->dtype);
}

static loan *lend(const tl_tensor *tensor, void (*done)(void *), void *context,
                  tl_dl_tensor *description, tl_error *err) {
    loan *lent = malloc(sizeof *lent);
    if (lent) *lent = (loan){.tensor = *tensor, .done = done, .context = context};
    if (lent ? describe(&lent->tensor, description, err) : tl_fail_memory(err)) return lent;
    free(lent);
    return NULL;
}

struct DLManagedTensor *tl_dlpack_export(const tl_tensor *tensor, void (*done)(void *context),
                                         void *context, tl_error *err) {
    tl_dl_tensor description;
    loan *lent = lend(tensor, done, context, &description, err);
    if (lent) lent->plain = (tl_dl_managed){description, lent, delete_plain};
    return (struct DLManagedTensor *)lent;
}

struct DLManagedTensorVersioned *tl_dlpack_export_versioned(const tl_tensor *tensor,
                                                            tl_dlpack_access access,
                                                            void (*done)(void *context),
                                                            void *context, tl_error *err) {
    tl_dl_tensor description;
    loan *lent = lend(tensor, done, context, &description, err);
    const uint64_t flags = access == TL_DLPACK_WRITABLE ? 0 : TL_DL_FLAG_READ_ONLY;
    if (lent)
        lent->versioned = (tl_dl_versioned){
            {TL_DL_MAJOR, TL_DL_MINOR}, lent, delete_versioned, flags, description};
    return (struct DLManagedTensorVersioned *)lent;
}
