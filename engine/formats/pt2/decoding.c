#include "engine/formats/pt2/decoding.h"

#include <inttypes.h>
#include <math.h>

enum { CONTIGUOUS_FORMAT = 1, POSITIONAL = 1, KEYWORD = 2, BYTE_VALUES = 256, SCALE_BIAS = 127 };

static tl_tensor row_major(tl_dtype dtype, int rank, const int64_t *shape) {
    tl_tensor layout = {0};
    /* Indices of eight bytes can overflow only where no disk could hold the codes. */
    (void)tl_tensor_init(&layout, dtype, rank, shape, &(tl_error){0});
    return layout;
}

static tl_tensor matrix(tl_dtype dtype, int64_t rows, int64_t cols) {
    return row_major(dtype, 2, (int64_t[]){rows, cols});
}

static void make_values(tl_mx_format format, tl_pt2_table *table) {
    const tl_mx_info *info = tl_mx_format_info(format);
    const int per_row = info->bits == 4 ? 2 : 1, rows = 1 << info->bits * per_row;
    table->name = info->name;
    table->layout = matrix(TL_F32, rows, per_row);
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < per_row; i++)
            table->values[row * per_row + i] =
                tl_mx_element_value(format, row >> info->bits * i & ((1 << info->bits) - 1));
}

void tl_pt2_table_make(int which, tl_pt2_table *table) {
    if (which == TL_PT2_TABLE_SHARES) {
        table->name = "fp6_shares";
        table->layout = matrix(TL_I64, 3L * BYTE_VALUES, 4);
        for (int row = 0; row < 3 * BYTE_VALUES; row++)
            for (int code = 0; code < 4; code++)
                table->integers[4 * row + code] =
                    (row % BYTE_VALUES) << 8 * (row / BYTE_VALUES) >> 6 * code & 63;
    } else if (which == TL_PT2_TABLE_ROWS) {
        table->name = "fp6_rows";
        table->layout = row_major(TL_I64, 1, (int64_t[]){3});
        for (int64_t byte = 0; byte < 3; byte++) table->integers[byte] = byte * BYTE_VALUES;
    } else if (which == TL_PT2_TABLE_SCALES) {
        table->name = "scales";
        table->layout = matrix(TL_F32, BYTE_VALUES, 1);
        for (int byte = 0; byte < BYTE_VALUES; byte++)
            table->values[byte] = byte == TL_MX_SCALE_NAN ? NAN : ldexpf(1, byte - SCALE_BIAS);
    } else {
        make_values((tl_mx_format)which, table);
    }
    table->layout.data = table->values;
}

typedef struct drawing {
    tl_pt2_pen *pen;
    tl_string_buffer inputs;
    bool stopped;
    bool is_last; /* Of the node that is being drawn. */
} drawing;

typedef struct value {
    const char *name;
    tl_tensor layout;
} value;

static void begin_argument(drawing *d, const char *name, int kind, const char *type) {
    tl_string_add(&d->inputs,
                  "%s{\"name\":\"%s\",\"kind\":%d,\"arg\":{\"%s\":", d->inputs.length ? "}}," : "[",
                  name, kind, type);
}

static void pass_tensor(drawing *d, const char *name, const char *tensor) {
    d->stopped |= !tensor;
    begin_argument(d, name, POSITIONAL, "as_tensor");
    tl_string_add(&d->inputs, "{\"name\":");
    tl_string_add_quoted(&d->inputs, tensor ? tensor : "");
    tl_string_add(&d->inputs, "}");
}

static void pass_table(drawing *d, const char *name, int which, size_t argument) {
    pass_tensor(d, name, d->stopped ? NULL : d->pen->table(d->pen, which, argument));
}

static void pass_number(drawing *d, const char *name, int kind, const char *type, int64_t number) {
    begin_argument(d, name, kind, type);
    tl_string_add(&d->inputs, "%" PRId64, number);
}

static void pass_numbers(drawing *d, const char *name, const int64_t *numbers, int count) {
    begin_argument(d, name, POSITIONAL, "as_ints");
    tl_string_add_numbers(&d->inputs, numbers, count);
}

/* Makes `v` the result of the operator on the arguments so far. */
static void call(drawing *d, const char *operator_name, value *v, tl_tensor result) {
    tl_string_add(&d->inputs, "}}]");
    v->name =
        d->stopped ? NULL : d->pen->node(d->pen, operator_name, &d->inputs, &result, d->is_last);
    v->layout = result;
    d->stopped |= !v->name;
    tl_string_clear(&d->inputs);
}

static void cast(drawing *d, value *v, tl_dtype dtype) {
    pass_tensor(d, "self", v->name);
    pass_number(d, "dtype", KEYWORD, "as_scalar_type", tl_pt2_dtype_number(dtype));
    call(d, "_to_copy.default", v, row_major(dtype, v->layout.rank, v->layout.shape));
}

static void view(drawing *d, value *v, tl_tensor result) {
    pass_tensor(d, "self", v->name);
    pass_numbers(d, "size", result.shape, result.rank);
    call(d, "view.default", v, result);
}

static void make_contiguous(drawing *d, value *v) {
    pass_tensor(d, "self", v->name);
    pass_number(d, "memory_format", KEYWORD, "as_memory_format", CONTIGUOUS_FORMAT);
    call(d, "clone.default", v, row_major(v->layout.dtype, v->layout.rank, v->layout.shape));
}

