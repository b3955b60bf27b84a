/* Writes the fuzzers' first inputs into the folders tensor_file, pt2 and suite. */
#include "engine/formats/files/open.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <trueline/mx.h>
#include <trueline/tensor_file.h>
#include <zip.h>

#define FIELD(text) text FUZZ_SEPARATOR
#define VALUE(name) "{\"as_tensor\":{\"name\":\"" name "\"}}"
#define NODE(target, arg, result)                                                                  \
    "{\"target\":\"torch.ops." target "\",\"inputs\":[{\"name\":\"self\",\"arg\":" arg             \
    "}],\"outputs\":[" VALUE(result) "]}"
#define WEIGHT(name, stride, offset)                                                               \
    "\"" name "\":{\"path_name\":\"weight_0\",\"use_pickle\":false,\"tensor_meta\":{\"dtype\":7,"  \
    "\"layout\":7,"                                                                                \
    "\"sizes\":[{\"as_int\":2},{\"as_int\":2}],\"strides\":[{\"as_int\":1},{\"as_int\":" stride    \
    "}],"                                                                                          \
    "\"storage_offset\":{\"as_int\":" offset "}}}"
#define PARAMETER(name)                                                                            \
    "{\"parameter\":{\"arg\":{\"name\":\"" name "\"},\"parameter_name\":\"" name "\"}}"

/* What our writer never makes: views, tied weights and a subgraph that updates its input. */
// clang-format off
static const char views[] =
    FIELD("archive_format") FIELD("pt2") FIELD("archive_version") FIELD("0")
    FIELD("data/weights/weight_0") FIELD("0123456789abcdef0123456789abcdef")
    FIELD("data/weights/model_weights_config.json")
    FIELD("{\"config\":{" WEIGHT("a", "2", "1") "," WEIGHT("b", "2", "1") "," WEIGHT("c", "0", "4") "}}")
    FIELD("data/constants/model_constants_config.json") FIELD("{\"config\":{}}")
    FIELD("models/model.json")
    FIELD("{\"schema_version\":{\"major\":8},\"graph_module\":{\"signature\":{\"input_specs\":["
          PARAMETER("a") "," PARAMETER("b") "," PARAMETER("c") "]},\"graph\":{\"tensor_values\":{},"
          "\"inputs\":[" VALUE("a") "," VALUE("b") "," VALUE("c") "],\"nodes\":["
          NODE("aten.t.default", VALUE("a"), "t") ","
          NODE("higher_order.cond", "{\"as_graph\":{\"graph\":{\"inputs\":[" VALUE("x") "],\"nodes\":["
               NODE("aten.relu_.default", VALUE("x"), "y") "]}}}", "z") "]}}}");
// clang-format on

static const char *const texts[][2] = {
    {"pt2/views", views},
    {"tensor_file/sparse.mtx", "%%MatrixMarket matrix coordinate complex hermitian\n% note\n3 3 "
                               "2\n1 1 1.5D+0 0\n3 2 -2 1e-3\n"},
    {"tensor_file/dense.mtx", "%%MatrixMarket matrix array integer general\r\n2 1\r\n4\r\n5\r\n"},
    {"suite/backends.yaml",
     "name: seed\nvars: {python: python3, size: 4}\nbuild: [[make, all]]\nbackends:\n  - cpu\n"
     "  - {name: mine, plugin: mine.so, required: true}\n  - {name: t, type: torch, python: "
     "\"${python}\"}\n"
     "  - {name: w, worker: [w, a], env: {A: 1}}\ndefaults: {threads: 1, threshold: 3%, timeout: "
     "60s}\n"
     "cases: [{workload: eigh, n: \"${size}\", shift: 1e-3}]\n"},
    {"suite/matrix.yaml",
     "backends: [cpu]\ncases:\n  - &first\n    workload: eigh\n    matrix:\n      n: [3, 8]\n"
     "      dtype: [f32, f64]\n      exclude: [{n: 3, dtype: f64}]\n      include: [{n: 5, batch: "
     "2}]\n"
     "  - {<<: *first, vectors: false}\n  - workload: command\n    name: sort-${size}\n"
     "    run: [./bench, \"${size}\"]\n    matrix: {size: [1, 2]}\n"}};

