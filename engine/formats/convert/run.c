/* Moving a tensor's elements from one file to the other, a tile at a time. */
#include "engine/base/element.h"
#include "engine/formats/convert/steps.h"
#include "engine/formulas/narrow.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* In elements. A small tile stays in cache; a large one lets a strided tensor be read in long runs.
 */
enum { SMALL_TILE = 1 << 17, LARGE_TILE = 1 << 22 };

/* Pages that a conversion never touches cost nothing. */
typedef struct tl_convert_buffers {
    _Alignas(64) double stored[LARGE_TILE];
    float wide[LARGE_TILE], decoded[LARGE_TILE];
    uint8_t blocks[LARGE_TILE], scales[LARGE_TILE / TL_MX_BLOCK];
} buffers;

/* Whole rows, or part of one. */
typedef struct tile {
    int64_t row, col, rows, cols;
} tile;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t tile_size(const tl_entry *entry) {
    const tl_tensor layout = tl_entry_layout(entry);
    return tl_tensor_is_contiguous(&layout) ? SMALL_TILE : LARGE_TILE;
}

static bool have_buffers(tl_converter *c) {
    return c->buffers || (c->buffers = aligned_alloc(_Alignof(buffers), sizeof(buffers))) ||
           tl_fail_memory(c->err);
}

static bool emit(tl_converter *c, const char *name, tl_part *part, const void *data,
                 int64_t bytes) {
    c->output_failed = !tl_output_append(&c->output, part, data, bytes, c->err);
    c->done += bytes;
    return !c->output_failed &&
           (c->conversion->progress(c->conversion->context, name, c->done, c->total) ||
            tl_fail(c->err, TL_E_IO, "", "interrupted"));
}

