/* The safetensors format: the length of a JSON header, the header, then the tensors with no gaps.
 */
#include "engine/formats/json/parse.h"
#include "engine/formats/tensors/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors and .pt2 are little-endian");

#define METADATA_KEY "__metadata__"
enum { LENGTH_BYTES = 8, MAX_HEADER = 100000000 /* The safetensors library's limit. */ };

static const char *const type_names[TL_DTYPE_COUNT] = {[TL_F32] = "F32",
                                                       [TL_F64] = "F64",
                                                       [TL_C64] = "C64",
                                                       [TL_F16] = "F16",
                                                       [TL_BF16] = "BF16",
                                                       [TL_I8] = "I8",
                                                       [TL_I16] = "I16",
                                                       [TL_I32] = "I32",
                                                       [TL_I64] = "I64",
                                                       [TL_U8] = "U8",
                                                       [TL_U16] = "U16",
                                                       [TL_U32] = "U32",
                                                       [TL_U64] = "U64",
                                                       [TL_BOOL] = "BOOL",
                                                       [TL_F8_E4M3] = "F8_E4M3",
                                                       [TL_F8_E5M2] = "F8_E5M2",
                                                       [TL_F8_E4M3FNUZ] = "F8_E4M3FNUZ",
                                                       [TL_F8_E5M2FNUZ] = "F8_E5M2FNUZ",
                                                       [TL_F8_E8M0] = "F8_E8M0",
                                                       [TL_F4X2] = "F4"};

typedef struct scanning {
    tl_catalog *catalog;
    int64_t data_start;
} scanning;

static bool recognises(const tl_catalog *catalog, const char *head, size_t size) {
    if (catalog->zip || size <= LENGTH_BYTES || memcmp(head, "\x93NUMPY", 6) == 0) return false;
    const char *text = head + LENGTH_BYTES;
    text += strspn(text, " \t\r\n");
    return *text == '{' || (*text == '[' && memcmp(head + 4, "\0\0\0\0", 4) == 0);
}

static bool find_dtype(const char *name, tl_dtype *dtype, tl_error *err) {
    if (!name) return tl_fail_damaged(err, "it has no dtype");
    for (int i = 0; i < TL_DTYPE_COUNT; i++) {
        *dtype = (tl_dtype)i;
        if (type_names[i] && strcmp(type_names[i], name) == 0) return true;
    }
    return tl_fail(err, TL_E_INPUT, "store its bytes as U8", "the dtype '%.40s' is not supported",
                   name);
}

static bool read_layout(json_object *record, tl_tensor *layout, tl_error *err) {
    tl_dtype dtype;
    if (!find_dtype(tl_json_text_at(record, "dtype"), &dtype, err)) return false;
    json_object *sizes = tl_json_at(record, "shape", json_type_array);
    const size_t rank = tl_json_length(sizes);
    if (!sizes || rank > TL_MAX_RANK)
        return tl_fail_damaged(err, "it has no shape of 0 to %d sizes", TL_MAX_RANK);
    int64_t shape[TL_MAX_RANK];
    for (size_t dim = 0; dim < rank; dim++)
        if (!tl_json_whole(json_object_array_get_idx(sizes, dim), &shape[dim]))
            return tl_fail_damaged(
                err, "a size in its shape is negative, overflows or is not a whole number");
    if (dtype == TL_F4X2) { /* The file counts halves of bytes. */
        if (rank == 0 || shape[rank - 1] % 2)
            return tl_fail(err, TL_E_INPUT, "pad its rows to an even length",
                           "the rows of this F4 tensor do not fill whole bytes");
        shape[rank - 1] /= 2;
    }
    return tl_tensor_init(layout, dtype, (int)rank, shape, err);
}

static bool scan_tensor(scanning *s, const char *name, json_object *record, tl_error *err) {
    tl_tensor layout;
    if (!read_layout(record, &layout, err)) return false;
    json_object *offsets = tl_json_at(record, "data_offsets", json_type_array);
    const int64_t available = s->catalog->whole.storage.size - s->data_start;
    int64_t begin, end;
    if (tl_json_length(offsets) != 2 ||
        !tl_json_whole(json_object_array_get_idx(offsets, 0), &begin) ||
        !tl_json_whole(json_object_array_get_idx(offsets, 1), &end) || begin > end)
        return tl_fail_damaged(err, "its data_offsets are not a start and an end");
    if (end > available)
        return tl_fail_damaged(
            err,
            "the file is truncated, or the offsets lie outside it: the tensor ends at byte %" PRId64
            " of %" PRId64,
            end, available);
    char text[200];
    if (end - begin != tl_tensor_span(&layout))
        return tl_fail_damaged(
            err, "the shape %s takes %" PRId64 " bytes, and its offsets span %" PRId64,
            tl_tensor_format(&layout, text, sizeof text), tl_tensor_span(&layout), end - begin);
    layout.offset = s->data_start + begin;
    tl_entry *entry = tl_set_add(&s->catalog->set, name, &layout, err);
    if (entry) entry->storage = &s->catalog->whole.storage;
    return entry != NULL;
}

static bool scan_member(void *context, const char *key, json_object *value, tl_error *err) {
    scanning *s = context;
    if (strcmp(key, METADATA_KEY) == 0)
        return tl_json_to_map(value, &s->catalog->set.metadata, err);
    return scan_tensor(s, key, value, err) || tl_fail_within(err, "tensor '%.200s'", key);
}

static int by_place(const void *a, const void *b) {
    const tl_entry *x = *(tl_entry *const *)a, *y = *(tl_entry *const *)b;
    if (x->offset != y->offset) return x->offset < y->offset ? -1 : 1;
    return (tl_entry_bytes(x) > 0) - (tl_entry_bytes(y) > 0);
}

