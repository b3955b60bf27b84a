/* The workload mx-roundtrip: quantize, save, load and dequantize. See
 * docs/reference/workloads/mx.md. */
#include "results/records/metrics.h"
#include "runners/case/staging.h"
#include "runners/server/file_steps.h"
#include "runners/workloads/operations/mx_common.h"
#include <math.h>
#include <sys/stat.h>

#define TENSOR_NAME "w"

static const tl_attr_spec params_spec[] = {
    TL_MX_PARAMS,
    {"container", TL_ATTR_TEXT, "safetensors", "the file's format", .choices = "safetensors pt2"},
    {"writer", TL_ATTR_TEXT, "", .help = "another back end, which quantizes and saves"},
    {0}};

/* No limit is stated, since a file's is not the memory's. */
static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    if (!tl_mx_case_plan(params, cost, err)) return false;
    cost->bytes = 0;
    cost->tensors *= 2;
    return true;
}

static bool add_file_stage(tl_case *c, const char *stage, tl_op op, const char *path,
                           tl_error *err) {
    const tl_attrs *params = tl_case_params(c);
    tl_attrs *attrs = tl_attrs_new();
    op.attrs = attrs;
    const bool ok = (attrs || tl_fail_memory(err)) && tl_attrs_set_text(attrs, "path", path, err) &&
                    tl_attrs_set_text(attrs, "name", TENSOR_NAME, err) &&
                    tl_attrs_set(attrs, tl_attrs_find(params, "container"), err) &&
                    tl_attrs_set(attrs, tl_attrs_find(params, "format"), err) &&
                    tl_attrs_set(attrs, tl_attrs_find(params, "cols"), err) &&
                    tl_case_stage(c, stage, &op, err);
    tl_attrs_free(attrs);
    return ok;
}

static bool add_writing(tl_case *c, const char *path, tl_error *err) {
    tl_tensor *packed[2];
    const tl_op save = {sizeof save, "mx_save", .inputs = {packed, 2}};
    return tl_mx_case_packed(c, tl_case_output, "saved.", packed, err) &&
           tl_mx_case_quantize(c, tl_case_find(c, "x"), packed, true, err) &&
           add_file_stage(c, "save", save, path, err);
}

static bool add_reading(tl_case *c, const char *path, tl_error *err) {
    tl_tensor *packed[2];
    const tl_op load = {sizeof load, "mx_load", .outputs = {packed, 2}};
    return tl_mx_case_packed(c, tl_case_output, "loaded.", packed, err) &&
           add_file_stage(c, "load", load, path, err) &&
           tl_mx_case_dequantize(c, packed, true, err);
}

static bool setup(tl_case *c, tl_error *err) {
    const tl_attrs *params = tl_case_params(c);
    const char *path = tl_case_file(c, tl_attrs_text(params, "container"), err);
    const char *writer = tl_attrs_text(params, "writer");
    if (!path || !tl_mx_case_original(c, tl_case_input, err)) return false;
    tl_case *first_half = *writer ? tl_case_prelude(c, writer, err) : c;
    return first_half && add_writing(first_half, path, err) && add_reading(c, path, err);
}

/* The harness reads the file itself, so that a writer and a reader cannot agree on a mistake. */
static bool judge_file(tl_case *c, int64_t *differences, tl_verdict *verdict, tl_error *err) {
    tl_tensor *packed[] = {tl_case_find(c, "file.blocks"), tl_case_find(c, "file.scales")};
    if (!packed[0] && !tl_mx_case_packed(c, tl_case_private, "file.", packed, err)) return false;
    struct stat file;
    tl_error why;
    if (stat(c->file, &file) != 0) {
        tl_verdict_wrong(verdict, "no file was saved");
        return true;
    }
    tl_verdict_measure(verdict, TL_FIGURE_FILE_BYTES, (double)file.st_size, INFINITY, NULL);
    if (!tl_mx_file_load(c->file, TENSOR_NAME, (tl_tensor[]){*packed[0], *packed[1]}, &why)) {
        tl_verdict_wrong(verdict, "the saved file cannot be read: %s", why.cause);
        return true;
    }
    *differences +=
        tl_mx_case_compare(c, "scales", packed[TL_MX_SCALES], "the saved scales", verdict);
    *differences +=
        tl_mx_case_compare(c, "blocks", packed[TL_MX_BLOCKS], "the saved blocks", verdict);
    return true;
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    static const struct {
        const char *output, *part, *called;
    } checks[] = {{"loaded.scales", "scales", "the loaded scales"},
                  {"loaded.blocks", "blocks", "the loaded blocks"},
                  {"y", "y", "its values"}};
    int64_t differences = 0;
    if (!tl_mx_case_expect(c, err) || !judge_file(c, &differences, verdict, err)) return false;
    for (size_t i = 0; i < TL_COUNT(checks); i++)
        differences +=
            tl_mx_case_compare(c, checks[i].part, tl_tensor_list_find(outputs, checks[i].output),
                               checks[i].called, verdict);
    tl_mx_case_measure(c, differences, verdict);
    return true;
}

const tl_workload tl_workload_mx_roundtrip = {.size = sizeof(tl_workload),
                                              .abi = TL_WORKLOAD_ABI,
                                              .name = "mx-roundtrip",
                                              .summary =
                                                  "a matrix to an MX format, to a file, and back",
                                              .params = params_spec,
                                              .axis = "rows",
                                              .item = "element",
                                              .plan = plan,
                                              .setup = setup,
                                              .judge = judge,
                                              .figures = TL_MX_FIGURES " file_bytes"};
