/* Tensors: strided views of host or device memory. */
#ifndef TRUELINE_TENSOR_H
#define TRUELINE_TENSOR_H

#include <stddef.h>
#include <stdint.h>
#include <trueline/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The numbers are part of the ABI; new types are appended. */
typedef enum tl_dtype {
    TL_F32,
    TL_F64,
    TL_C64,
    TL_C128,
    TL_F16,
    TL_BF16,
    TL_I8,
    TL_I16,
    TL_I32,
    TL_I64,
    TL_U8,
    TL_U16,
    TL_U32,
    TL_U64,
    TL_BOOL,
    TL_F8_E4M3, /* OCP's, with no infinity: PyTorch's float8_e4m3fn. */
    TL_F8_E5M2,
    TL_F8_E4M3FNUZ,
    TL_F8_E5M2FNUZ,
    TL_F8_E8M0, /* A power of two, or NaN. */
    TL_F4X2,    /* A byte of two E2M1 numbers, the first in its low half. */
    TL_DTYPE_COUNT
} tl_dtype;

const char *tl_dtype_name(tl_dtype dtype); /* "f32", "c128", "bool", ... */
bool tl_dtype_from_name(const char *name, tl_dtype *dtype);
size_t tl_dtype_size(tl_dtype dtype);
bool tl_dtype_is_complex(tl_dtype dtype);
tl_dtype tl_dtype_real(tl_dtype dtype); /* f32 for c64, f64 for c128, otherwise unchanged. */

#define TL_MAX_RANK 32

typedef struct tl_device tl_device;

typedef struct tl_tensor {
    size_t size;       /* sizeof(tl_tensor) */
    tl_device *device; /* NULL: host memory, which every host back end accepts. */
    void *data;        /* An address, or the back end's handle of an allocation. */
    int64_t offset;    /* Bytes from `data` to the first element. */
    tl_dtype dtype;
    int32_t rank;
    int64_t shape[TL_MAX_RANK];
    int64_t strides[TL_MAX_RANK]; /* In elements; may be zero or negative. */
} tl_tensor;

/* Describes a row-major tensor with no memory yet. Refuses sizes that overflow. */
bool tl_tensor_init(tl_tensor *tensor, tl_dtype dtype, int rank, const int64_t *shape,
                    tl_error *err);

/* Gives a described tensor uninitialised memory on `device` (NULL: the host, 64-byte aligned),
 * keeping its strides. Only a tensor allocated here may go to tl_tensor_free. */
bool tl_tensor_allocate(tl_tensor *tensor, tl_device *device, tl_error *err);
void tl_tensor_free(tl_tensor *tensor);

int64_t tl_tensor_elements(const tl_tensor *tensor);
int64_t tl_tensor_span(const tl_tensor *tensor);       /* Bytes from lowest to highest address. */
bool tl_tensor_is_contiguous(const tl_tensor *tensor); /* Row-major, with no gaps. */
bool tl_tensor_is_dense(const tl_tensor *tensor); /* No gaps, in any order of the dimensions. */
bool tl_tensor_same_shape(const tl_tensor *a, const tl_tensor *b);
void tl_tensor_transpose(tl_tensor *tensor, int dim_a, int dim_b); /* The view, not the memory. */

/* The product of the first `batch_rank` sizes, and the distance in elements from the first element
 * to the start of item `index` of that batch, counted in row-major order. */
int64_t tl_tensor_batch_count(const tl_tensor *tensor, int batch_rank);
int64_t tl_tensor_batch_offset(const tl_tensor *tensor, int batch_rank, int64_t index);

/* Writes text such as "f32[4,3,3]" and returns `text`. */
const char *tl_tensor_format(const tl_tensor *tensor, char *text, size_t capacity);

/* The first element's address, for a tensor whose `data` is an address. */
static inline void *tl_tensor_address(const tl_tensor *tensor) {
    return tensor->data ? (char *)tensor->data + tensor->offset : NULL;
}

/* Copies between host tensors of one shape and dtype, with any strides. */
bool tl_tensor_copy_host(const tl_tensor *to, const tl_tensor *from, tl_error *err);

/* Named tensors, in the order in which they were added. The list owns their memory. */
typedef struct tl_tensor_list tl_tensor_list;

tl_tensor_list *tl_tensor_list_new(void); /* NULL when out of memory. */
void tl_tensor_list_free(tl_tensor_list *list);

/* Adds a tensor laid out like `like` and allocates it on `device`. The result stays valid until
 * the list is freed. NULL on failure, a repeated name included. */
tl_tensor *tl_tensor_list_add(tl_tensor_list *list, const char *name, const tl_tensor *like,
                              tl_device *device, tl_error *err);
size_t tl_tensor_list_count(const tl_tensor_list *list);
const char *tl_tensor_list_name(const tl_tensor_list *list, size_t index);
tl_tensor *tl_tensor_list_at(const tl_tensor_list *list, size_t index);
tl_tensor *tl_tensor_list_find(const tl_tensor_list *list, const char *name); /* Or NULL. */

/* Adds a tensor whose memory stays the caller's. */
tl_tensor *tl_tensor_list_add_view(tl_tensor_list *list, const char *name, const tl_tensor *view,
                                   tl_error *err);

/* Text under text keys, which .safetensors and .pt2 files keep. Setting a key again replaces it. */
bool tl_tensor_list_set_metadata(tl_tensor_list *list, const char *key, const char *value,
                                 tl_error *err);
const char *tl_tensor_list_metadata(const tl_tensor_list *list, const char *key); /* Or NULL. */
const char *tl_tensor_list_metadata_key(const tl_tensor_list *list,
                                        size_t index); /* NULL: no more. */

#ifdef __cplusplus
}
#endif
#endif
