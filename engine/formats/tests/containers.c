/* safetensors and .pt2 through the C library, and reading strided tensors in pieces. */
#include "engine/base/random.h"
#include "engine/formats/json/parse.h"
#include "engine/formats/pt2/mx_weights.h"
#include "engine/formats/tensors/catalog.h"
#include "scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/mx.h>
#include <unistd.h>

TestSuite(containers, .init = enter_scratch, .fini = leave_scratch);

static const char *const paths[] = {"t.safetensors", "t.pt2"};

static tl_tensor *add_filled(tl_tensor_list *list, const char *name, const tl_tensor *layout) {
    tl_tensor *added = tl_tensor_list_add(list, name, layout, NULL, &err);
    cr_assert(added, "%s", err.cause);
    for (int64_t i = 0; i < tl_tensor_span(added); i++)
        ((uint8_t *)added->data)[i] =
            (uint8_t)(layout->dtype == TL_BOOL ? i % 2 : i * 7 + layout->dtype);
    return added;
}

static tl_tensor_list *mx_list(tl_mx_format format) {
    tl_tensor_list *list = tl_tensor_list_new();
    tl_tensor plain, blocks, scales;
    cr_assert(
        tl_tensor_init(&plain, TL_F32, 2, (int64_t[]){3, 33}, &err) &&
        tl_mx_describe(&plain, format, &blocks, &scales, &err) &&
        tl_tensor_list_set_metadata(list, "w.format", tl_mx_format_info(format)->name, &err) &&
        tl_tensor_list_set_metadata(list, "w.shape", "[3,33]", &err));
    add_filled(list, "w.blocks", &blocks);
    add_filled(list, "w.scales", &scales);
    return list;
}

Test(containers, every_dtype_and_the_metadata_come_back_in_order) {
    tl_tensor_list *list = mx_list(TL_MXFP6_E2M3), *back;
    for (int dtype = 0; dtype < TL_DTYPE_COUNT; dtype++) {
        tl_tensor layout;
        cr_assert(tl_tensor_init(&layout, (tl_dtype)dtype, 2, (int64_t[]){1, 3}, &err));
        if (dtype != TL_C128) add_filled(list, tl_dtype_name(layout.dtype), &layout);
    }
    for (size_t p = 0; p < TL_COUNT(paths); p++) {
        cr_assert(tl_tensor_file_write(paths[p], list, &err) &&
                      tl_tensor_file_read(paths[p], &back, &err),
                  "%s", err.cause);
        cr_assert_eq(tl_tensor_list_count(back), tl_tensor_list_count(list));
        for (size_t i = 0; i < tl_tensor_list_count(list); i++) {
            const tl_tensor *a = tl_tensor_list_at(list, i), *b = tl_tensor_list_at(back, i);
            cr_expect_str_eq(tl_tensor_list_name(back, i), tl_tensor_list_name(list, i));
            cr_expect(a->dtype == b->dtype && tl_tensor_same_shape(a, b) &&
                          memcmp(a->data, b->data, (size_t)tl_tensor_span(a)) == 0,
                      "%s in %s", tl_tensor_list_name(list, i), paths[p]);
        }
        cr_expect_str_eq(tl_tensor_list_metadata(back, "w.shape"), "[3,33]");
        cr_expect_null(tl_tensor_list_metadata_key(back, 2));
        tl_tensor_list_free(back);
    }
    tl_tensor_list_free(list);
}

Test(containers, every_truncation_is_refused) {
    static char bytes[1 << 14];
    tl_tensor_list *list = mx_list(TL_MXFP4);
    for (size_t p = 0; p < TL_COUNT(paths); p++) {
        cr_assert(tl_tensor_file_write(paths[p], list, &err));
        const size_t size = get_bytes(paths[p], bytes, sizeof bytes);
        cr_assert(size < sizeof bytes);
        for (off_t length = (off_t)size - 1; length >= 0; length -= 1 + length / 100) {
            tl_tensor_list *back;
            cr_assert(truncate(paths[p], length) == 0);
            cr_assert(!tl_tensor_file_read(paths[p], &back, &err) && err.code == TL_E_INPUT,
                      "%s at %ld", paths[p], (long)length);
        }
    }
    tl_tensor_list_free(list);
}

