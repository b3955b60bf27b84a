#include "runners/workloads/operations/mx_common.h"
#include "engine/base/element.h"
#include "engine/formats/files/open.h"
#include "engine/solvers/mx_codec.h"
#include "results/records/metrics.h"
#include "runners/case/later.h"
#include "runners/case/staging.h"
#include "runners/workloads/params.h"
#include "runners/workloads/step.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <trueline/tensor_file.h>

static tl_mx_format format_of(const tl_attrs *params) {
    return tl_mx_format_of(&(tl_op){.attrs = params});
}

static bool is_plain(tl_dtype dtype) {
    return dtype == TL_F32 || dtype == TL_BF16 || dtype == TL_F16;
}

/* Lets the file decide the shape, and a dtype of `auto`. */
static bool plan_file(tl_attrs *params, tl_cost *cost, tl_error *err) {
    const char *path = tl_attrs_text(params, "input");
    tl_tensor stored;
    char text[128];
    if (!tl_tensor_file_describe(path, tl_attrs_text(params, "tensor"), &stored, err))
        return tl_fail(err, err->code,
                       "give a tensor file, and name its tensor in `tensor` if it has several",
                       "%s", err->cause);
    if (stored.rank < 1 || !(is_plain(stored.dtype) || stored.dtype == TL_F64))
        return tl_fail(err, TL_E_INPUT, "name an array of f64, f32, bf16 or f16 in `tensor`",
                       "%s holds %s", path, tl_tensor_format(&stored, text, sizeof text));
    cost->scratch = (double)tl_tensor_span(&stored);
    const bool takes_dtype = is_plain(stored.dtype) && tl_param_is(params, "dtype", "auto");
    return tl_attrs_set_int(params, "rows", tl_tensor_batch_count(&stored, stored.rank - 1), err) &&
           tl_attrs_set_int(params, "cols", stored.shape[stored.rank - 1], err) &&
           (!takes_dtype || tl_attrs_set_text(params, "dtype", tl_dtype_name(stored.dtype), err));
}

bool tl_mx_case_describe(const tl_attrs *params, tl_mx_tensors *layouts, tl_error *err) {
    const int64_t shape[] = {tl_attrs_int(params, "rows"), tl_attrs_int(params, "cols")};
    const tl_dtype dtype = tl_param_dtype(params);
    return tl_tensor_init(&layouts->x, dtype, 2, shape, err) &&
           tl_mx_describe(&layouts->x, format_of(params), &layouts->packed[TL_MX_BLOCKS],
                          &layouts->packed[TL_MX_SCALES], err);
}

bool tl_mx_case_plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    *cost = (tl_cost){.size = sizeof *cost, .traffic = TL_TRAFFIC_COPY};
    const bool has_file = !tl_mx_is_family(tl_attrs_text(params, "input"));
    if (!has_file && *tl_attrs_text(params, "tensor"))
        return tl_fail(err, TL_E_INPUT, "give a file as `input`, or leave `tensor` out",
                       "the family '%s' has no named tensors", tl_attrs_text(params, "input"));
    tl_mx_tensors t;
    if ((has_file && !plan_file(params, cost, err)) || !tl_mx_case_describe(params, &t, err))
        return false;
    cost->tensors = (double)tl_tensor_span(&t.x) + (double)tl_tensor_span(&t.packed[0]) +
                    (double)tl_tensor_span(&t.packed[1]);
    cost->bytes = cost->tensors;
    cost->scratch += 2 * cost->tensors;
    cost->items = (double)tl_tensor_elements(&t.x);
    return tl_attrs_set_text(params, "dtype", tl_dtype_name(t.x.dtype), err);
}

/* Only this tensor is read, since the file may be a whole model. */
static bool load_tensor(const tl_attrs *params, tl_tensor_list *list, tl_error *err) {
    tl_catalog catalog;
    bool ok = tl_catalog_open(&catalog, tl_attrs_text(params, "input"), false, err);
    const tl_map *entries = &catalog.set.entries;
    if (ok) {
        const tl_entry *entry = entries->count == 1
                                    ? tl_map_at(entries, 0)
                                    : tl_map_find(entries, tl_attrs_text(params, "tensor"));
        ok = !entry || tl_entry_load(entry, list, err);
    }
    tl_catalog_close(&catalog);
    return ok;
}

static void convert(const tl_tensor *x, const tl_tensor *stored) {
    const int64_t count = tl_tensor_elements(x), width = (int64_t)tl_dtype_size(x->dtype);
    if (count && stored->dtype == x->dtype && tl_tensor_is_contiguous(stored)) {
        memcpy(x->data, tl_tensor_address(stored), (size_t)(count * width));
        return;
    }
    for (int64_t i = 0; i < count; i++)
        tl_element_write(x->dtype, (char *)x->data + i * width,
                         tl_element_read(stored->dtype, tl_element_address(stored, i)));
}

static bool read_file(const tl_attrs *params, const tl_tensor *x, tl_error *err) {
    tl_tensor_list *list = tl_tensor_list_new();
    if (!list) return tl_fail_memory(err);
    bool ok = load_tensor(params, list, err);
    if (ok && (tl_tensor_list_count(list) != 1 ||
               tl_tensor_elements(tl_tensor_list_at(list, 0)) != tl_tensor_elements(x)))
        ok = tl_fail(err, TL_E_INPUT, "leave it as it is during a run", "it has changed");
    if (ok) convert(x, tl_tensor_list_at(list, 0));
    tl_tensor_list_free(list);
    return ok || tl_fail_within(err, "%s", tl_attrs_text(params, "input"));
}