static void permute(drawing *d, value *v, const int64_t *order) {
    tl_tensor result = v->layout;
    for (int dim = 0; dim < result.rank; dim++) {
        result.shape[dim] = v->layout.shape[order[dim]];
        result.strides[dim] = v->layout.strides[order[dim]];
    }
    pass_tensor(d, "self", v->name);
    pass_numbers(d, "dims", order, result.rank);
    call(d, "permute.default", v, result);
}

static void look_up(drawing *d, value *v, int table, tl_dtype dtype, int64_t row_length) {
    int64_t shape[TL_MAX_RANK + 1];
    for (int dim = 0; dim < v->layout.rank; dim++) shape[dim] = v->layout.shape[dim];
    shape[v->layout.rank] = row_length;
    pass_table(d, "weight", table, 0);
    pass_tensor(d, "indices", v->name);
    call(d, "embedding.default", v, row_major(dtype, v->layout.rank + 1, shape));
}

static void unpack_fp6(drawing *d, value *codes, int64_t groups) {
    view(d, codes, matrix(TL_I64, groups, 3));
    pass_tensor(d, "self", codes->name);
    pass_table(d, "other", TL_PT2_TABLE_ROWS, 1);
    call(d, "add.Tensor", codes, codes->layout);
    look_up(d, codes, TL_PT2_TABLE_SHARES, TL_I64, 4);
    pass_tensor(d, "self", codes->name);
    pass_numbers(d, "dim", (int64_t[]){1}, 1);
    call(d, "sum.dim_IntList", codes, matrix(TL_I64, groups, 4));
}

static void multiply_out(drawing *d, const tl_item *item, value *v, const char *scales,
                         tl_dtype scale_dtype) {
    const int64_t count = tl_entry_elements(item->scales);
    const int bits = tl_mx_format_info(item->format)->bits;
    value factors = {scales, tl_entry_layout(item->scales)};
    cast(d, v, TL_I64);
    if (bits == 6) unpack_fp6(d, v, count * (TL_MX_BLOCK / 4));
    look_up(d, v, (int)item->format, TL_F32, bits == 4 ? 2 : 1);
    view(d, v, matrix(TL_F32, count, TL_MX_BLOCK));
    cast(d, &factors, scale_dtype == TL_U8 ? TL_I64 : TL_F32);
    if (scale_dtype == TL_U8) look_up(d, &factors, TL_PT2_TABLE_SCALES, TL_F32, 1);
    view(d, &factors, matrix(TL_F32, count, 1));
    pass_tensor(d, "self", v->name);
    pass_tensor(d, "other", factors.name);
    call(d, "mul.Tensor", v, v->layout);
}

static void cut_to_shape(drawing *d, const tl_item *item, value *v, bool ends) {
    tl_tensor padded = tl_item_layout(item);
    const int last = padded.rank - 1;
    padded.shape[last] = tl_mx_block_count(item->cols) * TL_MX_BLOCK;
    d->is_last = ends && padded.shape[last] == item->cols;
    view(d, v, row_major(TL_F32, padded.rank, padded.shape));
    if (padded.shape[last] == item->cols) return;
    pass_tensor(d, "self", v->name);
    pass_number(d, "dim", POSITIONAL, "as_int", last);
    pass_number(d, "start", POSITIONAL, "as_int", 0);
    pass_number(d, "end", POSITIONAL, "as_int", item->cols);
    v->layout.shape[last] = item->cols;
    call(d, "slice.Tensor", v, v->layout);
    d->is_last = ends;
    make_contiguous(d, v);
}

/* Later nodes may take views that only the original strides allow. */
static bool find_order(const tl_tensor *wanted, int64_t *order, int64_t *inverse) {
    bool is_permuted = false;
    for (int dim = 0; dim < wanted->rank; dim++) {
        int place = 0;
        for (int other = 0; other < wanted->rank; other++)
            place += wanted->strides[other] > wanted->strides[dim] ||
                     (wanted->strides[other] == wanted->strides[dim] && other < dim);
        order[place] = dim;
        inverse[dim] = place;
        is_permuted |= place != dim;
    }
    return is_permuted && !tl_tensor_is_contiguous(wanted);
}

const char *tl_pt2_draw_decoding(tl_pt2_pen *pen, const tl_item *item, const char *blocks,
                                 const char *scales, tl_dtype scale_dtype,
                                 const tl_tensor *wanted) {
    drawing d = {.pen = pen};
    value v = {blocks, tl_entry_layout(item->data)};
    int64_t order[TL_MAX_RANK] = {0}, inverse[TL_MAX_RANK] = {0};
    const bool is_permuted = find_order(wanted, order, inverse);
    multiply_out(&d, item, &v, scales, scale_dtype);
    cut_to_shape(&d, item, &v, wanted->dtype == TL_F32 && !is_permuted);
    d.is_last = !is_permuted;
    if (wanted->dtype != TL_F32) cast(&d, &v, wanted->dtype);
    if (is_permuted) {
        permute(&d, &v, order);
        make_contiguous(&d, &v);
        d.is_last = true;
        permute(&d, &v, inverse);
    }
    tl_string_clear(&d.inputs);
    return v.name;
}
