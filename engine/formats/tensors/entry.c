/* A stored tensor, and reading its elements. */
#include "engine/formats/tensors/catalog.h"

#include <stdlib.h>
#include <string.h>

enum { WINDOW = 1 << 20, CHEAP_READ = 4096, MOST_WASTE = 8 };

tl_entry *tl_set_add(tl_tensor_set *set, const char *name, const tl_tensor *layout, tl_error *err) {
    if (tl_map_find(&set->entries, name)) {
        tl_error_set(err, TL_E_INPUT, "give each tensor its own name",
                     "there are two tensors named '%.200s'", name);
        return NULL;
    }
    const size_t sizes = (size_t)layout->rank * sizeof(int64_t);
    tl_entry *entry = malloc(sizeof *entry + 2 * sizes);
    void **slot = entry ? tl_map_slot(&set->entries, name, err) : NULL;
    if (!slot) {
        free(entry);
        (void)tl_fail_memory(err);
        return NULL;
    }
    *entry = (tl_entry){tl_map_key(&set->entries, set->entries.count - 1), .memory = layout->data,
                        .offset = layout->offset, .dtype = layout->dtype, .rank = layout->rank};
    memcpy(mempcpy(entry->geometry, layout->shape, sizes), layout->strides, sizes);
    *slot = entry;
    return entry;
}

void tl_set_clear(tl_tensor_set *set) {
    tl_map_clear(&set->entries, free);
    tl_map_clear(&set->metadata, free);
}

tl_tensor tl_entry_layout(const tl_entry *entry) {
    tl_tensor layout = {sizeof layout, NULL,         entry->memory,
                        entry->offset, entry->dtype, .rank = entry->rank};
    memcpy(layout.shape, entry->geometry, (size_t)entry->rank * sizeof(int64_t));
    memcpy(layout.strides, entry->geometry + entry->rank, (size_t)entry->rank * sizeof(int64_t));
    return layout;
}

int64_t tl_entry_elements(const tl_entry *entry) {
    int64_t count = 1;
    for (int dim = 0; dim < entry->rank; dim++) count *= entry->geometry[dim];
    return count;
}

int64_t tl_entry_bytes(const tl_entry *entry) {
    return tl_entry_elements(entry) * (int64_t)tl_dtype_size(entry->dtype);
}

static void narrow(tl_tensor *view, int dim, int64_t first, int64_t count) {
    view->offset += first * view->strides[dim] * (int64_t)tl_dtype_size(view->dtype);
    view->shape[dim] = count;
}

static int widest_dim(const tl_tensor *view) {
    int widest = 0;
    for (int dim = 1; dim < view->rank; dim++)
        if (view->shape[dim] > 1 &&
            (view->shape[widest] == 1 || view->strides[dim] > view->strides[widest]))
            widest = dim;
    return widest;
}

typedef struct gathering {
    const tl_entry *entry;
    char *window;
    tl_error *err;
} gathering;

/* Halves the views until what `from` spans is small and mostly wanted. Strides in a file are never
 * negative. */
static bool gather(gathering *g, tl_tensor *to, tl_tensor *from) {
    tl_storage *storage = g->entry->storage;
    if (!storage) return tl_tensor_copy_host(to, from, g->err);
    const int64_t span = tl_tensor_span(from);
    if (tl_tensor_is_contiguous(from) && tl_tensor_is_contiguous(to))
        return storage->read(storage, from->offset, span, tl_tensor_address(to), g->err);
    const int64_t wanted = tl_tensor_elements(from) * (int64_t)tl_dtype_size(from->dtype);
    if (span <= CHEAP_READ || (span <= WINDOW && span / MOST_WASTE <= wanted)) {
        if (!g->window) g->window = malloc(WINDOW);
        if (!g->window) return tl_fail_memory(g->err);
        tl_tensor read = *from;
        read.data = g->window;
        read.offset = 0;
        return storage->read(storage, from->offset, span, g->window, g->err) &&
               tl_tensor_copy_host(to, &read, g->err);
    }
    const int dim = widest_dim(from);
    const int64_t size = from->shape[dim], half = size / 2;
    narrow(to, dim, 0, half);
    narrow(from, dim, 0, half);
    if (!gather(g, to, from)) return false;
    narrow(to, dim, half, size - half);
    narrow(from, dim, half, size - half);
    const bool ok = gather(g, to, from);
    narrow(to, dim, -half, size);
    narrow(from, dim, -half, size);
    return ok;
}

/* The largest box that starts at element `first` and holds at most `count`. */
static tl_tensor box_at(const tl_entry *entry, int64_t first, int64_t count) {
    tl_tensor box = tl_entry_layout(entry);
    for (int dim = box.rank - 1; dim >= 0; dim--) {
        const int64_t size = box.shape[dim], index = first % size;
        const int64_t taken = count < size - index ? count : size - index;
        narrow(&box, dim, index, taken);
        first /= size;
        count = taken == size ? count / size : 1;
    }
    return box;
}

static void make_native(const tl_entry *entry, unsigned char *data, int64_t bytes) {
    const size_t width = tl_dtype_size(tl_dtype_real(entry->dtype));
    for (unsigned char *number = data; entry->swapped && number < data + bytes; number += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            const unsigned char kept = number[low];
            number[low] = number[high];
            number[high] = kept;
        }
    }
    /* NumPy takes any other byte as true; C does not. */
    for (int64_t i = 0; entry->dtype == TL_BOOL && i < bytes; i++) data[i] = data[i] != 0;
}

bool tl_entry_read(const tl_entry *entry, int64_t first, int64_t count, void *to, tl_error *err) {
    const int64_t width = (int64_t)tl_dtype_size(entry->dtype);
    const tl_tensor whole = tl_entry_layout(entry);
    gathering g = {entry, NULL, err};
    bool ok = true;
    if (entry->storage && tl_tensor_is_contiguous(&whole)) {
        ok = entry->storage->read(entry->storage, entry->offset + first * width, count * width, to,
                                  err);
    } else {
        for (int64_t done = 0; ok && done < count;) {
            tl_tensor box = box_at(entry, first + done, count - done), target;
            ok = tl_tensor_init(&target, box.dtype, box.rank, box.shape, err);
            target.data = (char *)to + done * width;
            ok = ok && gather(&g, &target, &box);
            done += tl_tensor_elements(&box);
        }
    }
    free(g.window);
    if (ok) make_native(entry, to, count * width);
    return ok;
}

bool tl_entry_finish(const tl_entry *entry, tl_error *err) {
    return !entry->storage || entry->storage->finish(entry->storage, true, err);
}

bool tl_entry_load(const tl_entry *entry, tl_tensor_list *list, tl_error *err) {
    tl_tensor layout = tl_entry_layout(entry);
    const bool is_block = entry->storage && tl_tensor_is_dense(&layout);
    if (!is_block && !tl_tensor_init(&layout, entry->dtype, entry->rank, entry->geometry, err))
        return false;
    const tl_tensor *added = tl_tensor_list_add(list, entry->name, &layout, NULL, err);
    if (!added) return false;
    const int64_t bytes = tl_entry_bytes(entry);
    tl_prefer_large_pages(added->data, bytes);
    if (!is_block)
        return tl_entry_read(entry, 0, tl_entry_elements(entry), added->data, err) &&
               tl_entry_finish(entry, err);
    if (!entry->storage->read(entry->storage, entry->offset, bytes, added->data, err)) return false;
    make_native(entry, added->data, bytes);
    return tl_entry_finish(entry, err);
}
