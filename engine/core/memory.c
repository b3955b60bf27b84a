/* Tensors' memory: allocation, and copies on the host and to and from devices. */
#include "engine/core/handles.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { HOST_ALIGNMENT = 64 };

bool tl_tensor_allocate(tl_tensor *tensor, tl_device *device, tl_error *err) {
    const int64_t bytes = tl_tensor_span(tensor);
    tensor->device = device;
    tensor->data = NULL;
    tensor->offset = -tl_tensor_lowest(tensor);
    if (!tl_tensor_on_host(tensor))
        return bytes == 0 || device->backend->allocate(device->context, bytes, &tensor->data, err);
    if (posix_memalign(&tensor->data, HOST_ALIGNMENT, bytes ? (size_t)bytes : 1) == 0) return true;
    return tl_fail(err, TL_E_MEMORY, "free some memory or use a smaller input",
                   "cannot allocate %" PRId64 " bytes", bytes);
}

void tl_tensor_free(tl_tensor *tensor) {
    if (!tensor || !tensor->data) return;
    if (tl_tensor_on_host(tensor))
        free(tensor->data);
    else
        tensor->device->backend->release(tensor->device->context, tensor->data);
    tensor->data = NULL;
}

static bool check_copy(const tl_tensor *to, const tl_tensor *from, tl_error *err) {
    if (to->dtype == from->dtype && tl_tensor_same_shape(to, from)) return true;
    char to_text[128], from_text[128];
    return tl_fail(err, TL_E_INPUT, "give both one shape and dtype", "cannot copy %s into %s",
                   tl_tensor_format(from, from_text, sizeof from_text),
                   tl_tensor_format(to, to_text, sizeof to_text));
}

static bool is_one_block(const tl_tensor *a, const tl_tensor *b) {
    for (int dim = 0; dim < a->rank; dim++)
        if (a->shape[dim] > 1 && a->strides[dim] != b->strides[dim]) return false;
    return tl_tensor_is_dense(a);
}

/* Inlined with a constant width, so that each element is one move. */
static inline void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step,
                            int64_t count, int64_t width) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step * width, from + i * from_step * width, (size_t)width);
}

static void copy_strided(const tl_tensor *to, const tl_tensor *from) {
    const int last = to->rank - 1;
    const int64_t width = (int64_t)tl_dtype_size(to->dtype), count = to->shape[last];
    const int64_t to_step = to->strides[last], from_step = from->strides[last];
    for (int64_t row = 0, rows = tl_tensor_batch_count(to, last); row < rows; row++) {
        char *target =
            (char *)to->data + to->offset + tl_tensor_batch_offset(to, last, row) * width;
        const char *source =
            (char *)from->data + from->offset + tl_tensor_batch_offset(from, last, row) * width;
        if (width == 4)
            copy_row(target, to_step, source, from_step, count, 4);
        else if (width == 8)
            copy_row(target, to_step, source, from_step, count, 8);
        else
            copy_row(target, to_step, source, from_step, count, width);
    }
}

bool tl_tensor_copy_host(const tl_tensor *to, const tl_tensor *from, tl_error *err) {
    if (!check_copy(to, from, err)) return false;
    if (!tl_tensor_on_host(to) || !tl_tensor_on_host(from))
        return tl_fail(err, TL_E_INPUT, "use tl_stream_copy", "a tensor is not on the host");
    if (tl_tensor_elements(to) == 0) return true;
    if (!to->data || !from->data)
        return tl_fail(err, TL_E_INPUT, "allocate it first", "a tensor has no memory");
    if (is_one_block(to, from))
        memmove((char *)to->data + to->offset, (char *)from->data + from->offset,
                (size_t)tl_tensor_span(to));
    else
        copy_strided(to, from);
    return true;
}

/* Moves all the bytes that `remote` spans; `host` has the same strides. */
static bool transfer(tl_stream *stream, const tl_tensor *remote, const tl_tensor *host, bool upload,
                     tl_error *err) {
    const tl_device *device = stream->device;
    const int64_t lowest = tl_tensor_lowest(remote), bytes = tl_tensor_span(remote);
    char *address = (char *)host->data + host->offset + lowest;
    return upload ? device->backend->upload(device->context, stream->native, remote->data,
                                            remote->offset + lowest, address, bytes, err)
                  : device->backend->download(device->context, stream->native, address,
                                              remote->data, remote->offset + lowest, bytes, err);
}

static bool transfer_staged(tl_stream *stream, const tl_tensor *remote, const tl_tensor *host,
                            bool upload, tl_error *err) {
    tl_tensor staged = *remote;
    if (!tl_tensor_allocate(&staged, NULL, err)) return false;
    /* An upload into a view with gaps must put back what lies in them. */
    bool ok =
        (upload && tl_tensor_is_dense(remote)) || transfer(stream, remote, &staged, false, err);
    if (upload)
        ok = ok && tl_tensor_copy_host(&staged, host, err) &&
             transfer(stream, remote, &staged, true, err);
    else
        ok = ok && tl_tensor_copy_host(host, &staged, err);
    tl_tensor_free(&staged);
    return ok;
}

bool tl_stream_copy(tl_stream *stream, const tl_tensor *to, const tl_tensor *from, tl_error *err) {
    if (!tl_stream_check_running(stream, "tl_stream_copy, which reads or writes the host,", err) ||
        !check_copy(to, from, err))
        return false;
    const bool upload = !tl_tensor_on_host(to);
    const tl_tensor *remote = upload ? to : from, *host = upload ? from : to;
    if (tl_tensor_on_host(remote))
        return tl_stream_synchronize(stream, err) && tl_tensor_copy_host(to, from, err);
    if (!tl_tensor_on_host(host) || remote->device != stream->device)
        return tl_fail(err, TL_E_INPUT, "copy through a host tensor",
                       "a copy goes between the host and the stream's own device");
    if (tl_tensor_elements(to) == 0) return true;
    return is_one_block(remote, host) ? transfer(stream, remote, host, upload, err)
                                      : transfer_staged(stream, remote, host, upload, err);
}
