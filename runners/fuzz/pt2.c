#include "engine/formats/pt2/mx_weights.h"
#include "engine/formats/tensors/output.h"
#include "engine/formats/zip/archive.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t take_field(const char **at, const char *end) {
    const char *start = *at,
               *stop = memmem(start, (size_t)(end - start), FUZZ_SEPARATOR, strlen(FUZZ_SEPARATOR));
    *at = stop ? stop + strlen(FUZZ_SEPARATOR) : end;
    return (size_t)((stop ? stop : end) - start);
}

static void zip_fields(const char *at, const char *end, const char *path) {
    tl_output output;
    tl_error err = {0};
    unlink(path);
    fuzz_require(tl_output_open(&output, path, &err), &err);
    while (at < end) {
        char name[256];
        const char *field = at;
        snprintf(name, sizeof name, "m/%.*s", (int)take_field(&at, end), field);
        field = at;
        const size_t bytes = take_field(&at, end);
        fuzz_require(!tl_zip_check_name(name, &err) ||
                         tl_output_add_bytes(&output, name, field, bytes, &err),
                     &err);
    }
    fuzz_require(tl_output_commit(&output, &err), &err);
    tl_output_close(&output);
}

/* Touches both ends of each view, so that one which leaves its storage is caught. */
static void load_model(tl_pt2_model *model) {
    tl_error err;
    for (size_t i = 0; i < tl_pt2_tensor_count(model); i++) {
        tl_tensor tensor;
        const char *name = tl_pt2_tensor_name(model, i);
        fuzz_require(tl_pt2_tensor_describe(model, name, &tensor, &err), &err);
        if (tensor.offset + tl_tensor_span(&tensor) > 1 << 20) return;
    }
    for (size_t i = 0; i < tl_pt2_tensor_count(model); i++) {
        tl_tensor tensor;
        fuzz_require(tl_pt2_tensor_load(model, tl_pt2_tensor_name(model, i), &tensor, &err), &err);
        volatile char *first = tl_tensor_address(&tensor);
        if (tl_tensor_span(&tensor)) first[0] = first[tl_tensor_span(&tensor) - 1];
    }
    tl_pt2_mx_weight *weights;
    size_t count;
    if (tl_pt2_mx_weights(model, &weights, &count, &err)) free(weights);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_pt2 *archive;
    zip_fields((const char *)data, (const char *)data + size, "input.pt2");
    if (!tl_pt2_open("input.pt2", &archive, &(tl_error){0})) return 0;
    if (tl_pt2_model_count(archive) == 1) load_model(tl_pt2_model_at(archive, 0));
    tl_pt2_close(archive);
    size_t choice = 0;
    for (size_t i = 0; i < size; i++) choice += data[i];
    fuzz_tensor_file("input.pt2", choice);
    return 0;
}