static tl_error err;

static void add(tl_tensor_list *list, const char *name, const tl_tensor *layout) {
    const tl_tensor *added = tl_tensor_list_add(list, name, layout, NULL, &err);
    fuzz_require(added, &err);
    for (int64_t i = 0; i < tl_tensor_span(added); i++)
        ((uint8_t *)added->data)[i] = (uint8_t)(i * 37 + 60);
}

static void add_plain(tl_tensor_list *list, const char *name, tl_dtype dtype, int64_t cols) {
    tl_tensor layout;
    fuzz_require(tl_tensor_init(&layout, dtype, 2, (int64_t[]){2, cols}, &err), &err);
    add(list, name, &layout);
}

static void add_mx(tl_tensor_list *list, tl_mx_format format) {
    tl_tensor plain, blocks, scales;
    fuzz_require(
        tl_tensor_init(&plain, TL_F32, 2, (int64_t[]){1, 33}, &err) &&
            tl_mx_describe(&plain, format, &blocks, &scales, &err) &&
            tl_tensor_list_set_metadata(list, "w.format", tl_mx_format_info(format)->name, &err) &&
            tl_tensor_list_set_metadata(list, "w.shape", "[1,33]", &err),
        &err);
    add(list, "w.blocks", &blocks);
    add(list, "w.scales", &scales);
}

static void write_fields(const char *archive, const char *path) {
    tl_catalog catalog;
    FILE *out = fopen(path, "wb");
    fuzz_require(out && tl_catalog_open(&catalog, archive, true, &err), &err);
    for (size_t i = 0; i < tl_zip_count(catalog.zip); i++) {
        static char bytes[1 << 16];
        tl_storage *member = tl_zip_at(catalog.zip, i);
        fuzz_require(member->size <= (int64_t)sizeof bytes &&
                         member->read(member, 0, member->size, bytes, &err),
                     &err);
        fprintf(out, "%s" FUZZ_SEPARATOR, strchr(member->name, '/') + 1);
        fwrite(bytes, 1, (size_t)member->size, out);
        fputs(FUZZ_SEPARATOR, out);
    }
    fuzz_require(fclose(out) == 0, &err);
    tl_catalog_close(&catalog);
}

static void save(const tl_tensor_list *list, const char *path) {
    fuzz_require(tl_tensor_file_write(path, list, &err), &err);
}

static void save_deflated(const tl_tensor_list *list, const char *path) {
    save(list, path);
    zip_t *archive = zip_open(path, 0, NULL);
    for (zip_int64_t i = 0; archive && i < zip_get_num_entries(archive, 0); i++) {
        zip_set_file_compression(archive, (zip_uint64_t)i, ZIP_CM_DEFLATE, 0);
        zip_file_set_mtime(archive, (zip_uint64_t)i, 1000000000, 0); /* Or it would be today's. */
    }
    fuzz_require(archive && zip_close(archive) == 0, &err);
}

int main(void) {
    for (size_t i = 0; i < TL_COUNT(texts); i++)
        fuzz_write(texts[i][0], texts[i][1], strlen(texts[i][1]));
    tl_tensor_list *plain = tl_tensor_list_new(), *small = tl_tensor_list_new();
    add_plain(plain, "a", TL_F64, 3);
    save(plain, "tensor_file/one.npy");
    add_plain(plain, "a.b", TL_F16, 33);
    save(plain, "tensor_file/stored.npz");
    save_deflated(plain, "tensor_file/deflated.npz");
    save_deflated(plain, "tensor_file/deflated.pt2");
    write_fields("tensor_file/deflated.pt2", "pt2/plain");
    add_mx(plain, TL_MXFP6_E3M2);
    add_plain(plain, "f8", TL_F8_E4M3, 0);
    save(plain, "tensor_file/fp6.safetensors");
    add_mx(small, TL_MXFP4);
    add_plain(small, "f4", TL_F4X2, 2);
    save(small, "tensor_file/fp4.safetensors");
    save(small, "tensor_file/fp4.pt2");
    write_fields("tensor_file/fp4.pt2", "pt2/fp4");
    tl_tensor_list_free(plain);
    tl_tensor_list_free(small);
    return 0;
}