static bool check_coverage(const scanning *s, tl_error *err) {
    const tl_map *entries = &s->catalog->set.entries;
    tl_entry **sorted = calloc(entries->count + 1, sizeof(tl_entry *));
    if (!sorted) return tl_fail_memory(err);
    for (size_t i = 0; i < entries->count; i++) sorted[i] = tl_map_at(entries, i);
    qsort(sorted, entries->count, sizeof(tl_entry *), by_place);
    int64_t end = s->data_start;
    size_t next = 0;
    while (next < entries->count && sorted[next]->offset == end)
        end += tl_entry_bytes(sorted[next++]);
    const tl_entry *misplaced = sorted[next];
    free(sorted);
    if (misplaced)
        return tl_fail_damaged(err, "the offsets of tensor '%.200s' %s", misplaced->name,
                               misplaced->offset < end ? "overlap another's"
                                                       : "leave a gap before it");
    return end == s->catalog->whole.storage.size ||
           tl_fail_damaged(err, "it is longer than its header says, by %" PRId64 " bytes",
                           s->catalog->whole.storage.size - end);
}

static bool scan(tl_catalog *catalog, tl_error *err) {
    tl_storage *file = &catalog->whole.storage;
    uint64_t length;
    if (!file->read(file, 0, LENGTH_BYTES, &length, err)) return false;
    if (length > MAX_HEADER)
        return tl_fail_damaged(err,
                               "its header claims a length of %" PRIu64 " bytes; the limit is %d",
                               length, MAX_HEADER);
    scanning s = {catalog, LENGTH_BYTES + (int64_t)length};
    if (s.data_start > file->size) return tl_fail_damaged(err, "it is truncated within its header");
    char *text = malloc(length + 1);
    const bool ok = (text || tl_fail_memory(err)) &&
                    file->read(file, LENGTH_BYTES, (int64_t)length, text, err) &&
                    tl_json_visit(text, length, scan_member, &s, err);
    free(text);
    return ok && check_coverage(&s, err);
}

static bool check_entry(const tl_entry *entry, tl_error *err) {
    if (!type_names[entry->dtype] || (entry->dtype == TL_F4X2 && entry->rank == 0))
        return tl_fail(err, TL_E_INPUT, "write a .npz or .pt2 file",
                       "safetensors cannot hold the %s tensor '%.200s'",
                       tl_dtype_name(entry->dtype), entry->name);
    return strcmp(entry->name, METADATA_KEY) != 0 ||
           tl_fail(err, TL_E_INPUT, "rename the tensor",
                   "safetensors reserves the name " METADATA_KEY);
}

/* Wide types go first, so that each tensor is aligned. The header keeps the caller's order. */
static bool place_entries(tl_output *output, tl_tensor_set *set, tl_error *err) {
    for (size_t width = 8; width >= 1; width /= 2) {
        for (size_t i = 0; i < set->entries.count; i++) {
            tl_entry *entry = tl_map_at(&set->entries, i);
            if (!check_entry(entry, err)) return false;
            if (tl_dtype_size(entry->dtype) != width) continue;
            entry->part = tl_output_add(output, NULL, tl_entry_bytes(entry), err);
            if (!entry->part) return false;
        }
    }
    return true;
}

static void print_header(tl_string_buffer *text, const tl_tensor_set *set) {
    tl_string_add(text, "{");
    if (set->metadata.count) {
        tl_string_add(text, "\"" METADATA_KEY "\":");
        tl_string_add_map(text, &set->metadata);
    }
    for (size_t i = 0; i < set->entries.count; i++) {
        const tl_entry *entry = tl_map_at(&set->entries, i);
        tl_tensor layout = tl_entry_layout(entry);
        if (entry->dtype == TL_F4X2) layout.shape[layout.rank - 1] *= 2;
        if (i || set->metadata.count) tl_string_add(text, ",");
        tl_string_add_quoted(
            text, entry->name[0] || tl_map_find(&set->entries, "arr_0") ? entry->name : "arr_0");
        tl_string_add(text, ":{\"dtype\":\"%s\",\"shape\":", type_names[entry->dtype]);
        tl_string_add_numbers(text, layout.shape, layout.rank);
        tl_string_add(text, ",\"data_offsets\":[%" PRId64 ",%" PRId64 "]}", entry->part->start,
                      entry->part->start + entry->part->size);
    }
    tl_string_add(text, "}");
    tl_string_add(text, "%*s", (int)(-text->length % LENGTH_BYTES), "");
}

static bool write_header(tl_output *output, const tl_string_buffer *text, tl_error *err) {
    const int64_t length = (int64_t)text->length;
    if (length > MAX_HEADER)
        return tl_fail(err, TL_E_INPUT, "split the tensors among several files",
                       "its header would pass the limit of %d bytes", MAX_HEADER);
    for (tl_part *part = output->first; part; part = part->next)
        part->start += LENGTH_BYTES + length;
    output->end += LENGTH_BYTES + length;
    return tl_write_at(output->descriptor, 0, LENGTH_BYTES, &length, err) &&
           tl_write_at(output->descriptor, LENGTH_BYTES, length, text->at, err);
}

static bool lay_out(tl_output *output, tl_tensor_set *set, tl_error *err) {
    if (!place_entries(output, set, err)) return false;
    tl_string_buffer text = {0};
    print_header(&text, set);
    const bool ok = tl_string_check(&text, err) && write_header(output, &text, err);
    tl_string_clear(&text);
    return ok;
}

const tl_format tl_format_safetensors = {".safetensors", true, true, recognises, scan, lay_out};