tl_tensor *tl_mx_case_original(tl_case *c, tl_case_adder *add, tl_error *err) {
    const tl_attrs *params = tl_case_params(c);
    const char *input = tl_attrs_text(params, "input");
    tl_mx_tensors layouts;
    tl_tensor *x = tl_mx_case_describe(params, &layouts, err) ? add(c, "x", &layouts.x, err) : NULL;
    const bool ok = x && (tl_mx_is_family(input)
                              ? tl_mx_generate(x, input, format_of(params), tl_case_seed(c), err)
                              : read_file(params, x, err));
    if (ok) tl_case_vary(c, x);
    return ok ? x : NULL;
}

bool tl_mx_case_packed(tl_case *c, tl_case_adder *add, const char *prefix, tl_tensor *packed[2],
                       tl_error *err) {
    tl_mx_tensors layouts;
    if (!tl_mx_case_describe(tl_case_params(c), &layouts, err)) return false;
    for (int i = 0; i < 2; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s%s", prefix, i == TL_MX_BLOCKS ? "blocks" : "scales");
        packed[i] = add(c, name, &layouts.packed[i], err);
        if (!packed[i]) return false;
    }
    return true;
}

static bool add_step(tl_case *c, tl_op op, const char *stage, tl_error *err) {
    if (!stage) return tl_step_add(c, &op, err);
    tl_step s;
    bool ok = tl_step_begin(&s, op.name, tl_case_params(c), err);
    op.attrs = s.attrs;
    ok = ok && tl_case_stage(c, stage, &op, err);
    tl_step_clear(&s);
    return ok;
}

bool tl_mx_case_quantize(tl_case *c, tl_tensor *x, tl_tensor *const packed[2], bool staged,
                         tl_error *err) {
    const tl_op op = {sizeof op, "mx_quantize", .inputs = {&x, 1}, .outputs = {packed, 2}};
    return add_step(c, op, staged ? "quantize" : NULL, err);
}

bool tl_mx_case_dequantize(tl_case *c, tl_tensor *const packed[2], bool staged, tl_error *err) {
    tl_tensor *y = tl_case_output(c, "y", tl_case_find(c, "x"), err);
    const tl_op op = {sizeof op, "mx_dequantize", .inputs = {packed, 2}, .outputs = {&y, 1}};
    return y && add_step(c, op, staged ? "dequantize" : NULL, err);
}

void tl_mx_case_reference(const tl_attrs *params, bool quantizes, const tl_tensor *x,
                          tl_tensor *const packed[2]) {
    enum { SHARE = 1024 };
    tl_tensor plain = *x;
    const tl_op op = {
        .attrs = params, .inputs = {(tl_tensor *[]){&plain}, 1}, .outputs = {packed, 2}};
    const tl_mx_operands operands = tl_mx_operands_of(&op);
    const int64_t count = operands.rows * operands.row_blocks;
#pragma omp parallel for schedule(dynamic) if (count > SHARE)
    for (int64_t first = 0; first < count; first += SHARE) {
        const int64_t end = first + SHARE < count ? first + SHARE : count;
        if (quantizes)
            tl_solve_mx_quantize(&operands, first, end);
        else
            tl_solve_mx_dequantize(&operands, first, end);
    }
}

bool tl_mx_case_expect(tl_case *c, tl_error *err) {
    if (tl_case_find(c, "expected.y")) return true;
    const tl_tensor *x = tl_case_find(c, "x");
    tl_tensor *packed[] = {tl_case_find(c, "blocks"), tl_case_find(c, "scales")};
    if (!packed[0]) {
        if (!tl_mx_case_packed(c, tl_case_private, "expected.", packed, err)) return false;
        tl_mx_case_reference(tl_case_params(c), true, x, packed);
    }
    const tl_tensor *y = tl_case_private(c, "expected.y", x, err);
    if (y) tl_mx_case_reference(tl_case_params(c), false, y, packed);
    return y;
}

int64_t tl_mx_case_compare(const tl_case *c, const char *part, const tl_tensor *given,
                           const char *called, tl_verdict *verdict) {
    char name[64];
    snprintf(name, sizeof name, "expected.%s", part);
    const tl_tensor *expected = tl_case_find(c, name);
    int64_t first = 0;
    const int64_t count = tl_mx_count_differences(given, expected, &first);
    if (count == 0) return 0;
    const int64_t row_length = tl_tensor_elements(given) / given->shape[0];
    tl_verdict_wrong(verdict,
                     "%s and the reference's differ in %" PRId64 " places; at %" PRId64
                     " in row %" PRId64 ", %.9g is not %.9g",
                     called, count, first % row_length, first / row_length,
                     tl_element_read(given->dtype, tl_element_address(given, first)),
                     tl_element_read(given->dtype, tl_element_address(expected, first)));
    return count;
}

/* A right result has the reference's bits, and so the reference's error. */
void tl_mx_case_measure(const tl_case *c, int64_t differences, tl_verdict *verdict) {
    const tl_tensor *x = tl_case_find(c, "x");
    tl_verdict_measure(verdict, "differences", (double)differences, 0, NULL);
    if (differences || tl_tensor_elements(x) == 0) return;
    const tl_mx_errors errors = tl_mx_measure(x, tl_case_find(c, "expected.y"));
    const int block_bits = 8 * (tl_mx_format_info(format_of(tl_case_params(c)))->block_bytes + 1);
    if (isfinite(errors.sqnr_db))
        tl_verdict_measure(verdict, TL_FIGURE_SQNR_DB, errors.sqnr_db, INFINITY, NULL);
    tl_verdict_measure(verdict, TL_FIGURE_WORST_ERROR, errors.worst, INFINITY, NULL);
    tl_verdict_measure(verdict, TL_FIGURE_BITS_PER_WEIGHT,
                       (double)(block_bits * tl_mx_block_count(x->shape[1])) / (double)x->shape[1],
                       INFINITY, NULL);
}