bool tl_convert_copy(tl_converter *c, const tl_entry *from, tl_part *to) {
    const int64_t width = (int64_t)tl_dtype_size(from->dtype), total = tl_entry_elements(from);
    const int64_t step = tile_size(from) * (int64_t)sizeof(double) / width;
    bool ok = have_buffers(c);
    for (int64_t first = 0, count; ok && first < total; first += count) {
        count = least(total - first, step);
        ok = tl_entry_read(from, first, count, c->buffers->stored, c->err) &&
             emit(c, from->name, to, c->buffers->stored, count * width);
    }
    return ok && tl_entry_finish(from, c->err);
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

static bool read_wide(tl_converter *c, const tl_entry *from, int64_t first, int64_t count) {
    buffers *b = c->buffers;
    if (from->dtype == TL_F32) return tl_entry_read(from, first, count, b->wide, c->err);
    if (!tl_entry_read(from, first, count, b->stored, c->err)) return false;
    for (int64_t i = 0; from->dtype == TL_F64 && i < count; i++)
        if (fabs(b->stored[i]) > FLT_MAX && isfinite(b->stored[i]))
            return tl_fail(c->err, TL_E_INPUT, "--keep leaves it alone",
                           "'%.200s' holds %g, beyond the range of f32, to which MX decodes",
                           from->name, b->stored[i]);
    widen(from->dtype, b->stored, b->wide, count);
    return true;
}

static bool run_widening(tl_converter *c, const tl_convert_job *job) {
    const tl_entry *from = job->from.data;
    const int64_t total = tl_entry_elements(from), each = from->dtype == TL_F4X2 ? 2 : 1;
    bool ok = true;
    for (int64_t first = 0, count; ok && first < total; first += count) {
        count = least(total - first, tile_size(from) / each);
        ok = read_wide(c, from, first, count) &&
             emit(c, from->name, job->to.data->part, c->buffers->wide,
                  count * each * (int64_t)sizeof(float));
    }
    return ok;
}

/* Between `values` and the buffers' blocks and scales. */
static bool run_codec(tl_converter *c, bool encodes, tl_mx_format format, const tile *t,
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

static bool read_tile(tl_converter *c, const tl_item *from, int64_t cols, const tile *t) {
    if (!from->scales) return read_wide(c, from->data, t->row * cols + t->col, t->rows * t->cols);
    const int64_t first = t->row * tl_mx_block_count(cols) + t->col / TL_MX_BLOCK;
    const int64_t count = t->rows * tl_mx_block_count(t->cols),
                  bytes = tl_mx_format_info(from->format)->block_bytes;
    return tl_entry_read(from->data, first * bytes, count * bytes, c->buffers->blocks, c->err) &&
           tl_entry_read(from->scales, first, count, c->buffers->scales, c->err) &&
           run_codec(c, false, from->format, t, c->buffers->wide);
}

static void measure_block(tl_convert_job *job, const float *exact, const float *decoded,
                          int64_t count) {
    double signal = 0, noise = 0, worst = job->worst_error;
    for (int64_t i = 0; i < count; i++) {
        const double error = fabs((double)decoded[i] - exact[i]);
        signal += (double)exact[i] * exact[i];
        noise += error * error;
        worst = error > worst ? error : worst;
    }
    job->signal += signal;
    job->noise += noise;
    job->worst_error = worst;
}

static void measure(tl_convert_job *job, const buffers *b, const tile *t) {
    const uint8_t *scale = b->scales;
    for (int64_t row = 0; row < t->rows; row++) {
        for (int64_t col = 0; col < t->cols; col += TL_MX_BLOCK) {
            const int64_t at = row * t->cols + col;
            if (*scale++ == TL_MX_SCALE_NAN)
                job->nan_blocks++;
            else
                measure_block(job, b->wide + at, b->decoded + at,
                              least(t->cols - col, TL_MX_BLOCK));
        }
    }
}

static bool write_tile(tl_converter *c, tl_convert_job *job, const tile *t) {
    const tl_item *to = &job->to;
    buffers *b = c->buffers;
    if (!to->scales)
        return emit(c, to->name, to->data->part, b->wide,
                    t->rows * t->cols * (int64_t)sizeof(float));
    if (!run_codec(c, true, to->format, t, b->wide) ||
        !run_codec(c, false, to->format, t, b->decoded))
        return false;
    measure(job, b, t);
    const int64_t count = t->rows * tl_mx_block_count(t->cols);
    return emit(c, to->name, to->data->part, b->blocks,
                count * tl_mx_format_info(to->format)->block_bytes) &&
           emit(c, to->name, to->scales->part, b->scales, count);
}

static bool run_tiles(tl_converter *c, tl_convert_job *job) {
    const tl_tensor layout = tl_item_layout(&job->from);
    if (tl_tensor_elements(&layout) == 0) return true;
    const int64_t cols = layout.shape[layout.rank - 1], rows = tl_tensor_elements(&layout) / cols;
    const int64_t size = tile_size(job->from.data), padded = tl_mx_block_count(cols) * TL_MX_BLOCK;
    for (tile t = {0}; t.row < rows; t.row += t.rows) {
        t.rows = padded > size ? 1 : least(rows - t.row, size / padded);
        for (t.col = 0; t.col < cols; t.col += t.cols) {
            t.cols = least(cols - t.col, size);
            if (!read_tile(c, &job->from, cols, &t) || !write_tile(c, job, &t)) return false;
        }
    }
    return true;
}

bool tl_convert_run(tl_converter *c, tl_convert_job *job) {
    const tl_item *from = &job->from, *to = &job->to;
    if (!job->changes)
        return tl_convert_copy(c, from->data, to->data->part) &&
               (!from->scales || tl_convert_copy(c, from->scales, to->scales->part));
    if (!to->data->part)
        return tl_fail_damaged(c->err, "the graph has no input for '%.200s'", from->name);
    job->is_measured = to->scales != NULL;
    return have_buffers(c) &&
           (from->scales || to->scales ? run_tiles(c, job) : run_widening(c, job)) &&
           tl_entry_finish(from->data, c->err) &&
           (!from->scales || tl_entry_finish(from->scales, c->err));
}
