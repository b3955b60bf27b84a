#include "engine/formats/convert/tiles.h"
#include "engine/base/element.h"
#include "engine/formulas/narrow.h"

#include <assert.h>

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

int64_t tl_tile_size(const tl_entry *entry) {
    const tl_tensor layout = tl_entry_layout(entry);
    return tl_tensor_is_contiguous(&layout) ? TL_SMALL_TILE : TL_LARGE_TILE;
}

/* Rounding to odd makes a second rounding, to a much narrower type, come out as a single one. */
static float round_to_odd(double x) {
    const float nearest = (float)x;
    if ((double)nearest == x || isnan(x)) return nearest;
    return tl_f32_of_bits((tl_bits_of_f32(nearest) - (fabs((double)nearest) > fabs(x))) | 1);
}

static void widen(tl_dtype dtype, const void *from, float *to, int64_t count) {
    const uint8_t *bytes = from;
    const uint16_t *halves = from;
    float table[256];
    if (dtype == TL_F64) {
        for (int64_t i = 0; i < count; i++) to[i] = round_to_odd(((const double *)from)[i]);
    } else if (dtype == TL_BF16) {
        for (int64_t i = 0; i < count; i++) to[i] = tl_f32_of_bf16(halves[i]);
    } else if (dtype == TL_F16) {
        for (int64_t i = 0; i < count; i++) to[i] = tl_f32_of_f16(halves[i]);
    } else if (dtype == TL_F4X2) {
        for (int code = 0; code < 16; code++) table[code] = tl_mx_element_value(TL_MXFP4, code);
        for (int64_t i = 0; i < 2 * count; i++) to[i] = table[bytes[i / 2] >> i % 2 * 4 & 15];
    } else {
        for (int code = 0; code < 256; code++) table[code] = (float)tl_float8_value(dtype, code);
        for (int64_t i = 0; i < count; i++) to[i] = table[bytes[i]];
    }
}

bool tl_convert_read_wide(tl_converter *c, const tl_entry *from, int64_t first, int64_t count,
                          float *to) {
    if (from->dtype == TL_F32) return tl_entry_read(from, first, count, to, c->err);
    if (!tl_entry_read(from, first, count, c->buffers->stored, c->err)) return false;
    widen(from->dtype, c->buffers->stored, to, count);
    return true;
}

/* Encodes `values` into the buffers' blocks and scales, or decodes those into it. */
static bool run_codec(tl_converter *c, bool encodes, tl_mx_format format, const tl_tile *t,
                      void *values) {
    tl_tensor x, blocks, scales;
    if ((!c->stream && !tl_stream_create(c->conversion->device, &c->stream, c->err)) ||
        !tl_tensor_init(&x, TL_F32, 2, (int64_t[]){t->rows, t->cols}, c->err) ||
        !tl_mx_describe(&x, format, &blocks, &scales, c->err))
        return false;
    x.data = values;
    blocks.data = c->buffers->blocks;
    scales.data = c->buffers->scales;
    const tl_operands plain = {(tl_tensor *[]){&x}, 1},
                      packed = {(tl_tensor *[]){&blocks, &scales}, 2};
    tl_attrs *attrs = tl_attrs_new();
    const tl_op op = {sizeof op, encodes ? "mx_quantize" : "mx_dequantize", attrs,
                      .inputs = encodes ? plain : packed, .outputs = encodes ? packed : plain};
    const bool ok =
        (attrs || tl_fail_memory(c->err)) &&
        tl_attrs_set_text(attrs, "format", tl_mx_format_info(format)->name, c->err) &&
        (encodes ? tl_attrs_set_text(attrs, "scale", tl_mx_rule_name(c->conversion->rule), c->err)
                 : tl_attrs_set_int(attrs, "cols", t->cols, c->err)) &&
        tl_stream_run(c->stream, &op, c->err);
    tl_attrs_free(attrs);
    return ok;
}

static bool read_mx_tile(tl_converter *c, const tl_item *from, const tl_tile *t) {
    const int64_t first = t->row * tl_mx_block_count(from->cols) + t->col / TL_MX_BLOCK;
    const int64_t count = t->rows * tl_mx_block_count(t->cols);
    const int64_t bytes = tl_mx_format_info(from->format)->block_bytes;
    return tl_entry_read(from->data, first * bytes, count * bytes, c->buffers->blocks, c->err) &&
           tl_entry_read(from->scales, first, count, c->buffers->scales, c->err) &&
           run_codec(c, false, from->format, t, c->buffers->wide);
}