static bool is_same_list(const tl_tensor_list *a, const tl_tensor_list *b) {
    bool same = tl_tensor_list_count(a) == tl_tensor_list_count(b);
    for (size_t i = 0; same && i < tl_tensor_list_count(a); i++) {
        const tl_tensor *x = tl_tensor_list_at(a, i), *y = tl_tensor_list_at(b, i);
        same = strcmp(tl_tensor_list_name(a, i), tl_tensor_list_name(b, i)) == 0 &&
               x->dtype == y->dtype && tl_tensor_same_shape(x, y) &&
               memcmp(x->data, y->data, (size_t)tl_tensor_span(x)) == 0;
    }
    return same;
}

static tl_tensor_list *pair_list(const char *name) {
    tl_tensor_list *list = tl_tensor_list_new();
    tl_tensor layout;
    cr_assert(tl_tensor_init(&layout, TL_F32, 1, (int64_t[]){3}, &err));
    add_filled(list, name, &layout);
    add_filled(list, "last", &layout);
    return list;
}

static const char *const archives[] = {"t.npz", "t.pt2"};

Test(containers, a_flipped_bit_in_an_archive_is_refused_or_changes_nothing) {
    static char bytes[1 << 14];
    tl_tensor_list *list = pair_list("first"), *back;
    for (size_t p = 0; p < TL_COUNT(archives); p++) {
        cr_assert(tl_tensor_file_write(archives[p], list, &err));
        const size_t size = get_bytes(archives[p], bytes, sizeof bytes);
        const char *from = p == 0 ? bytes : memmem(bytes, size, "PK\1\2", 4);
        const int file = open(archives[p], O_WRONLY);
        for (off_t at = from - bytes; at < (off_t)size; at++) {
            for (int bit = 0; bit < 8; bit++) {
                cr_assert(pwrite(file, &(char){(char)(bytes[at] ^ 1 << bit)}, 1, at) == 1);
                if (!tl_tensor_file_read(archives[p], &back, &err)) continue;
                cr_assert(is_same_list(list, back), "%s at %ld.%d", archives[p], (long)at, bit);
                tl_tensor_list_free(back);
            }
            cr_assert(pwrite(file, bytes + at, 1, at) == 1);
        }
        close(file);
    }
    tl_tensor_list_free(list);
}

Test(containers, a_name_comes_back_or_is_refused_before_anything_is_written) {
    static const struct {
        const char *name;
        bool fits[3];
    } trials[] = {{"h\xc3\xa9\t\n/..\\\"\x7f", {true, true, true}},
                  {"a/", {true, true, true}},
                  {"a\x01\x15", {false, true, true}},
                  {"__MACOSX/a", {false, true, true}},
                  {"a\xe9", {false, false, false}},
                  {"\xed\xa0\x80", {false, false, false}}};
    static const char *const files[] = {"t.npz", "t.pt2", "t.safetensors"};
    for (size_t i = 0; i < TL_COUNT(trials); i++) {
        tl_tensor_list *list = pair_list(trials[i].name), *back = NULL;
        for (size_t p = 0; p < TL_COUNT(files); p++) {
            unlink(files[p]);
            const bool written = tl_tensor_file_write(files[p], list, &err);
            cr_assert(written == trials[i].fits[p], "name %zu in %s", i, files[p]);
            cr_assert(written
                          ? tl_tensor_file_read(files[p], &back, &err) && is_same_list(list, back)
                          : err.code == TL_E_INPUT && access(files[p], F_OK) != 0,
                      "name %zu in %s: %s", i, files[p], err.cause);
            if (written) tl_tensor_list_free(back);
        }
        tl_tensor_list_free(list);
    }
}

