/* The geometry of tensors. */
#include "engine/core/handles.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool tl_tensor_init(tl_tensor *tensor, tl_dtype dtype, int rank, const int64_t *shape,
                    tl_error *err) {
    if (rank < 0 || rank > TL_MAX_RANK)
        return tl_fail(err, TL_E_INPUT, "merge some dimensions",
                       "a tensor has at most %d dimensions, not %d", TL_MAX_RANK, rank);
    if (!tl_dtype_size(dtype))
        return tl_fail(err, TL_E_INPUT, "use a tl_dtype", "unknown dtype %d", (int)dtype);
    tl_tensor made = {.size = sizeof made, .dtype = dtype, .rank = rank};
    const int64_t most = INT64_MAX / 2 / (int64_t)tl_dtype_size(dtype);
    int64_t stride = 1;
    for (int dim = rank - 1; dim >= 0; dim--) {
        if (shape[dim] < 0)
            return tl_fail(err, TL_E_INPUT, "give sizes of zero or more",
                           "a tensor cannot have the size %" PRId64, shape[dim]);
        if (shape[dim] > most / stride)
            return tl_fail(err, TL_E_INPUT, "use smaller sizes",
                           "a tensor's size in bytes does not fit in 62 bits");
        made.shape[dim] = shape[dim];
        made.strides[dim] = stride;
        stride *= shape[dim] ? shape[dim] : 1;
    }
    *tensor = made;
    return true;
}

int64_t tl_tensor_batch_count(const tl_tensor *tensor, int batch_rank) {
    int64_t count = 1;
    for (int dim = 0; dim < batch_rank; dim++) count *= tensor->shape[dim];
    return count;
}

int64_t tl_tensor_batch_offset(const tl_tensor *tensor, int batch_rank, int64_t index) {
    int64_t offset = 0;
    for (int dim = batch_rank - 1; dim > 0; dim--) {
        offset += index % tensor->shape[dim] * tensor->strides[dim];
        index /= tensor->shape[dim];
    }
    return batch_rank ? offset + index * tensor->strides[0] : 0;
}

int64_t tl_tensor_elements(const tl_tensor *tensor) {
    return tl_tensor_batch_count(tensor, tensor->rank);
}

int64_t tl_tensor_span(const tl_tensor *tensor) {
    if (tl_tensor_elements(tensor) == 0) return 0;
    int64_t elements = 1;
    for (int dim = 0; dim < tensor->rank; dim++)
        elements += (tensor->shape[dim] - 1) * llabs(tensor->strides[dim]);
    return elements * (int64_t)tl_dtype_size(tensor->dtype);
}

int64_t tl_tensor_lowest(const tl_tensor *tensor) {
    if (tl_tensor_elements(tensor) == 0) return 0;
    int64_t elements = 0;
    for (int dim = 0; dim < tensor->rank; dim++)
        if (tensor->strides[dim] < 0) elements += (tensor->shape[dim] - 1) * tensor->strides[dim];
    return elements * (int64_t)tl_dtype_size(tensor->dtype);
}

bool tl_tensor_is_contiguous(const tl_tensor *tensor) {
    if (tl_tensor_elements(tensor) == 0) return true;
    int64_t stride = 1;
    for (int dim = tensor->rank - 1; dim >= 0; dim--) {
        if (tensor->shape[dim] != 1 && tensor->strides[dim] != stride) return false;
        stride *= tensor->shape[dim];
    }
    return true;
}

bool tl_tensor_is_dense(const tl_tensor *tensor) {
    const int64_t elements = tl_tensor_elements(tensor);
    for (int64_t stride = 1; stride < elements;) {
        int dim = 0;
        while (dim < tensor->rank && (tensor->shape[dim] == 1 || tensor->strides[dim] != stride))
            dim++;
        if (dim == tensor->rank) return false;
        stride *= tensor->shape[dim];
    }
    return true;
}

bool tl_tensor_same_shape(const tl_tensor *a, const tl_tensor *b) {
    bool same = a->rank == b->rank;
    for (int dim = 0; same && dim < a->rank; dim++) same = a->shape[dim] == b->shape[dim];
    return same;
}

void tl_tensor_transpose(tl_tensor *tensor, int dim_a, int dim_b) {
    const int64_t size = tensor->shape[dim_a], stride = tensor->strides[dim_a];
    tensor->shape[dim_a] = tensor->shape[dim_b];
    tensor->strides[dim_a] = tensor->strides[dim_b];
    tensor->shape[dim_b] = size;
    tensor->strides[dim_b] = stride;
}

const char *tl_tensor_format(const tl_tensor *tensor, char *text, size_t capacity) {
    size_t used = (size_t)snprintf(text, capacity, "%s[", tl_dtype_name(tensor->dtype));
    for (int dim = 0; dim < tensor->rank && used < capacity; dim++)
        used += (size_t)snprintf(text + used, capacity - used, "%s%" PRId64, dim ? "," : "",
                                 tensor->shape[dim]);
    if (used < capacity) snprintf(text + used, capacity - used, "]");
    return text;
}