/* Gives the number of the scale for the first element of a row. */
static int64_t first_scale_of(const tl_entry *weight, const tl_scale_grid *grid, int64_t row) {
    int64_t scale = 0, stride = grid->count[weight->rank - 1];
    for (int dim = weight->rank - 2; dim >= 0; dim--) {
        scale += row % weight->geometry[dim] / grid->block[dim] * stride;
        row /= weight->geometry[dim];
        stride *= grid->count[dim];
    }
    return scale;
}

static bool apply_scale(tl_converter *c, const tl_entry *weight, const tl_entry *scale,
                        const tl_tile *t) {
    tl_scale_grid grid;
    if (!tl_scale_blocks(weight, scale, &grid))
        return tl_fail_damaged(c->err, "the scale '%.200s' does not fit its weight", scale->name);
    const int64_t block = grid.block[weight->rank - 1], skipped = t->col / block;
    const int64_t count = (t->col + t->cols - 1) / block + 1 - skipped;
    float *factors = c->buffers->decoded;
    int64_t held = -1;
    for (int64_t row = 0; row < t->rows; row++) {
        const int64_t first = first_scale_of(weight, &grid, t->row + row) + skipped;
        if (first != held && !tl_convert_read_wide(c, scale, first, count, factors)) return false;
        held = first;
        float *values = c->buffers->wide + row * t->cols;
        for (int64_t i = 0, col = 0; i < count; i++) {
            const int64_t end = least(t->cols, (skipped + i + 1) * block - t->col);
            for (; col < end; col++) values[col] *= factors[i];
        }
    }
    return true;
}

static bool read_tile(tl_converter *c, const tl_convert_job *job, int64_t cols, const tl_tile *t) {
    const tl_item *from = &job->from;
    if (from->scales) return read_mx_tile(c, from, t);
    return tl_convert_read_wide(c, from->data, t->row * cols + t->col, t->rows * t->cols,
                                c->buffers->wide) &&
           (!job->scale || apply_scale(c, from->data, job->scale->from.data, t));
}

bool tl_convert_each_tile(tl_converter *c, tl_convert_job *job, tl_tile_visitor *visit,
                          void *context) {
    const tl_item *from = &job->from;
    const tl_tensor layout = tl_item_layout(from);
    assert(layout.rank > 0);
    if (tl_tensor_elements(&layout) == 0) return true;
    const int64_t cols = layout.shape[layout.rank - 1], rows = tl_tensor_elements(&layout) / cols;
    const int64_t size = tl_tile_size(from->data), padded = tl_mx_block_count(cols) * TL_MX_BLOCK;
    for (tl_tile t = {0}; t.row < rows; t.row += t.rows) {
        t.rows = padded > size ? 1 : least(rows - t.row, size / padded);
        for (t.col = 0; t.col < cols; t.col += t.cols) {
            t.cols = least(cols - t.col, size);
            if (!read_tile(c, job, cols, &t) || !visit(c, job, &t, context)) return false;
        }
    }
    return tl_entry_finish(from->data, c->err) &&
           (!from->scales || tl_entry_finish(from->scales, c->err)) &&
           (!job->scale || tl_entry_finish(job->scale->from.data, c->err));
}

static void measure_block(tl_quantization_error *sum, const float *exact, const float *decoded,
                          int64_t count) {
    double signal = 0, noise = 0, worst = sum->worst;
    for (int64_t i = 0; i < count; i++) {
        const double error = fabs((double)decoded[i] - exact[i]);
        signal += (double)exact[i] * exact[i];
        noise += error * error;
        worst = error > worst ? error : worst;
    }
    sum->signal += signal;
    sum->noise += noise;
    sum->worst = worst;
}

static void measure(tl_quantization_error *sum, const tl_convert_buffers *b, const tl_tile *t) {
    const uint8_t *scale = b->scales;
    for (int64_t row = 0; row < t->rows; row++) {
        for (int64_t col = 0; col < t->cols; col += TL_MX_BLOCK) {
            const int64_t at = row * t->cols + col;
            if (*scale++ == TL_MX_SCALE_NAN)
                sum->nan_blocks++;
            else
                measure_block(sum, b->wide + at, b->decoded + at,
                              least(t->cols - col, TL_MX_BLOCK));
        }
    }
}

bool tl_convert_quantize_tile(tl_converter *c, tl_mx_format format, const tl_tile *tile,
                              tl_quantization_error *sum) {
    if (!run_codec(c, true, format, tile, c->buffers->wide) ||
        !run_codec(c, false, format, tile, c->buffers->decoded))
        return false;
    measure(sum, c->buffers, tile);
    return true;
}