static size_t count_mx_weights(tl_pt2_model *model, tl_pt2_mx_weight *first) {
    tl_pt2_mx_weight *weights;
    size_t count;
    cr_assert(tl_pt2_mx_weights(model, &weights, &count, &err), "%s", err.cause);
    *first = weights[0];
    free(weights);
    return count;
}

Test(containers, only_the_exact_decoding_is_recognised) {
    for (int format = 0; format < TL_MX_FORMAT_COUNT; format++) {
        tl_tensor_list *list = mx_list((tl_mx_format)format);
        tl_pt2 *archive;
        tl_pt2_mx_weight weight;
        tl_tensor scales;
        unlink("t.pt2");
        cr_assert(tl_tensor_file_write("t.pt2", list, &err) && tl_pt2_open("t.pt2", &archive, &err),
                  "%s", err.cause);
        cr_expect_null(tl_pt2_model_find(archive, "other", &err));
        tl_pt2_model *model = tl_pt2_model_find(archive, NULL, &err);
        cr_expect_str_eq(tl_pt2_model_name(model), "model");
        json_object *nodes =
            tl_json_at(tl_pt2_graph(model), "graph_module.graph.nodes", json_type_array);
        cr_assert_eq(count_mx_weights(model, &weight), 1);
        cr_expect_str_eq(weight.format, tl_mx_format_info((tl_mx_format)format)->name);
        cr_expect(weight.node_count == tl_json_length(nodes) && weight.decoded.shape[1] == 33);
        cr_assert(tl_pt2_tensor_load(model, weight.scales, &scales, &err) && scales.dtype == TL_U8);
        cr_expect_arr_eq(scales.data, tl_tensor_list_find(list, "w.scales")->data, 6);
        for (size_t i = 0; i < tl_json_length(nodes); i++) {
            json_object *inputs =
                tl_json_at(json_object_array_get_idx(nodes, i), "inputs", json_type_array);
            json_object *last =
                tl_json_at(json_object_array_get_idx(inputs, tl_json_length(inputs) - 1), "arg",
                           json_type_object);
            json_object_object_add(last, "changed", NULL);
            cr_expect_eq(count_mx_weights(model, &weight), 0, "node %zu", i);
            json_object_object_del(last, "changed");
        }
        tl_pt2_close(archive);
        tl_tensor_list_free(list);
    }
}

/* A storage whose i32 number n is n, so that an element's value is its address. */
static bool read_addresses(tl_storage *storage, int64_t offset, int64_t bytes, void *to,
                           tl_error *error) {
    (void)error;
    cr_assert(offset >= 0 && offset + bytes <= storage->size);
    for (int64_t i = 0; i < bytes / 4; i++) ((int32_t *)to)[i] = (int32_t)(offset / 4 + i);
    return true;
}

Test(containers, any_range_of_any_view_is_read_in_row_major_order) {
    tl_random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        tl_tensor view = {sizeof view, .offset = 12, .dtype = TL_I32, .rank = 1 + trial % 4};
        for (int dim = 0; dim < view.rank; dim++) {
            view.shape[dim] = 1 + (int64_t)tl_random_below(&random, 6);
            view.strides[dim] =
                (int64_t)tl_random_below(&random, 1u << tl_random_below(&random, 20));
        }
        tl_storage storage = {view.offset + tl_tensor_span(&view), .read = read_addresses};
        tl_tensor_set set = {0};
        tl_entry *entry = tl_set_add(&set, "v", &view, &err);
        entry->storage = &storage;
        const int64_t total = tl_tensor_elements(&view),
                      first = (int64_t)tl_random_below(&random, (uint64_t)total);
        const int64_t count = 1 + (int64_t)tl_random_below(&random, (uint64_t)(total - first));
        int32_t *found = malloc((size_t)count * sizeof *found);
        cr_assert(tl_entry_read(entry, first, count, found, &err));
        int64_t wrong = 0;
        for (int64_t i = 0; i < count; i++)
            wrong += found[i] != 3 + tl_tensor_batch_offset(&view, view.rank, first + i);
        cr_expect_eq(wrong, 0, "trial %d", trial);
        free(found);
        tl_set_clear(&set);
    }
}
